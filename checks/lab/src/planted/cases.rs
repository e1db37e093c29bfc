//! Reads the cases in `kernels/planted/`.
//!
//! A case is a kernel with a deliberate bug, and its *twin*: the same kernel without the bug. The
//! `// run:` line above it gives its range and arguments. The bug is either in the kernel, as
//! `PLANT(bug, twin)`, or on that line, as `bug|twin`.
//!
//! Each line that the report must show ends in `// finds:KIND`. A line that ends in `// or here` is
//! accepted in its place. If the mark is on the kernel's own first line, the finding need not name
//! any line.

use anyhow::{Context, Result};
use cacl_protocol::Kind;

#[rustfmt::skip]
const FILES: [&str; 11] = [
    "bounds", "access", "races", "scopes", "divergence", "uninitialised", "arithmetic", "copies",
    "collectives", "extensions", "host",
];

pub struct Case {
    pub name: &'static str,
    pub source: &'static str,
    pub options: &'static str,
    pub run: &'static str,
    pub kind: Kind,
    pub lines: Vec<u32>,
    pub alternatives: Vec<u32>,
}

pub fn all() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for file in FILES {
        // The cases borrow from the text for the rest of the process.
        let source: &str = crate::kernels::read(&format!("planted/{file}"))?.leak();
        let (mut name, mut run, mut kind) = (None, None, None);
        let (mut lines, mut alternatives) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(source.lines()) {
            let signature = line.strip_prefix("kernel void ");
            name = signature.and_then(|rest| rest.split('(').next()).or(name);
            run = line.strip_prefix("// run: ").or(run);
            alternatives.extend(line.ends_with("// or here").then_some(number));
            if let Some((_, mark)) = line.split_once("// finds: ") {
                kind = Some(mark.parse().map_err(anyhow::Error::msg)?);
                lines.extend(signature.is_none().then_some(number));
            }
            if let Some(name) = name.take_if(|_| line == "}") {
                cases.push(Case {
                    name,
                    source,
                    options: crate::kernels::options(source),
                    run: run.take().with_context(|| format!("{name} has no `run:`"))?,
                    kind: kind.take().with_context(|| format!("{name} has no `finds:`"))?,
                    lines: std::mem::take(&mut lines),
                    alternatives: std::mem::take(&mut alternatives),
                });
            }
        }
    }
    Ok(cases)
}

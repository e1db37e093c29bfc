//! Runs kernels with deliberate ("planted") bugs, and the same kernels without them, and judges
//! what was reported.

mod cases;
mod host;
mod verdict;

pub use host::{Variant, launch};

use crate::{
    driver::{self, Driver},
    table::Table,
};
use anyhow::{Result, ensure};
use cacl_protocol::{Kind, Kinds, env as setting};
use cases::Case;
use std::{collections::BTreeMap, path::PathBuf, time::Duration};
use verdict::Verdict;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the cases whose name or kind contains one of these
    names: Vec<String>,
    /// Run the cases under Oclgrind too
    #[arg(long)]
    oclgrind: bool,
    /// Print the findings
    #[arg(long)]
    verbose: bool,
    /// Another build of libCL to try in place of this checkout's
    #[arg(long, value_name = "FILE")]
    cacl: Option<PathBuf>,
}

fn attempt(driver: &Driver, case: &Case) -> Result<[driver::Finished; 2]> {
    let run = |variant| {
        let mut command = driver.lab(&["plant", case.name, variant])?;
        command.env(setting::DETECT, Kinds::all().with(case.kind).to_string());
        if case.source.contains("intel_sub_group") {
            let profile = r#"{"enable-extensions": ["cl_intel_subgroups"], "sub-group-size": 32}"#;
            command.env(setting::DEVICE, profile);
        }
        driver::run(&mut command, Duration::from_secs(60))
    };
    Ok([run("bug")?, run("twin")?])
}

fn oclgrind_for(kind: Kind) -> Driver {
    const FLAGS: [&str; 6] = [
        "--uniform-writes",
        "--data-races",
        "--uninitialized",
        "--check-api",
        // By default Oclgrind optimises some of the bugs away.
        "--build-options",
        "-cl-opt-disable",
    ];
    Driver::oclgrind(&FLAGS[usize::from(kind != Kind::SameValueRace)..])
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let cacl = Driver::cacl(arguments.cacl.as_deref())?;
    let mut cases = cases::all()?;
    cases.retain(|case| {
        let is_named = |part: &String| case.name.contains(part) || case.kind.name().contains(part);
        arguments.names.is_empty() || arguments.names.iter().any(is_named)
    });
    ensure!(!cases.is_empty(), "no case has such a name");

    let tools = &["cacl", "Oclgrind"][..1 + usize::from(arguments.oclgrind)];
    let headings =
        |first: &str| [&[first], tools].concat().into_iter().map(String::from).collect::<Vec<_>>();
    let table = Table::new("Planted bugs", headings("case"));
    let mut by_kind = BTreeMap::<Kind, Vec<Vec<Verdict>>>::new();
    let mut details = String::new();
    for case in &cases {
        let runs = attempt(&cacl, case)?;
        let mut verdicts = vec![Verdict::of_cacl(case, &runs)];
        if arguments.verbose || !verdicts[0].is_right() {
            let ([bug, twin], name) = (runs.map(|run| run.stderr), case.name);
            details += &format!("\n{name}, expecting {} at {:?}:\n{bug}", case.kind, case.lines);
            details += &format!("its twin:\n{twin}");
        }
        if arguments.oclgrind {
            verdicts.push(Verdict::of_oclgrind(case, &attempt(&oclgrind_for(case.kind), case)?));
        }
        table.row([case.name.into()].into_iter().chain(verdicts.iter().map(|v| v.to_string())));
        by_kind.entry(case.kind).or_default().push(verdicts);
    }

    let table = Table::new("Found at the right line, with a silent twin", headings("kind"));
    let right =
        |rows: &[Vec<Verdict>], tool: usize| rows.iter().filter(|row| row[tool].is_right()).count();
    let every = by_kind.values().flatten().cloned().collect();
    let kinds = by_kind.iter().map(|(kind, rows)| (kind.name(), rows));
    for (name, rows) in kinds.chain([("all", &every)]) {
        let counts =
            (0..tools.len()).map(|tool| format!("{} of {}", right(rows, tool), rows.len()));
        table.row([name.into()].into_iter().chain(counts));
    }
    print!("{details}");
    ensure!(right(&every, 0) == cases.len(), "cacl misjudged some cases");
    Ok(())
}

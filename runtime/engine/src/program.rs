//! Linked modules: their kernels, and what those share.

use crate::execute::DefaultFloatMode;
use crate::ir::Space;
use crate::spirv::{self, Counter};
use crate::variables::Variables;
use crate::{BuildError, Kernel, Module};
use cacl_protocol::{BranchCoverage, FileCoverage, LineCoverage};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    pub coverage: bool,
}

pub struct Program {
    kernels: Vec<Arc<Kernel>>,
    counters: Vec<Counter>,
    shared: Arc<Shared>,
}

pub struct Shared {
    pub variables: Variables,
    pub counts: Vec<AtomicU64>,
}

impl Program {
    pub fn build(modules: &[Module], options: &BuildOptions) -> Result<Self, BuildError> {
        let _mode = DefaultFloatMode::enter();
        let linked = spirv::translate(modules, options.coverage)?;
        let counts = linked.counters.iter().map(|_| AtomicU64::new(0)).collect();
        let shared = Arc::new(Shared { variables: Variables::new(linked.variables)?, counts });
        let kernel =
            |(signature, function)| Arc::new(Kernel::new(signature, function, shared.clone()));
        Ok(Program {
            kernels: linked.kernels.into_iter().map(kernel).collect(),
            counters: linked.counters,
            shared,
        })
    }

    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    /// The size of the variables in global memory.
    pub fn variable_bytes(&self) -> usize {
        let global = self.shared.variables.all().filter(|variable| variable.2 == Space::Global);
        global.map(|variable| variable.1 as usize).sum()
    }

    /// Every line and branch, with its count since the last call.
    pub fn take_coverage(&self) -> Vec<FileCoverage> {
        let mut files = BTreeMap::<&str, (BTreeMap<u32, u64>, Vec<BranchCoverage>)>::new();
        for (counter, count) in self.counters.iter().zip(&self.shared.counts) {
            let (lines, branches) = files.entry(&counter.file).or_default();
            let (line, count) = (counter.line, count.swap(0, Relaxed));
            match counter.branch {
                Some((decision, outcome)) => {
                    branches.push(BranchCoverage { line, decision, outcome, count })
                }
                None => {
                    *lines.entry(line).or_default() =
                        count.max(lines.get(&line).copied().unwrap_or(0))
                }
            }
        }
        let files = files.into_iter().map(|(file, (lines, branches))| FileCoverage {
            file: file.to_owned(),
            lines: lines.into_iter().map(|(line, count)| LineCoverage { line, count }).collect(),
            branches,
        });
        files.collect()
    }
}

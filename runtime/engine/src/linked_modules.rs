//! Linked modules: their kernels, and what those share.

use crate::float_mode::DefaultFloatMode;
use crate::ir::Space;
use crate::kernel::Shared;
use crate::spirv;
use crate::variables::Variables;
use crate::{BuildError, Kernel, Module};
use cacl_protocol::Counter;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    pub coverage: bool,
}

pub struct LinkedModules {
    kernels: Vec<Arc<Kernel>>,
    counters: Vec<Counter>,
    shared: Arc<Shared>,
}

impl LinkedModules {
    pub fn build(modules: &[Module], options: &BuildOptions) -> Result<Self, BuildError> {
        let _mode = DefaultFloatMode::enter();
        let linked = spirv::translate(modules, options.coverage)?;
        let counts = linked.counters.iter().map(|_| AtomicU64::new(0)).collect();
        let shared = Arc::new(Shared { variables: Variables::new(linked.variables)?, counts });
        let kernel =
            |(signature, function)| Arc::new(Kernel::new(signature, function, shared.clone()));
        Ok(LinkedModules {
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

    /// What `Action::Count` counts. Empty unless it was built for coverage.
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// Each counter's count since it was last taken.
    pub fn take_counts(&self) -> impl Iterator<Item = u64> {
        // Most are zero, and a load costs far less than a swap.
        let take = |it: &AtomicU64| if it.load(Relaxed) == 0 { 0 } else { it.swap(0, Relaxed) };
        self.shared.counts.iter().map(take)
    }
}

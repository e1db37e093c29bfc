//! Linked modules: their kernels, and what those share.

use crate::debug::SourceTable;
use crate::float_mode::DefaultFloatMode;
use crate::ir::Space;
use crate::kernel::Shared;
use crate::spirv;
use crate::variables::Variables;
use crate::{BuildError, Kernel, Launch, Module, OutOfResources, Outcome, Range};
use cacl_protocol::{Counter, Kinds};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once};

#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    pub coverage: bool,
    /// Whether to fill in `Param::element`.
    pub describes_elements: bool,
    /// Whether launches fill in `Outcome::costs`.
    pub costs: bool,
    /// Launches will have a debugger.
    pub debug: bool,
    /// The kinds that launches will look for. Some need checks to be built into the kernels.
    pub detect: Kinds,
}

pub struct LinkedModules {
    kernels: Vec<Arc<Kernel>>,
    /// The kernels that construct C++ objects at program scope.
    initialisers: Vec<Arc<Kernel>>,
    initialised: Once,
    counters: Vec<Counter>,
    shared: Arc<Shared>,
}

impl LinkedModules {
    pub fn build(modules: &[Module], options: &BuildOptions) -> Result<Self, BuildError> {
        let _mode = DefaultFloatMode::enter();
        let linked = spirv::translate(modules, options)?;
        let counts = linked.counters.iter().map(|_| AtomicU64::new(0)).collect();
        let variables = Variables::new(linked.variables)?;
        let shared = Arc::new(Shared { variables, counts, meters: linked.meters });
        let kernel = |(signature, function, points)| {
            let source = SourceTable::new(points, linked.debug_info.clone());
            Arc::new(Kernel::new(signature, function, source, shared.clone()))
        };
        let (initialisers, kernels) =
            linked.kernels.into_iter().map(kernel).partition(|it| it.signature().is_initialiser);
        Ok(LinkedModules {
            kernels,
            initialisers,
            initialised: Once::new(),
            counters: linked.counters,
            shared,
        })
    }

    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    pub fn has_initialisers(&self) -> bool {
        !self.initialisers.is_empty()
    }

    /// Runs one of `kernels`. The first launch runs the initialisers before it, each as one
    /// work-item, and takes their findings and output as its own. Other launches wait for them.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    pub unsafe fn run(&self, kernel: &Kernel, launch: &Launch) -> Result<Outcome, OutOfResources> {
        let mut earlier = Vec::new();
        self.initialised.call_once_force(|_| {
            let range = Range { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
            let single = Launch { range, arguments: &[], debugger: None, ..*launch };
            // SAFETY: they take no arguments, and the caller vouches for the reachable memory.
            earlier.extend(self.initialisers.iter().map(|it| unsafe { it.run(&single) }));
        });
        let earlier: Vec<Outcome> = earlier.into_iter().collect::<Result<_, _>>()?;
        // SAFETY: as the caller promises.
        let mut outcome = unsafe { kernel.run(launch) }?;
        for Outcome { findings, printed, stalls, .. } in earlier.into_iter().rev() {
            outcome.stalls.extend(stalls);
            outcome.findings.splice(..0, findings);
            outcome.printed.splice(..0, printed);
        }
        Ok(outcome)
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

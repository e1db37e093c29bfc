//! The optimiser. Each pass is a file with a `run` function, a row in `PASSES`, a place in one of the
//! two pipelines below, and a pair of files in `tests/`.

mod add_origins;
mod add_shadows;
mod bundle_fields;
mod bundle_loads;
mod context;
mod dead_code;
mod fuse;
mod gvn;
mod hoist_loads;
mod if_conversion;
mod lcssa;
mod mem2reg;
mod merge_accesses;
mod narrow;
mod reducible;
mod retry_loops;
mod simplify_cfg;
mod sort_lanes;
mod specialise;
mod split_addresses;
mod split_counters;
mod ssa;
#[cfg(test)]
mod tests;
mod thread_jumps;
mod trace_objects;
mod unroll;
mod widen_halves;

use crate::analyse::verify;
use crate::ir::{Function, text};
use crate::settings::SETTINGS;
use crate::variables::Variables;
use crate::variant::Variant;
use context::Context;

type Pass = fn(&mut Function, &mut Context);

macro_rules! passes {
    ($($name:ident,)*) => { &[$((stringify!($name), $name::run)),*] };
}

const PASSES: &[(&str, Pass)] = passes![
    add_origins,
    add_shadows,
    bundle_fields,
    bundle_loads,
    dead_code,
    fuse,
    gvn,
    hoist_loads,
    if_conversion,
    lcssa,
    mem2reg,
    merge_accesses,
    narrow,
    reducible,
    retry_loops,
    simplify_cfg,
    sort_lanes,
    specialise,
    split_addresses,
    split_counters,
    thread_jumps,
    trace_objects,
    unroll,
    widen_halves,
];

/// A round of mem2reg can turn a stored pointer into a value, which the next round can trace.
const MAX_PROMOTION_ROUNDS: usize = 12;
/// A round unrolls one level of a loop nest, or converts one level of nested branches.
const MAX_NESTING_ROUNDS: usize = 5;

/// The passes that all launches share: they find each access's object and put variables in SSA
/// form. Branches and uninitialised values stay as the source has them, for the detectors.
pub fn prepare(function: &mut Function, kernel: &str) {
    simplify_cfg::find_predecessors(function);
    let mut pipeline = Pipeline { function, kernel, context: Context::default() };
    pipeline.inspect("translate");
    pipeline.run_all(&["reducible", "simplify_cfg"]);
    for _ in 0..MAX_PROMOTION_ROUNDS {
        if !pipeline.run_all(&["trace_objects", "dead_code", "mem2reg"]) {
            break;
        }
        pipeline.run("gvn");
    }
    pipeline.run_all(&["add_origins", "dead_code"]);
}

/// The passes for one variant. They leave the form that `lower` takes: loops in LCSSA form,
/// `Action::Memory` for every access, and an entry block with what is the same for all batches.
pub fn finish(function: &mut Function, kernel: &str, variant: Variant, variables: &Variables) {
    let mut pipeline = Pipeline { function, kernel, context: Context::new(variant, variables) };
    if variant.has_shadows {
        pipeline.run("add_shadows");
    }
    pipeline.run("specialise");
    if variant.is_optimised {
        improve(&mut pipeline, variant);
    }
    pipeline.run("lcssa");
    if variant.is_optimised && !variant.observes_accesses {
        pipeline.run("sort_lanes");
    }
    pipeline.run_all(&["split_addresses", "dead_code"]);
    if variant.is_optimised && !variant.observes_accesses {
        pipeline.run_all(&["narrow", "dead_code", "bundle_fields", "bundle_loads"]);
    }
    if variant.is_optimised {
        pipeline.run_all(&["fuse", "dead_code"]);
    }
}

/// The passes that only make a kernel faster, and that `CACL_OPTIMISE=0` leaves out.
fn improve(pipeline: &mut Pipeline, variant: Variant) {
    const CLEAN_UP: &[&str] = &["gvn", "dead_code"];
    // Observers must see each access as the source has it.
    let may_change_accesses = !variant.observes_accesses;
    let repeat = |pipeline: &mut Pipeline, pass| {
        for _ in 0..MAX_NESTING_ROUNDS {
            if !pipeline.run(pass) {
                break;
            }
            pipeline.run_all(CLEAN_UP);
        }
    };
    if may_change_accesses {
        pipeline.run("merge_accesses");
    }
    pipeline.run_all(CLEAN_UP);
    if may_change_accesses {
        pipeline.run("thread_jumps");
    }
    repeat(pipeline, "unroll");
    if may_change_accesses && pipeline.run("mem2reg") {
        pipeline.run("specialise");
    }
    pipeline.run_all(CLEAN_UP);
    repeat(pipeline, "if_conversion");
    pipeline.run_all(&["split_counters", "widen_halves"]);
    if may_change_accesses {
        pipeline.run_all(&["retry_loops", "hoist_loads"]);
    }
    pipeline.run_all(CLEAN_UP);
}

struct Pipeline<'a> {
    function: &'a mut Function,
    kernel: &'a str,
    context: Context<'a>,
}

impl Pipeline<'_> {
    /// Returns whether the pass asks for another round.
    fn run(&mut self, name: &str) -> bool {
        let pass = PASSES.iter().find(|pass| pass.0 == name);
        pass.expect("every pass has a row in `PASSES`").1(self.function, &mut self.context);
        self.inspect(name);
        std::mem::take(&mut self.context.made_progress)
    }

    fn run_all(&mut self, names: &[&str]) -> bool {
        names.iter().fold(false, |progress, name| self.run(name) | progress)
    }

    fn inspect(&self, stage: &str) {
        SETTINGS.print_ir(self.kernel, stage, || text::print(self.function));
        if cfg!(debug_assertions)
            && let Err(fault) = verify(self.function)
        {
            panic!("the IR of kernel `{}` is malformed after {stage}: {fault}", self.kernel);
        }
    }
}

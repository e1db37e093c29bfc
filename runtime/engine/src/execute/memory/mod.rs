//! The steps that access memory.
//!
//! The usual way is in two steps: `pattern` examines an index once, and each access at that index
//! then needs one range check (`window`) and moves whole runs of lanes (`loads`, `stores` and the like).
//! If the check fails, `lane_by_lane` does the access again and reports the lanes at fault.

mod atomics;
mod formulas;
mod gathers;
mod lane_by_lane;
mod loads;
mod masked;
mod observed;
mod pattern;
mod plain;
mod prefetch;
mod products;
mod quads;
mod read_ahead;
#[cfg(target_arch = "x86_64")]
mod records;
mod runs;
mod stores;
mod transfers;
mod window;

pub use lane_by_lane::lane_by_lane;
pub use observed::observed_access;
pub use pattern::{PatternFn, pattern_fn};
pub use products::{ProductsFn, products_fn};
pub use window::{BundleFn, MemoryFn};

use crate::code::{MemoryStep, QUAD, Transfer};
use cacl_builtins::lanes::Simd;

/// Picks the function for an access that no observer sees.
pub fn memory_fn(step: &MemoryStep, is_optimised: bool, simd: Simd) -> MemoryFn {
    let has_pattern = step.pattern.is_some();
    match step.op.transfer {
        _ if !is_optimised => lane_by_lane::lane_by_lane,
        Transfer::Atomic(..) => atomics::atomic_fn(step),
        Transfer::Load if has_pattern && step.outputs == [None; 4] => transfers::check_only,
        Transfer::Load | Transfer::Store if has_pattern && step.op.access.bytes == QUAD => {
            quads::quad_fn(step, simd)
        }
        Transfer::Load | Transfer::Store => transfers::transfer_fn(step, simd),
    }
}

pub fn bundle_fn(step: &MemoryStep, simd: Simd) -> BundleFn {
    match step.op.fields {
        0 => quads::bundle_fn(simd),
        #[cfg(target_arch = "x86_64")]
        _ if simd.level() != cacl_builtins::lanes::Level::Baseline => records::bundle_fn(step),
        _ => |_, _| false,
    }
}

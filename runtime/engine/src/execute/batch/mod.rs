//! Batches: which work-items run together, and in which lanes.

mod lanes;
pub mod mask;
mod plan;

pub use lanes::{Lanes, LastLanes};
pub use mask::Mask;
pub use plan::{GroupUse, Plan, STRIP, unflatten};

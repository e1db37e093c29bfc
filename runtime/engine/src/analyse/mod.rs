//! Facts about a function that the optimiser and the lowering both need.

mod dominators;
mod loops;
mod uniformity;

pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub use uniformity::Uniformity;

//! Facts about a function that the optimiser and the lowering both need.

mod dominators;
mod loops;
mod orientation;
mod spinning;
mod uniformity;

pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub use orientation::Orientation;
pub use spinning::spinning_loops;
pub use uniformity::Uniformity;

//! Analyses: facts about a function that more than one stage needs.

mod addresses;
mod collectives;
mod depth_first;
mod dominators;
mod loops;
mod orientation;
mod spinning;
mod uniformity;
mod verify;

pub use addresses::{Strides, distance, is_plain_load, plain_access};
pub use collectives::blocks_that_hold_collectives;
pub use depth_first::DepthFirst;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub use orientation::orientation;
pub use spinning::{may_wait_for_other_groups, spinning_loops, waits_for_memory};
pub use uniformity::Uniformity;
pub use verify::verify;

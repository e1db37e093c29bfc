//! Drives the steps: from a launch down to the loop over one batch's blocks.

mod bind;
mod inputs;
mod pool;
mod scalar;
mod schedule;
mod shuffled;
mod spinning;
mod stalls;
mod strands;
mod worker;

pub use worker::Runnable;

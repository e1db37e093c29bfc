//! The steps other than arithmetic and memory accesses.

mod calls;
mod collectives;
mod images;
mod moves;
mod printf;
mod raw_texels;
mod small_teams;
mod sorting;

pub use calls::run_call;
pub use moves::{MoveFn, move_fn};

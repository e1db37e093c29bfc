//! Runs a launch: batches of work-items on a pool of threads.
//!
//! The `unsafe` code here rests on two facts. `lower` only hands out registers that lie in the
//! file and have a step's widths, and every address is checked against its region before use.

#[macro_use]
mod combine;
#[macro_use]
mod vector;

mod access;
mod atomics;
mod batches;
mod blend;
mod calls;
pub mod code;
mod collectives;
mod float_mode;
mod images;
mod machine;
mod mask;
mod masked;
mod pattern;
mod pool;
mod products;
mod quads;
mod read_ahead;
mod regions;
mod reports;
mod schedule;
mod sorting;
mod spinning;
mod transfers;
mod worker;

pub use access::memory_fn;
pub use batches::{GroupUse, Plan, unflatten};
pub use blend::blend_fn;
pub use code::Code;
pub use float_mode::DefaultFloatMode;
pub use machine::Machine;
pub use mask::Mask;
pub use pattern::{PATTERN_HEADER, pattern_fn};
pub use products::products_fn;
pub use read_ahead::{AHEAD_HEADER, COLUMNS};
pub use regions::Region;
pub use reports::Seen;
pub use transfers::{read, write};
pub use worker::Job;

//! Runs a kernel's `code`: batches of work-items on a pool of threads.
//!
//! Each part uses only those above it:
//!
//! | part | job |
//! |---|---|
//! | `primitives/` | plain and atomic accesses to raw memory |
//! | `batch/` | cuts a range into batches, and names sets of lanes |
//! | `state/` | what one thread holds while it runs: the `Machine` |
//! | `observer.rs` | the interface through which detectors and coverage watch a run |
//! | `memory/` | the steps that load and store, with their bounds checks |
//! | `steps/` | the other steps |
//! | `run/` | picks each step's function, orders the blocks, and shares batches among threads |
//!
//! The `unsafe` code here rests on two facts. `lower` only hands out registers that lie in the
//! file and have a step's widths, and every address is checked against its region before use.

#[macro_use]
mod primitives;

mod batch;
mod memory;
mod observer;
mod run;
mod state;
mod steps;

pub use batch::{GroupUse, Mask, Plan, STRIP, unflatten};
pub use observer::{Accesses, Observer, Observers, TexelAccesses};
pub use primitives::elements::{read, write};
pub use run::Runnable;
pub use state::{FindingKey, Job, Machine, Region, describe_access, describe_region};

//! The objects behind OpenCL's handles, and what runs their commands.

pub mod binary;
pub mod build;
pub mod callbacks;
pub mod command;
pub mod command_buffer;
pub mod command_races;
pub mod context;
mod debugger;
pub mod device;
pub mod device_addresses;
pub mod event;
pub mod executable;
pub mod features;
pub mod handle;
pub mod image;
mod intervals;
pub mod kernel;
pub mod launch;
pub mod limits;
pub mod map_view;
mod mapped;
pub mod memory;
pub mod process;
pub mod program;
pub mod queue;
pub mod range;
mod reachable;
pub mod record;
pub mod rect;
pub mod report;
pub mod sampler;
pub mod scheduler;
pub mod settings;
pub mod storage;
pub mod svm;
pub mod task;
mod watches;
pub mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks, even after a panic: that has become an error code, and later calls must still work.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

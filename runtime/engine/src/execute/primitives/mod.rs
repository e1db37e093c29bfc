//! Building blocks that know nothing of batches or steps.

#[macro_use]
mod combine;
#[macro_use]
pub mod vector;

pub mod atomic;
pub mod elements;

//! Building blocks that know nothing of batches or steps.

#[macro_use]
mod combine;

pub mod atomic;
pub mod elements;

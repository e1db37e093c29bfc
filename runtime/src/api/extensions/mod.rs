//! The calls and queries that extensions add.

mod device_info;

pub use device_info::device_info;

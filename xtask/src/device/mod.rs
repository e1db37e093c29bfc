//! Drivers and their devices. Only a child process ever loads a driver.

mod driver;
pub mod emulated;
mod filter;
pub mod installed;
pub mod probe;
pub mod windows_loader;

pub use driver::Driver;
pub use filter::{fastest, keep_fit};

use crate::manifest::{ByteOrder, DeviceKind, QueueMode, Version};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Device {
    pub name: String,
    /// Among all the devices of its platform.
    pub index: usize,
    pub platform: String,
    /// Among the platforms of its driver.
    pub platform_index: usize,
    #[serde(rename = "type")]
    pub kind: DeviceKind,
    pub version: Version,
    pub byte_order: ByteOrder,
    pub queue: Vec<QueueMode>,
    pub compiler: bool,
    pub spirv: bool,
    pub images: bool,
    pub compute_units: u32,
    pub estimated_gflops: f64,
    pub extensions: Vec<String>,
    /// Its driver works only with a loader that has version 2.0 of `cl_khr_icd`.
    pub needs_icd2_loader: bool,
}

/// The word for a value in manifests and flags.
pub fn word(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map_or(String::new(), |value| value.get_name().into())
}

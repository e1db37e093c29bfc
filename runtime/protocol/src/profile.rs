//! A smaller device for the runtime to report and enforce.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DeviceProfile {
    #[serde(rename = "type")]
    pub device_type: Option<DeviceType>,
    pub name: Option<String>,
    pub max_work_group_size: Option<u32>,
    /// In bytes.
    pub local_memory: Option<u64>,
    /// In bytes.
    pub global_memory: Option<u64>,
    pub sub_group_size: Option<u32>,
    pub disable_extensions: Vec<String>,
}

impl DeviceProfile {
    pub const MAX_WORK_GROUP_SIZE: u32 = 1024;
    pub const MAX_SUB_GROUP_SIZE: u32 = 128;
    pub const MAX_LOCAL_MEMORY_MIB: u64 = 16;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

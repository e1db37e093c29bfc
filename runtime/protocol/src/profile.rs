//! A smaller device for the runtime to report and enforce.

use crate::extensions::{Extension, Offered};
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enable_extensions: Vec<String>,
    /// An extension that is in both lists is off.
    pub disable_extensions: Vec<String>,
}

impl DeviceProfile {
    pub const MAX_WORK_GROUP_SIZE: u32 = 1024;
    pub const MAX_SUB_GROUP_SIZE: u32 = 128;
    pub const MAX_LOCAL_MEMORY_MIB: u64 = 16;

    /// Refuses a profile that the runtime could not honour.
    pub fn check(&self) -> Result<(), String> {
        let (group, sub_group, local) =
            (Self::MAX_WORK_GROUP_SIZE, Self::MAX_SUB_GROUP_SIZE, Self::MAX_LOCAL_MEMORY_MIB);
        let mut known = Extension::switches();
        known.extend(Extension::offered(&[Offered::Always]).map(|extension| extension.name));
        let mut named = self.enable_extensions.iter().chain(&self.disable_extensions);
        let unknown = named.find(|name| !known.contains(&name.as_str()));
        if self.max_work_group_size.is_some_and(|size| !(1..=group).contains(&size)) {
            Err(format!("max-work-group-size must be from 1 to {group}"))
        } else if self.sub_group_size.is_some_and(|it| !it.is_power_of_two() || it > sub_group) {
            Err(format!("sub-group-size must be a power of two up to {sub_group}"))
        } else if self.local_memory.is_some_and(|size| size > local << 20) {
            Err(format!("local-memory must be at most {local} MiB"))
        } else if self.global_memory == Some(0) {
            Err("global-memory must not be 0".into())
        } else if let Some(name) = unknown {
            Err(format!("`{name}` is not one of the device's extensions: {}", known.join(", ")))
        } else {
            Ok(())
        }
    }

    pub fn offers(&self, extension: &Extension) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| name == extension.name);
        match extension.offered {
            Offered::Always => true,
            Offered::ByDefault => !is_in(&self.disable_extensions),
            Offered::OnRequest => {
                is_in(&self.enable_extensions) && !is_in(&self.disable_extensions)
            }
            Offered::WhenEmbedded => false,
        }
    }

    /// This profile, with the values that `other` gives in place of its own.
    #[must_use]
    pub fn overlaid(mut self, other: DeviceProfile) -> DeviceProfile {
        self.disable_extensions.retain(|name| !other.enable_extensions.contains(name));
        DeviceProfile {
            device_type: other.device_type.or(self.device_type),
            name: other.name.or(self.name),
            max_work_group_size: other.max_work_group_size.or(self.max_work_group_size),
            local_memory: other.local_memory.or(self.local_memory),
            global_memory: other.global_memory.or(self.global_memory),
            sub_group_size: other.sub_group_size.or(self.sub_group_size),
            enable_extensions: [self.enable_extensions, other.enable_extensions].concat(),
            disable_extensions: [self.disable_extensions, other.disable_extensions].concat(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

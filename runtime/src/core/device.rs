//! The platform, its device with the limits that it reports and enforces, and sub-devices.

use super::features::Features;
use super::handle::{self, Id, object};
use super::settings::Settings;
use crate::error::Result;
use cacl_protocol::{DeviceProfile, DeviceType};
use opencl_sys::*;
use std::sync::Arc;

const MAX_WORK_GROUP_SIZE: u32 = cacl_engine::MAX_WORK_GROUP_SIZE as u32;
const LOCAL_MEMORY: u64 = 256 << 10;
/// Of every buffer, sub-buffer and SVM allocation, in bytes: the size of a `long16`.
pub const BASE_ALIGNMENT: usize = 128;
pub const MAX_PARAMETER_SIZE: usize = 4096;
pub const MAX_GLOBAL_VARIABLE_SIZE: usize = 16 << 20;
pub const IMAGE_2D_MAX: usize = 16384;
pub const IMAGE_3D_MAX: usize = 2048;
pub const IMAGE_ARRAY_MAX: usize = 2048;
pub const IMAGE_BUFFER_MAX: usize = 1 << 24;

pub struct Platform {
    id: Id,
    pub device: Arc<Device>,
}

pub struct Device {
    id: Id,
    pub limits: Limits,
    pub compute_units: u32,
    /// For a sub-device, its parent and the properties that made it.
    pub partition: Option<(Arc<Device>, Vec<cl_device_partition_property>)>,
}

/// All that a device profile can change.
#[derive(Clone)]
pub struct Limits {
    pub device_type: cl_device_type,
    pub name: String,
    pub work_group_size: usize,
    pub local_memory: u64,
    pub global_memory: u64,
    pub allocation: u64,
    pub sub_group_size: u32,
    pub features: Features,
}

/// Refuses a profile that the runtime could not honour.
pub fn check_profile(profile: &DeviceProfile) -> std::result::Result<(), String> {
    let (group, sub_group) = (profile.max_work_group_size, profile.sub_group_size);
    let known = Features::without(&[]);
    let mut disabled = profile.disable_extensions.iter();
    if group.is_some_and(|size| !(1..=MAX_WORK_GROUP_SIZE).contains(&size)) {
        Err(format!("max-work-group-size must be from 1 to {MAX_WORK_GROUP_SIZE}"))
    } else if sub_group.is_some_and(|size| !size.is_power_of_two() || size > 128) {
        Err("sub-group-size must be a power of two up to 128".into())
    } else if profile.local_memory.is_some_and(|size| size > 16 << 20) {
        Err("local-memory must be at most 16 MiB".into())
    } else if profile.global_memory == Some(0) {
        Err("global-memory must not be 0".into())
    } else if let Some(name) = disabled.find(|name| !known.has(name)) {
        let names = known.extensions.join(", ");
        Err(format!("`{name}` is not one of the device's extensions: {names}"))
    } else {
        Ok(())
    }
}

impl Limits {
    fn new(profile: &DeviceProfile) -> Limits {
        let default_memory = || (super::process::physical_memory() / 2).min(8 << 30);
        let global_memory = profile.global_memory.unwrap_or_else(default_memory);
        let group_size = profile.max_work_group_size.unwrap_or(MAX_WORK_GROUP_SIZE);
        Limits {
            device_type: match profile.device_type.unwrap_or(DeviceType::Cpu) {
                DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
                DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
                DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
            },
            name: profile.name.as_deref().unwrap_or("cacl interpreter").into(),
            work_group_size: group_size as usize,
            local_memory: profile.local_memory.unwrap_or(LOCAL_MEMORY),
            global_memory,
            // The specification's minimum, which is also what most GPUs offer.
            allocation: (global_memory / 4).max(32 << 20).min(global_memory),
            sub_group_size: profile.sub_group_size.unwrap_or(cacl_engine::DEFAULT_SUB_GROUP_SIZE),
            features: Features::without(&profile.disable_extensions),
        }
    }

    pub fn preferred_multiple(&self) -> usize {
        self.work_group_size.min(self.sub_group_size as usize)
    }
}

impl Platform {
    pub fn new(settings: &Settings) -> Result<Arc<Platform>> {
        let device = Arc::new(Device {
            id: Id::new()?,
            limits: Limits::new(&settings.profile),
            compute_units: settings.threads,
            partition: None,
        });
        handle::publish(&device);
        let id = Id::new()?;
        let platform = Arc::new(Platform { id, device });
        handle::publish(&platform);
        Ok(platform)
    }
}

impl Device {
    /// A sub-device runs its kernels on `compute_units` threads.
    pub fn split_off(
        self: &Arc<Self>,
        compute_units: u32,
        properties: &[cl_device_partition_property],
    ) -> Result<Arc<Device>> {
        Ok(Arc::new(Device {
            id: Id::new()?,
            limits: self.limits.clone(),
            compute_units,
            partition: Some((self.clone(), properties.to_vec())),
        }))
    }

    pub fn has(&self, extension: &str) -> bool {
        self.limits.features.has(extension)
    }

    /// The position of this device in a list or, failing that, of its nearest ancestor.
    pub fn position_in(&self, devices: &[Arc<Device>]) -> Option<usize> {
        let own = devices.iter().position(|it| std::ptr::eq(&**it, self));
        own.or_else(|| self.partition.as_ref()?.0.position_in(devices))
    }
}

object!(Platform, CL_INVALID_PLATFORM, "platform", |_| None, |_| { None });
object!(Device, CL_INVALID_DEVICE, "device", |_| None, |it| it
    .partition
    .as_ref()
    .map(|_| "a sub-device".into()));

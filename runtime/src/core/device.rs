//! The platform, its device, and sub-devices.

use super::handle::{self, Id, object};
use super::limits::Limits;
use super::settings::Settings;
use crate::error::Result;
use opencl_sys::cl_device_partition_property;
use std::sync::{Arc, LazyLock};

/// Whether this machine can compile OpenCL C. The answer is kept, as a device's must not change.
pub fn has_compiler() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| cacl_clc::Compiler::find().is_ok());
    *FOUND
}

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

object!(Platform, CL_INVALID_PLATFORM, "platform", |_| None, |_| None);
object!(Device, CL_INVALID_DEVICE, "device", |_| None, |it| it
    .partition
    .as_ref()
    .map(|_| "a sub-device".into()));

//! Contexts.

use super::callbacks::Destructors;
use super::command_races;
use super::device::Device;
use super::device_addresses::DeviceAddresses;
use super::handle::{Id, Object, object};
use super::limits::Limits;
use super::mapped::ReadMaps;
use super::report::OwedErrors;
use super::svm::SvmAllocations;
use crate::error::Result;
use opencl_sys::cl_context_properties;
use std::sync::Arc;

pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    id: Id,
    /// Never empty: the root device, or parts of it.
    pub devices: Vec<Arc<Device>>,
    pub properties: Vec<cl_context_properties>,
    pub notify: Option<Notify>,
    pub svm: SvmAllocations,
    pub device_addresses: DeviceAddresses,
    pub(super) read_maps: ReadMaps,
    pub(super) races: command_races::ContextState,
    pub destructors: Destructors,
    pub owed_errors: OwedErrors,
}

impl Context {
    pub fn new(
        devices: Vec<Arc<Device>>,
        properties: Vec<cl_context_properties>,
        notify: Option<Notify>,
    ) -> Result<Arc<Context>> {
        Ok(Arc::new(Context {
            id: Id::new()?,
            devices,
            properties,
            notify,
            svm: SvmAllocations::default(),
            device_addresses: DeviceAddresses::default(),
            read_maps: ReadMaps::default(),
            races: Default::default(),
            destructors: Destructors::default(),
            owed_errors: OwedErrors::default(),
        }))
    }

    /// Sub-devices share their parent's limits, so a context has one set.
    pub fn limits(&self) -> &Limits {
        &self.devices[0].limits
    }

    pub fn check_device(&self, device: &Device) -> Result<()> {
        let known = device.position_in(&self.devices).is_some();
        ensure!(known, CL_INVALID_DEVICE, "the device is not one of the context's");
        Ok(())
    }

    /// For a part of an extension that is reached through a core function.
    pub fn check_has(&self, extension: &str) -> Result<()> {
        ensure!(
            self.limits().features.has(extension),
            CL_INVALID_OPERATION,
            "this needs {extension}, which the device profile switches off"
        );
        Ok(())
    }

    /// Checks that an object, which errors call `noun`, was made in this context.
    pub fn check_owns(&self, object: &impl Object, noun: &str) -> Result<()> {
        let same = object.context().is_some_and(|it| std::ptr::eq(it, self));
        ensure!(same, CL_INVALID_CONTEXT, "the {noun} belongs to another context");
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A destructor callback tells the host that all the commands have ended.
        if !self.destructors.is_empty() {
            command_races::observe_all(self);
        }
    }
}

object!(Context, CL_INVALID_CONTEXT, "context", |it| Some(it), |_| Some("a context".into()));

//! A kernel's command in a command buffer, and the handle by which the application changes it.

use super::CommandBuffer;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::{Id, object};
use crate::core::kernel::{Arguments, Kernel};
use crate::core::launch::Launch;
use crate::core::range::Sizes;
use crate::error::Result;
use opencl_sys::*;
use std::sync::{Arc, Weak};

#[derive(Clone)]
pub struct Dispatch {
    pub kernel: Arc<Kernel>,
    /// Its own copy. As in a kernel, they do not keep their objects alive.
    pub arguments: Arguments,
    pub sizes: Sizes,
    pub properties: Vec<cl_command_properties_khr>,
    /// What an update may change.
    pub fields: cl_mutable_dispatch_fields_khr,
    /// The number of work-groups that the application has promised not to exceed.
    pub most_groups: Option<u64>,
}

/// What an update may be bound to keep of a range.
pub struct Shape {
    pub groups: u64,
    pub is_uniform: bool,
}

impl Dispatch {
    /// Fails if an enqueue with these sizes would.
    pub fn shape(&self, device: &Device) -> Result<Shape> {
        let range = Launch::range(&self.kernel, &self.arguments, device, &self.sizes)?;
        Ok(Shape {
            groups: range.map_or(0, |it| it.groups().iter().product()),
            is_uniform: range.is_none_or(|it| (0..3).all(|d| it.global[d] % it.local[d] == 0)),
        })
    }
}

pub struct MutableCommand {
    id: Id,
    context: Arc<Context>,
    buffer: Weak<CommandBuffer>,
    index: usize,
}

impl MutableCommand {
    pub(super) fn new(buffer: &Arc<CommandBuffer>, index: usize) -> Result<Arc<MutableCommand>> {
        let (context, buffer) = (buffer.queue.context.clone(), Arc::downgrade(buffer));
        Ok(Arc::new(MutableCommand { id: Id::new()?, context, buffer, index }))
    }

    pub fn buffer(&self) -> Result<Arc<CommandBuffer>> {
        let released =
            || error!(CL_INVALID_MUTABLE_COMMAND_KHR, "its command buffer has been released");
        self.buffer.upgrade().ok_or_else(released)
    }

    pub(super) fn index_in(&self, buffer: &CommandBuffer) -> Result<usize> {
        ensure!(
            std::ptr::eq(self.buffer.as_ptr(), buffer),
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command belongs to another command buffer"
        );
        Ok(self.index)
    }
}

object!(
    MutableCommand,
    CL_INVALID_MUTABLE_COMMAND_KHR,
    "mutable command",
    |it| Some(&it.context),
    |_| None
);

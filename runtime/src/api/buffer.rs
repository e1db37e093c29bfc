//! Creating buffers and sub-buffers.

use super::extensions::device_address;
use super::memory::*;
use super::prelude::*;
use super::transfer::host_window;
use crate::core::limits::BASE_ALIGNMENT;
use crate::core::memory::{Backing, Memory};
use crate::core::rect::Rect;
use crate::core::window::Window;

/// A buffer, and not an image, that a command on this queue may use.
pub fn buffer_on(queue: &Queue, handle: Handle<Memory>) -> Result<Arc<Memory>> {
    only_buffer(object_on(queue, handle)?)
}

pub fn only_buffer(object: Arc<Memory>) -> Result<Arc<Memory>> {
    ensure!(
        object.image.is_none(),
        CL_INVALID_MEM_OBJECT,
        "the memory object is an image, not a buffer"
    );
    Ok(object)
}

#[apply(create)]
fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let context = context.get()?;
    let properties = read_properties(properties, &[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT])?;
    device_address::check_property(&context, &properties)?;
    check_flags(flags)?;
    check_size(&context, size)?;
    check_host_pointer(flags, host)?;
    if let Some(svm) = context.svm.find(host.address()) {
        let room = svm.storage.addresses().end - host.address();
        ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "the allocation has only {room} bytes");
    }
    let backing = backing(&context, flags, host, size, "clCreateBuffer")?;
    let buffer = Memory::new(context, flags, properties, backing, size, None)?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let all = Rect::bytes(0, size)?;
        Window::of(&buffer, all)?.copy_from(&host_window(host, all)?);
    }
    if buffer.has_device_address() {
        buffer.context.device_addresses.add(&buffer);
    }
    Ok(buffer)
}

#[apply(create)]
fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    clCreateBufferWithProperties(context, In::null(), flags, size, host)
}

#[apply(create)]
fn clCreateSubBuffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: In<cl_buffer_region>,
) -> Result<Arc<Memory>> {
    let parent = parent.get()?;
    let is_buffer = parent.image.is_none() && parent.parent.is_none();
    ensure!(is_buffer, CL_INVALID_MEM_OBJECT, "the parent is a sub-buffer or an image");
    let flags = inherit_flags(flags, &parent)?;
    ensure!(
        create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "{create_type:#x} is not a buffer_create_type"
    );
    let cl_buffer_region { origin, size } = region.require("buffer_create_info")?;
    ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
    Window::of(&parent, Rect::bytes(origin, size)?)?;
    ensure!(
        origin.is_multiple_of(BASE_ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is not a multiple of {BASE_ALIGNMENT}"
    );
    let context = parent.context.clone();
    Memory::new(context, flags, Vec::new(), Backing::Parent(parent, origin), size, None)
}

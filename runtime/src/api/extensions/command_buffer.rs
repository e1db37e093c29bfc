//! `cl_khr_command_buffer`: creating command buffers and enqueueing them.

use super::mutable_dispatch::{MUTABLE_DISPATCH, check_asserts};
use crate::api::enqueue::{Request, wait_list};
use crate::api::prelude::*;
use crate::core::{command::Command, command_buffer::CommandBuffer, event::Event};

// opencl-sys has this one wrong.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;

/// Several queues would need `cl_khr_command_buffer_multi_device`.
fn only_queue(count: cl_uint, queues: In<Handle<Queue>>) -> Result<Arc<Queue>> {
    ensure!(
        count == 1,
        CL_INVALID_VALUE,
        "num_queues is {count}, and a command buffer has one queue"
    );
    queues.require("queues")?.get()
}

#[apply(create)]
fn clCreateCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: In<cl_command_buffer_properties_khr>,
) -> Result<Arc<CommandBuffer>> {
    let queue = only_queue(count, queues)?;
    let names = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
    let properties = properties.properties_if(|name| names.contains(&name))?;
    let [flags, asserts] = names.map(|name| property(&properties, name).unwrap_or(0));
    let unknown = flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a flag of a command buffer");
    check_asserts(asserts)?;
    ensure!(
        flags | asserts == 0 || queue.device.has(MUTABLE_DISPATCH),
        CL_INVALID_PROPERTY,
        "the properties need {MUTABLE_DISPATCH}, which the device profile switches off"
    );
    CommandBuffer::new(queue, properties, flags, asserts)
}

counted!(CommandBuffer, clRetainCommandBufferKHR, clReleaseCommandBufferKHR);

#[apply(call)]
fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.get()?.finalize()
}

#[apply(call)]
fn clEnqueueCommandBufferKHR(
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    events: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let buffer = buffer.get()?;
    let queue = match queue_count == 0 && queues.is_null() {
        true => buffer.queue.clone(),
        false => only_queue(queue_count, queues)?,
    };
    buffer.queue.context.check_owns(&*queue, "queue")?;
    ensure!(
        Arc::ptr_eq(&queue.device, &buffer.queue.device),
        CL_INVALID_DEVICE,
        "the queue has another device than the command buffer's"
    );
    let events = wait_list(&queue, count, events)?;
    let replay = Command::Replay(buffer.replay()?);
    Request::new(CL_COMMAND_COMMAND_BUFFER_KHR, replay).submit(&queue, &events, event)
}

#[apply(query)]
fn clGetCommandBufferInfoKHR(
    buffer: Handle<CommandBuffer>,
    name: cl_command_buffer_info_khr,
) -> Result<Info> {
    let buffer = buffer.get()?;
    Ok(match name {
        CL_COMMAND_BUFFER_QUEUES_KHR => Info::handle(&buffer.queue),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::of::<cl_uint>(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::references(&buffer),
        CL_COMMAND_BUFFER_STATE_KHR => Info::of(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(buffer.properties.iter().copied()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => Info::handle(&buffer.queue.context),
        _ => return Err(Info::unknown(name)),
    })
}

//! `cl_khr_command_buffer`: recording commands. Each is checked by its `clEnqueue*` counterpart.

use super::mutable_dispatch::{MUTABLE_DISPATCH, new_dispatch};
use crate::api::buffer_transfer::{
    clEnqueueCopyBuffer, clEnqueueCopyBufferRect, clEnqueueFillBuffer,
};
use crate::api::enqueue::Request;
use crate::api::image_transfer::{
    clEnqueueCopyBufferToImage, clEnqueueCopyImage, clEnqueueCopyImageToBuffer, clEnqueueFillImage,
};
use crate::api::launch::{kernel_on, sizes};
use crate::api::prelude::*;
use crate::api::svm::{clEnqueueSVMMemFill, clEnqueueSVMMemcpy};
use crate::api::transfer::Triple;
use crate::core::command_buffer::{CommandBuffer, MutableCommand, Work};
use crate::core::{command::Command, handle, kernel::Kernel, memory::Memory};

/// The buffer of a call that records a command.
fn open(buffer: Handle<CommandBuffer>, queue: Handle<Queue>) -> Result<Arc<CommandBuffer>> {
    let buffer = buffer.get()?;
    ensure!(
        queue.is_null(),
        CL_INVALID_COMMAND_QUEUE,
        "command_queue must be null, as a command buffer has one queue"
    );
    buffer.check_recording().map(|()| buffer)
}

/// A host that was built with old headers has its next argument here: a count, or a memory object.
fn check_no_properties(properties: In<cl_command_properties_khr>) -> Result<()> {
    let address = properties.address();
    ensure!(
        !(1..4096).contains(&address) && handle::find(address).is_err(),
        CL_INVALID_VALUE,
        "properties is not a list; the host may use headers from before revision 0.9.5, which lack that parameter"
    );
    properties.properties_if(|_| false).map(drop)
}

fn sync_points(count: cl_uint, list: In<cl_sync_point_khr>) -> Result<Vec<cl_sync_point_khr>> {
    let list = list.optional_list(count, "sync_point_wait_list");
    list.map_err(|error| error!(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "{}", error.reason))
}

fn work_of(request: Request) -> Result<Work> {
    let command = request.into_command();
    command.check_protection()?;
    Ok(match command {
        Command::Nothing => Work::Barrier,
        Command::Copy { to, from } => Work::Copy { to, from },
        Command::Fill { to, pattern } => Work::Fill { to, pattern },
        _ => unreachable!("no other command is recorded from a request"),
    })
}

/// For a `clCommand*` that is written as a `clEnqueue*` is. Adds the parameters that they all have.
macro_rules! record {
    (fn $name:ident($queue:ident: &Arc<Queue> $(, $arg:ident: $type:ty)* $(,)?) -> $result:ty $body:block) => {
        call! {
            fn $name(
                buffer: Handle<CommandBuffer>,
                queue: Handle<Queue>,
                properties: In<cl_command_properties_khr>,
                $($arg: $type,)*
                count: cl_uint,
                wait_list: In<cl_sync_point_khr>,
                sync_point: Out<cl_sync_point_khr>,
                mutable: Out<Handle<MutableCommand>>,
            ) -> Result<()> {
                let buffer = open(buffer, queue)?;
                check_no_properties(properties)?;
                ensure!(mutable.is_null(), CL_INVALID_VALUE, "only a kernel has a mutable_handle");
                fn request($queue: &Arc<Queue> $(, $arg: $type)*) -> $result $body
                let work = work_of(request(&buffer.queue $(, $arg)*)?)?;
                let wait_list = sync_points(count, wait_list)?;
                sync_point.set(buffer.record(stringify!($name), work, &wait_list)?.sync_point);
                Ok(())
            }
        }
    };
}

#[apply(record)]
fn clCommandBarrierWithWaitListKHR(_queue: &Arc<Queue>) -> Result<Request> {
    Ok(Request::empty(CL_COMMAND_BARRIER))
}

#[apply(record)]
fn clCommandCopyBufferKHR(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result<Request> {
    clEnqueueCopyBuffer(queue, source, target, source_offset, target_offset, size)
}

#[apply(record)]
fn clCommandCopyBufferRectKHR(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
) -> Result<Request> {
    clEnqueueCopyBufferRect(
        queue,
        source,
        target,
        source_origin,
        target_origin,
        region,
        source_row_pitch,
        source_slice_pitch,
        target_row_pitch,
        target_slice_pitch,
    )
}

#[apply(record)]
fn clCommandCopyBufferToImageKHR(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Request> {
    clEnqueueCopyBufferToImage(queue, source, image, offset, origin, region)
}

#[apply(record)]
fn clCommandCopyImageKHR(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
) -> Result<Request> {
    clEnqueueCopyImage(queue, source, target, source_origin, target_origin, region)
}

#[apply(record)]
fn clCommandCopyImageToBufferKHR(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Request> {
    clEnqueueCopyImageToBuffer(queue, image, target, origin, region, offset)
}

#[apply(record)]
fn clCommandFillBufferKHR(
    queue: &Arc<Queue>,
    target: Handle<Memory>,
    value: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Request> {
    clEnqueueFillBuffer(queue, target, value, pattern_size, offset, size)
}

#[apply(record)]
fn clCommandFillImageKHR(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    colour: In<u32>,
    origin: Triple,
    region: Triple,
) -> Result<Request> {
    clEnqueueFillImage(queue, image, colour, origin, region)
}

#[apply(record)]
fn clCommandSVMMemcpyKHR(
    queue: &Arc<Queue>,
    target: In<u8>,
    source: In<u8>,
    size: usize,
) -> Result<Request> {
    clEnqueueSVMMemcpy(queue, CL_FALSE, target, source, size)
}

#[apply(record)]
fn clCommandSVMMemFillKHR(
    queue: &Arc<Queue>,
    target: In<u8>,
    value: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Request> {
    clEnqueueSVMMemFill(queue, target, value, pattern_size, size)
}

#[apply(call)]
fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    count: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable: Out<Handle<MutableCommand>>,
) -> Result<()> {
    let buffer = open(buffer, queue)?;
    ensure!(
        mutable.is_null() || buffer.queue.device.has(MUTABLE_DISPATCH),
        CL_INVALID_VALUE,
        "mutable_handle needs {MUTABLE_DISPATCH}, which the device profile switches off"
    );
    let (kernel, sizes) =
        (kernel_on(&buffer.queue, kernel)?, sizes(dimensions, offset, global, local)?);
    let work = Work::Kernel(Box::new(new_dispatch(&buffer, properties, kernel, sizes)?));
    let receipt =
        buffer.record("clCommandNDRangeKernelKHR", work, &sync_points(count, wait_list)?)?;
    sync_point.set(receipt.sync_point);
    if !mutable.is_null() {
        mutable.set(Handle::of(&*buffer.mutable_command(receipt.index)?));
    }
    Ok(())
}

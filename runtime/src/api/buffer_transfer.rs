//! Commands that read, write, copy and fill buffers.

use super::buffer::buffer_on;
use super::enqueue::Request;
use super::prelude::*;
use super::transfer::{Direction, Triple, copy_disjoint, exchange, pattern, pitches};
use crate::core::{command::Command, memory::Memory, rect::Rect, window::Window};

fn rect(origin: Triple, region: Triple, given: [usize; 2]) -> Result<Rect> {
    let (origin, extent) = (origin.require("an origin")?, region.require("region")?);
    ensure!(!extent.contains(&0), CL_INVALID_VALUE, "region {extent:?} is empty");
    let [row, slice] = pitches(extent, given)?;
    ensure!(
        slice.is_multiple_of(row),
        CL_INVALID_VALUE,
        "slice pitch {slice} is not a multiple of row pitch {row}"
    );
    Rect::new(origin, extent, [row, slice])
}

#[apply(enqueue)]
fn clEnqueueReadBuffer(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: In<u8>,
) -> Result<Request> {
    let device = (&buffer_on(queue, buffer)?, Rect::bytes(offset, size)?);
    let host = (host, Rect::bytes(0, size)?);
    Ok(exchange(CL_COMMAND_READ_BUFFER, Direction::ToHost, device, host)?.blocking(blocking))
}

#[apply(enqueue)]
fn clEnqueueWriteBuffer(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: In<u8>,
) -> Result<Request> {
    let device = (&buffer_on(queue, buffer)?, Rect::bytes(offset, size)?);
    let host = (host, Rect::bytes(0, size)?);
    Ok(exchange(CL_COMMAND_WRITE_BUFFER, Direction::FromHost, device, host)?.blocking(blocking))
}

#[apply(enqueue)]
fn clEnqueueReadBufferRect(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<u8>,
) -> Result<Request> {
    let device = (&buffer_on(queue, buffer)?, rect(origin, region, [row_pitch, slice_pitch])?);
    let host = (host, rect(host_origin, region, [host_row_pitch, host_slice_pitch])?);
    Ok(exchange(CL_COMMAND_READ_BUFFER_RECT, Direction::ToHost, device, host)?.blocking(blocking))
}

#[apply(enqueue)]
fn clEnqueueWriteBufferRect(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<u8>,
) -> Result<Request> {
    let device = (&buffer_on(queue, buffer)?, rect(origin, region, [row_pitch, slice_pitch])?);
    let host = (host, rect(host_origin, region, [host_row_pitch, host_slice_pitch])?);
    Ok(exchange(CL_COMMAND_WRITE_BUFFER_RECT, Direction::FromHost, device, host)?
        .blocking(blocking))
}

#[apply(enqueue)]
pub fn clEnqueueCopyBuffer(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result<Request> {
    let (source, target) = (buffer_on(queue, source)?, buffer_on(queue, target)?);
    let from = Window::of(&source, Rect::bytes(source_offset, size)?)?;
    let to = Window::of(&target, Rect::bytes(target_offset, size)?)?;
    copy_disjoint(CL_COMMAND_COPY_BUFFER, to, from)
}

#[apply(enqueue)]
pub fn clEnqueueCopyBufferRect(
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
    let (source, target) = (buffer_on(queue, source)?, buffer_on(queue, target)?);
    let from = rect(source_origin, region, [source_row_pitch, source_slice_pitch])?;
    let to = rect(target_origin, region, [target_row_pitch, target_slice_pitch])?;
    let consistent = !Arc::ptr_eq(&source, &target) || from.pitches() == to.pitches();
    ensure!(consistent, CL_INVALID_VALUE, "a copy within one buffer needs equal pitches");
    let (to, from) = (Window::of(&target, to)?, Window::of(&source, from)?);
    copy_disjoint(CL_COMMAND_COPY_BUFFER_RECT, to, from)
}

#[apply(enqueue)]
pub fn clEnqueueFillBuffer(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    value: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Request> {
    let window = Window::of(&buffer_on(queue, buffer)?, Rect::bytes(offset, size)?)?;
    let pattern = pattern(value, pattern_size, offset, size)?;
    Ok(Request::new(CL_COMMAND_FILL_BUFFER, Command::Fill { to: window, pattern }))
}

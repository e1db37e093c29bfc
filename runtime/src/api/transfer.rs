//! Commands that read, write, copy and fill buffers.

use super::buffer::buffer_on;
use super::enqueue::Request;
use super::memory::check_host_access;
use super::prelude::*;
use crate::core::memory::Memory;
use crate::core::rect::{Extent, Rect};
use crate::core::window::{Window, representable};

pub type Triple = In<[usize; 3]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToHost,
    FromHost,
}

pub fn host_window(host: In<u8>, rect: Rect) -> Result<Window> {
    // SAFETY: the application keeps a command's host memory valid until the command has ended.
    unsafe { Window::host(host.address(), rect) }
}

pub fn copy(kind: cl_command_type, to: Window, from: Window) -> Request {
    Request::new(kind, move || to.copy_from(&from))
}

pub fn copy_disjoint(kind: cl_command_type, to: Window, from: Window) -> Result<Request> {
    ensure!(
        !to.rect().overlaps(from.rect()),
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    Ok(copy(kind, to, from))
}

/// A read or a write, between a box of an object and a box of host memory.
pub fn exchange(
    kind: cl_command_type,
    direction: Direction,
    (object, rect): (&Arc<Memory>, Rect),
    (host, host_rect): (In<u8>, Rect),
) -> Result<Request> {
    let (device, host) = (Window::of(object, rect)?, host_window(host, host_rect)?);
    let reads = direction == Direction::ToHost;
    check_host_access(object, reads, !reads)?;
    Ok(match direction {
        Direction::ToHost => copy(kind, host, device),
        Direction::FromHost => copy(kind, device, host),
    })
}

pub fn bytes(offset: usize, size: usize) -> Result<Rect> {
    representable(Rect::bytes(offset, size))
}

/// Fills in the pitches that are 0, and checks that the others leave room for the extent.
pub fn pitches(extent: Extent, [row, slice]: [usize; 2]) -> Result<[usize; 2]> {
    let row = if row == 0 { extent[0] } else { row };
    ensure!(
        row >= extent[0],
        CL_INVALID_VALUE,
        "a row pitch of {row} is less than a row's {} bytes",
        extent[0]
    );
    let least = row.saturating_mul(extent[1]);
    let slice = if slice == 0 { least } else { slice };
    ensure!(
        slice >= least,
        CL_INVALID_VALUE,
        "a slice pitch of {slice} is less than a slice's {least} bytes"
    );
    Ok([row, slice])
}

fn rect(origin: Triple, region: Triple, given: [usize; 2]) -> Result<Rect> {
    let (origin, extent) = (origin.require("an origin")?, region.require("region")?);
    ensure!(!extent.contains(&0), CL_INVALID_VALUE, "region {extent:?} is empty");
    let [row, slice] = pitches(extent, given)?;
    ensure!(
        slice.is_multiple_of(row),
        CL_INVALID_VALUE,
        "slice pitch {slice} is not a multiple of row pitch {row}"
    );
    representable(Rect::new(origin, extent, [row, slice]))
}

/// Copies a pattern that is to fill `size` bytes from `start`.
pub fn pattern(pattern: In<u8>, pattern_size: usize, start: usize, size: usize) -> Result<Vec<u8>> {
    let valid = pattern_size.is_power_of_two() && pattern_size <= 128;
    ensure!(valid, CL_INVALID_VALUE, "pattern_size {pattern_size} is not a power of two up to 128");
    let whole = start.is_multiple_of(pattern_size) && size.is_multiple_of(pattern_size);
    ensure!(whole, CL_INVALID_VALUE, "the start and the size must be multiples of pattern_size");
    pattern.require("pattern")?;
    Ok(pattern.iter(pattern_size).collect())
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
    let device = (&buffer_on(queue, buffer)?, bytes(offset, size)?);
    let host = (host, bytes(0, size)?);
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
    let device = (&buffer_on(queue, buffer)?, bytes(offset, size)?);
    let host = (host, bytes(0, size)?);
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
fn clEnqueueCopyBuffer(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result<Request> {
    let (source, target) = (buffer_on(queue, source)?, buffer_on(queue, target)?);
    let from = Window::of(&source, bytes(source_offset, size)?)?;
    let to = Window::of(&target, bytes(target_offset, size)?)?;
    copy_disjoint(CL_COMMAND_COPY_BUFFER, to, from)
}

#[apply(enqueue)]
fn clEnqueueCopyBufferRect(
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
fn clEnqueueFillBuffer(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    value: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Request> {
    let window = Window::of(&buffer_on(queue, buffer)?, bytes(offset, size)?)?;
    let pattern = pattern(value, pattern_size, offset, size)?;
    Ok(Request::new(CL_COMMAND_FILL_BUFFER, move || window.fill(&pattern)))
}

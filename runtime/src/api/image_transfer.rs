//! Commands that read, write, copy and fill images.

use super::buffer::buffer_on;
use super::enqueue::Request;
use super::image::{image_on, strides};
use super::prelude::*;
use super::transfer::{Direction, Triple, copy_disjoint, exchange};
use crate::core::command::Command;
use crate::core::image::ImageLayout;
use crate::core::memory::Memory;
use crate::core::rect::Rect;
use crate::core::window::Window;

fn pixels(
    queue: &Queue,
    image: Handle<Memory>,
    origin: Triple,
    region: Triple,
) -> Result<(Arc<Memory>, ImageLayout, Rect)> {
    let (image, layout) = image_on(queue, image)?;
    let rect = layout.rect(origin.require("an origin")?, region.require("region")?)?;
    Ok((image, layout, rect))
}

fn exchange_pixels(
    direction: Direction,
    (image, layout, rect): (Arc<Memory>, ImageLayout, Rect),
    pitches: [usize; 2],
    host: In<u8>,
) -> Result<Request> {
    let sensible = pitches[1] == 0 || layout.slice_pitch() != 0;
    ensure!(sensible, CL_INVALID_VALUE, "a 1D or 2D image takes no slice pitch");
    let strides = strides(layout.kind, rect.extent(), pitches)?;
    let host_rect = Rect::new([0; 3], rect.extent(), strides)?;
    let kind = match direction {
        Direction::ToHost => CL_COMMAND_READ_IMAGE,
        Direction::FromHost => CL_COMMAND_WRITE_IMAGE,
    };
    exchange(kind, direction, (&image, rect), (host, host_rect))
}

/// The windows of a copy between an image and a buffer, in that order.
fn image_and_buffer(
    queue: &Queue,
    (image, _, rect): (Arc<Memory>, ImageLayout, Rect),
    buffer: Handle<Memory>,
    offset: usize,
) -> Result<(Window, Window)> {
    let buffer = buffer_on(queue, buffer)?;
    let is_its_own = image.parent.as_ref().is_some_and(|it| Arc::ptr_eq(it, &buffer));
    ensure!(!is_its_own, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    let packed = Rect::packed(offset, rect.extent())?;
    Ok((Window::of(&image, rect)?, Window::of(&buffer, packed)?))
}

#[apply(enqueue)]
fn clEnqueueReadImage(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
) -> Result<Request> {
    let pixels = pixels(queue, image, origin, region)?;
    Ok(exchange_pixels(Direction::ToHost, pixels, [row_pitch, slice_pitch], host)?
        .blocking(blocking))
}

#[apply(enqueue)]
fn clEnqueueWriteImage(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
) -> Result<Request> {
    let pixels = pixels(queue, image, origin, region)?;
    Ok(exchange_pixels(Direction::FromHost, pixels, [row_pitch, slice_pitch], host)?
        .blocking(blocking))
}

#[apply(enqueue)]
pub fn clEnqueueCopyImage(
    queue: &Arc<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
) -> Result<Request> {
    let (source, source_layout, from) = pixels(queue, source, source_origin, region)?;
    let (target, target_layout, to) = pixels(queue, target, target_origin, region)?;
    ensure!(
        source_layout.format == target_layout.format,
        CL_IMAGE_FORMAT_MISMATCH,
        "the images have different formats"
    );
    copy_disjoint(CL_COMMAND_COPY_IMAGE, Window::of(&target, to)?, Window::of(&source, from)?)
}

#[apply(enqueue)]
pub fn clEnqueueCopyImageToBuffer(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Request> {
    let (from, to) =
        image_and_buffer(queue, pixels(queue, image, origin, region)?, buffer, offset)?;
    copy_disjoint(CL_COMMAND_COPY_IMAGE_TO_BUFFER, to, from)
}

#[apply(enqueue)]
pub fn clEnqueueCopyBufferToImage(
    queue: &Arc<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Request> {
    let (to, from) =
        image_and_buffer(queue, pixels(queue, image, origin, region)?, buffer, offset)?;
    copy_disjoint(CL_COMMAND_COPY_BUFFER_TO_IMAGE, to, from)
}

#[apply(enqueue)]
pub fn clEnqueueFillImage(
    queue: &Arc<Queue>,
    image: Handle<Memory>,
    colour: In<u32>,
    origin: Triple,
    region: Triple,
) -> Result<Request> {
    let (image, layout, rect) = pixels(queue, image, origin, region)?;
    colour.require("fill_color")?;
    // The colour of a depth image is one float.
    let given = if layout.format.channel_order() == CL_DEPTH { 1 } else { 4 };
    let channels = std::array::from_fn(|index| colour.iter(given).nth(index).unwrap_or(0));
    let _mode = cacl_engine::DefaultFloatMode::enter();
    let pixel = layout.format.encode(channels);
    let window = Window::of(&image, rect)?;
    Ok(Request::new(CL_COMMAND_FILL_IMAGE, Command::Fill { to: window, pattern: pixel }))
}

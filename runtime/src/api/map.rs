//! Mapping and unmapping. A mapping points into the object's own memory, unless it has a view, so
//! these calls mostly just record which ranges are mapped.

use super::buffer::buffer_on;
use super::enqueue::{Request, wait_list};
use super::image::image_on;
use super::memory::{check_host_access, object_on};
use super::prelude::*;
use super::transfer::Triple;
use crate::core::memory::{Mapping, Memory};
use crate::core::{
    command::Command, command_races, event::Event, map_view::MapView, rect::Rect, window::Window,
};

/// Whether a map with these flags may write. With no flags, it may do everything.
pub fn maps_for_writing(flags: cl_map_flags) -> Result<bool> {
    let valid = flags <= (CL_MAP_READ | CL_MAP_WRITE) || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(valid, CL_INVALID_VALUE, "{flags:#x} are not valid map flags");
    Ok(flags != CL_MAP_READ)
}

fn map(
    kind: cl_command_type,
    object: &Arc<Memory>,
    rect: Rect,
    flags: cl_map_flags,
    blocking: cl_bool,
    submit: impl FnOnce(Request) -> Result<()>,
) -> Result<*mut c_void> {
    let region = Window::of(object, rect)?;
    let rect = *region.rect();
    let for_writing = maps_for_writing(flags)?;
    check_host_access(object, flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    // A host pointer must be given back as it is, and maps without flags may write the same bytes.
    let may_move = object.flags & CL_MEM_USE_HOST_PTR == 0 && flags != 0;
    let wants_view = may_move && blocking == CL_FALSE && command_races::wants_view(&object.context);
    let view = wants_view.then(|| MapView::new(&region, for_writing)).flatten();
    let is_exclusive = for_writing && flags != 0;
    let start = object.add_map(Mapping { rect, is_exclusive, view: view.clone() })?;
    let request = Request::new(kind, Command::Map { region, for_writing, view }).blocking(blocking);
    submit(request).inspect_err(|_| drop(object.remove_map(start)))?;
    Ok(start as _)
}

#[apply(create)]
fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    events: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<*mut c_void> {
    let queue = queue.get()?;
    let buffer = buffer_on(&queue, buffer)?;
    ensure!(size != 0, CL_INVALID_VALUE, "the size is 0");
    let events = wait_list(&queue, count, events)?;
    map(CL_COMMAND_MAP_BUFFER, &buffer, Rect::bytes(offset, size)?, flags, blocking, |request| {
        request.submit(&queue, &events, event)
    })
}

#[apply(create)]
fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    events: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<*mut c_void> {
    let queue = queue.get()?;
    let (image, layout) = image_on(&queue, image)?;
    let rect = layout.rect(origin.require("origin")?, region.require("region")?)?;
    let has_room = !row_pitch.is_null() && (!slice_pitch.is_null() || layout.slice_pitch() == 0);
    ensure!(has_room, CL_INVALID_VALUE, "there is nowhere to return a pitch");
    let events = wait_list(&queue, count, events)?;
    row_pitch.set(layout.row_pitch);
    slice_pitch.set(layout.slice_pitch());
    map(CL_COMMAND_MAP_IMAGE, &image, rect, flags, blocking, |request| {
        request.submit(&queue, &events, event)
    })
}

#[apply(call)]
fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    object: Handle<Memory>,
    pointer: In<u8>,
    count: cl_uint,
    events: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<()> {
    let queue = queue.get()?;
    let object = object_on(&queue, object)?;
    // Checked first, so that a failed call leaves the map in place.
    let events = wait_list(&queue, count, events)?;
    let Mapping { rect, view, .. } = object.remove_map(pointer.address())?;
    let unmap = Command::Unmap { region: Window::part_of(object, rect), view };
    Request::new(CL_COMMAND_UNMAP_MEM_OBJECT, unmap).submit(&queue, &events, event)
}

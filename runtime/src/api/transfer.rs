//! What the transfers of buffers, images and SVM share: host memory, pitches, copies and patterns.

use super::enqueue::Request;
use super::memory::check_host_access;
use super::prelude::*;
use crate::core::command::Command;
use crate::core::memory::Memory;
use crate::core::rect::{Extent, Rect};
use crate::core::window::Window;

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

fn copy(kind: cl_command_type, to: Window, from: Window) -> Request {
    Request::new(kind, Command::Copy { to, from })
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

/// Copies a pattern that is to fill `size` bytes from `start`.
pub fn pattern(pattern: In<u8>, pattern_size: usize, start: usize, size: usize) -> Result<Vec<u8>> {
    let valid = pattern_size.is_power_of_two() && pattern_size <= 128;
    ensure!(valid, CL_INVALID_VALUE, "pattern_size {pattern_size} is not a power of two up to 128");
    let whole = start.is_multiple_of(pattern_size) && size.is_multiple_of(pattern_size);
    ensure!(whole, CL_INVALID_VALUE, "the start and the size must be multiples of pattern_size");
    pattern.require("pattern")?;
    Ok(pattern.iter(pattern_size).collect())
}

//! Loads for lanes that each walk along a row of their own, as in a matrix times a vector.
//!
//! Gathering one element from each of hundreds of rows misses the cache at every lane. So once a load
//! has moved on by one element, it takes the next several of each row at once, and serves the following
//! iterations from those.

use super::pattern::Pattern;
use super::quads;
use super::window::{Access, MemoryFn, Window, pattern_of, whole_window};
use crate::code::{self, AHEAD_HEADER, Distance, MemoryStep, Target};
use crate::execute::primitives::elements::prefetch;
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::RUN;
use cacl_builtins::lanes::{Bits, CHUNK, Level};

/// Addresses this far apart share a set of the first-level cache.
const CACHE_WAY: usize = 4096;

/// The header of the buffer. It is all zero at first.
struct Ahead {
    /// The pattern and the origin of the last load.
    serial: u64,
    previous: usize,
    /// Whether the load last moved by one element. New rows are then likely to be walked too.
    has_stepped: bool,
    /// The origin of the first column, and the chunks that the columns hold.
    first: usize,
    chunks: u32,
    /// The next line to prefetch, beyond the last row: where the next batch's rows usually are.
    beyond: *const u8,
}

/// For a load of `PARTS` words that has a buffer and whose pattern is irregular. `plain` is the function
/// that does the load without reading ahead.
#[inline(always)]
pub unsafe fn load<const PARTS: usize>(
    level: Level,
    machine: &mut Machine,
    step: &MemoryStep,
    plain: MemoryFn,
) {
    // SAFETY: the step loads from an object at a pattern, into registers of 32 bits, and has a buffer. The
    // window vouches for its table's entries, and `has_room` for the bytes that follow each.
    unsafe {
        let (chunks, Pattern { runs, serial, .. }) =
            (machine.mask.chunks, pattern_of(machine, step));
        let is_gather = chunks & (runs.consecutive | runs.repeated | runs.near | runs.echoes) == 0;
        let window =
            whole_window(machine, step, Access::of::<[u32; PARTS]>(false), Distance::default());
        let (Some(window), Some(buffer), true) = (window, step.ahead, is_gather) else {
            return plain(machine, step);
        };
        let count = code::columns(4 * PARTS as u8);
        let ahead = &mut *machine.pointer::<Ahead>(buffer);
        let first_column = machine.pointer::<[f32; CHUNK]>(buffer + AHEAD_HEADER as u32);
        let lanes_of = |chunk: usize, column: usize| first_column.add(chunk * count + column);
        let origin = window.origin.addr();
        let is_same_pattern = std::mem::replace(&mut ahead.serial, *serial) == *serial;
        let previous = std::mem::replace(&mut ahead.previous, origin);
        let has_stepped = is_same_pattern && previous.wrapping_add(4 * PARTS) == origin;
        let had_stepped = std::mem::replace(&mut ahead.has_stepped, has_stepped);
        let is_walking = has_stepped || (had_stepped && !is_same_pattern);
        if !is_same_pattern {
            ahead.beyond =
                window.region().start.wrapping_add((window.region().size - window.slack) as usize);
        }
        if PARTS == 1 {
            let bytes = chunks.count_ones() as usize * CHUNK * 4;
            prefetch(ahead.beyond, bytes);
            ahead.beyond = ahead.beyond.wrapping_add(bytes);
        }
        let mut column = origin.wrapping_sub(ahead.first).rotate_right(2);
        if !is_same_pattern || column > count - PARTS || chunks & !ahead.chunks != 0 {
            if !is_walking || !has_room(machine, step, &window, count) {
                ahead.chunks = 0;
                return plain(machine, step);
            }
            (ahead.first, ahead.chunks, column) = (origin, chunks, 0);
            for chunk in Bits(chunks) {
                let row = |lane| window.entry(chunk * CHUNK + lane).cast::<f32>();
                let columns = |first| [0, 1, 2, 3].map(|part| lanes_of(chunk, first + part).cast());
                if PARTS > 1 || !row(1).addr().abs_diff(row(0).addr()).is_multiple_of(CACHE_WAY) {
                    for run in (0..CHUNK).step_by(RUN) {
                        transpose(level, count, run, row, columns);
                    }
                    continue;
                }
                // These rows evict each other, so each is read just once.
                for run in (0..CHUNK).step_by(RUN) {
                    let mut copies = [[0f32; code::columns(4)]; RUN];
                    for (lane, copy) in copies.iter_mut().enumerate() {
                        *copy = row(run + lane).cast::<[f32; _]>().read_unaligned();
                    }
                    let copies = std::hint::black_box(&raw mut copies).cast::<f32>();
                    transpose(level, count, run, |lane| copies.add((lane - run) * count), columns);
                }
            }
        }
        for part in 0..PARTS {
            let out =
                machine.pointer::<[f32; CHUNK]>(step.outputs[part].unwrap_or(step.discard).offset);
            for chunk in Bits(chunks) {
                out.add(chunk).write(lanes_of(chunk, column + part).read());
            }
        }
    }
}

/// Moves `count` words from the row of each lane in a run. `columns` gives four of them at a time.
#[inline(always)]
unsafe fn transpose(
    level: Level,
    count: usize,
    run: usize,
    row: impl Fn(usize) -> *mut f32,
    columns: impl Fn(usize) -> [*mut f32; 4],
) {
    for first in (0..count).step_by(4) {
        // SAFETY: the caller vouches for the level, the rows and the columns.
        unsafe {
            quads::transfer_run::<true>(level, columns(first), run, |lane| row(lane).add(first))
        };
    }
}

/// Whether this many columns lie within the region, and will not change.
#[inline(always)]
fn has_room(machine: &Machine, step: &MemoryStep, window: &Window, columns: usize) -> bool {
    let is_constant = matches!(step.target, Target::Object(number) if machine.regions.is_constant(number as usize));
    is_constant && window.slack >= 4 * columns as u64
}

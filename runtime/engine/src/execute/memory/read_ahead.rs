//! Loads for lanes that each walk along a row of their own, as in a matrix times a vector.
//!
//! Gathering one element from each of hundreds of rows misses the cache at every lane. So once a load
//! has moved on by one element, it takes the next eight of each row at once, and serves the following
//! iterations from those.

use super::lane_by_lane::lane_by_lane;
use super::pattern::Pattern;
use super::regular::{self, Layout};
use super::window::{MemoryFn, Window, window};
use super::{loads, quads};
use crate::code::{AHEAD_HEADER, COLUMNS, MemoryStep, Target};
use crate::execute::primitives::elements::{Held, prefetch};
use crate::execute::primitives::vector::RUN;
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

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

pub fn read_ahead_fn(simd: Simd) -> MemoryFn {
    for_simd!(simd, fn[][](machine: &mut Machine<'_>, step: &MemoryStep) = load(LEVEL, machine, step))
}

#[inline(always)]
unsafe fn load(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the step loads 32-bit values at a pattern, and has a buffer. The window vouches for
    // its table's entries, and `has_room` for the bytes that follow each.
    unsafe {
        if step
            .pattern
            .is_some_and(|it| (*machine.pointer::<Pattern>(it)).layout != Layout::Irregular)
        {
            return regular::regular_fn::<Held<u32, u32>>(step, Simd::assume(level))(machine, step);
        }
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let chunks = machine.mask.chunks;
        let (runs, serial) = (&window.pattern().runs, window.pattern().serial);
        let is_gather = !window.table.is_null()
            && chunks & (runs.consecutive | runs.repeated | runs.near | runs.echoes) == 0;
        let Some(buffer) = step.ahead.filter(|_| is_gather) else {
            return loads::load_window::<Held<u32, u32>>(level, machine, step, &window);
        };
        let ahead = &mut *machine.pointer::<Ahead>(buffer);
        let columns = machine.pointer::<[[f32; CHUNK]; COLUMNS]>(buffer + AHEAD_HEADER as u32);
        let origin = window.origin.addr();
        let is_same_pattern = std::mem::replace(&mut ahead.serial, serial) == serial;
        let previous = std::mem::replace(&mut ahead.previous, origin);
        let has_stepped = is_same_pattern && previous.wrapping_add(4) == origin;
        let had_stepped = std::mem::replace(&mut ahead.has_stepped, has_stepped);
        let is_walking = has_stepped || (had_stepped && !is_same_pattern);
        if !is_same_pattern {
            ahead.beyond =
                window.region().start.wrapping_add((window.region().size - window.slack) as usize);
        }
        let bytes = chunks.count_ones() as usize * CHUNK * 4;
        prefetch(ahead.beyond, bytes);
        ahead.beyond = ahead.beyond.wrapping_add(bytes);
        let column = origin.wrapping_sub(ahead.first).rotate_right(2);
        let column = if is_same_pattern && column < COLUMNS && chunks & !ahead.chunks == 0 {
            column
        } else if is_walking && has_room(machine, step, &window) {
            (ahead.first, ahead.chunks) = (origin, chunks);
            for chunk in Bits(chunks) {
                for run in (0..CHUNK).step_by(RUN) {
                    for half in [0, 4] {
                        let to = [0, 1, 2, 3].map(|part| {
                            (&raw mut (*columns.add(chunk))[half + part]).cast::<f32>()
                        });
                        let address =
                            |lane| window.address(chunk * CHUNK + lane, 4).cast::<f32>().add(half);
                        quads::transfer_run::<true>(level, to, run, address);
                    }
                }
            }
            0
        } else {
            ahead.chunks = 0;
            return loads::load_window::<Held<u32, u32>>(level, machine, step, &window);
        };
        let out = machine.pointer::<[f32; CHUNK]>(step.outputs[0].unwrap_or(step.discard).offset);
        for chunk in Bits(chunks) {
            out.add(chunk).write((*columns.add(chunk))[column]);
        }
    }
}

/// Whether all columns lie within the region, and will not change.
#[inline(always)]
fn has_room(machine: &Machine, step: &MemoryStep, window: &Window) -> bool {
    let is_constant = matches!(step.target, Target::Object(number) if machine.regions.is_constant(number as usize));
    is_constant && window.slack >= 4 * COLUMNS as u64
}

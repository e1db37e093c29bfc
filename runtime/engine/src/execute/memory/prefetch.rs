//! Prefetches for accesses whose lanes are not consecutive. The CPU follows a few dozen streams by
//! itself, while a batch may have one for each lane.

use super::window::Window;
use crate::code::MemoryStep;
use crate::execute::primitives::elements::prefetch;
use crate::execute::primitives::vector::RUN;
use crate::execute::state::Machine;
use cacl_builtins::lanes::{Bits, CHUNK};

/// A smaller buffer is likely to be in the second-level cache.
pub const UNCACHED: u64 = 1 << 20;
const LINE: usize = 64;

/// What a step remembers in `MemoryStep::last_position`.
struct Trail {
    origin: usize,
    pace: usize,
}

const _: () = assert!(size_of::<Trail>() == crate::code::TRAIL_BYTES);

/// # Safety
/// The window is the step's, and has a table.
#[inline(never)]
pub unsafe fn next_tile(machine: &Machine, step: &MemoryStep, window: Window) {
    // SAFETY: a step with a pattern has this part of the file to itself.
    let trail = unsafe { &mut *machine.pointer::<Trail>(step.last_position) };
    let origin = window.origin.addr();
    let pace = origin.wrapping_sub(std::mem::replace(&mut trail.origin, origin));
    // Short moves stay in one cache line for a while.
    let is_short = pace < LINE;
    if std::mem::replace(&mut trail.pace, pace) != pace || (is_short && origin % LINE >= pace) {
        return;
    }
    let (ahead, runs) = (if is_short { LINE } else { pace }, &window.pattern().runs);
    let bytes = usize::from(step.op.access.bytes);
    for chunk in Bits(machine.mask.chunks & !runs.echoes) {
        let touch = |lane: usize| {
            // SAFETY: the chunk is active.
            prefetch(unsafe { window.entry(chunk * CHUNK + lane) }.wrapping_add(ahead), 1)
        };
        let is_close =
            (runs.consecutive | runs.repeated | runs.near | runs.strided) >> chunk & 1 != 0;
        if is_close && bytes * RUN <= LINE {
            for run in 0..CHUNK / RUN {
                touch(run * RUN);
            }
        } else {
            for lane in 0..CHUNK {
                touch(lane);
            }
        }
    }
}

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

/// What a step remembers in `MemoryStep::trail`.
pub struct Trail {
    pub origin: usize,
    pace: usize,
}

const _: () = assert!(size_of::<Trail>() == crate::code::TRAIL_BYTES);

/// # Safety
/// The window is the step's, and has a table.
#[inline(never)]
pub unsafe fn next_tile(machine: &Machine, step: &MemoryStep, window: Window) {
    // SAFETY: a step with a pattern has this part of the file to itself.
    let trail = unsafe { &mut *machine.pointer::<Trail>(step.trail) };
    let origin = window.origin.addr();
    let pace = origin.wrapping_sub(std::mem::replace(&mut trail.origin, origin));
    // Short moves stay in one cache line for a while.
    let is_short = pace < LINE;
    if std::mem::replace(&mut trail.pace, pace) != pace || (is_short && origin % LINE >= pace) {
        return;
    }
    let ahead = if is_short { LINE } else { pace };
    for chunk in Bits(machine.mask.chunks & !window.pattern().runs.echoes) {
        // SAFETY: the chunk is active.
        let address = |lane: usize| unsafe { window.entry(chunk * CHUNK + lane) };
        // Neighbours that share a cache line need just one prefetch.
        let gap = address(1).addr().abs_diff(address(0).addr()).clamp(LINE / RUN, LINE);
        for lane in (0..CHUNK).step_by(LINE >> gap.ilog2()) {
            prefetch(address(lane).wrapping_add(ahead), 1);
        }
    }
}

//! Prefetches what a step will access the next time that it runs. The CPU follows a few dozen streams by
//! itself, while a batch may have one for each lane.

use super::runs::Layout;
use super::window::Window;
use crate::code::MemoryStep;
use crate::execute::primitives::elements::prefetch;
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN};
use cacl_builtins::lanes::{Bits, CHUNK};

/// A smaller buffer is likely to be in the second-level cache.
const UNCACHED: u64 = 1 << 20;
const LINE: usize = 64;

/// What a step remembers in `MemoryStep::trail`.
struct Trail {
    origin: usize,
    pace: usize,
}

const _: () = assert!(size_of::<Trail>() == crate::code::TRAIL_BYTES);

/// How far ahead to prefetch for a step that moves through a large buffer at an even pace. Zero for others.
///
/// # Safety
/// The window is the step's.
#[inline(always)]
pub unsafe fn lead(machine: &Machine, step: &MemoryStep, window: &Window) -> usize {
    if window.region().size < UNCACHED {
        return 0;
    }
    // SAFETY: a step with a pattern has this part of the file to itself.
    let trail = unsafe { &mut *machine.pointer::<Trail>(step.trail) };
    let origin = window.origin.addr();
    let pace = origin.wrapping_sub(std::mem::replace(&mut trail.origin, origin));
    // A clamped edge changes the pace a little.
    let is_even = std::mem::replace(&mut trail.pace, pace).abs_diff(pace) < LINE;
    let lead = match pace {
        // Short moves stay in one cache line for a while.
        _ if !is_even || (pace < LINE && origin % LINE >= pace) => return 0,
        // A small batch is done with a line long before the next one can arrive.
        ..=LINE if machine.mask.chunks.count_ones() <= 2 => 8 * LINE,
        ..=LINE => 2 * LINE,
        _ => pace,
    };
    // The neighbours in a stencil, or a record's fields, would all fetch the same lines.
    let (last, next) = (&window.pattern().prefetched, origin.wrapping_add(lead));
    if last.get().abs_diff(next) < LINE / 2 {
        return 0;
    }
    last.set(next);
    lead
}

/// Prefetches all of the step's next access, if it has a `lead`.
///
/// # Safety
/// The window is the step's and has this layout, where `Irregular` stands for any table.
#[inline(always)]
pub unsafe fn next_tile(machine: &Machine, step: &MemoryStep, window: &Window, layout: Layout) {
    // SAFETY: as the caller promises.
    let ahead = unsafe { lead(machine, step, window) };
    if ahead == 0 {
        return;
    }
    if layout == Layout::Line {
        let bytes = CHUNK * usize::from(step.op.access.bytes);
        for chunk in Bits(machine.mask.chunks) {
            prefetch(window.origin.wrapping_add(chunk * bytes).wrapping_add(ahead), bytes);
        }
        return;
    }
    for chunk in Bits(machine.mask.chunks & !window.pattern().runs.echoes) {
        // SAFETY: the chunk is active.
        let address = |lane: usize| unsafe { window.entry(chunk * CHUNK + lane) };
        // Neighbours that share a cache line need just one prefetch.
        let lanes = match layout {
            Layout::LongRuns if step.op.access.bytes <= 4 => LONG_RUN,
            Layout::LongRepeats => LONG_RUN,
            Layout::Halves | Layout::Irregular => {
                let gap = address(1).addr().abs_diff(address(0).addr());
                LINE >> gap.clamp(LINE / RUN, LINE).ilog2()
            }
            _ => RUN,
        };
        let mut lane = 0;
        while lane < CHUNK {
            prefetch(address(lane).wrapping_add(ahead), 1);
            lane += lanes;
        }
    }
}

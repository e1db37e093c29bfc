//! Loads whose bounds are checked for the whole batch at once, and whose lanes lie in runs.

use super::lane_by_lane::load_by_neighbours;
use super::runs::{Layout, NEARBY};
use super::window::{MemoryFn, Window, window};
use super::{gathers, masked, prefetch};
use crate::code::MemoryStep;
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::elements::{self, Element};
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN, Vector};
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};
use cacl_builtins::{for_simd, with_vector};

/// For any load that has a pattern.
#[inline(always)]
pub fn load_fn<T: Element>(simd: Simd) -> MemoryFn {
    for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep)
        = with_vector!(LEVEL, load::<T>(LEVEL, machine, step)))
}

#[inline(always)]
unsafe fn load<V: Vector, T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the step has a pattern, and its output has lanes of `T`.
    unsafe {
        let Some(window) = window(machine, step) else {
            return load_by_neighbours(machine, step);
        };
        let layout = if window.is_line() { Layout::RaggedLine } else { Layout::Irregular };
        let out = machine.pointer(step.outputs[0].unwrap_or(step.discard).offset);
        load_all::<V, T>(level, layout, machine, step, &window, out);
    }
}

/// Loads the active chunks. `Layout::RaggedLine` stands for any line, and `Irregular` for any table.
///
/// # Safety
/// The CPU has the level, the window is the step's and has this layout, and `out` is a register of `T`.
#[inline(always)]
pub unsafe fn load_all<V: Vector, T: Element>(
    level: Level,
    layout: Layout,
    machine: &Machine,
    step: &MemoryStep,
    window: &Window,
    out: *mut T::Lane,
) {
    let (chunks, runs) = (machine.mask.chunks, &window.pattern().runs);
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        if let Layout::Line | Layout::RaggedLine = layout {
            return load_line::<T>(machine, step, window, layout == Layout::Line, out);
        }
        prefetch::next_tile(machine, step, window, layout);
        let mut others = chunks;
        match layout {
            Layout::Near if window.can_overread(NEARBY as u64) => {
                return gathers::load_near::<V, T>(machine, window, chunks, out);
            }
            Layout::Near => {}
            Layout::Halves => return gathers::load_halves::<T>(level, window, chunks, out),
            Layout::Irregular => others &= !(runs.consecutive | runs.repeated),
            _ => return load_runs::<T>(level, layout, window, chunks, out),
        }
        if others != chunks {
            let long = if runs.are_long { runs.consecutive } else { runs.unbroken };
            load_runs::<T>(level, Layout::LongRuns, window, chunks & long, out);
            load_runs::<T>(level, Layout::Runs, window, chunks & runs.consecutive & !long, out);
            load_runs::<T>(level, Layout::Repeats, window, chunks & runs.repeated, out);
        }
        if others != 0 {
            gathers::gather_fn::<T>(level)(machine, window, others, out);
        }
    }
}

#[inline(always)]
pub unsafe fn read_run<T: Element, const LENGTH: usize>(from: *const u8) -> [T::Lane; LENGTH] {
    // SAFETY: the caller has checked `LENGTH` elements.
    let elements = unsafe { from.cast::<[T; LENGTH]>().read_unaligned() };
    let mut lanes = [T::Lane::default(); LENGTH];
    for lane in 0..LENGTH {
        lanes[lane] = elements[lane].widen();
    }
    lanes
}

/// For lanes that are all consecutive. `is_whole` says that the window covers all of the active chunks.
#[inline(always)]
unsafe fn load_line<T: Element>(
    machine: &Machine,
    step: &MemoryStep,
    window: &Window,
    is_whole: bool,
    out: *mut T::Lane,
) {
    let bytes = size_of::<T>();
    // SAFETY: the window vouches for each active lane. Inactive ones are read only within the region.
    unsafe {
        let ahead = prefetch::lead(machine, step, window);
        for chunk in Bits(machine.mask.chunks) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            let from = window.origin.wrapping_add(first * bytes);
            if ahead != 0 {
                elements::prefetch(from.wrapping_add(ahead), CHUNK * bytes);
            }
            if is_whole || word == FULL || window.holds(from, CHUNK * bytes) {
                out.add(first).cast::<[_; CHUNK]>().write(read_run::<T, CHUNK>(from));
            } else {
                for lane in Bits(word) {
                    out.add(first + lane)
                        .write(read_run::<T, 1>(from.wrapping_add(lane * bytes))[0]);
                }
            }
        }
    }
}

/// For chunks whose runs are consecutive or repeated, as the layout says.
#[inline(always)]
unsafe fn load_runs<T: Element>(
    level: Level,
    layout: Layout,
    window: &Window,
    chunks: u32,
    out: *mut T::Lane,
) {
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        let element = |lane: usize| read_run::<T, 1>(window.entry(lane))[0];
        for chunk in Bits(chunks) {
            for first in [chunk * CHUNK, chunk * CHUNK + LONG_RUN] {
                let (to, second) = (out.add(first), first + RUN);
                let long_run = to.cast::<[T::Lane; LONG_RUN]>();
                match layout {
                    Layout::LongRuns => {
                        long_run.write(read_run::<T, LONG_RUN>(window.entry(first)))
                    }
                    Layout::LongRepeats => long_run.write([element(first); LONG_RUN]),
                    Layout::Runs => {
                        let low = read_run::<T, RUN>(window.entry(first));
                        masked::write_runs(
                            level,
                            to,
                            [low, read_run::<T, RUN>(window.entry(second))],
                        )
                    }
                    _ => masked::write_runs(
                        level,
                        to,
                        [[element(first); RUN], [element(second); RUN]],
                    ),
                }
            }
        }
    }
}

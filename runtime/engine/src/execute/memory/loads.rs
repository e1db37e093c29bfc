//! Loads whose bounds are checked for the whole batch at once, and whose lanes lie in runs.

use super::lane_by_lane::lane_by_lane;
use super::window::{MemoryFn, Window, window};
use super::{gathers, masked};
use crate::code::MemoryStep;
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::elements::{Element, prefetch};
use crate::execute::primitives::vector::{LONG_RUN, RUN};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

#[inline(always)]
pub fn load_fn<T: Element>(simd: Simd) -> MemoryFn {
    for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = load::<T>(LEVEL, machine, step))
}

#[inline(always)]
unsafe fn load<T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: `transfer_fn` chose this for a load with a pattern.
    unsafe {
        match window(machine, step) {
            Some(window) => load_window::<T>(level, machine, step, &window),
            None => lane_by_lane(machine, step),
        }
    }
}

/// # Safety
/// The window is the step's, whose output has lanes of `T`.
#[inline(always)]
pub unsafe fn load_window<T: Element>(
    level: Level,
    machine: &Machine,
    step: &MemoryStep,
    window: &Window,
) {
    let out = machine.pointer::<T::Lane>(step.outputs[0].unwrap_or(step.discard).offset);
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        if window.table.is_null() {
            return load_line::<T>(machine, window, out);
        }
        window.prefetch_next_tile(machine, step);
        let (chunks, runs) = (machine.mask.chunks, &window.pattern().runs);
        let others = chunks & !(runs.consecutive | runs.repeated);
        if others != chunks {
            load_runs::<T>(level, window, chunks, out);
        }
        if others != 0 {
            gathers::gather_fn::<T>(level)(machine, *window, others, out);
        }
    }
}

#[inline(always)]
pub unsafe fn load_run<T: Element, const LENGTH: usize>(from: *const u8, to: *mut T::Lane) {
    // SAFETY: the caller has checked `LENGTH` elements on both sides.
    unsafe {
        let elements = from.cast::<[T; LENGTH]>().read_unaligned();
        let mut lanes = [T::Lane::default(); LENGTH];
        for lane in 0..LENGTH {
            lanes[lane] = elements[lane].widen();
        }
        to.cast::<[T::Lane; LENGTH]>().write(lanes);
    }
}

/// For lanes that are all consecutive.
#[inline(always)]
unsafe fn load_line<T: Element>(machine: &Machine, window: &Window, out: *mut T::Lane) {
    let bytes = size_of::<T>();
    let ahead = window.next_batch(machine, bytes);
    // SAFETY: the window vouches for each active lane. Inactive ones are read only within the region.
    unsafe {
        for chunk in Bits(machine.mask.chunks) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            let from = window.origin.wrapping_add(first * bytes);
            if ahead != 0 {
                prefetch(from.wrapping_add(ahead), CHUNK * bytes);
            }
            if word == FULL || window.holds(from, CHUNK * bytes) {
                load_run::<T, CHUNK>(from, out.add(first));
            } else {
                for lane in Bits(word) {
                    load_run::<T, 1>(from.wrapping_add(lane * bytes), out.add(first + lane));
                }
            }
        }
    }
}

/// Loads those of the chunks whose runs are consecutive or repeated.
#[inline(always)]
unsafe fn load_runs<T: Element>(level: Level, window: &Window, chunks: u32, out: *mut T::Lane) {
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        let runs = &window.pattern().runs;
        let (unbroken, consecutive, repeated) = (runs.unbroken, runs.consecutive, runs.repeated);
        let halves = |chunk: usize| [chunk * CHUNK, chunk * CHUNK + LONG_RUN];
        let element = |lane: usize| window.entry(lane).cast::<T>().read_unaligned().widen();
        for chunk in Bits(chunks & unbroken) {
            load_run::<T, CHUNK>(window.entry(chunk * CHUNK), out.add(chunk * CHUNK));
        }
        if runs.are_long {
            for chunk in Bits(chunks & consecutive & !unbroken) {
                for first in halves(chunk) {
                    load_run::<T, LONG_RUN>(window.entry(first), out.add(first));
                }
            }
            for chunk in Bits(chunks & repeated) {
                for first in halves(chunk) {
                    out.add(first).cast::<[T::Lane; LONG_RUN]>().write([element(first); LONG_RUN]);
                }
            }
            return;
        }
        for chunk in Bits(chunks & consecutive & !unbroken) {
            for first in halves(chunk) {
                let mut pair = [[T::Lane::default(); RUN]; 2];
                load_run::<T, RUN>(window.entry(first), pair[0].as_mut_ptr());
                load_run::<T, RUN>(window.entry(first + RUN), pair[1].as_mut_ptr());
                masked::write_runs(level, out.add(first), pair);
            }
        }
        for chunk in Bits(chunks & repeated) {
            for first in halves(chunk) {
                out.add(first)
                    .cast::<[_; 2]>()
                    .write([[element(first); RUN], [element(first + RUN); RUN]]);
            }
        }
    }
}

//! Stores whose bounds are checked for the whole batch at once. Of lanes with one address, the last wins.

use super::lane_by_lane::lane_by_lane;
use super::loads::load_run;
use super::masked;
use super::window::{MemoryFn, Window, window};
use crate::code::MemoryStep;
use crate::execute::batch::mask::{FULL, is_set};
use crate::execute::primitives::elements::{Element, prefetch};
use crate::execute::primitives::vector::{LONG_RUN, RUN};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

const WHOLE_RUN: u32 = (1 << RUN) - 1;

#[inline(always)]
pub fn store_fn<T: Element>(simd: Simd) -> MemoryFn {
    for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = store::<T>(LEVEL, machine, step))
}

#[inline(always)]
pub unsafe fn store_run<T: Element, const LENGTH: usize>(from: *const T::Lane, to: *mut u8) {
    // SAFETY: the caller has checked `LENGTH` elements on both sides.
    unsafe {
        let lanes = from.cast::<[T::Lane; LENGTH]>().read();
        for (lane, &bits) in lanes.iter().enumerate() {
            to.cast::<T>().add(lane).write_unaligned(T::narrow(bits));
        }
    }
}

#[inline(always)]
unsafe fn store<T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the window vouches for the address of each active lane, and no other changes.
    unsafe {
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let data = machine.pointer::<T::Lane>(step.values[0].offset);
        if window.table.is_null() {
            return store_line::<T>(level, machine, &window, data);
        }
        let runs = &window.pattern().runs;
        window.prefetch_next_tile(machine, step);
        for chunk in Bits(machine.mask.chunks) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            if level == Level::Avx512 && word == FULL && runs.strided >> chunk & 1 != 0 {
                masked::store_strided::<T>(&window, chunk, runs.stride, data);
            } else if runs.consecutive >> chunk & 1 == 0 {
                scatter::<T>(level, &window, chunk, word, data);
            } else if word == FULL && runs.are_long {
                for first in [first, first + LONG_RUN] {
                    store_run::<T, LONG_RUN>(data.add(first), window.entry(first));
                }
            } else {
                for run in (0..CHUNK).step_by(RUN) {
                    store_some::<T>(data.add(first + run), word >> run, window.entry(first + run));
                }
            }
        }
    }
}

/// Stores the lanes of a consecutive run whose bits are set.
#[inline(always)]
unsafe fn store_some<T: Element>(from: *const T::Lane, bits: u32, to: *mut u8) {
    // SAFETY: the caller has checked those lanes.
    unsafe {
        match bits & WHOLE_RUN {
            WHOLE_RUN => store_run::<T, RUN>(from, to),
            some => {
                for lane in Bits(some) {
                    store_run::<T, 1>(from.add(lane), to.wrapping_add(lane * size_of::<T>()));
                }
            }
        }
    }
}

/// For lanes that are all consecutive.
#[inline(always)]
unsafe fn store_line<T: Element>(
    level: Level,
    machine: &Machine,
    window: &Window,
    data: *const T::Lane,
) {
    let bytes = size_of::<T>();
    let ahead = window.next_batch(machine, bytes);
    // SAFETY: the window vouches for the address of each active lane, and no other changes.
    unsafe {
        for chunk in Bits(machine.mask.chunks) {
            let (from, word) = (data.add(chunk * CHUNK), machine.mask.word(chunk));
            let to = window.origin.wrapping_add(chunk * CHUNK * bytes);
            if word == FULL {
                if ahead != 0 {
                    prefetch(to.wrapping_add(ahead), CHUNK * bytes);
                }
                store_run::<T, CHUNK>(from, to);
            } else if masked::store::<T>(level, from, word, to) {
                continue;
            } else if !window.region().is_shared && window.holds(to, CHUNK * bytes) {
                // No other thread can see the inactive lanes' bytes being written back.
                let mut merged = [T::Lane::default(); CHUNK];
                load_run::<T, CHUNK>(to, merged.as_mut_ptr());
                let new = from.cast::<[T::Lane; CHUNK]>().read();
                for lane in 0..CHUNK {
                    merged[lane] = if is_set(word, lane) { new[lane] } else { merged[lane] };
                }
                store_run::<T, CHUNK>(merged.as_ptr(), to);
            } else {
                for run in (0..CHUNK).step_by(RUN) {
                    store_some::<T>(from.add(run), word >> run, to.wrapping_add(run * bytes));
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn scatter<T: Element>(
    level: Level,
    window: &Window,
    chunk: usize,
    word: u32,
    data: *const T::Lane,
) {
    // SAFETY: the window has a table, and vouches for the address of each active lane.
    unsafe {
        let is_dense = word.count_ones() >= CHUNK as u32 / 2;
        if masked::has_gathers(level) && is_dense && masked::scatter::<T>(window, chunk, word, data)
        {
            return;
        }
        let (origin, offsets, data) =
            (window.origin, &*window.table.add(chunk), data.add(chunk * CHUNK));
        let one = |lane: usize| {
            store_run::<T, 1>(
                data.add(lane),
                origin.wrapping_offset(offsets[lane % CHUNK] as isize),
            )
        };
        if word == FULL {
            for lane in 0..CHUNK {
                one(lane);
            }
        } else {
            for lane in Bits(word) {
                one(lane);
            }
        }
    }
}

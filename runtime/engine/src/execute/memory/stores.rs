//! Stores whose bounds are checked for the whole batch at once. Of lanes with one address, the last wins.

use super::lane_by_lane::lane_by_lane;
use super::loads::read_run;
use super::runs::Layout;
use super::window::{MemoryFn, Window, window};
use super::{masked, prefetch};
use crate::code::MemoryStep;
use crate::execute::batch::mask::{FULL, is_set};
use crate::execute::primitives::elements::{self, Element};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN};
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

/// For any store that has a pattern.
#[inline(always)]
pub fn store_fn<T: Element>(simd: Simd) -> MemoryFn {
    for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = store::<T>(LEVEL, machine, step))
}

#[inline(always)]
unsafe fn store<T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the step has a pattern, and its value has lanes of `T`.
    unsafe {
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let layout = if window.is_line() { Layout::RaggedLine } else { Layout::Irregular };
        store_all::<T>(level, layout, machine, step, &window);
    }
}

/// Stores the active lanes. `Layout::RaggedLine` stands for any line, and `Irregular` for any table.
///
/// # Safety
/// The CPU has the level, and the window is the step's and has this layout.
#[inline(always)]
pub unsafe fn store_all<T: Element>(
    level: Level,
    layout: Layout,
    machine: &Machine,
    step: &MemoryStep,
    window: &Window,
) {
    let (data, runs) = (machine.pointer::<T::Lane>(step.values[0].offset), &window.pattern().runs);
    let (bytes, is_irregular) = (size_of::<T>(), layout == Layout::Irregular);
    // SAFETY: the window vouches for the address of each active lane, and no other changes.
    unsafe {
        let mut ahead = 0;
        match layout {
            Layout::RaggedLine => ahead = prefetch::lead(machine, step, window),
            _ => prefetch::next_tile(machine, step, window, layout),
        }
        for chunk in Bits(machine.mask.chunks) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            if layout == Layout::RaggedLine {
                let to = window.origin.wrapping_add(first * bytes);
                if ahead != 0 {
                    elements::prefetch(to.wrapping_add(ahead), CHUNK * bytes);
                }
                store_some::<T, CHUNK>(level, window, data.add(first), word, to);
            } else if layout == Layout::LongRuns
                || (is_irregular && runs.unbroken >> chunk & 1 != 0)
            {
                store_runs::<T, LONG_RUN>(level, window, first, word, data);
            } else if !is_irregular || runs.consecutive >> chunk & 1 != 0 {
                store_runs::<T, RUN>(level, window, first, word, data);
            } else if level == Level::Avx512 && word == FULL && runs.strided >> chunk & 1 != 0 {
                masked::store_strided::<T>(window, chunk, runs.stride, data);
            } else {
                scatter::<T>(level, window, chunk, word, data);
            }
        }
    }
}

/// For a chunk whose runs of this length are consecutive.
#[inline(always)]
unsafe fn store_runs<T: Element, const LENGTH: usize>(
    level: Level,
    window: &Window,
    first: usize,
    word: u32,
    data: *const T::Lane,
) {
    // SAFETY: the window has a table, and vouches for the address of each active lane.
    unsafe {
        for run in 0..CHUNK / LENGTH {
            let lane = first + run * LENGTH;
            store_some::<T, LENGTH>(
                level,
                window,
                data.add(lane),
                word >> (run * LENGTH),
                window.entry(lane),
            );
        }
    }
}

#[inline(always)]
pub unsafe fn write_run<T: Element, const LENGTH: usize>(lanes: [T::Lane; LENGTH], to: *mut u8) {
    for (lane, &bits) in lanes.iter().enumerate() {
        // SAFETY: the caller has checked `LENGTH` elements.
        unsafe { to.cast::<T>().add(lane).write_unaligned(T::narrow(bits)) };
    }
}

/// Stores the lanes of a consecutive run whose bits are set.
#[inline(always)]
unsafe fn store_some<T: Element, const LENGTH: usize>(
    level: Level,
    window: &Window,
    from: *const T::Lane,
    bits: u32,
    to: *mut u8,
) {
    let whole = FULL >> (CHUNK - LENGTH);
    // SAFETY: the caller has checked those lanes.
    unsafe {
        let (lanes, bits) = (from.cast::<[T::Lane; LENGTH]>().read(), bits & whole);
        if bits == whole {
            write_run::<T, LENGTH>(lanes, to);
        } else if bits == 0 || masked::store::<T, LENGTH>(level, lanes, bits, to) {
        } else if !window.region().is_shared && window.holds(to, LENGTH * size_of::<T>()) {
            // No other thread can see the inactive lanes' bytes being written back.
            let mut merged = read_run::<T, LENGTH>(to);
            for lane in 0..LENGTH {
                merged[lane] = if is_set(bits, lane) { lanes[lane] } else { merged[lane] };
            }
            // The compiler would otherwise make a masked store of this, which is slow on AMD's CPUs.
            write_run::<T, LENGTH>(elements::as_vectors(level, merged), to);
        } else {
            for lane in Bits(bits) {
                write_run::<T, 1>([from.add(lane).read()], to.wrapping_add(lane * size_of::<T>()));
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
            let to = origin.wrapping_offset(offsets[lane % CHUNK] as isize);
            write_run::<T, 1>([data.add(lane).read()], to)
        };
        for half in [0, LONG_RUN] {
            match (word >> half) as u16 {
                u16::MAX => (half..half + LONG_RUN).for_each(one),
                some => Bits(some.into()).for_each(|lane| one(half + lane)),
            }
        }
    }
}

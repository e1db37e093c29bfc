//! Loads whose lanes do not lie in runs. Where they are close together, whole SIMD registers are loaded
//! and permuted. Otherwise each different address is loaded once.

use super::masked;
use super::runs::{NEARBY, SPARSE};
use super::window::Window;
use crate::execute::primitives::elements::{Element, as_vectors};
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN, Vector};
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};
use cacl_builtins::{for_simd, with_vector};
use std::mem::MaybeUninit;

/// A look-up table that fits this many pairs of SIMD registers is held in them.
const MOST_PAIRS: usize = 4;

/// Loads these chunks of a window that has a table.
pub type GatherFn<T> = unsafe fn(&Machine<'_>, &Window, u32, *mut <T as Element>::Lane);

/// # Safety
/// The CPU has the level.
#[inline(always)]
pub unsafe fn gather_fn<T: Element>(level: Level) -> GatherFn<T> {
    // SAFETY: as the caller promises.
    for_simd!(unsafe { Simd::assume(level) }, fn[T: Element][T](machine: &Machine<'_>, window: &Window, chunks: u32, out: *mut T::Lane)
        = with_vector!(LEVEL, gather::<T>(LEVEL, machine, window, chunks, out)))
}

#[inline(always)]
unsafe fn gather<V: Vector, T: Element>(
    level: Level,
    machine: &Machine,
    window: &Window,
    mut chunks: u32,
    out: *mut T::Lane,
) {
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        let (runs, table) = (&window.pattern().runs, window.table.cast::<i32>());
        if V::HAS_PERMUTES && size_of::<T>() <= 4 {
            if window.can_overread(NEARBY as u64) {
                load_near::<V, T>(machine, window, chunks & runs.near, out);
                chunks &= !runs.near;
            }
            if window.pattern().is_small
                && machine.mask.word(chunks.trailing_zeros() as usize).count_ones() >= SPARSE
            {
                return look_up::<V, T>(window, chunks, out);
            }
        }
        load_halves::<T>(level, window, chunks & runs.halves, out);
        chunks &= !runs.halves;
        // An echo gets the lanes of the chunk before it, if that one is gathered here too.
        let echoes = chunks & runs.echoes & chunks << 1;
        for chunk in Bits(chunks & !echoes) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            let copies = 1 + (echoes >> 1 >> chunk).trailing_ones() as usize;
            if copies == 1 && word.count_ones() < SPARSE {
                for lane in Bits(word).map(|lane| first + lane) {
                    out.add(lane).write(window.entry(lane).cast::<T>().read_unaligned().widen());
                }
                continue;
            }
            if copies == 1
                && masked::has_gathers(level)
                && masked::gather::<T>(window, chunk, word, out)
            {
                continue;
            }
            let run = |number: usize| table.add(first + number * RUN);
            let origin = window.origin;
            let low = [load_run::<T>(level, origin, run(0)), load_run::<T>(level, origin, run(1))];
            let high = [load_run::<T>(level, origin, run(2)), load_run::<T>(level, origin, run(3))];
            for copy in 0..copies {
                masked::write_runs(level, out.add(first + copy * CHUNK), low);
                masked::write_runs(level, out.add(first + copy * CHUNK + LONG_RUN), high);
            }
        }
    }
}

/// For chunks whose second half repeats the first.
///
/// # Safety
/// The CPU has the level, the window vouches for these chunks, and `out` is a register of `T`.
#[inline(always)]
pub unsafe fn load_halves<T: Element>(
    level: Level,
    window: &Window,
    chunks: u32,
    out: *mut T::Lane,
) {
    let (runs, mut half) = (&window.pattern().runs, [[T::Lane::default(); RUN]; 2]);
    let echoes = runs.echoes & chunks << 1;
    // SAFETY: as the caller promises.
    unsafe {
        for chunk in Bits(chunks) {
            let (first, table) = (chunk * CHUNK, window.table.add(chunk).cast::<i32>());
            if echoes >> chunk & 1 == 0 {
                half = [load_run::<T>(level, window.origin, table); 2];
                if runs.quarters >> chunk & 1 == 0 {
                    half[1] = load_run::<T>(level, window.origin, table.add(RUN));
                }
            }
            masked::write_runs(level, out.add(first), half);
            masked::write_runs(level, out.add(first + LONG_RUN), half);
        }
    }
}

/// All loads come before the store, which a CPU may otherwise make them wait for.
#[inline(always)]
unsafe fn load_run<T: Element>(
    level: Level,
    origin: *const u8,
    offsets: *const i32,
) -> [T::Lane; RUN] {
    let mut run = [T::Lane::default(); RUN];
    for (lane, bits) in run.iter_mut().enumerate() {
        // SAFETY: the caller vouches for the entries.
        *bits = unsafe {
            origin.wrapping_offset(offsets.add(lane).read() as isize).cast::<T>().read_unaligned()
        }
        .widen();
    }
    // The compiler would otherwise spill the scalars, and store them one by one.
    // SAFETY: the caller vouches for the level.
    unsafe { as_vectors(level, run) }
}

/// Stores the elements that lie in these words, each at the place that its byte offset has in a word.
#[inline(always)]
unsafe fn store_picked<V: Vector, T: Element>(words: V, offsets: V, out: *mut T::Lane) {
    let mut lanes = [0; LONG_RUN];
    let words = match size_of::<T>() {
        4 => words,
        _ => words.shift_right(offsets.and(offsets.splat(3)).shift_left(offsets.splat(3))),
    };
    // SAFETY: no vector has more lanes, and the caller vouches for `out`.
    unsafe {
        words.store(lanes.as_mut_ptr());
        for (lane, &word) in lanes.iter().enumerate().take(V::LANES) {
            out.add(lane).write(T::low(word as u32).widen());
        }
    }
}

/// For chunks whose runs are near.
///
/// # Safety
/// As for `load_halves`, and `NEARBY` bytes can be read beyond the window.
#[inline(always)]
pub unsafe fn load_near<V: Vector, T: Element>(
    machine: &Machine,
    window: &Window,
    chunks: u32,
    out: *mut T::Lane,
) {
    // SAFETY: as the caller promises.
    unsafe {
        // A run that fits one AVX2 register takes a third of the instructions.
        if V::LANES == RUN && chunks & window.pattern().runs.barely_near == 0 {
            permute_runs::<V, T, false>(machine, window, chunks, out)
        } else {
            permute_runs::<V, T, true>(machine, window, chunks, out)
        }
    }
}

#[inline(always)]
unsafe fn permute_runs<V: Vector, T: Element, const NEEDS_PAIRS: bool>(
    machine: &Machine,
    window: &Window,
    chunks: u32,
    out: *mut T::Lane,
) {
    let (origin, offsets) = (window.origin, window.table.cast::<i32>());
    let picks = offsets.wrapping_add(machine.job.registers.lanes);
    // SAFETY: each run starts at an address in bounds, and the caller has checked the bytes that follow.
    unsafe {
        for chunk in Bits(chunks) {
            for first in (0..CHUNK / V::LANES).map(|vector| chunk * CHUNK + vector * V::LANES) {
                let start = |lane: usize| {
                    origin.wrapping_offset(
                        (offsets.add(lane).read() - (picks.add(lane).read() & (NEARBY - 1)))
                            as isize,
                    )
                };
                let second = if V::LANES == RUN {
                    start(first).add(size_of::<V>())
                } else {
                    start(first + RUN)
                };
                let own = V::load(picks.add(first));
                let (words, indices) =
                    (V::load(start(first).cast()), own.shift_right(own.splat(2)));
                let words = match NEEDS_PAIRS {
                    true => words.permute_pair(V::load(second.cast()), indices),
                    false => words.permute(indices),
                };
                store_picked::<V, T>(words, own, out.add(first));
            }
        }
    }
}

/// Whether `look_up` takes a table of this size.
#[inline(always)]
pub fn fits_registers<V: Vector>(bytes: usize) -> bool {
    // A permutation of two AVX2 registers takes three instructions, so fewer of those pay.
    V::HAS_PERMUTES && bytes <= 2 * size_of::<V>() * MOST_PAIRS * V::LANES / LONG_RUN
}

/// Loads from a small table, such as one of a filter's weights.
#[inline(always)]
unsafe fn look_up<V: Vector, T: Element>(window: &Window, chunks: u32, out: *mut T::Lane) {
    let extent = &window.extent;
    let (start, span) = (extent.start as i32, extent.span as usize + size_of::<T>());
    let pairs = span.div_ceil(2 * size_of::<V>());
    // SAFETY: the window vouches for the span, and for the table's entries in these chunks.
    unsafe {
        let mut copy = MaybeUninit::<[[V; 2]; MOST_PAIRS]>::zeroed();
        window.origin.offset(start as isize).copy_to_nonoverlapping(copy.as_mut_ptr().cast(), span);
        let copy = copy.assume_init_ref();
        let (lowest, pair_bits) = (copy[0][0].splat(start), (2 * size_of::<V>()).ilog2());
        for chunk in Bits(chunks) {
            for first in (0..CHUNK / V::LANES).map(|vector| chunk * CHUNK + vector * V::LANES) {
                let offsets = V::load(window.table.cast::<i32>().add(first)).sub(lowest);
                let indices = offsets.shift_right(lowest.splat(2));
                let numbers = offsets.shift_right(lowest.splat(pair_bits as i32));
                let mut words = copy[0][0].permute_pair(copy[0][1], indices);
                #[expect(clippy::needless_range_loop, reason = "an iterator would not be inlined")]
                for number in 1..pairs.min(MOST_PAIRS) {
                    let [a, b] = copy[number];
                    let is_here = numbers.equals(lowest.splat(number as i32));
                    words = is_here.select(a.permute_pair(b, indices), words);
                }
                store_picked::<V, T>(words, offsets, out.add(first));
            }
        }
    }
}

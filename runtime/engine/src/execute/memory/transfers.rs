//! Loads and stores whose bounds are checked for the whole batch at once.

use super::lane_by_lane::lane_by_lane;
use super::masked;
use super::window::{MemoryFn, Window, uniform_address, window};
use crate::code::MemoryStep;
use crate::code::{QUAD, Transfer};
use crate::execute::batch::mask::{FULL, is_set};
use crate::execute::primitives::elements::{Element, prefetch, read, write};
use crate::execute::primitives::vector::{LONG_RUN, RUN};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

/// With fewer active lanes than this, a chunk is quicker to gather one lane at a time.
const SPARSE: u32 = 3;

pub fn transfer_fn(step: &MemoryStep, simd: Simd) -> MemoryFn {
    fn compiled<T: Element>(step: &MemoryStep, simd: Simd) -> MemoryFn {
        match (step.op.transfer, step.pattern) {
            (Transfer::Load, None) => load_once::<T, 1>,
            (_, None) => store_once::<T, 1>,
            (Transfer::Load, _) => {
                for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = load::<T>(LEVEL, machine, step))
            }
            _ => {
                for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = store::<T>(LEVEL, machine, step))
            }
        }
    }
    match step.op.access.bytes {
        QUAD if step.op.transfer == Transfer::Load => load_once::<u32, 4>,
        QUAD => store_once::<u32, 4>,
        1 => compiled::<u8>(step, simd),
        2 => compiled::<u16>(step, simd),
        4 => compiled::<u32>(step, simd),
        _ => compiled::<u64>(step, simd),
    }
}

/// A load that nothing reads.
///
/// # Safety
/// The step has a pattern, and the launch's memory is valid.
pub unsafe fn check_only(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: as the caller promises.
    unsafe {
        if window(machine, step).is_none() {
            lane_by_lane(machine, step);
        }
    }
}

/// All lanes read from one place, into uniform registers.
unsafe fn load_once<T, const COUNT: usize>(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked for all `COUNT` elements.
    unsafe {
        let Some((address, _)) = uniform_address(machine, step) else {
            return lane_by_lane(machine, step);
        };
        for (part, output) in step.outputs[..COUNT].iter().enumerate() {
            let bits = read(address.add(part * size_of::<T>()), size_of::<T>());
            output.inspect(|output| machine.pointer::<u64>(output.offset).write(bits));
        }
    }
}

/// All lanes write to one place, where the last of them wins.
unsafe fn store_once<T, const COUNT: usize>(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked for all `COUNT` elements.
    unsafe {
        let Some((address, _)) = uniform_address(machine, step) else {
            return lane_by_lane(machine, step);
        };
        for (part, &data) in step.values[..COUNT].iter().enumerate() {
            write(
                address.add(part * size_of::<T>()),
                size_of::<T>(),
                machine.read(data, machine.mask.last()),
            );
        }
    }
}

#[inline(always)]
unsafe fn load_run<T: Element, const LENGTH: usize>(from: *const u8, to: *mut T::Lane) {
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

#[inline(always)]
unsafe fn store_run<T: Element, const LENGTH: usize>(from: *const T::Lane, to: *mut u8) {
    // SAFETY: the caller has checked `LENGTH` elements on both sides.
    unsafe {
        let lanes = from.cast::<[T::Lane; LENGTH]>().read();
        for (lane, &bits) in lanes.iter().enumerate() {
            to.cast::<T>().add(lane).write_unaligned(T::narrow(bits));
        }
    }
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

#[inline(always)]
pub unsafe fn load_window<T: Element>(
    level: Level,
    machine: &Machine,
    step: &MemoryStep,
    window: &Window,
) {
    let bytes = size_of::<T>();
    // SAFETY: the window vouches for the address of each active lane, and for every entry of its
    // table in an active chunk. Inactive lanes of a consecutive chunk are read only within the region.
    unsafe {
        let out = machine.pointer::<T::Lane>(step.outputs[0].unwrap_or(step.discard).offset);
        let mask = &machine.mask;
        let element = |address: *mut u8| address.cast::<T>().read_unaligned().widen();
        let Window { origin, table, .. } = *window;
        if table.is_null() {
            let ahead = window.next_batch(machine, bytes);
            for chunk in Bits(mask.chunks) {
                let (first, word) = (chunk * CHUNK, mask.word(chunk));
                let from = origin.wrapping_add(first * bytes);
                prefetch(from.wrapping_add(ahead), CHUNK * bytes);
                if word == FULL || window.holds(from, CHUNK * bytes) {
                    load_run::<T, CHUNK>(from, out.add(first));
                } else {
                    Bits(word).for_each(|lane| {
                        out.add(first + lane).write(element(from.wrapping_add(lane * bytes)))
                    });
                }
            }
            return;
        }
        let address = |lane: usize| window.entry(lane);
        for first in Bits(mask.chunks & window.unbroken).map(|chunk| chunk * CHUNK) {
            load_run::<T, CHUNK>(address(first), out.add(first));
        }
        let next_tile = window.next_tile(machine, step);
        if window.has_long_runs {
            return load_runs::<T, LONG_RUN>(window, mask.chunks, next_tile, out);
        }
        load_runs::<T, RUN>(window, mask.chunks, next_tile, out);
        let has_gathers = masked::has_gathers(level);
        for chunk in Bits(mask.chunks & !(window.consecutive | window.repeated)) {
            let (first, word) = (chunk * CHUNK, mask.word(chunk));
            if word.count_ones() < SPARSE {
                Bits(word)
                    .for_each(|lane| out.add(first + lane).write(element(address(first + lane))));
            } else if !(has_gathers && masked::gather::<T>(window, chunk, word, out)) {
                for first in [0, 1, 2, 3].map(|run| first + run * RUN) {
                    // All loads before the store, which a CPU may otherwise make them wait for.
                    let mut run = [T::Lane::default(); RUN];
                    for (lane, bits) in run.iter_mut().enumerate() {
                        *bits = element(address(first + lane));
                    }
                    out.add(first).cast::<[T::Lane; RUN]>().write(run);
                }
            }
        }
    }
}

/// Loads the chunks whose runs are each consecutive or repeated, but for the unbroken ones.
#[inline(always)]
unsafe fn load_runs<T: Element, const LENGTH: usize>(
    window: &Window,
    chunks: u32,
    next_tile: usize,
    out: *mut T::Lane,
) {
    // SAFETY: the window vouches for every entry of its table in an active chunk.
    unsafe {
        let address = |lane: usize| window.entry(lane);
        for chunk in Bits(chunks & window.consecutive & !window.unbroken) {
            for first in (0..CHUNK / LENGTH).map(|run| chunk * CHUNK + run * LENGTH) {
                prefetch(address(first).wrapping_add(next_tile), LENGTH * size_of::<T>());
                load_run::<T, LENGTH>(address(first), out.add(first));
            }
        }
        for chunk in Bits(chunks & window.repeated) {
            for first in (0..CHUNK / LENGTH).map(|run| chunk * CHUNK + run * LENGTH) {
                let lane = address(first).cast::<T>().read_unaligned().widen();
                out.add(first).cast::<[T::Lane; LENGTH]>().write([lane; LENGTH]);
            }
        }
    }
}

#[inline(always)]
unsafe fn store<T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    let bytes = size_of::<T>();
    // SAFETY: the window vouches for the address of each active lane, and no other changes.
    unsafe {
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let data = machine.pointer::<T::Lane>(step.values[0].offset);
        let one = |lane: usize| {
            window
                .address(lane, bytes)
                .cast::<T>()
                .write_unaligned(T::narrow(data.add(lane).read()))
        };
        let next_tile = window.next_tile(machine, step);
        let has_scatters = masked::has_gathers(level);
        for chunk in Bits(machine.mask.chunks) {
            let (first, word) = (chunk * CHUNK, machine.mask.word(chunk));
            let to = window.origin.wrapping_add(first * bytes);
            let is_done = if window.table.is_null() {
                word != FULL && masked::store::<T>(level, data.add(first), word, to)
            } else {
                has_scatters
                    && word.count_ones() >= CHUNK as u32 / 2
                    && (word != FULL || window.consecutive >> chunk & 1 == 0)
                    && masked::scatter::<T>(&window, chunk, word, data)
            };
            if is_done {
                continue;
            }
            if word != FULL
                && window.table.is_null()
                && !window.is_shared
                && window.holds(to, CHUNK * bytes)
            {
                // No other thread can see the inactive lanes' bytes being written back.
                let mut merged = [T::Lane::default(); CHUNK];
                load_run::<T, CHUNK>(to, merged.as_mut_ptr());
                let new = data.add(first).cast::<[T::Lane; CHUNK]>().read();
                for lane in 0..CHUNK {
                    merged[lane] = if is_set(word, lane) { new[lane] } else { merged[lane] };
                }
                store_run::<T, CHUNK>(merged.as_ptr(), to);
            } else if word != FULL {
                Bits(word).for_each(|lane| one(first + lane));
            } else if window.table.is_null() {
                prefetch(to.wrapping_add(window.next_batch(machine, bytes)), CHUNK * bytes);
                store_run::<T, CHUNK>(data.add(first), to);
            } else if window.has_long_runs && window.consecutive >> chunk & 1 != 0 {
                store_runs::<T, LONG_RUN>(&window, chunk, next_tile, data);
            } else if window.consecutive >> chunk & 1 != 0 {
                store_runs::<T, RUN>(&window, chunk, next_tile, data);
            } else {
                for lane in 0..CHUNK {
                    one(first + lane);
                }
            }
        }
    }
}

/// Stores a full chunk whose runs are consecutive.
#[inline(always)]
unsafe fn store_runs<T: Element, const LENGTH: usize>(
    window: &Window,
    chunk: usize,
    next_tile: usize,
    data: *const T::Lane,
) {
    for first in (0..CHUNK / LENGTH).map(|run| chunk * CHUNK + run * LENGTH) {
        // SAFETY: the window vouches for the address of each active lane.
        unsafe {
            let to = window.address(first, size_of::<T>());
            prefetch(to.wrapping_add(next_tile), LENGTH * size_of::<T>());
            store_run::<T, LENGTH>(data.add(first), to);
        }
    }
}

//! Bundles of fields: moves whole records, and shuffles their bytes between memory and a register for each field.
//!
//! A *block* is 16 bytes of one field's register. The records of its lanes take as many blocks in memory as
//! there are fields. Each half of an AVX2 register works on one such set.

use super::loads::read_run;
use super::runs::Layout;
use super::stores::write_run;
use super::window::{Access, BundleFn, Window, pattern_of, whole_window};
use super::{prefetch, quads};
use crate::code::{Distance, MemoryStep, Reg};
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::elements::{self, Element, Held};
use crate::execute::state::Machine;
use cacl_builtins::lanes::{Bits, CHUNK, Level};
use std::arch::x86_64::*;
use std::mem::{transmute, transmute_copy};

const BLOCK: usize = 16;

/// The function needs AVX2.
pub fn bundle_fn(step: &MemoryStep) -> BundleFn {
    fn sized<const BYTES: usize>(step: &MemoryStep) -> BundleFn {
        match (step.op.fields, step.writes) {
            (2, false) => transfer::<BYTES, 2, false>,
            (3, false) => transfer::<BYTES, 3, false>,
            (_, false) => transfer::<BYTES, 4, false>,
            (2, true) => transfer::<BYTES, 2, true>,
            (3, true) => transfer::<BYTES, 3, true>,
            (_, true) => transfer::<BYTES, 4, true>,
        }
    }
    match step.op.access.bytes {
        1 => sized::<1>(step),
        2 => sized::<2>(step),
        4 => sized::<4>(step),
        _ => sized::<8>(step),
    }
}

/// `BYTES` is the size of a field.
///
/// # Safety
/// The CPU has AVX2, the step is a whole bundle of such fields, and the launch's memory is valid. The other
/// functions here need the same, and the records and registers that this one gives them.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn transfer<const BYTES: usize, const FIELDS: usize, const WRITES: bool>(
    machine: &mut Machine<'_>,
    step: &MemoryStep,
) -> bool {
    // SAFETY: the step has a pattern and an object. The window vouches for each lane's whole record, and
    // has a table, because its pattern has records.
    unsafe {
        let Some((window, mut whole)) = check::<BYTES, FIELDS, WRITES>(machine, step) else {
            // Two words at each of many places are still quicker to gather together.
            let is_pair = !WRITES && BYTES == 4 && step.op.bundle == 2;
            return is_pair && quads::bundle_fn(machine.job.simd)(machine, step);
        };
        prefetch::next_tile(machine, step, &window, Layout::Irregular);
        for chunk in Bits(whole) {
            if WRITES && machine.mask.word(chunk) != FULL {
                whole ^= 1 << chunk;
                continue;
            }
            for part in 0..BYTES {
                let lane = chunk * CHUNK + part * CHUNK / BYTES;
                let starts = [window.entry(lane), window.entry(lane + BLOCK / BYTES)];
                match WRITES {
                    true => store::<BYTES, FIELDS>(machine, step, lane, starts),
                    false => load::<BYTES, FIELDS>(machine, step, lane, starts),
                }
            }
        }
        if whole != machine.mask.chunks {
            transfer_singly(machine, step, &window, machine.mask.chunks & !whole);
        }
    }
    true
}

/// If the bundle is in bounds and worth it: its window, and the active chunks that have records.
#[inline(always)]
unsafe fn check<const BYTES: usize, const FIELDS: usize, const WRITES: bool>(
    machine: &Machine,
    step: &MemoryStep,
) -> Option<(Window, u32)> {
    // SAFETY: as for `transfer`.
    let (pattern, chunks) = (unsafe { pattern_of(machine, step) }, machine.mask.chunks);
    let has_table = pattern.step.is_none() && pattern.layout != Layout::Scattered;
    let whole = if has_table { chunks & pattern.runs.records } else { 0 };
    // AVX-512 picks any near lanes with one permutation.
    let is_quick = pattern.layout == Layout::Near && machine.job.simd.level() == Level::Avx512;
    if 2 * whole.count_ones() < chunks.count_ones() || (is_quick && !WRITES) {
        return None;
    }
    let last = usize::from(step.last_field);
    let (further, rest) = ((last * BYTES) as u32, ((FIELDS - 1 - last) * BYTES) as u64);
    let access = Access { bytes: BYTES as u64, writes: WRITES };
    // SAFETY: as for `transfer`. A field's index is at most as much further on as its bytes are.
    let window = unsafe {
        whole_window(machine, step, access, Distance { indices: further, bytes: further })?
    };
    // The fields of an interleaved private object are not next to each other.
    (window.region().spread == 1 && window.can_overread(rest)).then_some((window, whole))
}

/// For the lanes of these chunks.
#[inline(never)]
unsafe fn transfer_singly(machine: &mut Machine, step: &MemoryStep, window: &Window, chunks: u32) {
    let bytes = usize::from(step.op.access.bytes);
    for chunk in Bits(chunks) {
        for lane in Bits(machine.mask.word(chunk)).map(|bit| chunk * CHUNK + bit) {
            for field in 0..step.op.fields.into() {
                // SAFETY: as for `transfer`.
                unsafe {
                    let address = window.entry(lane).add(field * bytes);
                    if step.writes {
                        elements::write(address, bytes, machine.read(step.values[field], lane));
                    } else {
                        machine.write(step.outputs[field], lane, elements::read(address, bytes));
                    }
                }
            }
        }
    }
}

/// For each block of the result and each of the source: the shuffle that brings the latter's share.
const fn shuffles<const FIELDS: usize>(
    bytes: usize,
    writes: bool,
) -> [[[u8; BLOCK]; FIELDS]; FIELDS] {
    const NOTHING: u8 = 0x80;
    let (mut shuffles, mut in_memory) = ([[[NOTHING; BLOCK]; FIELDS]; FIELDS], 0);
    while in_memory < FIELDS * BLOCK {
        let (lane, field) = (in_memory / bytes / FIELDS, in_memory / bytes % FIELDS);
        let in_registers = field * BLOCK + lane * bytes + in_memory % bytes;
        let (to, from) = if writes { (in_memory, in_registers) } else { (in_registers, in_memory) };
        shuffles[to / BLOCK][from / BLOCK][to % BLOCK] = (from % BLOCK) as u8;
        in_memory += 1;
    }
    shuffles
}

#[inline(always)]
unsafe fn shuffle<const FIELDS: usize>(
    blocks: &[__m256i; FIELDS],
    shuffles: &[[u8; BLOCK]; FIELDS],
) -> __m256i {
    // SAFETY: the caller vouches for AVX2, and any bits are a valid vector.
    unsafe {
        let mut result = _mm256_setzero_si256();
        for from in 0..FIELDS {
            let share = _mm256_shuffle_epi8(
                blocks[from],
                transmute::<[[u8; BLOCK]; 2], __m256i>([shuffles[from]; 2]),
            );
            result = _mm256_or_si256(result, share);
        }
        result
    }
}

/// Loads two blocks of each field, from this lane on. Their records are at `starts`.
#[inline(always)]
unsafe fn load<const BYTES: usize, const FIELDS: usize>(
    machine: &Machine,
    step: &MemoryStep,
    lane: usize,
    [low, high]: [*mut u8; 2],
) {
    // SAFETY: the caller vouches for AVX2 and the records, and the outputs are varying.
    unsafe {
        let mut blocks = [_mm256_setzero_si256(); FIELDS];
        for (number, block) in blocks.iter_mut().enumerate() {
            *block = _mm256_loadu2_m128i(
                high.add(number * BLOCK).cast(),
                low.add(number * BLOCK).cast(),
            );
        }
        for field in 0..FIELDS {
            let Some(out) = step.outputs[field] else { continue };
            let elements = shuffle(&blocks, &const { shuffles::<FIELDS>(BYTES, false) }[field]);
            let to = lanes_from(machine, out, lane);
            match (BYTES, out.stride) {
                (1, 2) => widen::<Held<u8, u16>, 32>(elements, to),
                (1, 4) => widen::<Held<u8, u32>, 32>(elements, to),
                (2, 4) => widen::<Held<u16, u32>, 16>(elements, to),
                _ => to.cast::<__m256i>().write_unaligned(elements),
            }
        }
    }
}

/// The reverse of `load`.
#[inline(always)]
unsafe fn store<const BYTES: usize, const FIELDS: usize>(
    machine: &Machine,
    step: &MemoryStep,
    lane: usize,
    starts: [*mut u8; 2],
) {
    // SAFETY: the caller vouches for AVX2 and the records, and the values are varying.
    unsafe {
        let mut blocks = [_mm256_setzero_si256(); FIELDS];
        for (block, &value) in blocks.iter_mut().zip(&step.values) {
            let from = lanes_from(machine, value, lane);
            *block = match (BYTES, value.stride) {
                (1, 2) => narrow::<Held<u8, u16>, 32>(from),
                (1, 4) => narrow::<Held<u8, u32>, 32>(from),
                (2, 4) => narrow::<Held<u16, u32>, 16>(from),
                _ => from.cast::<__m256i>().read_unaligned(),
            };
        }
        let mut records = [[_mm_setzero_si128(); 2]; FIELDS];
        for (number, halves) in records.iter_mut().enumerate() {
            *halves = transmute_copy(&shuffle(
                &blocks,
                &const { shuffles::<FIELDS>(BYTES, true) }[number],
            ));
        }
        for (half, start) in starts.into_iter().enumerate() {
            for (number, halves) in records.iter().enumerate() {
                _mm_storeu_si128(start.add(number * BLOCK).cast(), halves[half]);
            }
        }
    }
}

#[inline(always)]
fn lanes_from(machine: &Machine, register: Reg, lane: usize) -> *mut u8 {
    machine.pointer(register.offset + lane as u32 * register.stride)
}

/// `COUNT` elements fill the vector, here and in `narrow`.
#[inline(always)]
unsafe fn widen<T: Element, const COUNT: usize>(elements: __m256i, to: *mut u8) {
    // SAFETY: the caller vouches for the lanes.
    unsafe {
        to.cast::<[T::Lane; COUNT]>().write(read_run::<T, COUNT>((&raw const elements).cast()))
    }
}

#[inline(always)]
unsafe fn narrow<T: Element, const COUNT: usize>(from: *const u8) -> __m256i {
    // SAFETY: the caller vouches for AVX2 and the lanes.
    unsafe {
        let mut elements = _mm256_setzero_si256();
        write_run::<T, COUNT>(from.cast::<[T::Lane; COUNT]>().read(), (&raw mut elements).cast());
        elements
    }
}

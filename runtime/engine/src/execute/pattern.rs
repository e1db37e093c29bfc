//! Examines the indices of a batch, so that accesses at them need one range check and can move
//! whole runs of lanes at a time.

use super::code::{PatternFn, PatternStep, Reg};
use super::machine::Machine;
use super::mask::{FULL, is_set};
use crate::lower::Copies;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Simd};

/// Lanes are compared in runs of this many: a row of a small work-group, and one AVX register.
pub const RUN: usize = 8;
/// Room for a `Pattern` at the start of its register. The table of byte offsets follows.
pub const PATTERN_HEADER: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Lane `n` has index `origin + n * step`, and its bytes follow those of lane `n - 1`.
    Consecutive { step: u32 },
    /// Indices lie from `origin + low` to `origin + high`. The table has each lane's distance from
    /// `origin` in bytes, and zero for an idle lane.
    Table { low: i32, high: i32 },
    /// Too far apart for the table.
    Scattered,
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub origin: u64,
    pub shape: Shape,
    /// The table's chunks in which every run is consecutive.
    pub consecutive: u32,
    /// Those in which every run has a single address.
    pub repeated: u32,
}

const _: () = assert!(size_of::<Pattern>() <= PATTERN_HEADER);

pub trait Index: Copy + Into<u64> {
    /// The distance from `origin`, and bits that are set if it needs more than 32.
    fn distance_from(self, origin: Self) -> (i32, u64);
}

impl Index for u32 {
    #[inline(always)]
    fn distance_from(self, origin: u32) -> (i32, u64) {
        (self.wrapping_sub(origin) as i32, 0)
    }
}

impl Index for u64 {
    #[inline(always)]
    fn distance_from(self, origin: u64) -> (i32, u64) {
        let distance = self.wrapping_sub(origin);
        (distance as i32, distance.wrapping_add(1 << 31) >> 32)
    }
}

pub fn pattern_fn(index: Reg, simd: Simd) -> PatternFn {
    fn compiled<I: Index>(simd: Simd) -> PatternFn {
        for_simd!(simd, fn[I: Index][I](machine: &mut Machine<'_>, step: &PatternStep) = examine::<I>(machine, step))
    }
    if index.stride == 4 {
        compiled::<u32>(simd)
    } else {
        compiled::<u64>(simd)
    }
}

/// A chunk's distances from `origin`, zero in idle lanes, and whether one of them is too large.
#[inline(always)]
fn distances<I: Index>(indices: &[I; CHUNK], origin: I, word: u32) -> ([i32; CHUNK], bool) {
    let (mut distances, mut excess) = ([0; CHUNK], 0);
    for lane in 0..CHUNK {
        let index = if is_set(word, lane) {
            indices[lane]
        } else {
            origin
        };
        let (distance, more) = index.distance_from(origin);
        distances[lane] = distance;
        excess |= more;
    }
    (distances, excess != 0)
}

#[inline(always)]
unsafe fn examine<I: Index>(machine: &mut Machine, step: &PatternStep) {
    let region = step
        .replicated
        .map(|number| &machine.regions.all[number as usize]);
    let bytes = u32::from(step.bytes);
    let index_step = match region.map(|region| region.copies) {
        None if bytes >= step.scale => {
            Some(bytes / step.scale).filter(|count| count * step.scale == bytes)
        }
        Some(Copies::Interleaved(_)) => Some(0),
        _ => None,
    };
    let first = machine.mask.first();
    // SAFETY: the index is a varying register of `I`, and `out` is a pattern's register.
    unsafe {
        let origin = machine.pointer::<I>(step.index.offset).add(first).read();
        let pattern = match index_step.filter(|&by| is_linear(machine, step, origin, first, by)) {
            Some(by) => Pattern {
                origin: origin.into().wrapping_sub(first as u64 * u64::from(by)),
                shape: Shape::Consecutive { step: by },
                consecutive: 0,
                repeated: 0,
            },
            None => tabulate(machine, step, origin),
        };
        machine.pointer::<Pattern>(step.out).write(pattern);
    }
}

#[inline(always)]
unsafe fn is_linear<I: Index>(
    machine: &Machine,
    step: &PatternStep,
    origin: I,
    first: usize,
    by: u32,
) -> bool {
    for chunk in Bits(machine.mask.chunks) {
        // SAFETY: the index is a varying register of `I`.
        let indices = unsafe { &*machine.pointer::<[I; CHUNK]>(step.index.offset).add(chunk) };
        let start = ((chunk * CHUNK) as i32 - first as i32) * by as i32;
        let word = machine.mask.word(chunk);
        let mut differences = 0;
        for (lane, index) in indices.iter().enumerate() {
            let (distance, excess) = index.distance_from(origin);
            let difference = (distance ^ (start + lane as i32 * by as i32)) | excess as i32;
            differences |= if is_set(word, lane) { difference } else { 0 };
        }
        if differences != 0 {
            return false;
        }
    }
    true
}

#[inline(always)]
unsafe fn tabulate<I: Index>(machine: &Machine, step: &PatternStep, origin: I) -> Pattern {
    let region = step
        .replicated
        .map(|number| &machine.regions.all[number as usize]);
    let (spread, stride) = region.map_or((1, 0), |region| (region.spread, region.stride));
    let copies = region.map(|region| machine.lanes.copies(region.copies));
    let scale = u64::from(step.scale) * spread;
    let mut pattern = Pattern {
        origin: origin.into(),
        shape: Shape::Scattered,
        consecutive: 0,
        repeated: 0,
    };
    let (mut lows, mut highs) = ([0; RUN], [0; RUN]);
    for chunk in Bits(machine.mask.chunks) {
        // SAFETY: the index is a varying register of `I`.
        let indices = unsafe { &*machine.pointer::<[I; CHUNK]>(step.index.offset).add(chunk) };
        let word = machine.mask.word(chunk);
        let (mut offsets, is_too_far) = if word == FULL {
            distances(indices, origin, FULL)
        } else {
            distances(indices, origin, word)
        };
        if is_too_far {
            return pattern;
        }
        for lane in 0..CHUNK {
            lows[lane % RUN] = offsets[lane].min(lows[lane % RUN]);
            highs[lane % RUN] = offsets[lane].max(highs[lane % RUN]);
            offsets[lane] = offsets[lane].wrapping_mul(scale as i32);
        }
        if let Some(copies) = copies {
            let copies = &copies.as_chunks::<CHUNK>().0[chunk];
            for lane in 0..CHUNK {
                offsets[lane] =
                    offsets[lane].wrapping_add(copies[lane].wrapping_mul(stride as u32) as i32);
            }
        }
        let (mut gaps, mut changes) = (0, 0);
        for lane in 0..CHUNK {
            let within_run = offsets[lane].wrapping_sub(offsets[lane - lane % RUN]);
            changes |= within_run;
            gaps |= within_run ^ ((lane % RUN) as i32 * i32::from(step.bytes));
        }
        pattern.consecutive |= u32::from(gaps == 0) << chunk;
        pattern.repeated |= u32::from(changes == 0) << chunk;
        // SAFETY: a pattern's register has a table entry for each lane.
        unsafe {
            machine
                .pointer::<[i32; CHUNK]>(step.out + PATTERN_HEADER as u32)
                .add(chunk)
                .write(offsets)
        };
    }
    let (low, high) = (
        lows.into_iter().fold(0, i32::min),
        highs.into_iter().fold(0, i32::max),
    );
    let reach = u64::from(high.abs_diff(low))
        .saturating_mul(scale)
        .saturating_add(stride * machine.job.code.lanes as u64);
    if reach <= i32::MAX as u64 {
        pattern.shape = Shape::Table { low, high };
    }
    pattern
}

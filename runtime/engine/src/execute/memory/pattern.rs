//! Works out the pattern of an index: its range over the active lanes, and which runs of lanes are
//! consecutive or equal. Accesses at that index then need one range check, and can move whole runs.

use super::gathers::fits_registers;
use super::runs::{Layout, Runs, Tables};
use super::window::pattern_of;
use crate::MAX_WORK_GROUP_SIZE;
use crate::code::{Distance, MemoryStep, PATTERN_HEADER, PatternStep, Reg};
use crate::execute::batch::mask::{FULL, Mask};
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::{LONG_RUN, Vector};
use cacl_builtins::lanes::{Bits, CHUNK, Simd};
use cacl_builtins::{for_simd, with_vector};
use std::cell::Cell;

pub type PatternFn = unsafe fn(&mut Machine<'_>, &PatternStep);

/// Two tables follow it in its register, unless the lanes are a line. The first has each lane's distance
/// from `origin` in bytes. For an inactive lane it has that of some active one.
#[repr(C)]
pub struct Pattern {
    pub extent: Extent,
    pub layout: Layout,
    /// All that the table leads to fits a few SIMD registers, from which permutations can pick it.
    pub is_small: bool,
    /// For a line: lane `n` has index `origin + n * step`, and its bytes follow those of lane `n - 1`.
    pub step: Option<u32>,
    pub origin: u64,
    pub runs: Runs,
    /// Numbers the patterns that a thread makes, so that a step can tell if it has seen this one.
    pub serial: u64,
    /// Where any step last prefetched with a pattern in this register.
    pub prefetched: Cell<usize>,
}

/// The range of a pattern's indices.
#[derive(Clone, Copy)]
pub struct Extent {
    pub lowest: u64,
    /// From the lowest index to the highest.
    pub indices: u64,
    /// The same in bytes.
    pub span: u64,
    /// In bytes from the pattern's origin to the lowest index, in one copy of the object.
    pub start: i64,
}

impl Extent {
    /// For indices that are too far apart for a table. No region is this large.
    const ENDLESS: Extent = Extent { lowest: 0, indices: 0, span: 1 << 63, start: 0 };

    /// `low` and `high` count from `origin`.
    #[inline(always)]
    fn new(origin: u64, [low, high]: [i64; 2], scale: u32) -> Self {
        let indices = (high - low) as u64;
        Extent {
            lowest: origin.wrapping_add_signed(low),
            indices,
            span: indices * u64::from(scale),
            start: low * i64::from(scale),
        }
    }

    /// That of a line's active lanes.
    #[inline(always)]
    pub fn of_line(origin: u64, step: u32, mask: &Mask, scale: u32) -> Self {
        let index = |lane: usize| lane as i64 * i64::from(step);
        Extent::new(origin, [index(mask.first()), index(mask.last())], scale)
    }

    /// With room for further accesses, up to this far beyond.
    #[inline(always)]
    pub fn widened(self, by: Distance) -> Self {
        let (indices, span) =
            (self.indices + u64::from(by.indices), self.span + u64::from(by.bytes));
        Extent { indices, span, ..self }
    }
}

const _: () = assert!(size_of::<Pattern>() <= PATTERN_HEADER);

trait Index: Copy + Into<u64> {
    /// The distances from `origin`, and bits that are set where one needs more than 32.
    unsafe fn distances<V: Vector>(indices: *const Self, origin: Self, zero: V) -> (V, V);
}

impl Index for u32 {
    #[inline(always)]
    unsafe fn distances<V: Vector>(indices: *const u32, origin: u32, zero: V) -> (V, V) {
        // SAFETY: the caller vouches for the indices, and `zero` proves the CPU.
        (unsafe { V::load(indices.cast()) }.sub(zero.splat(origin as i32)), zero)
    }
}

impl Index for u64 {
    #[inline(always)]
    unsafe fn distances<V: Vector>(indices: *const u64, origin: u64, zero: V) -> (V, V) {
        // SAFETY: the caller vouches for the indices, and `zero` proves the CPU.
        let (low, high) = unsafe { V::differences(indices, origin.wrapping_sub(1 << 31)) };
        (low.xor(zero.splat(i32::MIN)), high)
    }
}

pub fn pattern_fn(index: Reg, simd: Simd) -> PatternFn {
    fn compiled<I: Index>(simd: Simd) -> PatternFn {
        for_simd!(simd, fn[I: Index][I](machine: &mut Machine<'_>, step: &PatternStep)
            = with_vector!(LEVEL, examine::<I>(machine, step)))
    }
    if index.stride == 4 { compiled::<u32>(simd) } else { compiled::<u64>(simd) }
}

/// The extent of the active lanes alone. With `whole_chunks` it covers all that the table has for their
/// chunks, where a lane that the pattern left out stands at its origin.
///
/// # Safety
/// The step has an index of 32 bits, and a pattern with a table.
pub unsafe fn active_extent(machine: &Machine, step: &MemoryStep, whole_chunks: bool) -> Extent {
    #[inline(always)]
    unsafe fn measure<V: Vector>(
        machine: &Machine,
        step: &MemoryStep,
        whole_chunks: bool,
    ) -> Extent {
        // SAFETY: as the caller promises. The index is a varying register.
        unsafe {
            let (indices, &Pattern { origin, extent, .. }) =
                (machine.pointer::<i32>(step.index.offset), pattern_of(machine, step));
            let anchor =
                if whole_chunks { origin as i32 } else { indices.add(machine.mask.first()).read() };
            let zero = V::counting().splat(0);
            let (mut low, mut high) = (zero, zero);
            for chunk in Bits(machine.mask.chunks) {
                let word = if whole_chunks { FULL } else { machine.mask.word(chunk) };
                for lane in (0..CHUNK).step_by(V::LANES) {
                    let own = V::load(indices.add(chunk * CHUNK + lane));
                    let distances = own.sub(zero.splat(anchor)).keep(word >> lane);
                    (low, high) = (low.min(distances), high.max(distances));
                }
            }
            // A lane that the pattern left out may have any index, which its entry does not follow.
            let (start, lowest) =
                (anchor.wrapping_sub(origin as i32), extent.lowest.wrapping_sub(origin) as i64);
            let from_origin = |it: i32| {
                (i64::from(start) + i64::from(it)).clamp(lowest, lowest + extent.indices as i64)
            };
            Extent::new(
                origin,
                [low.least(), high.greatest()].map(from_origin),
                step.indexing.scale,
            )
        }
    }
    let measure = for_simd!(machine.job.simd, fn[][](machine: &Machine<'_>, step: &MemoryStep, whole_chunks: bool) -> Extent
        = with_vector!(LEVEL, measure(machine, step, whole_chunks)));
    // SAFETY: as the caller promises.
    unsafe { measure(machine, step, whole_chunks) }
}

struct Examiner<'a, V, I> {
    machine: &'a Machine<'a>,
    step: &'a PatternStep,
    /// The index of the first active lane.
    origin: I,
    zero: V,
    counting: V,
}

#[inline(always)]
unsafe fn examine<V: Vector, I: Index>(machine: &mut Machine, step: &PatternStep) {
    machine.patterns_made += 1;
    let first = machine.mask.first();
    // SAFETY: the index is a varying register of `I`, `out` is a pattern's register, and the
    // caller vouches for the CPU.
    unsafe {
        let origin = machine.pointer::<I>(step.index.offset).add(first).read();
        let examiner = Examiner {
            machine,
            step,
            origin,
            zero: V::counting().splat(0),
            counting: V::counting(),
        };
        let pattern = &mut *machine.pointer::<Pattern>(step.out);
        (pattern.origin, pattern.serial) = (origin.into(), machine.patterns_made);
        match step.consecutive_step {
            Some(by) if examiner.is_linear(first, by) => {
                pattern.origin = origin.into().wrapping_sub(first as u64 * u64::from(by));
                pattern.step = Some(by);
                pattern.extent = Extent::of_line(pattern.origin, by, &machine.mask, step.scale);
                let has_whole_ends =
                    first.is_multiple_of(CHUNK) && machine.mask.last() % CHUNK == CHUNK - 1;
                pattern.layout = if has_whole_ends { Layout::Line } else { Layout::RaggedLine };
            }
            _ => examiner.tabulate(pattern),
        }
    }
}

impl<V: Vector, I: Index> Examiner<'_, V, I> {
    /// The distances of one SIMD vector of lanes, from this lane on.
    #[inline(always)]
    fn distances(&self, lane: usize) -> (V, V) {
        let indices = self.machine.pointer::<I>(self.step.index.offset);
        // SAFETY: the index is a varying register of `I`, and holds the batch's lanes.
        unsafe { I::distances(indices.add(lane), self.origin, self.zero) }
    }

    /// Whether each active lane's index is `by` more than that of the lane before.
    #[inline(always)]
    fn is_linear(&self, first: usize, by: u32) -> bool {
        let (zero, mask) = (self.zero, &self.machine.mask);
        let (ramp, stride) =
            (self.counting.mul(zero.splat(by as i32)), zero.splat(V::LANES as i32 * by as i32));
        // An edge that is clamped shows in the last lane, before a whole pass is wasted.
        let (last, index) = (mask.last(), |lane| self.machine.read(self.step.index, lane));
        if index(last).wrapping_sub(index(first)) as u32 != (last - first) as u32 * by {
            return false;
        }
        let mut wrong = zero;
        for chunk in Bits(mask.chunks) {
            let mut expected =
                ramp.add(zero.splat(((chunk * CHUNK) as i32 - first as i32) * by as i32));
            let word = mask.word(chunk);
            for lane in (0..CHUNK).step_by(V::LANES) {
                let (distances, excess) = self.distances(chunk * CHUNK + lane);
                let differences = distances.xor(expected).or(excess);
                wrong = wrong.or(if word == FULL {
                    differences
                } else {
                    differences.keep(word >> lane)
                });
                expected = expected.add(stride);
            }
        }
        wrong.is_zero()
    }

    /// Tabulates the chunks that lie on one line with the middle one, as all do but those at a
    /// clamped edge. Returns them, and their lowest and highest distance.
    #[inline(always)]
    fn tabulate_line(&self, by: u32, table: *mut i32) -> Option<(u32, i32, i32)> {
        let (zero, mask, by) = (self.zero, &self.machine.mask, by as i32);
        let middle = (mask.first() + mask.last()) / 2 / CHUNK * CHUNK;
        let distance = |lane| {
            (self.machine.read(self.step.index, lane) as i32)
                .wrapping_sub(self.origin.into() as i32)
        };
        let start = distance(middle).checked_sub(middle as i32 * by)?;
        let on_line = |lane: usize| start.checked_add(lane as i32 * by);
        on_line(MAX_WORK_GROUP_SIZE)?;
        on_line(middle + CHUNK - 1).filter(|&last| last == distance(middle + CHUNK - 1))?;

        let (bytes, scale) = (i32::from(self.step.bytes), self.step.scale as i32);
        let line = self.counting.mul(zero.splat(by)).add(zero.splat(start));
        let mut expected = [line, line.mul(zero.splat(scale))];
        let strides = [by, bytes].map(|step| zero.splat(V::LANES as i32 * step));
        let mut chunks = 0;
        for chunk in 0..=mask.last() / CHUNK {
            let mut wrong = zero;
            for first in (chunk * CHUNK..).step_by(V::LANES).take(CHUNK / V::LANES) {
                let (distances, excess) = self.distances(first);
                wrong = wrong.or(distances.xor(expected[0])).or(excess);
                // SAFETY: the table has an entry for each lane.
                unsafe { expected[1].store(table.add(first)) };
                expected = [expected[0].add(strides[0]), expected[1].add(strides[1])];
            }
            chunks |= u32::from(wrong.is_zero() & (mask.word(chunk) == FULL)) << chunk;
        }
        let (first, last) = (chunks.trailing_zeros() as usize, chunks.checked_ilog2()? as usize);
        Some((chunks, on_line(first * CHUNK)?, on_line(last * CHUNK + CHUNK - 1)?))
    }

    #[inline(always)]
    fn tabulate(&self, pattern: &mut Pattern) {
        let Examiner { machine, step, zero, .. } = *self;
        let region = step.replicated.map(|number| &machine.regions.all[number as usize]);
        let (spread, stride) = region.map_or((1, 0), |region| (region.spread, region.stride));
        let copies = region.map(|region| machine.lanes.copies(region.copies).as_ptr());
        let scale = u64::from(step.scale) * spread;
        let table = machine.pointer::<i32>(step.out + PATTERN_HEADER as u32);
        let by = step.consecutive_step.filter(|_| copies.is_none());
        // A closure would not be inlined, and so not compiled for the SIMD level.
        let line = if let Some(by) = by { self.tabulate_line(by, table) } else { None };
        let (unbroken, low, high) = line.unwrap_or_default();
        let (mut low, mut high) = (zero.splat(low.min(0)), zero.splat(high.max(0)));
        let (mut too_far, mut all_bits) = (zero, zero);
        for chunk in Bits(machine.mask.chunks & !unbroken) {
            let word = machine.mask.word(chunk);
            for lane in (0..CHUNK).step_by(V::LANES) {
                let first = chunk * CHUNK + lane;
                let (mut distances, mut excess) = self.distances(first);
                if word != FULL {
                    (distances, excess) = (distances.keep(word >> lane), excess.keep(word >> lane));
                }
                (low, high, too_far) =
                    (low.min(distances), high.max(distances), too_far.or(excess));
                let mut offsets = distances.mul(zero.splat(scale as i32));
                // SAFETY: the copies' numbers and the table have an entry for each lane.
                unsafe {
                    if let Some(copies) = copies {
                        let numbers = V::load(copies.add(first).cast());
                        offsets = offsets.add(numbers.mul(zero.splat(stride as i32)));
                    }
                    offsets.store(table.add(first));
                }
                all_bits = all_bits.or(offsets);
            }
            // An idle half of a chunk repeats the other, which keeps the chunk as regular as that half is.
            if word >> LONG_RUN == 0 || word << LONG_RUN == 0 {
                let busy = usize::from(word << LONG_RUN == 0);
                let halves = table.wrapping_add(chunk * CHUNK).cast::<[i32; LONG_RUN]>();
                // SAFETY: the table has an entry for each lane.
                unsafe { halves.add(1 - busy).write(halves.add(busy).read()) };
            }
        }
        let (low, high) = (low.least(), high.greatest());
        let lanes = machine.job.registers.lanes;
        let reach = u64::from(high.abs_diff(low)) * scale + stride * lanes as u64;
        pattern.step = None;
        if !too_far.is_zero() || reach > i32::MAX as u64 {
            (pattern.extent, pattern.layout) = (Extent::ENDLESS, Layout::Scattered);
            return;
        }
        let bytes = i32::from(step.bytes);
        let may_permute = bytes <= 4 && all_bits.and(zero.splat(bytes - 1)).is_zero();
        let is_small = fits_registers::<V>(reach as usize + bytes as usize);
        pattern.is_small = is_small && may_permute && copies.is_none() && unbroken == 0;
        let mut runs = Runs { unbroken, consecutive: unbroken, ..Runs::default() };
        if step.is_loaded || step.is_stored {
            let (picks, is_stored) = (table.wrapping_add(lanes), step.is_stored);
            let is_loaded = step.is_loaded && !pattern.is_small;
            let record = step.record.map(i32::from);
            let tables =
                Tables { offsets: table, picks, bytes, may_permute, is_loaded, is_stored, record };
            // SAFETY: the active chunks were just tabulated, and the register has room for both tables.
            unsafe { tables.classify::<V>(&machine.mask, &mut runs) };
        }
        pattern.extent = Extent::new(pattern.origin, [low.into(), high.into()], step.scale);
        (pattern.runs, pattern.layout) = (runs, Layout::of_table(&runs, machine.mask.chunks));
    }
}

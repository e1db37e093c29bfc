//! Sorts the chunks of a pattern's table by how their runs lie, which decides how they are moved.

use crate::execute::batch::Mask;
use crate::execute::batch::mask::FULL;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN, Vector};
use cacl_builtins::lanes::{Bits, CHUNK};

/// The bytes that one permutation picks a run's lanes from.
pub const NEARBY: i32 = 64;
/// With fewer active lanes than this, a chunk is quicker to move one lane at a time.
pub const SPARSE: u32 = 3;

/// If this many chunks have no order to them, the indices likely come from data, and the rest are not looked at.
const PATIENCE: usize = 4;

/// The most bytes from lane to lane that count as a stride.
pub const MAX_STRIDE: usize = 8;

/// How many lanes at this stride one store of `NEARBY` bytes takes.
pub const fn strided_run(stride: usize) -> usize {
    if LONG_RUN * stride <= NEARBY as usize { LONG_RUN } else { RUN }
}

/// Each `u32` has a bit for each chunk.
#[derive(Clone, Copy, Default)]
pub struct Runs {
    /// Every run is consecutive.
    pub consecutive: u32,
    /// Those of them in which the runs follow each other too.
    pub unbroken: u32,
    /// Every run has a single address.
    pub repeated: u32,
    /// Every run lies within `NEARBY` bytes. The second table has each lane's place among those.
    pub near: u32,
    /// Those of them in which some run needs more than half of those bytes.
    pub barely_near: u32,
    /// The chunk is full, and in every run each lane has the next record. For bytes that holds for long runs.
    pub records: u32,
    /// In each `strided_run`, the lanes are `stride` bytes apart.
    pub strided: u32,
    pub stride: u8,
    /// The addresses are those of the chunk before.
    pub echoes: u32,
    /// The second half repeats the first, and in `quarters` all runs are the same.
    pub halves: u32,
    pub quarters: u32,
    /// Every chunk is consecutive, or every chunk repeated, even in runs of `LONG_RUN` lanes.
    pub are_long: bool,
}

impl Runs {
    #[inline(always)]
    fn are_all_irregular(&self) -> bool {
        let &Runs { consecutive, repeated, near, records, strided, echoes, halves, .. } = self;
        consecutive | repeated | near | records | strided | echoes | halves == 0
    }
}

/// What all chunks of a pattern have in common. `Runs` explains the words.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Layout {
    /// All lanes are consecutive, and the first and the last chunk are whole.
    Line,
    /// The same, but it starts or ends within a chunk.
    RaggedLine,
    LongRuns,
    Runs,
    LongRepeats,
    Repeats,
    Near,
    Halves,
    /// There is a table, but its chunks have none of those in common.
    Irregular,
    /// The indices are too far apart for a table.
    Scattered,
}

impl Layout {
    #[inline(always)]
    pub fn of_table(runs: &Runs, chunks: u32) -> Layout {
        match (runs.consecutive == chunks, runs.repeated == chunks, runs.are_long) {
            (true, _, true) => Layout::LongRuns,
            (true, _, false) => Layout::Runs,
            (_, true, true) => Layout::LongRepeats,
            (_, true, false) => Layout::Repeats,
            _ if runs.near == chunks => Layout::Near,
            _ if runs.halves == chunks => Layout::Halves,
            _ => Layout::Irregular,
        }
    }
}

/// A pattern's two tables.
pub struct Tables {
    pub offsets: *mut i32,
    pub picks: *mut i32,
    /// The size of an access.
    pub bytes: i32,
    /// An element never straddles two of the 32-bit words that a permutation moves.
    pub may_permute: bool,
    /// Whether to look for what only loads gain from, and for what only stores do.
    pub is_loaded: bool,
    pub is_stored: bool,
    /// The size of the records to look for.
    pub record: Option<i32>,
}

impl Tables {
    /// Adds the mask's chunks, apart from those that `runs` has as unbroken.
    ///
    /// # Safety
    /// Those chunks have their offsets, the tables have room for them, and the CPU has `V`.
    #[inline(always)]
    pub unsafe fn classify<V: Vector>(&self, mask: &Mask, runs: &mut Runs) {
        // SAFETY: as the caller promises.
        unsafe {
            let counting = V::counting();
            let places = counting.and(counting.splat(RUN as i32 - 1));
            let neighbours = places.shift_left(places.splat(self.bytes.trailing_zeros() as i32));
            let (mut long_runs, mut long_repeats) = (runs.unbroken, 0);
            for (seen, chunk) in Bits(mask.chunks & !runs.unbroken).enumerate() {
                if seen == PATIENCE && runs.are_all_irregular() {
                    break;
                }
                let (bit, word, table) =
                    (1 << chunk, mask.word(chunk), self.offsets.add(chunk * CHUNK));
                let gap = |from: usize, to: usize| {
                    table.add(to).read().wrapping_sub(table.add(from).read())
                };
                let pairs_are = |step| gap(0, RUN) == step && gap(LONG_RUN, LONG_RUN + RUN) == step;
                let span = gap(0, RUN - 1);
                if span == (RUN as i32 - 1) * self.bytes && runs_equal(table, neighbours) {
                    runs.consecutive |= bit;
                    if pairs_are(RUN as i32 * self.bytes) {
                        long_runs |= bit;
                        runs.unbroken |=
                            u32::from(gap(0, LONG_RUN) == LONG_RUN as i32 * self.bytes) << chunk;
                    }
                    continue;
                }
                if span == 0 && runs_equal(table, counting.splat(0)) {
                    runs.repeated |= bit;
                    long_repeats |= u32::from(pairs_are(0)) << chunk;
                    continue;
                }
                if let (Some(size), FULL) = (self.record, word)
                    && (self.bytes > 1 || pairs_are(RUN as i32 * size))
                    && runs_equal(table, places.mul(places.splat(size)))
                {
                    runs.records |= bit;
                }
                if V::LANES == LONG_RUN && self.is_stored && self.may_permute {
                    let stride = if runs.strided == 0 { gap(0, 1) } else { runs.stride.into() };
                    if (self.bytes + 1..=MAX_STRIDE as i32).contains(&stride)
                        && (strided_run(stride as usize) == RUN || pairs_are(RUN as i32 * stride))
                        && runs_equal(table, places.mul(places.splat(stride)))
                    {
                        (runs.strided, runs.stride) = (runs.strided | bit, stride as u8);
                    }
                }
                if !self.is_loaded {
                    continue;
                }
                let may_be_near = match word {
                    FULL => span.unsigned_abs() < NEARBY as u32,
                    _ => word.count_ones() >= SPARSE,
                };
                if V::HAS_PERMUTES && self.may_permute && may_be_near {
                    let picks = self.pick::<V>(chunk, word);
                    if picks.and(picks.splat(-NEARBY)).is_zero() {
                        runs.near |= bit;
                        let is_barely = !picks.and(picks.splat(NEARBY / 2)).is_zero();
                        runs.barely_near |= u32::from(is_barely) << chunk;
                        continue;
                    }
                }
                if gap(1, LONG_RUN + 1) == 0 && are_equal::<LONG_RUN>(table, table.add(LONG_RUN)) {
                    runs.halves |= bit;
                    runs.quarters |= u32::from(are_equal::<RUN>(table, table.add(RUN))) << chunk;
                }
                if mask.chunks << 1 & bit != 0
                    && table.add(1).read() == table.sub(CHUNK - 1).read()
                    && are_equal::<CHUNK>(table, table.sub(CHUNK))
                {
                    runs.echoes |= bit;
                }
            }
            runs.are_long = long_runs == mask.chunks || long_repeats == mask.chunks;
        }
    }

    /// Writes the chunk's picks, and gives the bits that any of them has. An inactive lane gets the
    /// lowest address of its run.
    #[inline(always)]
    unsafe fn pick<V: Vector>(&self, chunk: usize, word: u32) -> V {
        // SAFETY: as for `classify`.
        unsafe {
            let counting = V::counting();
            let (mut all, greatest) = (counting.splat(0), counting.splat(i32::MAX));
            // Where a vector has two runs, the second picks from the second half of a pair.
            let halves =
                counting.and(counting.splat(RUN as i32)).mul(counting.splat(NEARBY / RUN as i32));
            for lane in (0..CHUNK).step_by(V::LANES) {
                let (first, active) = (chunk * CHUNK + lane, word >> lane);
                let offsets = V::load(self.offsets.add(first));
                let picks = if word == FULL {
                    offsets.sub(offsets.run_minima())
                } else {
                    let lowest = offsets.xor(greatest).keep(active).xor(greatest).run_minima();
                    let lowest = lowest.equals(greatest).select(counting.splat(0), lowest);
                    let picks = offsets.sub(lowest).keep(active);
                    lowest.add(picks).store(self.offsets.add(first));
                    picks
                };
                all = all.or(picks);
                picks.or(halves).store(self.picks.add(first));
            }
            all
        }
    }
}

/// Whether in each run of a chunk, the lanes are at these distances from the first.
#[inline(always)]
unsafe fn runs_equal<V: Vector>(table: *const i32, distances: V) -> bool {
    let mut wrong = distances.splat(0);
    for lane in (0..CHUNK).step_by(V::LANES) {
        // SAFETY: the caller vouches for the chunk.
        let offsets = unsafe { V::load(table.add(lane)) };
        wrong = wrong.or(offsets.sub(offsets.run_starts()).xor(distances));
    }
    wrong.is_zero()
}

#[inline(always)]
unsafe fn are_equal<const LANES: usize>(a: *const i32, b: *const i32) -> bool {
    let mut differences = 0;
    for lane in 0..LANES {
        // SAFETY: the caller vouches for the lanes.
        differences |= unsafe { a.add(lane).read() ^ b.add(lane).read() };
    }
    differences == 0
}

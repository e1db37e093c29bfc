//! Masks: sets of the lanes of a batch.

use crate::MAX_WORK_GROUP_SIZE;
use cacl_builtins::lanes::{Bits, CHUNK};
use std::ops::Range;

pub const MAX_CHUNKS: usize = MAX_WORK_GROUP_SIZE / CHUNK;
pub const FULL: u32 = u32::MAX;

/// Aligned, because a CPU cannot read a word back from a wide store that straddles two cache lines
/// until every store before it has reached the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Mask {
    /// A bit for each lane.
    pub words: [u32; MAX_CHUNKS],
    /// A bit for each word that is not zero.
    pub chunks: u32,
}

impl Mask {
    #[inline(always)]
    pub fn set_word(&mut self, chunk: usize, word: u32) {
        self.words[chunk % MAX_CHUNKS] = word;
        self.chunks |= u32::from(word != 0) << chunk;
    }

    #[inline(always)]
    pub fn word(&self, chunk: usize) -> u32 {
        self.words[chunk % MAX_CHUNKS]
    }

    pub fn has(&self, lane: usize) -> bool {
        self.word(lane / CHUNK) >> (lane % CHUNK) & 1 != 0
    }

    /// Moves the other's lanes to this mask. Going word by word, like all that writes masks, keeps
    /// the CPU from stalling on a wide load of narrow stores.
    #[inline(always)]
    pub fn take(&mut self, other: &mut Mask) {
        for chunk in Bits(other.chunks) {
            self.words[chunk] |= std::mem::take(&mut other.words[chunk]);
        }
        self.chunks |= std::mem::take(&mut other.chunks);
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        *self = Mask::default();
    }

    /// The mask must not be empty, here and in `last`.
    #[inline(always)]
    pub fn first(&self) -> usize {
        let chunk = self.chunks.trailing_zeros() as usize;
        chunk * CHUNK + self.word(chunk).trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn last(&self) -> usize {
        let chunk = (self.chunks | 1).ilog2() as usize;
        chunk * CHUNK + (self.word(chunk) | 1).ilog2() as usize
    }

    #[inline(always)]
    pub fn has_all_of(&self, other: &Mask) -> bool {
        Bits(other.chunks).all(|chunk| other.word(chunk) & !self.word(chunk) == 0)
    }

    pub fn intersect(&mut self, other: &Mask) {
        for chunk in Bits(std::mem::take(&mut self.chunks)) {
            self.set_word(chunk, self.word(chunk) & other.word(chunk));
        }
    }

    pub fn subtract(&mut self, other: &Mask) {
        for chunk in Bits(std::mem::take(&mut self.chunks)) {
            self.set_word(chunk, self.word(chunk) & !other.word(chunk));
        }
    }

    /// The bits of up to 32 lanes, with the first as bit 0.
    #[inline]
    pub fn bits(&self, lanes: Range<usize>) -> u32 {
        let chunk = lanes.start / CHUNK;
        let pair = u64::from(self.word(chunk)) | u64::from(self.word(chunk + 1)) << CHUNK;
        (pair >> (lanes.start % CHUNK) & ((1 << lanes.len()) - 1)) as u32
    }

    /// How many of these lanes it has.
    #[inline]
    pub fn count_in(&self, lanes: Range<usize>) -> usize {
        let part = |start: usize| self.bits(start..lanes.end.min(start + CHUNK)).count_ones();
        lanes.clone().step_by(CHUNK).map(part).sum::<u32>() as usize
    }

    pub fn count(&self) -> u64 {
        Bits(self.chunks).map(|chunk| u64::from(self.word(chunk).count_ones())).sum()
    }

    pub fn insert(&mut self, lane: usize) {
        self.set_word(lane / CHUNK, self.word(lane / CHUNK) | 1 << (lane % CHUNK));
    }

    /// Returns the lane.
    pub fn remove(&mut self, lane: usize) -> usize {
        self.chunks &= !(1 << (lane / CHUNK));
        self.set_word(lane / CHUNK, self.word(lane / CHUNK) & !(1 << (lane % CHUNK)));
        lane
    }

    /// For lanes that are all in one chunk.
    #[inline]
    pub fn remove_run(&mut self, lanes: Range<usize>) {
        let (chunk, bits) = (lanes.start / CHUNK, FULL >> (CHUNK - lanes.len()));
        self.chunks &= !(1 << chunk);
        self.set_word(chunk, self.word(chunk) & !(bits << (lanes.start % CHUNK)));
    }

    /// Calls `visit` from one place, so that it is inlined.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize)) {
        for chunk in Bits(self.chunks) {
            for bit in Bits(self.word(chunk)) {
                visit(chunk * CHUNK + bit);
            }
        }
    }

    /// As `each`, but a whole chunk is a plain loop, which the compiler can unroll or vectorise.
    #[inline(always)]
    pub fn each_unrolled(&self, mut visit: impl FnMut(usize)) {
        for chunk in Bits(self.chunks).map(|chunk| chunk % MAX_CHUNKS) {
            match self.word(chunk) {
                FULL => (0..CHUNK).for_each(|bit| visit(chunk * CHUNK + bit)),
                word => Bits(word).for_each(|bit| visit(chunk * CHUNK + bit % CHUNK)),
            }
        }
    }

    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        Bits(self.chunks)
            .flat_map(move |chunk| Bits(self.word(chunk)).map(move |bit| chunk * CHUNK + bit))
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut mask = Mask::default();
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}

/// Whether the lane's bit is set, in the form that compiles to one SIMD comparison.
#[inline(always)]
pub fn is_set(word: u32, lane: usize) -> bool {
    word & (1 << lane) != 0
}

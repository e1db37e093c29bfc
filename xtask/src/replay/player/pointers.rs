//! Relocates the pointers that memory holds, as SVM has other addresses in the player than it had.
//!
//! Memory does not say where its pointers are. So any aligned word counts as one if its value is an
//! address in one of the launch's blocks, or just past it.

use std::ops::RangeInclusive;

const WORD: usize = size_of::<u64>();

/// The recorded addresses of each block, with the new address of its start. They are sorted.
pub struct Relocation(Vec<(RangeInclusive<u64>, u64)>);

impl Relocation {
    /// Takes each block's recorded address, its size and its new address.
    pub fn new(blocks: impl Iterator<Item = (u64, usize, u64)>) -> Self {
        let moves = blocks.map(|(old, size, new)| (old..=old.saturating_add(size as u64), new));
        let mut moves: Vec<_> = moves.collect();
        moves.sort_by_key(|(old, _)| *old.start());
        Relocation(moves)
    }

    /// What to add to a recorded word, if it is a pointer.
    fn shift(&self, word: [u8; WORD]) -> Option<u64> {
        let value = u64::from_le_bytes(word);
        let (old, new) =
            self.0[..self.0.partition_point(|(old, _)| *old.start() <= value)].last()?;
        old.contains(&value).then(|| new.wrapping_sub(*old.start()))
    }

    /// Makes recorded bytes fit for the driver.
    pub fn apply(&self, bytes: &mut [u8]) {
        for word in bytes.as_chunks_mut().0.iter_mut().take_while(|_| !self.0.is_empty()) {
            if let Some(shift) = self.shift(*word) {
                *word = u64::from_le_bytes(*word).wrapping_add(shift).to_le_bytes();
            }
        }
    }

    /// Moves the driver's pointers back, wherever the recorded result has one.
    pub fn undo(&self, replayed: &mut [u8], recorded: &[u8]) {
        let pairs = replayed.as_chunks_mut().0.iter_mut().zip(recorded.as_chunks().0);
        for (word, old) in pairs.take_while(|_| !self.0.is_empty()) {
            if let Some(shift) = self.shift(*old).filter(|_| *word != [0; WORD]) {
                *word = u64::from_le_bytes(*word).wrapping_sub(shift).to_le_bytes();
            }
        }
    }
}

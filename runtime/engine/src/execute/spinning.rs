//! Lets other lanes run while some spin on an atomic, as they do around a lock.
//!
//! Lanes that wait at a later block normally run only once the loop is over, and their blocks may
//! reuse the loop's registers. So spinning lanes are put aside with a copy of the whole file.
//! Lanes that were apart cannot meet again, which rules this out for kernels with barriers.

use super::machine::Machine;
use super::mask::Mask;
use std::collections::VecDeque;

/// Iterations without a lane leaving, after which a loop counts as spinning.
const PATIENCE: u32 = 16;

#[derive(Default)]
pub struct Spinners {
    aside: VecDeque<(u32, Mask, Vec<u8>)>,
    last: Mask,
    repeats: u32,
}

impl Machine<'_> {
    /// Called on the way back to `header`. Returns whether the active lanes were put aside.
    #[cold]
    pub fn put_aside_if_spinning(&mut self, header: u32) -> bool {
        let spinners = &mut self.spinners;
        let is_repeat = std::mem::replace(&mut spinners.last, self.mask) == self.mask;
        spinners.repeats = if is_repeat { spinners.repeats + 1 } else { 0 };
        if spinners.repeats < PATIENCE {
            return false;
        }
        spinners.repeats = 0;
        if self.waiting.is_empty() && spinners.aside.is_empty() {
            return false;
        }
        // SAFETY: the file has this size, and is not written while it is copied.
        let file = unsafe { std::slice::from_raw_parts(self.file, self.job.code.file_size) };
        spinners.aside.push_back((header, std::mem::take(&mut self.mask), file.to_vec()));
        true
    }

    /// Once no other lanes are left, gives the block at which those longest aside go on.
    #[inline]
    pub fn resume_spinners(&mut self) -> Option<u32> {
        let (block, mask, file) = self.spinners.aside.pop_front()?;
        // SAFETY: it is a copy of this file.
        unsafe { self.file.copy_from_nonoverlapping(file.as_ptr(), file.len()) };
        self.mask = mask;
        Some(block)
    }
}

//! The data of a non-blocking read, kept from the host until it has waited.

use super::host;
use crate::core::command::Command;
use crate::core::context::Context;
use std::ops::Range;

/// A large number as an integer and as a float. A NaN would pass tests such as `fabs(a - b) > eps`.
const POISON: u8 = 0xcd;
/// If the host has changed the destination, the words that it changed keep their values.
const WORD: usize = 8;

pub struct Withheld {
    pub ranges: Vec<Range<usize>>,
    /// What the destination held when the command ran.
    before: Vec<u8>,
    data: Vec<u8>,
}

/// The part of a command's destination that can be withheld, if it is a read. Kernels can reach
/// SVM unseen, and a buffer that is read into its own host memory has its data there already.
pub fn destination(context: &Context, command: &Command) -> Option<Vec<Range<usize>>> {
    let Command::Copy { to, from } = command else { return None };
    let is_private = to.storage().is_none()
        && context.svm.find(to.rect().span().start).is_none()
        && !to.rect().overlaps(from.rect());
    is_private.then(|| host::first_ranges(to)).filter(|ranges| !ranges.is_empty())
}

/// `None` if the memory is gone.
fn read(ranges: &[Range<usize>]) -> Option<Vec<u8>> {
    Some(ranges.iter().map(host::read).collect::<Option<Vec<_>>>()?.concat())
}

/// Overwrites a read's destination, so that a host that looks too early cannot be right by luck.
pub fn poison(ranges: &[Range<usize>]) {
    for range in ranges.iter().take_while(|range| host::read(range).is_some()) {
        // SAFETY: the application has handed these bytes to the command, to be written.
        unsafe { std::ptr::write_bytes(range.start as *mut u8, POISON, range.len()) };
    }
}

impl Withheld {
    /// Runs a read, but for its `destination`. `None` if the command is still to be run.
    pub fn run(context: &Context, command: &Command) -> Option<Withheld> {
        let Command::Copy { to, from } = command else { return None };
        let ranges = destination(context, command)?;
        let before = read(&ranges)?;
        let data = to.copy_from_except_below(from, ranges.last()?.end);
        Some(Withheld { ranges, before, data })
    }

    /// Stores the data. Returns whether the host had changed the destination, which it may even
    /// have freed.
    pub fn deliver(&self) -> bool {
        let Some(now) = read(&self.ranges) else { return true };
        let mut done = 0;
        for range in &self.ranges {
            let part = done..done + range.len();
            let is_intact = now[part.clone()] == self.before[part.clone()];
            let step = if is_intact { range.len() } else { WORD };
            for start in part.clone().step_by(step) {
                let piece = start..part.end.min(start + step);
                if now[piece.clone()] == self.before[piece.clone()] {
                    let (from, to) = (&self.data[piece], (range.start + start - done) as *mut u8);
                    // SAFETY: the bytes are the command's destination, and were just seen to be
                    // there. The application must leave them to the command until it has waited.
                    unsafe { to.copy_from_nonoverlapping(from.as_ptr(), from.len()) };
                }
            }
            done = part.end;
        }
        now != self.before
    }
}

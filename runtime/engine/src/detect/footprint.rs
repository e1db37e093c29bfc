//! Records which bytes of global memory a launch touches, so that the runtime can tell whether two
//! commands race.

use crate::execute::{Accesses, Machine, Observer, TexelAccesses};
use crate::launch::{Footprint, OutOfResources};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Memory is recorded in pages of this many bytes, with a bit for each.
const PAGE: usize = 4096;
const WORD: usize = u64::BITS as usize;

pub struct FootprintRecorder<'a> {
    all_threads: &'a Mutex<Footprint>,
    reads: ByteSet,
    writes: ByteSet,
    atomic_reads: ByteSet,
    atomic_writes: ByteSet,
}

#[derive(Default)]
struct ByteSet {
    pages: Vec<[u64; PAGE / WORD]>,
    /// Indices into `pages`, by the page's address divided by its size.
    indices: FxHashMap<usize, usize>,
}

impl ByteSet {
    fn insert(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let index = *self.indices.entry(start / PAGE).or_insert_with(|| {
                self.pages.push([0; PAGE / WORD]);
                self.pages.len() - 1
            });
            let (page, end_in_page) = (&mut self.pages[index], end.min((start / PAGE + 1) * PAGE));
            while start < end_in_page {
                let count = (WORD - start % WORD).min(end_in_page - start);
                page[start % PAGE / WORD] |= u64::MAX >> (WORD - count) << (start % WORD);
                start += count;
            }
        }
    }

    /// Adds its bytes to a list as `Footprint` has them.
    fn add_to(&self, ranges: &mut Vec<Range<usize>>) {
        for (&number, &index) in &self.indices {
            for (start, mut bits) in (number * PAGE..).step_by(WORD).zip(self.pages[index]) {
                while bits != 0 {
                    let first = bits.trailing_zeros();
                    let end = first + (bits >> first).trailing_ones();
                    bits &= u64::MAX.unbounded_shl(end);
                    let new = start + first as usize..start + end as usize;
                    match ranges.last_mut().filter(|last| last.end == new.start) {
                        Some(last) => last.end = new.end,
                        None => ranges.push(new),
                    }
                }
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
            touches
        });
    }
}

impl<'a> FootprintRecorder<'a> {
    pub fn new(all_threads: &'a Mutex<Footprint>) -> Self {
        let [reads, writes, atomic_reads, atomic_writes] = Default::default();
        FootprintRecorder { all_threads, reads, writes, atomic_reads, atomic_writes }
    }
}

impl Observer for FootprintRecorder<'_> {
    fn access(&mut self, _: &mut Machine, accesses: &Accesses) {
        let (op, bytes) = (accesses.step.op, usize::from(accesses.step.op.access.bytes));
        let set = match (op.transfer.is_atomic(), accesses.step.writes) {
            _ if !accesses.region.is_shared => return,
            (true, true) => &mut self.atomic_writes,
            (true, false) => &mut self.atomic_reads,
            (false, true) => &mut self.writes,
            (false, false) => &mut self.reads,
        };
        // Neighbouring lanes mostly touch the same bytes or the next ones.
        let mut run = 0..0;
        accesses.each(|_, address| {
            let start = address.addr();
            if (run.start..=run.end).contains(&start) {
                run.end = run.end.max(start + bytes);
            } else {
                set.insert(std::mem::replace(&mut run, start..start + bytes));
            }
        });
        set.insert(run);
    }

    fn texels(&mut self, _: &mut Machine, accesses: &TexelAccesses) {
        let set = if accesses.writes { &mut self.writes } else { &mut self.reads };
        let (data, bytes) = (accesses.image.data.addr(), accesses.image.format.element_size());
        accesses.each(|_, _, offset| set.insert(data + offset..data + offset + bytes));
    }

    fn finish(&mut self) -> Result<(), OutOfResources> {
        let mut all = self.all_threads.lock().unwrap_or_else(PoisonError::into_inner);
        self.reads.add_to(&mut all.reads);
        self.writes.add_to(&mut all.writes);
        self.atomic_reads.add_to(&mut all.atomic_reads);
        self.atomic_writes.add_to(&mut all.atomic_writes);
        Ok(())
    }
}

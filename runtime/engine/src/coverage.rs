//! The observer that counts how many work-items reach each line and each branch.

use crate::execute::{Machine, Observer};
use crate::launch::OutOfResources;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread counts by itself, and adds to the program's totals when it is done.
pub struct CoverageCounter<'a> {
    totals: &'a [AtomicU64],
    counts: FxHashMap<u32, u64>,
}

impl<'a> CoverageCounter<'a> {
    pub fn new(totals: &'a [AtomicU64]) -> Self {
        CoverageCounter { totals, counts: FxHashMap::default() }
    }
}

impl Observer for CoverageCounter<'_> {
    fn count(&mut self, machine: &mut Machine, counter: u32) {
        // The other numbers are meters of costs.
        if (counter as usize) < self.totals.len() {
            *self.counts.entry(counter).or_default() += machine.mask.count();
        }
    }

    fn finish(&mut self) -> Result<(), OutOfResources> {
        for (counter, count) in self.counts.drain() {
            self.totals[counter as usize].fetch_add(count, Relaxed);
        }
        Ok(())
    }
}

//! Finds which work-item last wrote some bytes of global memory, and from where in the source.

use crate::code::Site;
use crate::execute::{Accesses, Machine, Observer, TexelAccesses};
use crate::launch::LastWrite;
use std::ops::Range;
use std::sync::MutexGuard;

/// One thread must run the whole launch, so that the last write seen is the last one made.
pub struct WriteWatcher<'a> {
    pub watched: &'a Range<usize>,
    pub last: MutexGuard<'a, Option<LastWrite>>,
}

impl WriteWatcher<'_> {
    fn note(&mut self, machine: &Machine, site: Site, lane: usize, start: usize, bytes: usize) {
        if start < self.watched.end && self.watched.start < start + bytes {
            *self.last = Some(LastWrite {
                place: machine.job.tables.place(site),
                work_item: machine.work_item(lane),
                count: self.last.as_ref().map_or(0, |earlier| earlier.count) + 1,
            });
        }
    }
}

impl Observer for WriteWatcher<'_> {
    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let (step, bytes) = (accesses.step, accesses.step.op.access.bytes.into());
        if step.writes && accesses.region.is_shared {
            accesses.each(|lane, at| self.note(machine, step.site, lane, at.addr(), bytes));
        }
    }

    fn texels(&mut self, machine: &mut Machine, accesses: &TexelAccesses) {
        let (data, bytes) = (accesses.image.data.addr(), accesses.image.format.element_size());
        if accesses.writes {
            accesses.each(|lane, _, at| self.note(machine, accesses.site, lane, data + at, bytes));
        }
    }
}

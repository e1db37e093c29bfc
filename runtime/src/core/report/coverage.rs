//! Hands each program's coverage to the tool.
//!
//! The counts go to shared memory after every launch, so that a crash or `_exit` loses none. Where
//! there is no such memory they are written once: when the program dies, or else at exit.

use super::origin::Origin;
use super::{REPORTS, Reports};
use crate::core::{lock, settings::settings};
use cacl_engine::LinkedModules;
use cacl_protocol::{Detail, FileCoverage, Record};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Counting {
    linked: Arc<LinkedModules>,
    slots: Option<&'static [AtomicU64]>,
}

impl Counting {
    /// `texts` are the program's sources that exist only in memory.
    pub fn start(linked: &Arc<LinkedModules>, texts: &[(String, Arc<[u8]>)]) -> Counting {
        let (counters, test) = (linked.counters().to_vec(), Origin::current().name());
        let memory = settings().memory.as_ref();
        let first_slot = memory.and_then(|memory| memory.reserve_slots(counters.len()));
        let mut reports = lock(&REPORTS);
        reports.channel.sources(texts);
        match first_slot {
            Some(first_slot) => {
                let directory = super::origin::directory();
                reports.channel.detail(&Detail::Counters { counters, first_slot, test, directory })
            }
            None => reports.counting.push(linked.clone()),
        }
        let slots = memory.zip(first_slot).map(|(memory, first)| memory.slots(first));
        Counting { linked: linked.clone(), slots }
    }

    pub fn publish(&self) {
        let counts = self.slots.into_iter().flatten().zip(self.linked.take_counts());
        for (slot, count) in counts.filter(|(_, count)| *count > 0) {
            slot.fetch_add(count, Relaxed);
        }
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        let mut reports = lock(&REPORTS);
        if let Some(index) = reports.counting.iter().position(|it| Arc::ptr_eq(it, &self.linked)) {
            reports.counting.swap_remove(index);
            write(&mut reports, &self.linked);
        }
    }
}

pub fn write_all(reports: &mut Reports) {
    for linked in std::mem::take(&mut reports.counting) {
        write(reports, &linked);
    }
}

fn write(reports: &mut Reports, linked: &LinkedModules) {
    for file in FileCoverage::of(linked.counters().iter().zip(linked.take_counts())) {
        reports.channel.record(&Record::Coverage(file));
    }
}

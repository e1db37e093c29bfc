//! What threads collect while they run: findings, printed text and coverage counts.

use super::machine::Machine;
use crate::ir::Site;
use crate::launch::Outcome;
use cacl_protocol::{Finding, Kind};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What makes two findings one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seen {
    pub site: Site,
    pub kind: Kind,
    pub other: Option<Site>,
}

/// The batch, and how many barriers it has passed.
type Phase = (u64, u64);

#[derive(Default)]
pub struct Reports {
    findings: FxHashMap<Seen, Finding>,
    printed: Vec<(Phase, usize, Vec<u8>)>,
    counts: FxHashMap<u32, u64>,
    pub phase: Phase,
}

impl Reports {
    pub fn print(&mut self, lane: usize, text: Vec<u8>) {
        self.printed.push((self.phase, lane, text));
    }

    pub fn count(&mut self, counter: u32, items: u64) {
        *self.counts.entry(counter).or_default() += items;
    }

    pub fn publish_counts(&mut self, counters: &[AtomicU64]) {
        for (counter, count) in self.counts.drain() {
            counters[counter as usize].fetch_add(count, Relaxed);
        }
    }

    /// Of two findings at a site the one with the lower work-item stays, whichever thread had it.
    pub fn merged(mut self, other: Reports) -> Reports {
        self.printed.extend(other.printed);
        for (seen, mut new) in other.findings {
            match self.findings.entry(seen) {
                Entry::Vacant(slot) => drop(slot.insert(new)),
                Entry::Occupied(mut slot) => {
                    let order = |finding: &Finding| {
                        finding.work_item.map(|item| [2, 1, 0].map(|d| item.global[d]))
                    };
                    if order(&new) < order(slot.get()) {
                        std::mem::swap(slot.get_mut(), &mut new);
                    }
                    slot.get_mut().count += new.count;
                }
            }
        }
        self
    }

    /// Text comes out as if work-items had run one after the other between barriers.
    pub fn add_to(mut self, outcome: &mut Outcome) {
        self.printed.sort_by_key(|&(phase, lane, _)| (phase, lane));
        self.printed.iter().for_each(|(.., text)| outcome.printed.extend(text));
        let mut findings: Vec<_> = self.findings.into_iter().collect();
        findings.sort_by_key(|&(seen, _)| seen);
        let known = outcome.findings.iter().enumerate();
        let mut known: FxHashMap<String, usize> =
            known.map(|(index, finding)| (finding.site(), index)).collect();
        for (_, finding) in findings {
            match known.entry(finding.site()) {
                Entry::Occupied(slot) => outcome.findings[*slot.get()].count += finding.count,
                Entry::Vacant(slot) => {
                    slot.insert(outcome.findings.len());
                    outcome.findings.push(finding);
                }
            }
        }
    }
}

impl Machine<'_> {
    /// `describe` runs only the first time. Of a vector's scalars, just one `counts`.
    pub fn report(
        &mut self,
        seen: Seen,
        lane: usize,
        counts: bool,
        describe: impl FnOnce(&Self) -> Finding,
    ) {
        if let Some(finding) = self.reports.findings.get_mut(&seen) {
            finding.count += u64::from(counts);
            return;
        }
        let finding = Finding {
            kernel: Some(self.job.signature.name.clone()),
            place: Some(self.job.lowered.function[seen.site].place()),
            work_item: Some(self.work_item(lane)),
            ..describe(self)
        };
        self.reports.findings.insert(seen, finding);
    }

    pub fn report_plainly(
        &mut self,
        kind: Kind,
        site: Site,
        lane: usize,
        message: impl FnOnce() -> String,
    ) {
        self.report(Seen { site, kind, other: None }, lane, true, |_| {
            Finding::new(kind, message())
        });
    }
}

//! What a thread collects while it runs: findings, printed text, and where it was stopped.

use crate::code::Site;
use crate::launch::Outcome;
use cacl_protocol::{Finding, Kind, Note, Place, WorkItem};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// Findings with the same key are one finding with a count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    pub site: Site,
    pub kind: Kind,
    /// For a race, the earlier access.
    pub other: Option<Site>,
}

impl FindingKey {
    pub fn new(kind: Kind, site: Site) -> Self {
        FindingKey { site, kind, other: None }
    }
}

/// How far a thread has got, which decides the order of printed text.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Phase {
    pub batch: u64,
    pub barriers: u64,
}

#[derive(Default)]
pub struct Reports {
    pub(super) findings: FxHashMap<FindingKey, Finding>,
    printed: Vec<(Phase, usize, Vec<u8>)>,
    pub phase: Phase,
    stalls: Vec<Stall>,
}

/// Work-items that were doing the same thing at one place when their launch was stopped.
pub struct Stall {
    pub place: Option<Place>,
    /// Continues "3 work-items".
    pub activity: &'static str,
    pub count: u64,
    pub first: WorkItem,
}

impl Reports {
    pub fn findings(&self) -> &FxHashMap<FindingKey, Finding> {
        &self.findings
    }

    pub fn print(&mut self, lane: usize, text: Vec<u8>) {
        self.printed.push((self.phase, lane, text));
    }

    pub fn add_stall(&mut self, new: Stall) {
        let is_same = |old: &&mut Stall| (&old.place, old.activity) == (&new.place, new.activity);
        match self.stalls.iter_mut().find(is_same) {
            Some(old) => old.count += new.count,
            None => self.stalls.push(new),
        }
    }

    pub fn has_stalled(&self) -> bool {
        !self.stalls.is_empty()
    }

    /// Of two findings at a site the one with the lower work-item stays, whichever thread had it.
    pub fn merged(mut self, other: Reports) -> Reports {
        self.printed.extend(other.printed);
        other.stalls.into_iter().for_each(|stall| self.add_stall(stall));
        for (key, mut new) in other.findings {
            match self.findings.entry(key) {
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
        outcome.stalls.extend(self.stalls.into_iter().map(
            |Stall { place, activity, count, first }| {
                let message =
                    format!("{count} work-item{} {activity}", if count == 1 { "" } else { "s" });
                Note { message, place, work_item: Some(first) }
            },
        ));
        let mut findings: Vec<_> = self.findings.into_iter().collect();
        findings.sort_by_key(|&(key, _)| key);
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

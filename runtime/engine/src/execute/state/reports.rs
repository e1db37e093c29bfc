//! What a thread collects while it runs: findings and printed text.

use crate::code::Site;
use crate::launch::Outcome;
use cacl_protocol::{Finding, Kind};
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
}

impl Reports {
    pub fn print(&mut self, lane: usize, text: Vec<u8>) {
        self.printed.push((self.phase, lane, text));
    }

    /// Of two findings at a site the one with the lower work-item stays, whichever thread had it.
    pub fn merged(mut self, other: Reports) -> Reports {
        self.printed.extend(other.printed);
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

//! Makes sense of what the runtime reported from all the processes of one command.

use super::{Coverage, Job, costs::Costs, findings, tracer::Tracer};
use cacl_protocol::{Counter, Detail, Finding, HasPlaces, Note, Record, SharedMemory, Suppression};
use cacl_sources::Hints;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What adds up over a whole run.
#[derive(Default)]
pub struct Tally {
    coverage: Mutex<Coverage>,
    /// Those that are in no attempt: a process that ran several cases had them between the cases.
    costs: Mutex<Costs>,
    used_rules: Mutex<HashSet<Suppression>>,
}

impl Tally {
    pub fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn costs(&self) -> MutexGuard<'_, Costs> {
        self.costs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn used_rules(&self) -> MutexGuard<'_, HashSet<Suppression>> {
        self.used_rules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Records {
    /// As they came, so one cause may have many.
    occurrences: Vec<Finding>,
    /// By the length of the output at the time, if that was asked for.
    launches: BTreeMap<Option<u64>, u64>,
    /// Likewise.
    costs: BTreeMap<Option<u64>, Costs>,
    /// The findings as the runtime printed them.
    pub printed: BTreeSet<String>,
    /// Where the work-items were at a time-out.
    pub stalls: Vec<Note>,
    /// The last write to a watched element, and how many there were.
    pub last_write: Option<(Note, u64)>,
    /// How many findings were made, but never arrived.
    pub lost: u64,
}

impl Records {
    /// One for each cause.
    pub fn findings(&self) -> Vec<Finding> {
        findings::merge(self.occurrences.iter().cloned())
    }

    pub fn launches(&self) -> u64 {
        self.launches.values().sum()
    }

    pub fn costs(&self) -> Costs {
        let mut all = Costs::default();
        self.costs.values().for_each(|costs| all.merge(costs));
        all
    }

    /// Whether a process launched kernels while its output was not going to the log.
    pub fn has_unplaced_launches(&self) -> bool {
        self.launches.contains_key(&None)
    }

    /// Takes out what happened while the output had one of these lengths.
    pub fn split_off(&mut self, has_length: impl Fn(u64) -> bool) -> Records {
        let belongs = |offset: Option<u64>| offset.is_some_and(&has_length);
        Records {
            occurrences: self.occurrences.extract_if(.., |it| belongs(it.output_offset)).collect(),
            launches: self.launches.extract_if(.., |offset, _| belongs(*offset)).collect(),
            costs: self.costs.extract_if(.., |offset, _| belongs(*offset)).collect(),
            printed: self.printed.clone(),
            ..Records::default()
        }
    }
}

pub struct Reader<'a> {
    job: &'a Job<'a>,
    memory: Option<&'a SharedMemory>,
    /// The programs that hosts passed as strings, by name, in the order of their arrival.
    texts: Vec<(String, String)>,
    arrived: u64,
    records: Records,
}

impl<'a> Reader<'a> {
    pub fn new(job: &'a Job<'a>, memory: Option<&'a SharedMemory>) -> Self {
        Reader { job, memory, texts: Vec::new(), arrived: 0, records: Records::default() }
    }

    fn counts_from(&self, slot: usize) -> impl Iterator<Item = u64> + use<'a> {
        let slots = self.memory.into_iter().flat_map(move |memory| memory.slots(slot));
        slots.map(|count| count.load(Relaxed))
    }

    pub fn detail(&mut self, detail: Detail) {
        match detail {
            Detail::Source { name, text } => self.texts.push((name, text)),
            Detail::Counters { counters, first_slot, test, directory } => {
                let counts: Vec<_> =
                    counters.into_iter().zip(self.counts_from(first_slot)).collect();
                self.cover(&counts, &Hints { test: &test, directory: &directory });
            }
            Detail::Costs(report) => {
                let later = report.first_slot.map(|slot| self.counts_from(slot));
                let hints = Hints { test: &report.test, directory: &report.directory };
                let mut tracer = Tracer::new(&self.job.sources.locator, &self.texts, &hints);
                let costs = self.records.costs.entry(report.output_offset).or_default();
                costs.add(&report, later.into_iter().flatten(), &mut tracer);
            }
            Detail::Launches { output_offset, count, slot } => {
                let later = slot.and_then(|slot| self.counts_from(slot).next()).unwrap_or(0);
                *self.records.launches.entry(output_offset).or_default() += count + later;
            }
            Detail::Stalls { mut notes, test } => {
                self.locate(&mut notes, &test);
                self.records.stalls.extend(notes);
            }
            Detail::LastWrite { mut notes, count } => {
                self.locate(&mut notes, "");
                self.records.last_write = notes.pop().map(|note| (note, count));
            }
            Detail::Suppressed(rule) => drop(self.job.tally.used_rules().insert(rule)),
        }
    }

    pub fn record(&mut self, record: Record) {
        let directory = self.job.directory.as_std_path();
        match record {
            Record::Coverage(file) => {
                self.cover(&file.counters(), &Hints { test: &self.job.argv.join(" "), directory })
            }
            Record::Finding(finding) => self.finding(*finding),
        }
    }

    fn cover(&self, counts: &[(Counter, u64)], hints: &Hints<'_>) {
        let program = Coverage::of_program(counts, &self.texts, &self.job.sources.locator, hints);
        self.job.tally.coverage().merge(program);
    }

    /// The runtime has traced the places, unless it could not read the project's files.
    fn locate(&self, report: &mut impl HasPlaces, test: &str) {
        if self.job.sources.project.toolchain.is_under_wine() {
            report.edit_places(|place| place.file.iter_mut().for_each(leave_wine));
        }
        if report.has_untraced_place() {
            let hints = Hints { test, directory: self.job.directory.as_std_path() };
            self.job.sources.locator.locate(report, &self.texts, &hints);
        }
    }

    fn finding(&mut self, mut finding: Finding) {
        self.arrived += 1;
        let printed = Finding { tests: Vec::new(), ..finding.clone() };
        self.records.printed.insert(printed.to_string());
        let test = finding.tests.concat();
        self.locate(&mut finding, &test);
        let rules = self.job.suppressions.iter().filter(|rule| rule.matches(&finding));
        match Vec::from_iter(rules.cloned()) {
            rules if rules.is_empty() => self.records.occurrences.push(finding),
            rules => self.job.tally.used_rules().extend(rules),
        }
    }

    /// `made` is how many findings the processes say that they reported.
    pub fn finish(self, made: u64) -> Records {
        Records { lost: made.saturating_sub(self.arrived), ..self.records }
    }
}

/// Wine's drive `Z:` is this system's root.
fn leave_wine(file: &mut String) {
    if let Some(path) = file.strip_prefix("Z:") {
        *file = path.replace('\\', "/");
    }
}

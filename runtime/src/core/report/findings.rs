//! Decides what becomes of each finding: suppressed, counted, or recorded and shown.

use super::channel::Channel;
use super::origin::{self, Origin};
use super::{REPORTS, notify, print};
use crate::core::{context::Context, executable::Executable, lock, process, settings::settings};
use cacl_protocol::{Detail, Finding, HasPlaces, Kind, OnFinding, Record, Suppression};
use cacl_sources::{Hints, Locator};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Failed calls whose reasons differ only in their numbers could otherwise fill the memory.
const MAX_API_ERROR_SITES: usize = 1000;
/// How many errors a process prints, and how many warnings. The tool still gets them all.
const MAX_SHOWN: usize = 50;

/// Whether a finding must fail the process. It has no lock, so that it can be read at any exit.
pub static FAILS_PROCESS: AtomicBool = AtomicBool::new(false);

/// A finding that has been seen before.
struct Site {
    /// The finding, with its places traced to the user's files. Its count is of the occurrences
    /// that have not been sent to the tool.
    finding: Finding,
    /// The test that made the latest occurrence.
    origin: Origin,
    /// How often it has recurred since it was printed; `None` if it was not printed.
    repeats: Option<u64>,
}

pub struct Findings {
    /// `None` for one that is suppressed.
    sites: BTreeMap<String, Option<Site>>,
    api_error_sites: usize,
    used_rules: BTreeSet<usize>,
    /// The causes that were shown: errors, then warnings.
    shown: [BTreeSet<String>; 2],
    locator: Option<Locator>,
}

enum Fate {
    Suppressed,
    Repeated,
    /// With its text.
    New(String),
}

/// Returns whether the finding must fail its command.
pub fn report(
    finding: Finding,
    origin: &Origin,
    context: Option<&Context>,
    executable: Option<&Executable>,
) -> bool {
    let is_error = finding.kind.fails(settings().fail_on);
    let mut guard = lock(&REPORTS);
    let reports = &mut *guard;
    let (findings, channel) = (&mut reports.findings, &mut reports.channel);
    let finding = Finding { promoted: is_error && finding.kind.is_advisory(), ..finding };
    // The debugger has stopped at a work-item's finding already.
    let for_debugger = (is_error && finding.work_item.is_none() && settings().debugger.is_some())
        .then(|| finding.clone());
    let fate = findings.add(finding, origin, executable, channel);
    if matches!(fate, Fate::Suppressed) {
        return false;
    }
    let must_fail = is_error && settings().on_finding == OnFinding::Fail;
    FAILS_PROCESS.fetch_or(must_fail, Relaxed);
    drop(guard);
    if let Fate::New(text) = fate {
        for_debugger.into_iter().for_each(crate::core::debugger::stop_at_host_finding);
        notify(context, &text);
    }
    if is_error && settings().on_finding == OnFinding::Abort {
        process::abort();
    }
    must_fail
}

impl Findings {
    pub const fn new() -> Self {
        Findings {
            sites: BTreeMap::new(),
            api_error_sites: 0,
            used_rules: BTreeSet::new(),
            shown: [BTreeSet::new(), BTreeSet::new()],
            locator: None,
        }
    }

    /// Records one occurrence.
    fn add(
        &mut self,
        finding: Finding,
        origin: &Origin,
        executable: Option<&Executable>,
        channel: &mut Channel,
    ) -> Fate {
        // A bare line number means one of the user's file, which is not known yet.
        if self.is_suppressed(&finding, |rule| rule.line.is_none() || rule.file.is_some(), channel)
        {
            return Fate::Suppressed;
        }
        let (key, count) = (finding.site(), finding.count);
        let is_new = !self.sites.contains_key(&key);
        if is_new {
            self.api_error_sites += usize::from(finding.kind == Kind::ApiError);
            if finding.kind == Kind::ApiError && self.api_error_sites > MAX_API_ERROR_SITES {
                return Fate::Repeated;
            }
            let finding = Finding { count: 0, ..self.locate(finding, origin, executable, channel) };
            let is_kept = !self.is_suppressed(&finding, |_| true, channel);
            let site = is_kept.then(|| Site { finding, origin: origin.clone(), repeats: None });
            self.sites.insert(key.clone(), site);
        }
        let Some(Some(site)) = self.sites.get_mut(&key) else { return Fate::Suppressed };
        if !is_new && site.origin == *origin {
            site.finding.count = site.finding.count.saturating_add(count);
            site.note_repeats(count);
            return Fate::Repeated;
        }
        let is_new_test = is_new || site.origin.test != origin.test;
        let text = site.announce(origin, count, is_new_test, &mut self.shown, channel);
        if is_new { Fate::New(text) } else { Fate::Repeated }
    }

    /// Also tells the tool which rules are in use.
    fn is_suppressed(
        &mut self,
        finding: &Finding,
        applies: impl Fn(&Suppression) -> bool,
        channel: &mut Channel,
    ) -> bool {
        let rules = settings().suppressions.iter().enumerate();
        let matching: Vec<_> =
            rules.filter(|(_, rule)| applies(rule) && rule.matches(finding)).collect();
        for (_, rule) in matching.iter().filter(|(index, _)| self.used_rules.insert(*index)) {
            channel.detail(&Detail::Suppressed((*rule).clone()));
        }
        !matching.is_empty()
    }

    /// Quotes the lines that a report points to, and moves it to the user's files.
    pub fn locate<R: HasPlaces>(
        &mut self,
        mut report: R,
        origin: &Origin,
        executable: Option<&Executable>,
        channel: &mut Channel,
    ) -> R {
        let Some(executable) = executable else { return report };
        executable.quote(&mut report);
        self.locator = self.locator.take().or_else(|| {
            let search = std::fs::read(settings().sources.as_ref()?).ok()?;
            serde_json::from_slice(&search).ok().map(Locator::new)
        });
        if let Some(locator) = &self.locator {
            let hints = Hints { test: &origin.name(), directory: &origin::directory() };
            let texts = executable.texts.iter();
            let texts: Vec<_> = texts
                .map(|(name, text)| (name.clone(), String::from_utf8_lossy(text).into()))
                .collect();
            locator.locate(&mut report, &texts, &hints);
        }
        // If this process cannot read the project's files, the tool does the same from the text.
        if report.has_untraced_place() {
            channel.sources(&executable.texts);
        }
        report
    }

    /// Reports the repeats.
    pub fn finish(&mut self, channel: &mut Channel) {
        for mut site in std::mem::take(&mut self.sites).into_values().flatten() {
            site.record(channel);
            if let Some(count @ 1..) = site.repeats {
                let Finding { kind, message, place, .. } = &site.finding;
                let at = place.as_ref().map_or("cacl".into(), ToString::to_string);
                print(format_args!("{at}: note: {count} more of [{kind}]: {message}"));
            }
        }
    }
}

impl Site {
    fn note_repeats(&mut self, count: u64) {
        self.repeats = self.repeats.map(|repeats| repeats.saturating_add(count));
    }

    /// Records its first occurrence from an origin, prints it if that is due, and returns its text.
    fn announce(
        &mut self,
        origin: &Origin,
        count: u64,
        is_new_test: bool,
        shown: &mut [BTreeSet<String>; 2],
        channel: &mut Channel,
    ) -> String {
        self.record(channel);
        (self.origin, self.finding.count) = (origin.clone(), count);
        let text = self.finding.to_string();
        // Recorded at once, because a program with such a bug may never reach its exit.
        let is_delivered = self.record(channel);

        let settings = settings();
        let is_error = self.finding.kind.fails(settings.fail_on);
        let shown = &mut shown[usize::from(!is_error)];
        // A test runner shows only the failing test's own output, so each such test needs the text.
        let explains_failure = is_error && settings.on_finding != OnFinding::Report && is_new_test;
        let is_first =
            !settings.is_quiet() && shown.len() <= MAX_SHOWN && shown.insert(self.finding.cause());
        if explains_failure || !is_delivered || is_first && shown.len() <= MAX_SHOWN {
            print(format_args!("{text}"));
            self.repeats.get_or_insert(0);
        } else if is_first {
            print(format_args!(
                "cacl: note: after {MAX_SHOWN} findings, further ones are not printed"
            ));
        } else {
            self.note_repeats(count);
        }
        if is_error && !is_delivered && settings.memory.is_none() {
            print(format_args!("cacl: error: ending the process, so that the finding is not lost"));
            crate::os::exit_as_failure();
        }
        text
    }

    /// Hands the tool the count that it does not have yet. Returns whether that worked.
    fn record(&mut self, channel: &mut Channel) -> bool {
        let (tests, output_offset) = (vec![self.origin.name()], self.origin.output_offset);
        let finding = Finding { tests, output_offset, ..self.finding.clone() };
        std::mem::take(&mut self.finding.count) == 0
            || channel.record(&Record::Finding(Box::new(finding)))
    }
}

//! Results as they come, on standard output.

use super::Totals;
use crate::build::Progress;
use crate::check::findings::{self, MAX_SHOWN};
use crate::check::{Attempt, Job, Outcome, Status, Tally};
use crate::{github, text};
use cacl_protocol::{Finding, Kinds};
use clap::builder::styling::AnsiColor;
use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};
use std::{io::IsTerminal, time::Duration};

/// How much of a failure's output is shown. The log has it all.
const SHOWN_LINES: usize = 200;

pub struct Terminal {
    pub progress: Progress,
    verbose: bool,
    colour: bool,
    /// The causes that an earlier check has shown in full.
    shown: Mutex<HashSet<String>>,
}

fn annotate(finding: &Finding, fail_on: Kinds) {
    let level = if finding.kind.fails(fail_on) { "error" } else { "warning" };
    let place = finding.place.as_ref();
    let place = place.and_then(|place| Some((place.file.as_ref()?.as_ref(), place.line as usize)));
    github::annotate(level, place, finding.kind.name(), findings::display(finding).trim_end());
}

fn limit(verbose: bool) -> usize {
    if verbose { usize::MAX } else { MAX_SHOWN }
}

fn launches(count: u64) -> String {
    format!("{} launched", text::count(count as usize, "kernel"))
}

/// The end of `run`. It goes to standard error, as the command's output may be in a pipe.
pub fn show_findings(job: &Job<'_>, attempt: &Attempt, has_summary: bool) {
    let (shown, rest) =
        findings::cap(&attempt.findings, job.fail_on, limit(job.project.shared.verbose));
    for finding in shown {
        eprint!("\n{}", findings::display(finding));
        annotate(finding, job.fail_on);
    }
    eprint!("{}", findings::display_stalls(&attempt.stalls));
    if let Some(warning) = job.framework_warning(attempt) {
        eprintln!("warning: {warning}");
    }
    let found = findings::summary(&attempt.findings);
    match attempt.launches.filter(|_| has_summary || found.is_some()) {
        Some(0) if found.is_none() => {
            eprintln!("warning: no kernel was launched, so nothing was checked")
        }
        Some(count) => eprintln!(
            "\n{rest}cacl: {}, {}",
            launches(count),
            found.unwrap_or("no findings".into())
        ),
        None => {}
    }
}

/// Of the jobs that really ran on the runtime.
pub fn warn_of_unused_rules(jobs: &[Job<'_>], outcomes: &[Outcome], tally: &Tally) {
    let ran = jobs.iter().zip(outcomes).filter(|(_, outcome)| outcome.last.launches.is_some());
    let rules: HashSet<_> = ran.flat_map(|(job, _)| job.suppressions.iter()).collect();
    let used = tally.used_rules();
    let unused = rules.into_iter().filter(|rule| !used.contains(rule));
    for rule in BTreeSet::from_iter(unused.flat_map(serde_json::to_string)) {
        eprintln!("warning: unused suppression {rule}");
    }
}

impl Terminal {
    pub fn new(jobs: usize, verbose: bool) -> Self {
        let colour = std::io::stdout().is_terminal() && crate::host::variable("NO_COLOR").is_none();
        Terminal { progress: Progress::new(jobs), verbose, colour, shown: Mutex::default() }
    }

    fn headline(&self, word: &str, colour: AnsiColor, job: &Job<'_>, attempt: &Attempt) -> String {
        let style = if self.colour { colour.on_default().bold() } else { Default::default() };
        let launched = attempt.launches.filter(|count| *count > 0).map(launches);
        let remark = Some(attempt.reason.clone()).filter(|reason| !reason.is_empty()).or(launched);
        format!(
            "{style}{word:<7}{style:#} {:>7.2}s  {}{}\n",
            attempt.time.as_secs_f64(),
            job.name(),
            remark.map_or(String::new(), |remark| format!(": {remark}"))
        )
    }

    pub fn started(&self, job: &Job<'_>) {
        self.progress.show(&job.name());
    }

    pub fn retrying(&self, job: &Job<'_>, failure: &Attempt, number: usize) {
        let line = self.headline("RETRY", AnsiColor::Yellow, job, failure);
        self.progress.aside(|| {
            println!("{} (attempt {number} of {})", line.trim_end(), u64::from(job.retries) + 1)
        });
    }

    pub fn finished(&self, job: &Job<'_>, attempt: &Attempt, retries: usize) {
        let (word, colour) = match attempt.status {
            Status::Passed if retries > 0 => ("FLAKY", AnsiColor::Yellow),
            Status::Passed => ("PASS", AnsiColor::Green),
            Status::ExpectedFailure => ("XFAIL", AnsiColor::Green),
            Status::Skipped => ("SKIP", AnsiColor::Yellow),
            Status::Failed => ("FAIL", AnsiColor::Red),
            Status::TimedOut => ("TIMEOUT", AnsiColor::Red),
        };
        let (mut text, failed) =
            (self.headline(word, colour, job, attempt), attempt.status.is_failure());
        if failed || self.verbose {
            let lines: Vec<_> = attempt.output.lines().collect();
            let hidden = if self.verbose { 0 } else { lines.len().saturating_sub(SHOWN_LINES) };
            text.extend((hidden > 0).then(|| "    | [earlier lines are in the log]\n".to_owned()));
            // The bar keeps a program's output from being read as a command to the CI runner.
            text.extend(lines[hidden..].iter().map(|line| format!("    | {line}\n")));
        }
        let news = job.news(attempt);
        let (described, fresh) =
            self.describe(if self.verbose { &attempt.findings } else { &news }, job);
        text += &described;
        text += &findings::display_stalls(&attempt.stalls);
        if failed {
            text.extend(attempt.log.iter().map(|log| format!("    log: {log}\n")));
            text += &format!("    reproduce: {}\n", job.reproduce());
        }
        self.progress.advance();
        self.progress.aside(|| {
            print!("{text}");
            fresh
                .iter()
                .filter(|it| news.contains(it))
                .for_each(|finding| annotate(finding, job.fail_on));
            if failed {
                let (at, title) =
                    (&job.planned.check.name.at, format!("check {} failed", job.name()));
                github::annotate("error", Some((at.file(), at.line())), &title, &attempt.reason);
            }
        });
    }

    /// A cause is shown in full once in a run. After that an error gets one line, and a warning
    /// none. Also returns the findings that are shown in full.
    fn describe<'f>(&self, all: &'f [Finding], job: &Job<'_>) -> (String, Vec<&'f Finding>) {
        let (capped, rest) = findings::cap(all, job.fail_on, limit(self.verbose));
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut text, mut fresh) = (String::new(), Vec::new());
        for finding in capped {
            if shown.insert(finding.cause()) {
                text += &findings::display(finding);
                fresh.push(finding);
            } else if finding.kind.fails(job.fail_on) {
                let full = findings::display(finding);
                let place = full.split_once(": ").map_or("", |(place, _)| place);
                text += &format!("{place}: note: the same {} as above\n", finding.kind);
            }
        }
        (text + &rest, fresh)
    }

    pub fn summarise(&self, jobs: &[Job<'_>], outcomes: &[Outcome], time: Duration) {
        self.progress.finish();
        let Totals { passed, failed, skipped, flaky } = Totals::of(outcomes);
        let flaky = if flaky > 0 { format!(" ({flaky} flaky)") } else { String::new() };
        println!(
            "\n{passed} passed{flaky}, {failed} failed, {skipped} skipped in {:.2}s",
            time.as_secs_f64()
        );
        for (job, _) in
            jobs.iter().zip(outcomes).filter(|(_, outcome)| outcome.last.status.is_failure())
        {
            println!("    failed: {}", job.name());
        }
    }
}

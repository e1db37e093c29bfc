//! Results as they come, on standard output.

use super::Totals;
use crate::build::Progress;
use crate::check::{Attempt, Job, Outcome, Status, render};
use crate::github;
use cacl_protocol::{Finding, Kinds};
use clap::builder::styling::AnsiColor;
use std::{io::IsTerminal, time::Duration};

/// How much of a failure's output is shown. The log has it all.
const SHOWN_LINES: usize = 200;

pub struct Terminal {
    pub progress: Progress,
    verbose: bool,
    colour: bool,
}

pub fn annotate_findings(findings: &[Finding], fail_on: Kinds) {
    for finding in findings {
        let level = if finding.kind.is_advisory() && !fail_on.contains(finding.kind) {
            "warning"
        } else {
            "error"
        };
        let place = finding
            .place
            .as_ref()
            .and_then(|place| Some((place.file.as_ref()?.as_ref(), place.line as usize)));
        github::annotate(level, place, finding.kind.name(), &finding.to_string());
    }
}

impl Terminal {
    pub fn new(jobs: usize, verbose: bool) -> Self {
        let colour = std::io::stdout().is_terminal() && crate::host::variable("NO_COLOR").is_none();
        Terminal { progress: Progress::new(jobs), verbose, colour }
    }

    fn headline(&self, word: &str, colour: AnsiColor, job: &Job<'_>, attempt: &Attempt) -> String {
        let style = if self.colour { colour.on_default().bold() } else { Default::default() };
        let reason =
            if attempt.reason.is_empty() { String::new() } else { format!(": {}", attempt.reason) };
        format!(
            "{style}{word:<7}{style:#} {:>7.2}s  {}{reason}\n",
            attempt.time.as_secs_f64(),
            job.name
        )
    }

    pub fn started(&self, job: &Job<'_>) {
        self.progress.show(&job.name);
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
        let settings = &job.planned.check.settings;
        let is_news = |finding: &&Finding| {
            attempt.status != Status::ExpectedFailure
                && !settings.expect_findings.contains(&finding.kind)
        };
        let news: Vec<_> = attempt.findings.iter().filter(is_news).cloned().collect();
        text += &render(if self.verbose { &attempt.findings } else { &news });
        if failed {
            text.extend(attempt.log.iter().map(|log| format!("    log: {log}\n")));
            text += &format!("    reproduce: {}\n", job.reproduce);
        }
        self.progress.advance();
        self.progress.aside(|| {
            print!("{text}");
            annotate_findings(&news, job.fail_on);
            if failed {
                let at = &job.planned.check.name.at;
                github::annotate(
                    "error",
                    Some((at.file(), at.line())),
                    &format!("check {} failed", job.name),
                    &attempt.reason,
                );
            }
        });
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
            println!("    failed: {}", job.name);
        }
    }
}

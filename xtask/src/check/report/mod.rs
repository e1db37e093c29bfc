//! The same outcomes for a terminal, for JUnit readers, for code scanning, as JSON and as a page.

mod html;
mod json;
mod junit;
mod measures;
mod paths;
mod sarif;
mod terminal;

pub use measures::{ask_for_measures, write_measures};
pub use paths::clear_paths;
pub use terminal::{Terminal, show_findings, warn_of_unused_rules};

use super::{Job, Outcome, Status};
use crate::cli::ReportArgs;
use crate::error::Result;
use crate::files;
use serde::Serialize;
use std::time::Duration;

#[derive(Default, Serialize)]
pub struct Totals {
    /// Expected failures and flaky checks among them.
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub flaky: usize,
}

impl Totals {
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut totals = Totals::default();
        for Outcome { last, retried, .. } in outcomes {
            match last.status {
                Status::Failed | Status::TimedOut => totals.failed += 1,
                Status::Skipped => totals.skipped += 1,
                Status::Passed | Status::ExpectedFailure => {
                    totals.passed += 1;
                    totals.flaky += usize::from(!retried.is_empty());
                }
            }
        }
        totals
    }
}

/// All but those of [`write_measures`].
pub fn write(
    args: &ReportArgs,
    project: &str,
    jobs: &[Job<'_>],
    outcomes: &[Outcome],
    time: Duration,
) -> Result {
    if let Some(path) = &args.junit {
        files::write_report(path, junit::junit(project, jobs, outcomes, time)?)?;
    }
    if let Some(path) = &args.json {
        files::write_report(path, json::json(project, jobs, outcomes))?;
    }
    args.sarif.iter().try_for_each(|path| files::write_report(path, sarif::sarif(jobs, outcomes)))
}

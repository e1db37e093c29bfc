//! The same outcomes for a terminal, for JUnit readers and as JSON.

mod json;
mod junit;
mod terminal;

pub use json::json;
pub use junit::junit;
pub use terminal::{Terminal, annotate_findings};

use super::{Outcome, Status};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Totals {
    /// Expected failures and flaky checks among them.
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub flaky: usize,
}

impl Totals {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut totals = Totals::default();
        for Outcome { last, retried } in outcomes {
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

//! Running checks: select, expand into jobs, run each, judge it, and report.

mod attempt;
mod cases;
mod costs;
mod coverage;
mod failures;
pub mod findings;
mod inbox;
mod intercept;
mod job;
mod jobs;
mod judge;
mod output;
mod placement;
mod records;
pub mod report;
mod reproduce;
mod schedule;
mod select;
mod setting;
mod shard;
mod source_files;
mod tracer;
mod unbuilt;

pub use costs::overruns;
pub use coverage::Coverage;
pub use failures::Failures;
pub use inbox::Inbox;
pub use job::Job;
pub use jobs::Jobs;
pub use judge::observe;
pub use placement::Placer;
pub use records::{Records, Tally};
pub use schedule::run_all;
pub use select::{Selection, Unit, matches, select};
pub use setting::Setting;
pub use shard::Shard;
pub use source_files::SourceFiles;

use cacl_protocol::{Finding, Note};
use camino::Utf8PathBuf;
use serde::Serialize;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    ExpectedFailure,
    Skipped,
    Failed,
    TimedOut,
}

impl Status {
    pub fn is_failure(self) -> bool {
        matches!(self, Status::Failed | Status::TimedOut)
    }
}

/// One try at a job.
#[derive(Clone)]
pub struct Attempt {
    pub status: Status,
    /// Why it failed or was skipped, or a remark on a pass.
    pub reason: String,
    pub time: Duration,
    pub log: Option<Utf8PathBuf>,
    /// The end of the log, without the findings.
    pub output: String,
    /// One for each cause.
    pub findings: Vec<Finding>,
    /// Where the work-items were at a time-out.
    pub stalls: Vec<Note>,
    /// It made a finding that fails it, which no later try can undo.
    pub has_failing_finding: bool,
    /// How many kernels it launched. Unknown on another vendor's driver.
    pub launches: Option<u64>,
    /// Empty unless a report or a budget needs them.
    pub costs: costs::Costs,
}

impl Attempt {
    pub fn not_run(status: Status, reason: impl Into<String>) -> Self {
        Attempt {
            status,
            reason: reason.into(),
            time: Duration::ZERO,
            log: None,
            output: String::new(),
            findings: Vec::new(),
            stalls: Vec::new(),
            has_failing_finding: false,
            launches: None,
            costs: costs::Costs::default(),
        }
    }
}

pub struct Outcome {
    pub last: Attempt,
    /// The failures that were tried again.
    pub retried: Vec<Attempt>,
    /// It was skipped only because of another's failure, or an interruption.
    pub was_held_back: bool,
}

impl Outcome {
    pub fn time(&self) -> Duration {
        self.retried.iter().chain([&self.last]).map(|attempt| attempt.time).sum()
    }
}

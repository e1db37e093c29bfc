//! Running checks: select, expand into jobs, run each, judge it, and report.

mod attempt;
mod coverage;
mod intercept;
mod job;
mod judge;
mod placement;
mod records;
pub mod report;
mod reproduce;
mod schedule;
mod select;
mod setting;
mod shard;
mod source_files;

pub use coverage::Coverage;
pub use job::{Job, Jobs};
pub use placement::Placer;
pub use records::Records;
pub use schedule::run_all;
pub use select::{matches, select};
pub use setting::Setting;
pub use shard::Shard;
pub use source_files::SourceFiles;

use cacl_protocol::Finding;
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
pub struct Attempt {
    pub status: Status,
    /// Why it failed or was skipped, or a remark on a pass.
    pub reason: String,
    pub time: Duration,
    pub log: Option<Utf8PathBuf>,
    /// The end of the log, without the findings.
    pub output: String,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

impl Attempt {
    pub fn not_run(status: Status, reason: impl Into<String>) -> Self {
        let (findings, coverage) = Default::default();
        Attempt {
            status,
            reason: reason.into(),
            time: Duration::ZERO,
            log: None,
            output: String::new(),
            findings,
            coverage,
        }
    }
}

pub struct Outcome {
    pub last: Attempt,
    /// The failures that were tried again.
    pub retried: Vec<Attempt>,
}

impl Outcome {
    pub fn time(&self) -> Duration {
        self.retried.iter().chain([&self.last]).map(|attempt| attempt.time).sum()
    }
}

/// The findings as a compiler would print them.
pub fn render(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

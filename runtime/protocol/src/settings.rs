//! Settings that the tool gives the runtime: what to do at a finding, and how to report it.

use crate::SharedMemoryId;
use serde::{Deserialize, Serialize};
use std::{fmt, path::PathBuf, str::FromStr};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFinding {
    /// The program goes on undisturbed.
    #[default]
    Report,
    /// The command and the next blocking call fail, and so does the process.
    Fail,
    Abort,
}

const NAMES: [(OnFinding, &str); 3] =
    [(OnFinding::Report, "report"), (OnFinding::Fail, "fail"), (OnFinding::Abort, "abort")];

impl FromStr for OnFinding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = NAMES.iter().find(|(_, name)| *name == text.trim());
        known.map(|it| it.0).ok_or_else(|| format!("`{text}` is not report, fail or abort"))
    }
}

impl fmt::Display for OnFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

/// Reads the seed of a schedule.
pub fn parse_seed(text: &str) -> Result<u64, String> {
    text.trim()
        .parse()
        .map_err(|_| format!("`{text}` is not a whole number from 0 to {}", u64::MAX))
}

/// Describes the `cacl` process that is waiting for this process's reports.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Listener {
    /// Its report directory. A process that has been given another one ignores this listener.
    pub directory: PathBuf,
    pub memory: Option<SharedMemoryId>,
    /// The tool shows the findings at the end, so the runtime need not.
    pub shows_findings: bool,
    /// The file that standard output goes to. Findings and launches then say how long it was when
    /// they were enqueued, which tells the tool which test case of a process they belong to.
    pub log: Option<PathBuf>,
}

//! The lines of a process's report files.

use crate::{Counter, FileCoverage, Finding, Note, Suppression};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One line of a `*.jsonl` file, which users' scripts may read too. Records add up: a reader sums
/// the counts of equal sites, lines and branches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    Finding(Box<Finding>),
    Coverage(FileCoverage),
}

/// One line of a `*.details` file, which only the tool reads. A slot is a position among the
/// counters of the [`SharedMemory`](crate::SharedMemory).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// The text of a program or a header that the host passed as a string.
    Source { name: String, text: String },
    /// A program's coverage counters, whose counts are in consecutive slots. It follows the
    /// program's sources.
    Counters { counters: Vec<Counter>, first_slot: usize, test: String, directory: PathBuf },
    /// It follows the program's sources.
    Costs(crate::costs::KernelCosts),
    /// `count` kernel launches, and as many more as the slot holds.
    Launches { output_offset: Option<u64>, count: u64, slot: Option<usize> },
    /// Where the work-items of a kernel were when the tool stopped it. It follows the program's
    /// sources.
    Stalls { notes: Vec<Note>, test: String },
    /// The last of `count` writes to the bytes of a [`Watch`](crate::recording::Watch). It follows
    /// the program's sources.
    LastWrite { notes: Vec<Note>, count: u64 },
    /// This rule silenced a finding.
    Suppressed(Suppression),
}

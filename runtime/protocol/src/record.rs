//! The lines of a process's report file.

use crate::Finding;
use serde::{Deserialize, Serialize};

/// One line of JSON. Records add up: a reader sums the counts of equal sites, lines and branches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    Finding(Box<Finding>),
    Coverage(FileCoverage),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileCoverage {
    pub file: String,
    pub lines: Vec<LineCoverage>,
    pub branches: Vec<BranchCoverage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCoverage {
    pub line: u32,
    /// Runs by all work-items together.
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchCoverage {
    pub line: u32,
    /// Tells apart the decisions on one line.
    pub decision: u32,
    pub outcome: u32,
    pub count: u64,
}

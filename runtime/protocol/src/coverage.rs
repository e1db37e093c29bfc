//! Coverage counters, and their totals for each source file.

use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

/// Counts the work-items that run one line of a basic block, or take one outcome of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    pub file: Arc<str>,
    pub line: u32,
    /// The columns of the block's instructions on this line. A host may have joined several of the
    /// user's lines into one, and the columns tell them apart.
    pub columns: Vec<u32>,
    /// Which decision on the line, and which of its outcomes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<(u32, u32)>,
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
    /// How often the line ran, summed over all work-items.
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

impl FileCoverage {
    /// The totals of one program. A line's count is that of its busiest block.
    pub fn of<'a>(counts: impl IntoIterator<Item = (&'a Counter, u64)>) -> Vec<FileCoverage> {
        let mut files = BTreeMap::<&str, (BTreeMap<u32, u64>, Vec<BranchCoverage>)>::new();
        for (&Counter { ref file, line, branch, .. }, count) in counts {
            let (lines, branches) = files.entry(file).or_default();
            match branch {
                Some((decision, outcome)) => {
                    branches.push(BranchCoverage { line, decision, outcome, count })
                }
                None => {
                    let busiest = lines.entry(line).or_default();
                    *busiest = count.max(*busiest);
                }
            }
        }
        let files = files.into_iter().map(|(file, (lines, branches))| FileCoverage {
            file: file.to_owned(),
            lines: lines.into_iter().map(|(line, count)| LineCoverage { line, count }).collect(),
            branches,
        });
        files.collect()
    }

    /// The inverse of [`FileCoverage::of`], without the columns.
    pub fn counters(&self) -> Vec<(Counter, u64)> {
        let file: Arc<str> = self.file.as_str().into();
        let counter = |line, branch| Counter { file: file.clone(), line, columns: vec![0], branch };
        let lines = self.lines.iter().map(|it| (counter(it.line, None), it.count));
        let branches = self.branches.iter();
        lines
            .chain(branches.map(|it| (counter(it.line, Some((it.decision, it.outcome))), it.count)))
            .collect()
    }
}

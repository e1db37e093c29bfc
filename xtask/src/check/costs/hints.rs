//! Says what is wasteful about a line, and what usually helps.

use super::Counts;
use cacl_protocol::costs::Metric::*;

/// A line that wastes less than this share of its segments, passes or lanes gets no hint. An
/// access that is merely off a segment's boundary stays below it.
const NOTABLE_SHARE: f64 = 0.3;

pub struct Hint {
    pub kind: &'static str,
    pub problem: String,
    pub advice: &'static str,
    /// For ranking: the steps of one sub-group that were spent for nothing. A segment, a pass over
    /// the banks and an operation of a whole sub-group each count as one.
    pub waste: u64,
}

impl Hint {
    pub fn all(counts: &Counts, sub_group_size: u32) -> impl Iterator<Item = Hint> + use<> {
        [uncoalesced(counts), conflicts(counts), idle(counts, sub_group_size)].into_iter().flatten()
    }
}

fn is_notable(wasted: u64, needed: u64) -> bool {
    wasted as f64 > NOTABLE_SHARE * (wasted as f64 + needed as f64)
}

/// To one decimal place, if it is not whole.
fn rounded(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}

fn uncoalesced(counts: &Counts) -> Option<Hint> {
    let waste = counts[ExcessSegments];
    let needed = counts[GlobalSegments].saturating_sub(waste);
    let touched = rounded(counts.segments_per_request()?);
    let fewest = rounded(counts.per(needed, GlobalRequests)?);
    is_notable(waste, needed).then(|| Hint {
        kind: "uncoalesced",
        problem: format!(
            "a sub-group's access touches {touched} segments of global memory, where {fewest} would do"
        ),
        advice: "have neighbouring work-items access neighbouring elements, or go through a tile in local memory",
        waste,
    })
}

fn conflicts(counts: &Counts) -> Option<Hint> {
    let waste = counts[BankConflicts];
    let each = rounded(counts.per(waste, LocalRequests)?);
    is_notable(waste, counts[LocalRequests]).then(|| Hint {
        kind: "bank-conflicts",
        problem: format!(
            "a sub-group's access to local memory takes {each} extra {}",
            if each == 1.0 { "pass" } else { "passes" }
        ),
        advice: "pad each row by one element, or index so that neighbouring work-items use neighbouring words",
        waste,
    })
}

fn idle(counts: &Counts, sub_group_size: u32) -> Option<Hint> {
    let percent = rounded(100.0 * counts.active_share()?);
    is_notable(counts[IdleLanes], counts[Operations]).then(|| Hint {
        kind: "idle-lanes",
        problem: format!("{percent}% of a sub-group's {sub_group_size} lanes are active"),
        advice: "have neighbouring work-items take the same branches, in work-groups of whole sub-groups",
        waste: counts[IdleLanes] / u64::from(sub_group_size.max(1)),
    })
}

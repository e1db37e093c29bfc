//! The file of `--stats`. Its fields may grow, and `format` rises only if one changes its meaning.

use super::{Costs, Counts};
use crate::check::SourceFiles;
use cacl_protocol::costs::{BANK_BYTES, BANKS, SEGMENT_BYTES};
use serde_json::{Value, json};

fn with_counts(mut object: Value, counts: &Counts, has_zeros: bool) -> Value {
    for (metric, count) in counts.all().filter(|(_, count)| has_zeros || *count > 0) {
        object[metric.name()] = count.into();
    }
    object["active-share"] = counts.active_share().into();
    object
}

/// It has no times and no absolute paths within the project, so equal runs write equal files.
pub fn stats_file(costs: &Costs, sources: &SourceFiles<'_>) -> String {
    let kernels = costs.kernels.iter().map(|(kernel, costs)| {
        let lines = costs.lines.iter().map(|((file, line), counts)| {
            with_counts(json!({ "file": sources.show(file), "line": line }), counts, false)
        });
        json!({
            "name": kernel.name,
            "sub-group-size": kernel.sub_group_size,
            "total": with_counts(json!({}), &costs.total, true),
            "lines": Vec::from_iter(lines),
        })
    });
    let file = json!({
        "format": 1,
        "segment-bytes": SEGMENT_BYTES,
        "banks": BANKS,
        "bank-bytes": BANK_BYTES,
        "kernels": Vec::from_iter(kernels),
    });
    format!("{file:#}\n")
}

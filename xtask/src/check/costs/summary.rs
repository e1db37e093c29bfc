//! The short form of a run's costs: a few columns for each kernel, and the worst lines.

use super::{Costs, Counts, Hint, Kernel};
use crate::check::SourceFiles;
use crate::text;
use cacl_protocol::costs::Metric::{self, *};
use std::collections::BTreeMap;
use std::path::Path;

const SHOWN_KERNELS: usize = 10;
const SHOWN_LINES: usize = 5;
/// Hints of one kind in one kernel often have one cause, and must not crowd out the others.
const SHOWN_ALIKE: usize = 2;
/// Generated code can have very long lines.
const QUOTED_CHARACTERS: usize = 160;

/// A column of the terminal's table, and of the page's.
pub struct Column {
    pub heading: &'static str,
    /// `None` where the column does not apply.
    pub cell: fn(&Counts) -> Option<String>,
}

impl Column {
    pub const ALL: [Column; 6] = [
        Column { heading: "operations", cell: |it| sum(it, &[Operations]) },
        Column {
            heading: "active",
            cell: |it| Some(format!("{}%", (100.0 * it.active_share()?).floor())),
        },
        Column {
            heading: "global bytes",
            cell: |it| sum(it, &[GlobalBytesRead, GlobalBytesWritten]),
        },
        Column {
            heading: "segments/request",
            cell: |it| Some(format!("{:.1}", it.segments_per_request()?)),
        },
        Column { heading: "local bytes", cell: |it| sum(it, &[LocalBytesRead, LocalBytesWritten]) },
        Column {
            heading: "bank conflicts",
            cell: |it| (it[LocalRequests] > 0).then(|| text::grouped(it[BankConflicts])),
        },
    ];
}

fn sum(counts: &Counts, metrics: &[Metric]) -> Option<String> {
    let sum = metrics.iter().fold(0u64, |sum, metric| sum.saturating_add(counts[*metric]));
    (sum > 0).then(|| text::grouped(sum))
}

/// Every hint with its file, line and kernel. The most wasteful come first.
pub fn worst_lines(costs: &Costs) -> Vec<(&Path, u32, &Kernel, Hint)> {
    let mut all = Vec::new();
    for (kernel, costs) in &costs.kernels {
        for ((file, line), counts) in &costs.lines {
            let hints = Hint::all(counts, kernel.sub_group_size);
            all.extend(hints.map(|hint| (file.as_path(), *line, kernel, hint)));
        }
    }
    all.sort_by_key(|(.., hint)| std::cmp::Reverse(hint.waste));
    all
}

/// For the terminal. `path` is where the rest is.
pub fn summary(costs: &Costs, path: &str, sources: &SourceFiles<'_>) -> String {
    if costs.kernels.is_empty() {
        return format!("warning: no kernel ran on cacl's runtime, so {path} has no costs\n");
    }
    let mut summary = format!("kernel costs, in {path}:\n") + &table(costs);
    if costs.kernels.len() > SHOWN_KERNELS {
        let rest = text::count(costs.kernels.len() - SHOWN_KERNELS, "more kernel");
        summary += &format!("and {rest}\n");
    }
    let (mut worst, mut seen) = (worst_lines(costs), BTreeMap::<_, usize>::new());
    worst.retain(|(.., kernel, hint)| {
        let count = seen.entry((*kernel, hint.kind)).or_default();
        *count += 1;
        *count <= SHOWN_ALIKE
    });
    for (file, line, kernel, hint) in worst.into_iter().take(SHOWN_LINES) {
        let Hint { kind, problem, advice, .. } = hint;
        summary += &format!("\n{}:{line}: note[{kind}]: {problem}\n", sources.show(file));
        summary.extend(quote(file, line).map(|text| format!("{line:>5} | {text}\n")));
        summary += &format!("      = in kernel `{}`\n      = hint: {advice}\n", kernel.name);
    }
    summary
}

fn table(costs: &Costs) -> String {
    let headings = ["launches"].into_iter().chain(Column::ALL.iter().map(|it| it.heading));
    let mut rows = vec![(Vec::from_iter(headings.map(String::from)), "kernel")];
    for (kernel, costs) in costs.busiest_kernels().into_iter().take(SHOWN_KERNELS) {
        let cells = Column::ALL.iter().map(|it| (it.cell)(&costs.total).unwrap_or("-".into()));
        let launches = text::grouped(costs.total[Launches]);
        rows.push(([launches].into_iter().chain(cells).collect(), &kernel.name));
    }
    let width = |column: usize| rows.iter().map(|row| row.0[column].len()).fold(0, usize::max);
    let mut table = String::new();
    for (cells, name) in &rows {
        table.extend(cells.iter().enumerate().map(|(at, cell)| format!("  {cell:>0$}", width(at))));
        table += &format!("  {name}\n");
    }
    table
}

fn quote(file: &Path, line: u32) -> Option<String> {
    let text = cacl_sources::read_text(file)?;
    let line = cacl_sources::lines(&text).nth(line.checked_sub(1)? as usize)?;
    Some(line.chars().take(QUOTED_CHARACTERS).map(text::visible).collect())
}

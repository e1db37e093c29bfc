//! One source file on the page, with coverage and costs beside its lines and findings under them.

use super::markup::{Markup, details, element, table, tag};
use super::{cost_cells, cost_headings, every_count, severity};
use crate::check::Coverage;
use crate::check::costs::{self, Column, Costs, Counts};
use crate::check::coverage::Reach;
use crate::text;
use cacl_protocol::{Finding, Place};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Of a file that is not a kernel file, such as host code with kernels in strings, only the lines
/// this near to an annotated one are shown.
const CONTEXT: u32 = 4;
/// With more files than this, those with nothing to say start folded.
const MOST_UNFOLDED: usize = 8;

#[derive(Default)]
struct Annotations {
    reach: Option<Reach>,
    costs: Option<Counts>,
    /// The class, the label and the text of each row under the line.
    remarks: Vec<(&'static str, &'static str, String)>,
}

#[derive(Default)]
pub struct Listing {
    number: usize,
    /// `None` if the file can't be read any more.
    text: Option<String>,
    line_count: u32,
    is_whole: bool,
    lines: BTreeMap<u32, Annotations>,
}

#[derive(Default)]
struct Listings(BTreeMap<PathBuf, Listing>);

impl Listings {
    fn at(&mut self, file: &Path, line: u32) -> &mut Annotations {
        self.0.entry(file.into()).or_default().lines.entry(line).or_default()
    }

    fn remark(&mut self, place: Option<&Place>, remark: (&'static str, &'static str, String)) {
        if let Some(Place { file: Some(file), line: line @ 1.., .. }) = place {
            self.at(Path::new(file), *line).remarks.push(remark);
        }
    }
}

pub fn gather(
    findings: &[Finding],
    coverage: &Coverage,
    costs: &Costs,
) -> BTreeMap<PathBuf, Listing> {
    let mut all = Listings::default();
    for finding in findings {
        let (kind, message) = (finding.kind.name(), finding.message.clone());
        all.remark(finding.place.as_ref(), (severity(finding), kind, message));
        for note in &finding.notes {
            all.remark(note.place.as_ref(), ("note", kind, note.message.clone()));
        }
    }
    coverage.lines().for_each(|(file, line, reach)| all.at(file, line).reach = Some(reach));
    for ((file, line), counts) in costs.kernels.values().flat_map(|costs| &costs.lines) {
        all.at(file, *line).costs.get_or_insert_default().merge(counts);
    }
    for (file, line, kernel, hint) in costs::worst_lines(costs) {
        let words = format!("in kernel {}, {}: {}", kernel.name, hint.problem, hint.advice);
        all.at(file, line).remarks.push(("hint", hint.kind, words));
    }
    for (number, (file, listing)) in all.0.iter_mut().enumerate() {
        (listing.number, listing.is_whole) = (number, cacl_sources::is_kernel_file(file));
        listing.text = cacl_sources::read_text(file);
        listing.line_count =
            listing.text.as_deref().map_or(0, |it| cacl_sources::lines(it).count() as u32);
    }
    all.0
}

impl Listing {
    /// The id of an annotated line's row.
    pub fn anchor(&self, line: u32) -> Option<String> {
        (line <= self.line_count && self.lines.contains_key(&line))
            .then(|| format!("f{}-{line}", self.number))
    }

    /// `file_count` is how many listings the page has.
    pub fn show(&self, name: &str, file_count: usize) -> Markup {
        let reaches = Vec::from_iter(self.lines.values().filter_map(|line| line.reach));
        let reached = reaches.iter().filter(|reach| reach.runs > 0).count();
        let covered =
            (!reaches.is_empty()).then(|| format!(" {reached} of {} lines ran", reaches.len()));
        let title = tag("b", "", name) + covered.unwrap_or_default();
        let Some(text) = &self.text else {
            return tag("p", "", title + " (its text cannot be read)");
        };
        let (mut rows, mut last_shown) = (Vec::new(), 0);
        for (line, source) in (1..).zip(cacl_sources::lines(text)).filter(|it| self.shows(it.0)) {
            if std::mem::replace(&mut last_shown, line) + 1 < line {
                rows.push(tag("tr", "", blank_cells() + tag("td", "wide", "⋮")));
            }
            rows.push(self.row(line, source));
        }
        let headings = [("runs", "n"), ("branches", "n")].into_iter().chain(cost_headings());
        let table = table("source", headings.chain([("line", "n"), ("", "")]), rows);
        let has_remarks = self.lines.values().any(|line| !line.remarks.is_empty());
        details(has_remarks || file_count <= MOST_UNFOLDED, title, table)
    }

    fn shows(&self, line: u32) -> bool {
        let near = line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
        self.is_whole || self.lines.range(near).next().is_some()
    }

    fn row(&self, line: u32, source: &str) -> Markup {
        let plain = Annotations::default();
        let Annotations { reach, costs, remarks } = self.lines.get(&line).unwrap_or(&plain);
        let class = match reach {
            None => "",
            Some(Reach { runs: 0, .. }) => "missed",
            Some(Reach { taken, outcomes, .. }) if taken < outcomes => "partial",
            Some(_) => "ran",
        };
        let branches = reach.filter(|it| it.outcomes > 0);
        let branches = branches.map(|it| format!("{} of {}", it.taken, it.outcomes));
        let cells = tag("td", "n runs", reach.map(|it| text::grouped(it.runs)).unwrap_or_default())
            + tag("td", "n runs", branches.unwrap_or_default())
            + cost_cells(costs.as_ref())
            + tag("td", "n line", line.to_string())
            + tag("td", "wide code", source);
        let (id, tip) = (self.anchor(line), costs.as_ref().map(every_count));
        let [id, tip] = [id, tip].map(Option::unwrap_or_default);
        let remarks = remarks.iter().map(|(class, label, words)| {
            let remark = tag("div", class, tag("b", "", label) + " " + words);
            tag("tr", "remark", blank_cells() + tag("td", "wide", remark))
        });
        element("tr", &[("id", &id), ("class", class), ("title", &tip)], cells)
            + Markup::from_iter(remarks)
    }
}

/// For the columns left of the source: two of coverage, the costs, and the line's number.
fn blank_cells() -> Markup {
    element("td", &[("colspan", &(Column::ALL.len() + 3).to_string())], "")
}

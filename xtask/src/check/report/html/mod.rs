//! The page of `--html`: a run's checks, findings and kernels, and then their sources. It is one
//! file with no script, and it loads nothing.

mod listing;
mod markup;

use super::Totals;
use crate::check::costs::{self, Breakdown, Column, Costs, Counts, Kernel};
use crate::check::{Coverage, Job, Outcome, SourceFiles, Status, findings};
use crate::text;
use cacl_protocol::costs::Metric;
use cacl_protocol::{Finding, Kinds};
use listing::Listing;
use markup::{Markup, details, element, table, tag};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const SHOWN_HINTS: usize = 10;
const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"#;

pub struct Run<'a> {
    sources: &'a SourceFiles<'a>,
    jobs: &'a [Job<'a>],
    outcomes: &'a [Outcome],
    costs: &'a Costs,
    /// One for each cause in the whole run.
    findings: Vec<Finding>,
    listings: BTreeMap<PathBuf, Listing>,
}

impl<'a> Run<'a> {
    pub fn new(
        sources: &'a SourceFiles<'a>,
        jobs: &'a [Job<'a>],
        outcomes: &'a [Outcome],
        coverage: &Coverage,
        costs: &'a Costs,
    ) -> Self {
        let mut all = Vec::new();
        for (job, outcome) in jobs.iter().zip(outcomes) {
            for mut finding in outcome.last.findings.iter().cloned() {
                finding.tests.splice(..0, job.is_check.then(|| job.name()));
                all.push(finding);
            }
        }
        let mut findings = findings::merge(all);
        findings.sort_by_key(|finding| !is_error(finding));
        let listings = listing::gather(&findings, coverage, costs);
        Run { sources, jobs, outcomes, costs, findings, listings }
    }

    pub fn page(&self) -> String {
        let name = &self.sources.project.manifest.name;
        let Totals { passed, failed, skipped, .. } = Totals::of(self.outcomes);
        let found = findings::summary(&self.findings).unwrap_or("no findings".into());
        let verdict = tag("b", if failed > 0 { "error" } else { "" }, format!("{failed} failed"));
        let totals = Markup::from(format!("{passed} passed, ")) + verdict;
        let listings = self
            .listings
            .iter()
            .map(|(file, listing)| listing.show(&self.sources.show(file), self.listings.len()));
        let page = Markup::literal(HEAD)
            + tag("title", "", format!("{name}: cacl's report"))
            + tag("style", "", Markup::literal(include_str!("page.css")))
            + tag("h1", "", name)
            + tag("p", "", totals + format!(", {skipped} skipped; {found}"))
            + section("Checks", !self.jobs.is_empty(), self.checks())
            + section("Findings", !self.findings.is_empty(), self.findings())
            + section("Kernels", !self.costs.kernels.is_empty(), self.kernels() + self.hints())
            + section("Sources", !self.listings.is_empty(), listings.collect());
        page.into_string()
    }

    /// A link to the line, if the page has it.
    fn link(&self, file: &Path, line: u32, label: impl Into<Markup>) -> Markup {
        match self.listings.get(file).and_then(|listing| listing.anchor(line)) {
            Some(anchor) => element("a", &[("href", &format!("#{anchor}"))], label),
            None => label.into(),
        }
    }

    fn place(&self, file: &Path, line: u32) -> Markup {
        self.link(file, line, format!("{}:{line}", self.sources.show(file)))
    }

    /// Failures come first.
    fn checks(&self) -> Markup {
        let mut checks = Vec::from_iter(self.jobs.iter().zip(self.outcomes));
        checks.sort_by_key(|(_, outcome)| !outcome.last.status.is_failure());
        let headings =
            [("result", ""), ("check", ""), ("seconds", "n"), ("launches", "n"), ("", "")];
        table("", headings, checks.into_iter().map(|(job, outcome)| check(job, outcome)))
    }

    fn findings(&self) -> Markup {
        let row = |finding: &Finding| {
            let place = finding.place.as_ref().and_then(|it| Some((it.file.as_ref()?, it.line)));
            let place = place.map(|(file, line)| self.place(Path::new(file), line));
            let whole = tag("pre", "", findings::display(finding));
            let cells = tag("td", severity(finding), finding.kind.name())
                + tag("td", "", place.unwrap_or_default())
                + tag("td", "wide", details(false, &finding.message, whole));
            tag("tr", "", cells)
        };
        table("", [("kind", ""), ("place", ""), ("", "")], self.findings.iter().map(row))
    }

    fn kernels(&self) -> Markup {
        let row = |(kernel, costs): (&Kernel, &Breakdown)| {
            let busiest = costs.lines.iter().max_by_key(|(_, counts)| counts[Metric::Operations]);
            let name = match busiest {
                Some(((file, line), _)) => self.link(file, *line, &kernel.name),
                None => Markup::from(&kernel.name),
            };
            let size = format!("sub-groups of {}", kernel.sub_group_size);
            let all = details(false, size, tag("pre", "", every_count(&costs.total)));
            let launches = tag("td", "n", text::grouped(costs.total[Metric::Launches]));
            let cells = tag("td", "", name) + launches + cost_cells(Some(&costs.total));
            tag("tr", "", cells + tag("td", "wide", all))
        };
        let headings = [("kernel", ""), ("launches", "n")].into_iter().chain(cost_headings());
        table("", headings.chain([("", "")]), self.costs.busiest_kernels().into_iter().map(row))
    }

    fn hints(&self) -> Markup {
        let worst = costs::worst_lines(self.costs);
        let items = worst.iter().take(SHOWN_HINTS).map(|(file, line, kernel, hint)| {
            let words = format!(" in kernel {}: {}", kernel.name, hint.problem);
            tag("li", "", self.place(file, *line) + words)
        });
        section("Most wasteful lines", !worst.is_empty(), tag("ol", "", Markup::from_iter(items)))
    }
}

fn section(title: &str, has_content: bool, content: Markup) -> Markup {
    if has_content {
        Markup::from("\n") + tag("h2", "", title) + content
    } else {
        Markup::default()
    }
}

fn check(job: &Job<'_>, outcome: &Outcome) -> Markup {
    let last = &outcome.last;
    let (class, word) = match last.status {
        Status::Passed if !outcome.retried.is_empty() => ("warning", "flaky"),
        Status::Passed => ("good", "passed"),
        Status::ExpectedFailure => ("good", "failed as expected"),
        Status::Skipped => ("warning", "skipped"),
        Status::Failed => ("error", "failed"),
        Status::TimedOut => ("error", "timed out"),
    };
    let remark = match last.status.is_failure() {
        true => {
            let stalls = findings::display_stalls(&last.stalls);
            let more = format!("reproduce: {}\n\n{}\n{stalls}", job.reproduce(), last.output);
            details(false, &last.reason, tag("pre", "", more.trim_end()))
        }
        false => Markup::from(&last.reason),
    };
    let cells = tag("td", class, word)
        + tag("td", "name", job.name())
        + tag("td", "n", format!("{:.2}", outcome.time().as_secs_f64()))
        + tag("td", "n", last.launches.map(text::grouped).unwrap_or_default())
        + tag("td", "wide", remark);
    tag("tr", "", cells)
}

fn is_error(finding: &Finding) -> bool {
    finding.promoted || finding.kind.fails(Kinds::default())
}

fn severity(finding: &Finding) -> &'static str {
    if is_error(finding) { "error" } else { "warning" }
}

fn cost_headings() -> impl Iterator<Item = (&'static str, &'static str)> {
    Column::ALL.into_iter().map(|column| (column.heading, "n"))
}

fn cost_cells(counts: Option<&Counts>) -> Markup {
    let cell = |column: Column| tag("td", "n", counts.and_then(column.cell).unwrap_or_default());
    Column::ALL.into_iter().map(cell).collect()
}

/// A line for each that is not zero.
fn every_count(counts: &Counts) -> String {
    let counts = counts.all().filter(|(_, count)| *count > 0);
    counts.map(|(metric, count)| format!("{}: {}\n", metric.name(), text::grouped(count))).collect()
}

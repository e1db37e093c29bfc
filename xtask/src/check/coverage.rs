//! Line and branch coverage of kernels, merged over programs and written in lcov's format.

use super::tracer::{SourceLine, Tracer};
use super::{SourceFiles, unbuilt};
use crate::error::Result;
use crate::project::Project;
use crate::{files, text};
use cacl_protocol::Counter;
use cacl_sources::{Hints, Locator};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
struct Counts {
    lines: BTreeMap<u32, u64>,
    /// By line, decision and outcome.
    branches: BTreeMap<(u32, u32, u32), u64>,
}

#[derive(Clone, Default)]
pub struct Coverage {
    files: BTreeMap<PathBuf, Counts>,
    /// Programs with code that is in no file of the project, as they were saved.
    generated: BTreeMap<PathBuf, Counts>,
    /// Names in line information that lead to no text.
    unknown: BTreeSet<String>,
    /// A file that was credited, and another one with the same text.
    twins: BTreeSet<(PathBuf, PathBuf)>,
}

/// How far one line was covered.
#[derive(Clone, Copy)]
pub struct Reach {
    pub runs: u64,
    /// How many of the outcomes of its decisions were taken.
    pub taken: usize,
    pub outcomes: usize,
}

fn add_up<K: Ord>(totals: &mut BTreeMap<K, u64>, counts: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in counts {
        let total = totals.entry(key).or_default();
        *total = total.saturating_add(count);
    }
}

/// How many were reached, of how many.
fn reached<K>(counts: &BTreeMap<K, u64>) -> (usize, usize) {
    (counts.values().filter(|count| **count > 0).count(), counts.len())
}

fn ratio((hit, all): (usize, usize)) -> String {
    if all == 0 {
        "-".into()
    } else {
        format!("{hit}/{all} {:5.1}%", 100.0 * hit as f64 / all as f64)
    }
}

impl Coverage {
    /// The modules that must be built for `write`.
    pub fn modules(project: &Project) -> Vec<Utf8PathBuf> {
        let kernels = project.plan.goals.iter().filter(|goal| goal.kind == "kernel");
        kernels.flat_map(|goal| goal.files.clone()).collect()
    }

    /// One program's counts, moved to the project's files. `texts` has the sources that came from
    /// memory, by name.
    pub fn of_program(
        counts: &[(Counter, u64)],
        texts: &[(String, String)],
        locator: &Locator,
        hints: &Hints<'_>,
    ) -> Self {
        let (mut coverage, mut tracer) = (Coverage::default(), Tracer::new(locator, texts, hints));
        let mut decisions = HashMap::<_, Vec<_>>::new();
        for (counter, count) in counts.iter().filter(|(counter, _)| counter.line > 0) {
            let name = &*counter.file;
            for column in &counter.columns {
                let Some(SourceLine { file, line, is_generated }) =
                    tracer.find(name, counter.line, *column)
                else {
                    coverage.unknown.insert(name.into());
                    continue;
                };
                let files =
                    if is_generated { &mut coverage.generated } else { &mut coverage.files };
                let counts = files.entry(file.clone()).or_default();
                let total = match counter.branch {
                    None => counts.lines.entry(line).or_default(),
                    // Decisions are numbered anew, as the program's lines may not be the file's.
                    Some((decision, outcome)) => {
                        let known = decisions.entry((file, line)).or_default();
                        let identity = (name, counter.line, decision);
                        known.extend((known.last() != Some(&identity)).then_some(identity));
                        counts.branches.entry((line, known.len() as u32 - 1, outcome)).or_default()
                    }
                };
                // A line's count is that of its busiest block.
                *total = (*total).max(*count);
            }
        }
        Coverage { twins: tracer.twins, ..coverage }
    }

    pub fn merge(&mut self, other: Coverage) {
        for (own, other) in [(&mut self.files, other.files), (&mut self.generated, other.generated)]
        {
            for (file, more) in other {
                let counts = own.entry(file).or_default();
                add_up(&mut counts.lines, more.lines);
                add_up(&mut counts.branches, more.branches);
            }
        }
        self.unknown.extend(other.unknown);
        self.twins.extend(other.twins);
    }

    pub fn has(&self, file: &Path) -> bool {
        self.files.contains_key(file)
    }

    pub fn only(mut self, files: &[PathBuf]) -> Self {
        let files = files.iter().filter_map(|file| self.files.remove_entry(file)).collect();
        Coverage { files, ..Coverage::default() }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// `lines` are one function's, in order.
    pub fn add_zeros_unless_counted(&mut self, file: &Path, lines: &[u32]) {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return };
        let counted = &mut self.files.entry(file.into()).or_default().lines;
        if counted.range(first..=last).next().is_none() {
            counted.extend(lines.iter().map(|line| (*line, 0)));
        }
    }

    /// Call this once all counts are in.
    pub fn reconcile(&mut self) {
        self.files.values_mut().chain(self.generated.values_mut()).for_each(Counts::reconcile);
    }

    /// Each line that has code, in generated programs too.
    pub fn lines(&self) -> impl Iterator<Item = (&Path, u32, Reach)> {
        self.files.iter().chain(&self.generated).flat_map(|(file, counts)| {
            counts.lines.iter().map(move |(&line, &runs)| {
                let outcomes = counts.branches.range((line, 0, 0)..=(line, u32::MAX, u32::MAX));
                let taken = outcomes.clone().filter(|(_, count)| **count > 0).count();
                (file.as_path(), line, Reach { runs, taken, outcomes: outcomes.count() })
            })
        })
    }

    /// Writes the tracefile, and returns a summary for each source.
    pub fn write(&mut self, path: &Utf8Path, sources: &SourceFiles<'_>) -> Result<String> {
        unbuilt::count_as_zero(self, sources)?;
        self.reconcile();
        // The format has no way to write a line break in a name.
        let writable =
            self.files.iter().filter(|(file, _)| !file.to_string_lossy().contains(['\n', '\r']));
        files::write_report(
            path,
            String::from_iter(writable.map(|(file, counts)| counts.lcov(file))),
        )?;

        let show = |file: &Path| sources.show(file);
        let mut summary =
            format!("kernel coverage, in {path}:\n{:>18} {:>18}\n", "lines", "branches");
        for (file, counts) in &self.files {
            let (lines, branches) =
                (ratio(reached(&counts.lines)), ratio(reached(&counts.branches)));
            summary += &format!("{lines:>18} {branches:>18}  {}\n", show(file));
        }
        for (credited, twin) in &self.twins {
            summary += &match (show(credited), show(twin)) {
                (file, other) if file == other => {
                    format!(
                        "warning: {file} has the same text twice, so the wrong copy may have been counted\n"
                    )
                }
                (file, other) => {
                    format!(
                        "warning: {file} and {other} have the same text; it was counted toward the first\n"
                    )
                }
            };
        }
        if !self.generated.is_empty() {
            summary += &format!(
                "left out: {} with code that is in no file of the project, saved in {}\n",
                text::count(self.generated.len(), "program"),
                sources.locator.search.saved.display()
            );
        }
        if let Some(first) = self.unknown.first() {
            let count = text::count(self.unknown.len(), "source");
            summary += &format!("left out: {count} that cannot be found, such as {first}\n");
        }
        Ok(summary)
    }
}

impl Counts {
    /// lcov wants a line with branches to be hit exactly when one of them is. Left alone, the line
    /// `} else if (c) {` is hit by the jump at its first brace even if `c` is never tested.
    fn reconcile(&mut self) {
        let mut decided = BTreeMap::new();
        add_up(&mut decided, self.branches.iter().map(|((line, ..), count)| (*line, *count)));
        for (line, times) in decided {
            let count = self.lines.entry(line).or_default();
            if *count == 0 || times == 0 {
                *count = times;
            }
        }
    }

    fn lcov(&self, file: &Path) -> String {
        let mut record = format!("TN:\nSF:{}\n", file.display());
        for (&(line, decision, outcome), count) in &self.branches {
            let mut outcomes =
                self.branches.range((line, decision, 0)..=(line, decision, u32::MAX));
            // A dash says that the decision itself was never reached.
            let taken =
                if outcomes.any(|(_, count)| *count > 0) { count.to_string() } else { "-".into() };
            record += &format!("BRDA:{line},{decision},{outcome},{taken}\n");
        }
        record.extend(self.lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
        let ((branches_hit, branches), (lines_hit, lines)) =
            (reached(&self.branches), reached(&self.lines));
        record
            + &format!(
                "BRF:{branches}\nBRH:{branches_hit}\nLF:{lines}\nLH:{lines_hit}\nend_of_record\n"
            )
    }
}

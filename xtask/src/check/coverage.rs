//! Line and branch coverage of kernels, merged over checks and written in lcov's format.

use super::{Records, SourceFiles};
use crate::device::Driver;
use crate::error::Result;
use crate::files;
use crate::host::Environment;
use crate::project::Project;
use cacl_protocol::{FileCoverage, env};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
struct Counts {
    lines: BTreeMap<u32, u64>,
    /// By line, decision and outcome.
    branches: BTreeMap<(u32, u32, u32), u64>,
}

#[derive(Clone, Default)]
pub struct Coverage(BTreeMap<String, Counts>);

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
        project
            .plan
            .goals
            .iter()
            .filter(|goal| goal.kind == "kernel")
            .flat_map(|goal| goal.files.clone())
            .collect()
    }

    pub fn add(&mut self, file: FileCoverage) {
        let counts = self.0.entry(file.file).or_default();
        add_up(
            &mut counts.lines,
            file.lines.iter().filter(|line| line.line > 0).map(|line| (line.line, line.count)),
        );
        let branches = file.branches.iter().filter(|branch| branch.line > 0);
        add_up(
            &mut counts.branches,
            branches.map(|branch| ((branch.line, branch.decision, branch.outcome), branch.count)),
        );
    }

    pub fn merge(&mut self, other: Coverage) {
        for (file, more) in other.0 {
            let counts = self.0.entry(file).or_default();
            add_up(&mut counts.lines, more.lines);
            add_up(&mut counts.branches, more.branches);
        }
    }

    /// Has the runtime build every `[[kernel]]`, so that one that never ran counts as zero.
    fn add_zeros(&mut self, sources: &SourceFiles<'_>) -> Result {
        let project = sources.project;
        let reports = project.private_dir().join("coverage");
        files::empty_dir(&reports)?;
        let mut environment = Environment::default();
        environment.set(env::COVERAGE, 1);
        environment.set(env::REPORT_DIR, &reports);
        let modules: Vec<_> =
            Coverage::modules(project).into_iter().filter(|module| module.exists()).collect();
        Driver::at(&project.native_runtime()?).probe(&environment, &modules)?;
        self.merge(Records::read(&reports, sources, &[]).coverage);
        Ok(())
    }

    /// Writes the tracefile, and returns a summary for each source.
    pub fn write(mut self, path: &Utf8Path, sources: &SourceFiles<'_>) -> Result<String> {
        self.add_zeros(sources)?;
        // genhtml stops at a source that it cannot read.
        let (known, unknown): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(file, _)| Utf8Path::new(file).is_file());
        files::write_report(
            path,
            known.iter().map(|(file, counts)| counts.lcov(file)).collect::<String>(),
        )?;
        let mut summary =
            format!("kernel coverage, in {path}:\n{:>18} {:>18}\n", "lines", "branches");
        for (file, counts) in known {
            let (lines, branches) =
                (ratio(reached(&counts.lines)), ratio(reached(&counts.branches)));
            summary += &format!(
                "{lines:>18} {branches:>18}  {}\n",
                sources.project.relative(file.as_ref())
            );
        }
        if !unknown.is_empty() {
            summary += &format!(
                "left out: {} whose text is in no file of the project\n",
                crate::text::count(unknown.len(), "program")
            );
        }
        Ok(summary)
    }
}

impl Counts {
    fn lcov(&self, file: &str) -> String {
        let mut record = format!("TN:\nSF:{file}\n");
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

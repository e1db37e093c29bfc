//! The reports that need the runtime to measure the kernels: coverage, costs and the page.

use super::html;
use crate::check::{Job, Outcome, SourceFiles, Tally, costs};
use crate::cli::ReportArgs;
use crate::error::Result;
use crate::files;
use crate::host::Environment;
use cacl_protocol::env;

/// Has the runtime measure what these reports show. Returns whether that is anything.
pub fn ask_for_measures(args: &ReportArgs, environment: &mut Environment) -> bool {
    let wishes = [(env::COVERAGE, &args.coverage), (env::STATS, &args.stats)];
    let wanted = wishes.iter().filter(|(_, path)| path.is_some() || args.html.is_some());
    wanted.map(|(variable, _)| environment.set(variable, 1)).count() > 0
}

/// Returns a summary of each for the terminal, after an empty line.
pub fn write_measures(
    args: &ReportArgs,
    sources: &SourceFiles<'_>,
    jobs: &[Job<'_>],
    outcomes: &[Outcome],
    tally: &Tally,
) -> Result<String> {
    let (mut coverage, mut costs, mut summary) = (tally.coverage(), tally.costs(), String::new());
    outcomes.iter().for_each(|outcome| costs.merge(&outcome.last.costs));
    coverage.reconcile();
    if let Some(path) = &args.coverage {
        summary += &format!("\n{}", coverage.write(path, sources)?);
    }
    if let Some(path) = &args.stats {
        files::write_report(path, costs::stats_file(&costs, sources))?;
        summary += &format!("\n{}", costs::summary(&costs, path.as_str(), sources));
    }
    if let Some(path) = &args.html {
        let run = html::Run::new(sources, jobs, outcomes, &coverage, &costs);
        files::write_report(path, run.page())?;
        summary += &format!("\nthe run's page is {path}\n");
    }
    Ok(summary)
}

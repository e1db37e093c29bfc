//! Finds the steps that are out of date, and has them run.

mod action;
mod advice;
mod cargo;
mod configure;
mod freshness;
mod headers;
mod journal;
mod kernel;
mod mentions;
mod priority;
mod progress;
mod read_ahead;
mod response_file;
mod schedule;

pub use configure::fill as fill_template;
pub use journal::Journal;
pub use kernel::extensions as kernel_extensions;
pub use progress::Progress;
pub use read_ahead::ReadAhead;

use crate::error::{Error, Result};
use crate::plan::{Plan, Step};
use crate::project::Project;
use crate::{graph, manifest, text};
use camino::Utf8PathBuf;
use freshness::Freshness;
use schedule::Schedule;

/// The steps behind some files.
pub struct Work<'a> {
    plan: &'a Plan,
    /// For each step of the plan, the steps that come before it.
    before: Vec<Vec<usize>>,
    order: Vec<usize>,
}

impl<'a> Work<'a> {
    pub fn new(plan: &'a Plan, wanted: &[Utf8PathBuf]) -> Result<Self> {
        let producer = |path: &Utf8PathBuf| plan.producer(path);
        let before: Vec<Vec<_>> = plan
            .steps
            .iter()
            .map(|step| step.inputs.iter().chain(&step.after).filter_map(producer).collect())
            .collect();
        let order = graph::order(plan.steps.len(), wanted.iter().filter_map(producer), |index| {
            &before[index]
        })
        .map_err(|cycle| {
            let message = format!(
                "build steps need each other in a cycle: {}",
                graph::chain(&cycle, |index| &plan.steps[index].label)
            );
            manifest::error_at(plan.steps[cycle[0]].origin.as_ref(), message)
        })?;
        Ok(Work { plan, before, order })
    }

    pub fn steps(&self) -> impl Iterator<Item = &'a Step> {
        self.order.iter().map(|index| &self.plan.steps[*index])
    }

    /// The steps that may have to run, each with its reason.
    fn stale(&self, freshness: &mut Freshness) -> Vec<(usize, String)> {
        let mut is_stale = vec![false; self.plan.steps.len()];
        let mut stale = Vec::new();
        for &index in &self.order {
            let step = &self.plan.steps[index];
            // A file that is only built first counts too: the step may have included it.
            let follows = self.before[index].iter().find(|earlier| is_stale[**earlier]);
            let reason = freshness.reason_to_run(step).or_else(|| {
                follows.map(|earlier| format!("it follows `{}`", self.plan.steps[*earlier].label))
            });
            is_stale[index] = reason.is_some();
            stale.extend(reason.map(|reason| (index, reason)));
        }
        stale
    }

    /// Returns how many steps ran. With `--keep-going`, `failed` gets the files that were not made.
    pub fn run(&self, project: &Project, failed: &mut Vec<Utf8PathBuf>) -> Result<usize> {
        let mut freshness = Freshness::load(project);
        // A plan for installing leaves the build directory's own programs out, but they stay.
        if !project.shared.dry_run && !project.manifest.is_linked_for_install {
            freshness.remove_leftovers(self.plan, &project.build_dir)?;
        }
        freshness.examine(self.steps(), project.shared.jobs());
        let stale = self.stale(&mut freshness);
        if project.shared.dry_run {
            for (index, reason) in &stale {
                let step = &self.plan.steps[*index];
                println!(
                    "# {}{}",
                    step.label,
                    if project.shared.explain {
                        format!(", because {reason}")
                    } else {
                        String::new()
                    }
                );
                println!("{}", action::describe(step));
            }
        }
        if stale.is_empty() || project.shared.dry_run {
            // Freeing the journal would be a good part of a build with nothing to do.
            std::mem::forget(freshness);
            return Ok(stale.len());
        }
        let mut schedule = Schedule::new(
            self,
            project,
            freshness,
            stale.into_iter().map(|(index, _)| index).collect(),
        );
        let outcome = schedule.drain();
        schedule.progress.finish();
        outcome?;
        let unmade = self.order.iter().filter(|index| !schedule.is_done[**index]);
        failed.extend(unmade.flat_map(|index| self.plan.steps[*index].outputs.clone()));
        if schedule.failures.is_empty() {
            return Ok(schedule.ran);
        }
        let error = Error::failed(format_args!(
            "{} failed",
            text::count(schedule.failures.len(), "build step")
        ));
        Err(error.help(advice::for_output(&schedule.failures.concat(), project)))
    }
}

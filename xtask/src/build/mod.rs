//! Runs the steps that are out of date, in parallel and in dependency order.

mod action;
mod advice;
mod cargo;
mod configure;
mod freshness;
mod headers;
mod journal;
mod kernel;
mod mentions;
mod progress;
mod stamp;

pub use headers::prerequisites;
pub use journal::Journal;
pub use progress::Progress;
pub use stamp::Stamp;

use crate::error::{Error, Result};
use crate::host::signals;
use crate::plan::{Plan, Step};
use crate::project::Project;
use crate::{github, graph, text};
use camino::Utf8PathBuf;
use freshness::{Freshness, Started};
use std::collections::VecDeque;
use std::sync::mpsc;

/// The steps behind some files.
pub struct Work<'a> {
    plan: &'a Plan,
    /// For each step of the plan, the steps that come before it.
    before: Vec<Vec<usize>>,
    order: Vec<usize>,
}

impl<'a> Work<'a> {
    pub fn new(plan: &'a Plan, wanted: &[Utf8PathBuf]) -> Result<Self> {
        let producer = |path: &Utf8PathBuf| plan.producers.get(path.as_str()).copied();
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
            plan.steps[cycle[0]]
                .origin
                .as_ref()
                .map_or_else(|| Error::usage(&message), |at| at.error(&message))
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
        let mut freshness = Freshness::load(&project.build_dir, project.toolchain.environment);
        if !project.shared.dry_run {
            freshness.remove_leftovers(self.plan, &project.build_dir)?;
        }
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

struct Schedule<'a> {
    steps: &'a [Step],
    project: &'a Project,
    freshness: Freshness,
    progress: Progress,
    /// How many steps each still waits for.
    waiting: Vec<usize>,
    followers: Vec<Vec<usize>>,
    ready: VecDeque<usize>,
    is_done: Vec<bool>,
    /// The output of each step that failed.
    failures: Vec<String>,
    ran: usize,
}

impl<'a> Schedule<'a> {
    fn new(work: &Work<'a>, project: &'a Project, freshness: Freshness, stale: Vec<usize>) -> Self {
        let count = work.plan.steps.len();
        let (mut waiting, mut followers, mut is_done) =
            (vec![0; count], vec![Vec::new(); count], vec![true; count]);
        stale.iter().for_each(|index| is_done[*index] = false);
        for &index in &stale {
            for &earlier in work.before[index].iter().filter(|earlier| !is_done[**earlier]) {
                waiting[index] += 1;
                followers[earlier].push(index);
            }
        }
        let progress = Progress::new(stale.len());
        let ready = stale.into_iter().filter(|index| waiting[*index] == 0).collect();
        Schedule {
            steps: &work.plan.steps,
            project,
            freshness,
            progress,
            waiting,
            followers,
            ready,
            is_done,
            failures: Vec::new(),
            ran: 0,
        }
    }

    fn drain(&mut self) -> Result {
        signals::watch();
        let (project, jobs) = (self.project, self.project.shared.jobs());
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut running = 0;
            loop {
                let may_start = signals::received().is_none()
                    && (self.failures.is_empty() || project.shared.keep_going);
                while may_start
                    && running < jobs
                    && let Some(index) = self.ready.pop_front()
                {
                    let (step, sender) = (&self.steps[index], sender.clone());
                    if let Some(started) = self.start(index) {
                        running += 1;
                        scope.spawn(move || {
                            sender
                                .send((
                                    index,
                                    started,
                                    action::perform(step, &project.build_dir, jobs),
                                ))
                                .ok()
                        });
                    }
                }
                if running == 0 {
                    return signals::stop_if_received();
                }
                let finished = receiver.recv_timeout(signals::POLL);
                running -= usize::from(finished.is_ok());
                if signals::received().is_some() {
                    signals::kill_descendants(&[]);
                } else if let Ok((index, started, outcome)) = finished {
                    self.finish(index, started, outcome)?;
                }
            }
        })
    }

    /// `None` if the steps before it left its inputs as they were.
    fn start(&mut self, index: usize) -> Option<Started> {
        let (step, shared) = (&self.steps[index], &self.project.shared);
        let Some(reason) = self.freshness.reason_to_run(step) else {
            self.progress.drop_one();
            self.release_followers(index);
            return None;
        };
        self.ran += 1;
        self.progress.begin(&step.label);
        if shared.explain {
            self.progress.note(&format!("{}, because {reason}", step.label));
        }
        if shared.verbose {
            self.progress.note(&action::describe(step));
        }
        Some(self.freshness.start(step))
    }

    fn finish(&mut self, index: usize, started: Started, outcome: Result<action::Done>) -> Result {
        let step = &self.steps[index];
        self.progress.advance();
        match outcome {
            Ok(done) => {
                self.progress.note(&done.output);
                self.freshness.finish(step, started, &done.discovered)?;
                self.release_followers(index);
            }
            Err(Error { message, .. }) => {
                self.progress.note(&format!(
                    "FAILED: {}\n{}\n{message}",
                    step.label,
                    action::describe(step)
                ));
                if !github::annotate_diagnostics(&step.label, &message) {
                    github::annotate(
                        "error",
                        step.origin.as_ref().map(|at| (at.file(), at.line())),
                        &step.label,
                        &message,
                    );
                }
                self.failures.push(message);
            }
        }
        Ok(())
    }

    fn release_followers(&mut self, index: usize) {
        self.is_done[index] = true;
        for follower in std::mem::take(&mut self.followers[index]) {
            self.waiting[follower] -= 1;
            if self.waiting[follower] == 0 {
                self.ready.push_back(follower);
            }
        }
    }
}

//! Runs steps in parallel, each once those before it are done.

use super::freshness::{Freshness, Started};
use super::{Progress, Work, action, priority};
use crate::error::{Error, Result};
use crate::github;
use crate::host::{descendants, jobserver::Tokens, signals};
use crate::plan::Step;
use crate::project::Project;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc;

pub struct Schedule<'a> {
    steps: &'a [Step],
    project: &'a Project,
    freshness: Freshness,
    pub progress: Progress,
    /// How many steps each still waits for.
    waiting: Vec<usize>,
    followers: Vec<Vec<usize>>,
    priorities: Vec<u64>,
    /// By priority, then in the order of the plan.
    ready: BinaryHeap<(u64, Reverse<usize>)>,
    pub is_done: Vec<bool>,
    /// The output of each step that failed.
    pub failures: Vec<String>,
    pub ran: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(
        work: &Work<'a>,
        project: &'a Project,
        freshness: Freshness,
        stale: Vec<usize>,
    ) -> Self {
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
        let priorities = priority::priorities(&work.plan.steps, &stale, &followers);
        let ready = stale.into_iter().filter(|index| waiting[*index] == 0);
        let ready = ready.map(|index| (priorities[index], Reverse(index))).collect();
        Schedule {
            steps: &work.plan.steps,
            project,
            freshness,
            progress,
            waiting,
            followers,
            priorities,
            ready,
            is_done,
            failures: Vec::new(),
            ran: 0,
        }
    }

    pub fn drain(&mut self) -> Result {
        signals::watch();
        let (project, jobs) = (self.project, self.project.shared.jobs());
        let (sender, receiver) = mpsc::channel();
        let waker = sender.clone();
        let mut tokens = Tokens::new(jobs, move || drop(waker.send(None)));
        std::thread::scope(|scope| {
            let mut running = 0;
            loop {
                let may_start = signals::received().is_none()
                    && (self.failures.is_empty() || project.shared.keep_going);
                while may_start
                    && running < jobs
                    && !self.ready.is_empty()
                    && tokens.admit(running)
                    && let Some((_, Reverse(index))) = self.ready.pop()
                {
                    let (step, sender) = (&self.steps[index], sender.clone());
                    if let Some(started) = self.start(index) {
                        running += 1;
                        scope.spawn(move || {
                            sender
                                .send(Some((
                                    index,
                                    started,
                                    action::perform(step, &project.build_dir, jobs),
                                )))
                                .ok()
                        });
                    }
                }
                if running == 0 {
                    return signals::stop_if_received();
                }
                tokens.release_spare(running);
                let finished = receiver.recv_timeout(signals::POLL).ok().flatten();
                running -= usize::from(finished.is_some());
                if signals::received().is_some() {
                    descendants::kill(&[]);
                } else if let Some((index, started, outcome)) = finished {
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
                self.freshness.finish(step, started, &done)?;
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
                self.ready.push((self.priorities[follower], Reverse(follower)));
            }
        }
    }
}

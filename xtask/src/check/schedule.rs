//! Runs jobs in parallel, each after those that it waits for, and tries failures again.

use super::report::Terminal;
use super::{Attempt, Inbox, Job, Outcome, Status, attempt::attempt, cases, judge};
use crate::files;
use crate::host::{descendants::Descendants, jobserver::Tokens, signals};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, mpsc};

enum Event {
    Retrying(usize, Attempt),
    Finished(usize, Attempt),
    /// A worker is free again. These of its jobs have not run yet.
    Done(Vec<usize>),
    /// The jobserver has room for one more worker.
    Token,
}

struct Schedule<'a> {
    jobs: &'a [Job<'a>],
    terminal: &'a Terminal,
    fail_fast: bool,
    pending: VecDeque<usize>,
    outcomes: Vec<Option<Outcome>>,
    retried: Vec<Vec<Attempt>>,
    tokens: Tokens,
    workers: usize,
    /// The one busy worker has a job that must run alone.
    is_exclusive: bool,
    has_failure: bool,
    /// The signal that stopped the run, put aside so that the cleanups can run.
    interruption: Option<i32>,
}

/// Every job gets an outcome, even after an interruption.
pub fn run_all(
    jobs: &[Job<'_>],
    parallel: usize,
    fail_fast: bool,
    terminal: &Terminal,
) -> Vec<Outcome> {
    signals::watch();
    let descendants = Descendants::track();
    let report_dirs: BTreeSet<_> = jobs.iter().map(Job::reports_dir).collect();
    report_dirs.iter().for_each(|directory| drop(files::remove_dir(directory)));
    let (sender, receiver) = mpsc::channel();
    let waker = sender.clone();
    let mut schedule = Schedule {
        jobs,
        terminal,
        fail_fast,
        pending: (0..jobs.len()).collect(),
        outcomes: jobs.iter().map(|_| None).collect(),
        retried: vec![Vec::new(); jobs.len()],
        tokens: Tokens::new(parallel, move || drop(waker.send(Event::Token))),
        workers: 0,
        is_exclusive: false,
        has_failure: false,
        interruption: None,
    };
    std::thread::scope(|scope| {
        while !schedule.pending.is_empty() || schedule.workers > 0 {
            if let Some(batch) = schedule.next(parallel) {
                let sender = sender.clone();
                scope.spawn(move || work(jobs, batch, terminal, &|event| drop(sender.send(event))));
            } else if schedule.workers > 0 {
                schedule.tokens.release_spare(schedule.workers);
                receiver.recv().into_iter().for_each(|event| schedule.note(event));
            }
        }
    });
    descendants.kill();
    schedule.interruption.into_iter().for_each(signals::pretend);
    let mut outcomes: Vec<_> = schedule.outcomes.into_iter().flatten().collect();
    let left: Vec<_> = report_dirs.iter().flat_map(|directory| files::entries(directory)).collect();
    add_late_findings(&left, jobs, &mut outcomes, terminal);
    outcomes
}

impl Schedule<'_> {
    /// The jobs for one more worker. Those that will not run are settled on the way.
    fn next(&mut self, parallel: usize) -> Option<Vec<usize>> {
        while self.workers < parallel && !self.is_exclusive {
            if self.interruption.is_none() && self.workers == 0 {
                self.interruption = signals::take();
            }
            let is_ready = |index: &usize| {
                let Job { after, follows, .. } = &self.jobs[*index];
                after.iter().chain(&**follows).rev().all(|it| self.outcomes[*it].is_some())
            };
            let position = self.pending.iter().position(is_ready)?;
            let job = &self.jobs[self.pending[position]];
            let is_stopping = signals::received().is_some() && self.interruption.is_none();
            if self.workers > 0
                && (job.runs_alone() || is_stopping || !self.tokens.admit(self.workers))
            {
                return None;
            } else if is_stopping {
                continue;
            }
            let index = self.pending.remove(position)?;
            if let Some(reason) = self.reason_to_hold_back(job) {
                self.finish(index, Attempt::not_run(Status::Skipped, reason), true);
            } else if let Some(attempt) = &job.foregone {
                self.finish(index, attempt.clone(), false);
            } else {
                (self.workers, self.is_exclusive) = (self.workers + 1, job.runs_alone());
                self.terminal.started(job);
                return Some(self.batch(index, position));
            }
        }
        None
    }

    /// Only a second interruption stops a cleanup.
    fn reason_to_hold_back(&self, job: &Job<'_>) -> Option<String> {
        if signals::received().is_some() || self.interruption.is_some() && !job.is_cleanup() {
            return Some("the run was interrupted".into());
        }
        if job.is_cleanup() {
            return None;
        }
        let has_passed = |index: &usize| {
            let status = self.outcomes[*index].as_ref().map(|outcome| outcome.last.status);
            // Suites skip some of their cases on any device.
            let is_skipped_case = status == Some(Status::Skipped)
                && self.jobs[*index].case.is_some()
                && self.outcomes[*index].as_ref().is_some_and(|outcome| !outcome.was_held_back);
            is_skipped_case || matches!(status, Some(Status::Passed | Status::ExpectedFailure))
        };
        match job.after.iter().find(|index| !has_passed(index)) {
            Some(index) => {
                Some(format!("it depends on `{}`, which did not pass", self.jobs[*index].name()))
            }
            None => (self.fail_fast && self.has_failure).then(|| "an earlier check failed".into()),
        }
    }

    /// A job, and the cases waiting from `position` on that can share its process.
    fn batch(&mut self, first: usize, mut position: usize) -> Vec<usize> {
        let mut batch = vec![first];
        let Some(case) = &self.jobs[first].case else { return batch };
        while let Some(job) = self.pending.get(position).map(|index| &self.jobs[*index])
            && job.case.as_ref().is_some_and(|it| Arc::ptr_eq(&it.suite, &case.suite))
            && batch.len() < case.suite.per_process
        {
            match job.foregone {
                Some(_) => position += 1,
                None => batch.extend(self.pending.remove(position)),
            }
        }
        batch
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Retrying(index, failure) => {
                self.terminal.retrying(&self.jobs[index], &failure, self.retried[index].len() + 1);
                self.retried[index].push(failure);
            }
            Event::Finished(index, attempt) => self.finish(index, attempt, false),
            Event::Token => {}
            Event::Done(unreached) => {
                (self.workers, self.is_exclusive) = (self.workers - 1, false);
                unreached.into_iter().rev().for_each(|index| self.pending.push_front(index));
            }
        }
    }

    fn finish(&mut self, index: usize, last: Attempt, was_held_back: bool) {
        let retried = std::mem::take(&mut self.retried[index]);
        self.terminal.finished(&self.jobs[index], &last, retried.len());
        self.has_failure |= last.status.is_failure();
        self.outcomes[index] = Some(Outcome { last, retried, was_held_back });
    }
}

fn work(jobs: &[Job<'_>], batch: Vec<usize>, terminal: &Terminal, send: &dyn Fn(Event)) {
    let members: Vec<_> = batch.iter().map(|index| &jobs[*index]).collect();
    let mut unreached = Vec::new();
    let mut run = || {
        for (&index, first) in batch.iter().zip(cases::run_together(&members)) {
            match first {
                Some(first) => {
                    send(Event::Finished(index, retry(&jobs[index], index, first, send)))
                }
                None => unreached.push(index),
            }
        }
    };
    if members[0].planned.check.settings.terminal {
        terminal.progress.aside(run)
    } else {
        run()
    }
    send(Event::Done(unreached));
}

/// A finding is never tried again: the bug is there, whether or not the next try meets it.
fn retry(job: &Job<'_>, index: usize, mut latest: Attempt, send: &dyn Fn(Event)) -> Attempt {
    for number in (1..=job.retries).map(|retry| retry.saturating_add(1)) {
        if !latest.status.is_failure()
            || latest.has_failing_finding
            || signals::received().is_some()
        {
            break;
        }
        send(Event::Retrying(index, latest));
        latest = attempt(job, number);
    }
    latest
}

/// A server that one check starts for others goes on reporting after that check has ended.
fn add_late_findings(
    directories: &[camino::Utf8PathBuf],
    jobs: &[Job<'_>],
    outcomes: &mut [Outcome],
    terminal: &Terminal,
) {
    if directories.is_empty() {
        return;
    }
    let owners: HashMap<_, _> =
        jobs.iter().enumerate().map(|(index, job)| (job.stem(), index)).collect();
    for directory in directories {
        let stem = directory.file_name().and_then(|name| name.split('.').next());
        let Some(&index) = stem.and_then(|stem| owners.get(stem)) else { continue };
        let (job, last) = (&jobs[index], &mut outcomes[index].last);
        let mut late = judge::observe(job, &Inbox::left_at(directory).collect(job));
        if late.has_failing_finding {
            late.reason += ", from a process that outlived it";
            terminal.finished(job, &late, 0);
            (last.status, last.reason) = (late.status, late.reason);
        }
        last.findings.extend(late.findings);
    }
}

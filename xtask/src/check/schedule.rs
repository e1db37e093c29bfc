//! Runs jobs in parallel, each after those that it depends on, and tries failures again.

use super::report::Terminal;
use super::{Attempt, Job, Outcome, Status, attempt::attempt};
use crate::host::{descendants, signals};
use std::sync::mpsc;

enum Event {
    Retrying(Attempt),
    Finished(Attempt),
}

/// Every job gets an outcome, even after an interruption.
pub fn run_all(
    jobs: &[Job<'_>],
    parallel: usize,
    fail_fast: bool,
    terminal: &Terminal,
) -> Vec<Outcome> {
    signals::watch();
    // What the build left running, such as a compiler cache's server, is not a check's.
    let spared = descendants::living(&[]);
    descendants::adopt_orphans();
    let mut last: Vec<Option<Attempt>> = jobs.iter().map(|_| None).collect();
    let mut retried: Vec<Vec<Attempt>> = jobs.iter().map(|_| Vec::new()).collect();
    let mut pending: Vec<usize> = (0..jobs.len()).collect();
    let (mut running, mut has_failure) = (Vec::<usize>::new(), false);
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        while !pending.is_empty() || !running.is_empty() {
            let is_ready =
                |index: &usize| jobs[*index].after.iter().all(|earlier| last[*earlier].is_some());
            let has_room =
                running.len() < parallel && running.iter().all(|index| !jobs[*index].runs_alone());
            let next = has_room.then(|| pending.iter().position(is_ready)).flatten();
            if let Some(position) =
                next.filter(|position| running.is_empty() || !jobs[pending[*position]].runs_alone())
            {
                let index = pending.remove(position);
                let (job, sender) = (&jobs[index], sender.clone());
                let unpassed = job.after.iter().find(|earlier| {
                    last[**earlier].as_ref().is_some_and(|attempt| {
                        !matches!(attempt.status, Status::Passed | Status::ExpectedFailure)
                    })
                });
                let skip = |reason: String| Attempt::not_run(Status::Skipped, reason);
                let foregone = (signals::received()
                    .map(|_| skip("the run was interrupted".into())))
                .or_else(|| {
                    unpassed.map(|earlier| {
                        skip(format!("it depends on `{}`, which did not pass", jobs[*earlier].name))
                    })
                })
                .or_else(|| {
                    (fail_fast && has_failure).then(|| skip("an earlier check failed".into()))
                })
                .or_else(|| job.foregone_attempt());
                running.push(index);
                terminal.started(job);
                scope.spawn(move || {
                    let send = |event| drop(sender.send((index, event)));
                    send(Event::Finished(
                        foregone.unwrap_or_else(|| run_with_retries(job, terminal, &send)),
                    ));
                });
            } else if let Ok((index, event)) = receiver.recv() {
                match event {
                    Event::Retrying(failure) => {
                        terminal.retrying(&jobs[index], &failure, retried[index].len() + 1);
                        retried[index].push(failure);
                    }
                    Event::Finished(attempt) => {
                        terminal.finished(&jobs[index], &attempt, retried[index].len());
                        has_failure |= attempt.status.is_failure();
                        running.retain(|other| *other != index);
                        last[index] = Some(attempt);
                    }
                }
            }
        }
    });
    descendants::kill(&spared);
    last.into_iter()
        .flatten()
        .zip(retried)
        .map(|(last, retried)| Outcome { last, retried })
        .collect()
}

fn run_with_retries(job: &Job<'_>, terminal: &Terminal, send: &dyn Fn(Event)) -> Attempt {
    let mut number = 1;
    loop {
        let run = || attempt(job, number);
        let result =
            if job.planned.check.settings.terminal { terminal.progress.aside(run) } else { run() };
        if !result.status.is_failure() || number > job.retries || signals::received().is_some() {
            return result;
        }
        send(Event::Retrying(result));
        number += 1;
    }
}

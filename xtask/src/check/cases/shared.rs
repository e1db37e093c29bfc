//! Runs several cases in one process, and gives each its own output, findings and launches.
//!
//! What the output cannot pin on one case, such as a crash, is settled by running the suspects
//! alone. A fault that shows only in company still fails one of them.

use super::transcript::{Finished, Transcript, Verdict};
use super::{Suite, dialect};
use crate::check::attempt::{Execution, attempt, execute};
use crate::check::judge::{Evidence, judge, observe};
use crate::check::output::Output;
use crate::check::records::Records;
use crate::check::{Attempt, Job, Status};
use crate::error::Result;
use crate::host::process::Ending;
use camino::Utf8Path;

/// Returns an attempt for each job, or `None` for one that the process never reached. At least
/// one job gets an attempt.
pub fn run_together(jobs: &[&Job<'_>]) -> Vec<Option<Attempt>> {
    match jobs[0].case.as_ref().filter(|_| jobs.len() > 1) {
        None => vec![Some(attempt(jobs[0], 1))],
        Some(case) => run(jobs, &case.suite).unwrap_or_else(|error| {
            vec![Some(Attempt::not_run(Status::Failed, error.message)); jobs.len()]
        }),
    }
}

fn run(jobs: &[&Job<'_>], suite: &Suite) -> Result<Vec<Option<Attempt>>> {
    let names: Vec<_> =
        jobs.iter().flat_map(|job| &job.case).map(|case| case.name.as_str()).collect();
    let stem = jobs[0].stem() + ".shared";
    let mut process = execute(jobs[0], &suite.command(&names), &jobs[0].environment, &stem)?;
    let transcript = suite.transcript(&Output::whole(&process.log), &names);
    let finished = Vec::from_iter(names.iter().map(|name| transcript.cases.get(*name)));
    // A failure in the output may be a program's own words, if it ran to the end and succeeded.
    let all_passed =
        matches!(process.ending, Ending::Exited(0)) && finished.iter().all(Option::is_some);
    let mut attempts = Vec::new();
    for (job, case) in jobs.iter().zip(&finished) {
        let part = case.map(|case| {
            let records = process.records.split_off(|offset| case.range.contains(&offset));
            judge_part(job, case, all_passed, records, &process.log)
        });
        let time = process.time / jobs.len() as u32;
        attempts.push(part.transpose()?.map(|attempt| Attempt { time, ..attempt }));
    }
    if matches!(process.ending, Ending::Interrupted) {
        let running = attempts.iter().position(Option::is_none).unwrap_or(0);
        attempts[running] = Some(Attempt::not_run(Status::Failed, process.ending.to_string()));
    } else {
        let is_doubtful = !all_passed && !transcript.has_sure_verdicts(suite.framework)
            || process.records.has_unplaced_launches();
        let has_bad_ending =
            is_unexplained(&process.ending, suite, &transcript, is_doubtful, &attempts);
        let rest = observe(jobs[0], &process.records);
        jobs[0].tally.costs().merge(&rest.costs);
        let suspects = suspects(&finished, is_doubtful, has_bad_ending || rest.has_failing_finding);
        settle(
            jobs,
            &mut attempts,
            &Aftermath { process, rest, suspects, has_bad_ending, is_doubtful },
        );
    }
    Ok(attempts)
}

/// Whether the process failed in a way that no case's own failure accounts for.
fn is_unexplained(
    ending: &Ending,
    suite: &Suite,
    transcript: &Transcript,
    is_doubtful: bool,
    attempts: &[Option<Attempt>],
) -> bool {
    let has_failed_case = !is_doubtful
        && transcript.cases.values().any(|it| it.verdict == Verdict::Failed)
        || attempts.iter().flatten().any(|attempt| attempt.has_failing_finding);
    match ending {
        Ending::Exited(code) => {
            !has_failed_case && !dialect::is_skip_status(suite.framework, *code)
        }
        _ => true,
    }
}

/// The cases to run alone. A process that stopped early did so in the first case that did not
/// finish, or at the end of the one before.
fn suspects(
    finished: &[Option<&Finished>],
    is_doubtful: bool,
    has_stray_fault: bool,
) -> Vec<usize> {
    let ends = || (0..finished.len()).filter_map(|index| Some((finished[index]?.range.end, index)));
    match (ends().max(), finished.iter().position(Option::is_none)) {
        (Some(_), Some(unfinished)) if is_doubtful => {
            ends().map(|it| it.1).chain([unfinished]).collect()
        }
        (Some((_, last)), Some(unfinished)) => vec![last, unfinished],
        (Some(_), None) if !is_doubtful && !has_stray_fault => Vec::new(),
        _ => (0..finished.len()).collect(),
    }
}

/// What is left of a shared process once each case has had its part.
struct Aftermath {
    process: Execution,
    /// The reports that belong to no case.
    rest: Attempt,
    suspects: Vec<usize>,
    has_bad_ending: bool,
    is_doubtful: bool,
}

fn settle(jobs: &[&Job<'_>], attempts: &mut [Option<Attempt>], aftermath: &Aftermath) {
    let Aftermath { process, rest, suspects, has_bad_ending, is_doubtful } = aftermath;
    let Some(&last_suspect) = suspects.last() else {
        // Warnings from the process's exit, such as leaks.
        let last = attempts.iter_mut().flatten().last();
        return last.into_iter().for_each(|it| it.findings.extend_from_slice(&rest.findings));
    };
    // The time limit is for one case, so it may have cut short a case that is fine.
    let timed_out = matches!(process.ending, Ending::TimedOut(_));
    let stands = |it: &Attempt| {
        it.has_failing_finding || it.status.is_failure() && !timed_out && !is_doubtful
    };
    for &index in suspects {
        attempts[index] =
            attempts[index].take().filter(stands).or_else(|| Some(attempt(jobs[index], 1)));
    }
    let alone = || suspects.iter().flat_map(|index| &attempts[*index]);
    let why = if rest.has_failing_finding && !alone().any(|it| it.has_failing_finding) {
        rest.reason.clone()
    } else if *has_bad_ending && !timed_out && !alone().any(explains_bad_ending) {
        process.ending.to_string()
    } else {
        return;
    };
    attempts[last_suspect] = Some(Attempt {
        status: Status::Failed,
        reason: format!("{why}, but only in a process that ran other cases too"),
        output: Output::whole(&process.log).excerpt(),
        log: Some(process.log.clone()),
        time: process.time,
        ..rest.clone()
    });
}

/// A case that its framework skips does not end the process, but one with a `skip-code` does.
fn explains_bad_ending(attempt: &Attempt) -> bool {
    attempt.status != Status::Passed && attempt.reason != crate::check::judge::SKIPPED_BY_FRAMEWORK
}

/// Judges a case as if its part of the output had come from a process of its own.
pub fn judge_part(
    job: &Job<'_>,
    case: &Finished,
    all_passed: bool,
    records: Records,
    log: &Utf8Path,
) -> Result<Attempt> {
    let has_failed = case.verdict == Verdict::Failed && !all_passed;
    let evidence = Evidence {
        ending: &Ending::Exited(has_failed.into()),
        records,
        output: Output { log, range: case.range.clone() },
        is_skipped: case.verdict == Verdict::Skipped,
    };
    let attempt = judge(job, &evidence)?;
    let reason = attempt.reason.replacen(
        &Ending::Exited(1).to_string(),
        "its framework says that it failed",
        1,
    );
    Ok(Attempt { reason, ..attempt })
}

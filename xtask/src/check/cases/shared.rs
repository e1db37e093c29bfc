//! Runs several cases in one process, and gives each its own output, findings and launches.
//!
//! What the output cannot pin on one case, such as a crash, is settled by running the suspects
//! alone. A fault that shows only in company still fails one of them.

use super::dialect;
use super::transcript::{Finished, Transcript, Verdict};
use crate::check::attempt::{Execution, attempt, execute};
use crate::check::judge::{Evidence, judge, observe};
use crate::check::output::Output;
use crate::check::{Attempt, Job, Status};
use crate::error::Result;
use crate::host::process::Ending;

fn name_of<'a>(job: &'a Job<'_>) -> &'a str {
    job.case.as_ref().map_or("", |case| &case.name)
}

/// Returns an attempt for each job, or `None` for one that the process never reached. At least
/// one job gets an attempt.
pub fn run_together(jobs: &[&Job<'_>]) -> Vec<Option<Attempt>> {
    run(jobs).unwrap_or_else(|error| {
        vec![Some(Attempt::not_run(Status::Failed, error.message)); jobs.len()]
    })
}

fn run(jobs: &[&Job<'_>]) -> Result<Vec<Option<Attempt>>> {
    let (first, names) = (jobs[0], Vec::from_iter(jobs.iter().map(|job| name_of(job))));
    let Some(case) = first.case.as_ref().filter(|_| jobs.len() > 1) else {
        return Ok(vec![Some(attempt(first, 1))]);
    };
    let argv = [&case.program[..], &dialect::selection(case.framework, &names)].concat();
    let mut process = execute(first, &argv, &first.environment, &(first.stem() + ".shared"))?;
    let transcript = Transcript::read(case.framework, &Output::whole(&process.log), &names);
    let finished = Vec::from_iter(names.iter().map(|name| transcript.cases.get(*name)));
    // A failure in the output may be a program's own words, if it ran to the end and succeeded.
    let all_passed =
        matches!(process.ending, Ending::Exited(0)) && finished.iter().all(Option::is_some);
    let mut attempts = Vec::new();
    for (job, case) in jobs.iter().zip(&finished) {
        let attempt =
            case.map(|case| judge_part(job, case, all_passed, &mut process)).transpose()?;
        attempts.push(attempt.map(|it| Attempt { time: process.time / jobs.len() as u32, ..it }));
    }

    let Execution { ending, records, log, time, .. } = process;
    let rest = observe(first, &records);
    let has_failed_case = finished.iter().flatten().any(|case| case.verdict == Verdict::Failed)
        || attempts.iter().flatten().any(|attempt| attempt.has_failing_finding);
    let has_bad_ending = match ending {
        Ending::Exited(code) => !has_failed_case && !dialect::is_skip_status(case.framework, code),
        _ => true,
    };
    let last = (0..jobs.len()).filter_map(|index| Some((finished[index]?.range.end, index))).max();
    let suspects: Vec<_> = match (last, finished.iter().position(Option::is_none)) {
        (_, unfinished) if matches!(ending, Ending::Interrupted) => {
            attempts[unfinished.unwrap_or(0)] =
                Some(Attempt::not_run(Status::Failed, ending.to_string()));
            return Ok(attempts);
        }
        (Some((_, last)), Some(unfinished)) => vec![last, unfinished],
        (Some((_, last)), None) if !has_bad_ending && !rest.has_failing_finding => {
            // Warnings from the process's exit, such as leaks.
            attempts[last].iter_mut().for_each(|it| it.findings.extend_from_slice(&rest.findings));
            return Ok(attempts);
        }
        _ => (0..jobs.len()).collect(),
    };

    // The time limit is for one case, so it may have cut short a case that is fine.
    let timed_out = matches!(ending, Ending::TimedOut(_));
    for &index in &suspects {
        let stands = |it: &Attempt| it.has_failing_finding || it.status.is_failure() && !timed_out;
        attempts[index] =
            attempts[index].take().filter(stands).or_else(|| Some(attempt(jobs[index], 1)));
    }
    let is_explained =
        suspects.iter().flat_map(|index| &attempts[*index]).any(|it| it.status != Status::Passed);
    let has_recurred =
        suspects.iter().flat_map(|index| &attempts[*index]).any(|it| !it.findings.is_empty());
    if rest.has_failing_finding && !has_recurred || has_bad_ending && !timed_out && !is_explained {
        let blamed = suspects[suspects.len() - 1];
        let why = if rest.has_failing_finding { rest.reason.clone() } else { ending.to_string() };
        attempts[blamed] = Some(Attempt {
            status: Status::Failed,
            reason: format!("{why}, but only in a process that ran other cases too"),
            output: Output::whole(&log).excerpt(),
            log: Some(log),
            time,
            ..rest
        });
    }
    Ok(attempts)
}

/// Judges a case as if its part of the output had come from a process of its own.
fn judge_part(
    job: &Job<'_>,
    case: &Finished,
    all_passed: bool,
    process: &mut Execution,
) -> Result<Attempt> {
    let has_failed = case.verdict == Verdict::Failed && !all_passed;
    let evidence = Evidence {
        ending: &Ending::Exited(has_failed.into()),
        records: process.records.split_off(|offset| case.range.contains(&offset)),
        output: Output { log: &process.log, range: case.range.clone() },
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

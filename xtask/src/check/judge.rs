//! Decides from a command's ending, findings and output whether its check passed.

use super::output::Output;
use super::records::Records;
use super::{Attempt, Job, Status, findings, overruns};
use crate::error::Result;
use crate::host::process::Ending;
use crate::text;

pub const SKIPPED_BY_FRAMEWORK: &str = "its framework skipped it";

/// What a job's command did.
pub struct Evidence<'a> {
    pub ending: &'a Ending,
    pub records: Records,
    pub output: Output<'a>,
    /// The test framework says that it skipped the case.
    pub is_skipped: bool,
}

/// The attempt has no time yet.
pub fn judge(job: &Job<'_>, evidence: &Evidence<'_>) -> Result<Attempt> {
    let Evidence { records, output, .. } = evidence;
    let mut attempt = observe(job, records);
    (attempt.status, attempt.reason) = decide(job, evidence, &attempt)?;
    if let Some(warning) =
        job.framework_warning(&attempt).filter(|_| attempt.status != Status::Skipped)
    {
        let separator = if attempt.reason.is_empty() { "" } else { "; " };
        attempt.reason += &format!("{separator}{warning}");
    }
    let without = |text: String, finding: &String| text.replace(&format!("{finding}\n"), "");
    attempt.output = records.printed.iter().rev().fold(output.excerpt(), without);
    attempt.log = (!job.planned.check.settings.terminal).then(|| output.log.into());
    Ok(attempt)
}

/// The verdict of the runtime's reports alone.
pub fn observe(job: &Job<'_>, records: &Records) -> Attempt {
    let mut findings = records.findings();
    // A check's name says more than its command line.
    for finding in findings.iter_mut().filter(|_| job.is_check) {
        finding.tests.retain(|test| !job.is_own_command_line(test) && job.case.is_none());
    }
    let found = findings::summary(findings.iter().filter(|finding| job.fails_on(finding)));
    let lost = (records.lost > 0).then(|| {
        format!("{} whose report was lost", text::count(records.lost as usize, "finding"))
    });
    let reason = Vec::from_iter(found.into_iter().chain(lost)).join("; ");
    let (has_failing_finding, launches) = (!reason.is_empty(), records.launches());
    Attempt {
        findings,
        stalls: records.stalls.clone(),
        costs: records.costs(),
        has_failing_finding,
        launches: (job.is_on_runtime || launches > 0).then_some(launches),
        ..Attempt::not_run(
            if has_failing_finding { Status::Failed } else { Status::Passed },
            reason,
        )
    }
}

fn decide(job: &Job<'_>, evidence: &Evidence<'_>, observed: &Attempt) -> Result<(Status, String)> {
    let (settings, ending) = (&job.planned.check.settings, evidence.ending);
    let bad_ending = match ending {
        Ending::TimedOut(_) => return Ok((Status::TimedOut, ending.to_string())),
        Ending::Interrupted | Ending::NotStarted(..) => {
            return Ok((Status::Failed, ending.to_string()));
        }
        Ending::Exited(code) => match settings.exit_code.0.filter(|it| i32::from(*it) != *code) {
            None => None,
            Some(0) => Some(ending.to_string()),
            Some(expected) => Some(format!("{ending}, not {expected}")),
        },
        Ending::Signalled(_) => Some(ending.to_string()),
    };
    if !observed.has_failing_finding
        && let Some(reason) = reason_to_skip(job, evidence)?
    {
        return Ok((Status::Skipped, reason));
    }
    let found = observed.has_failing_finding.then(|| observed.reason.clone());
    let mut failures: Vec<_> = bad_ending.into_iter().chain(found).collect();
    failures.extend(overruns(job, &observed.costs));

    // These hold for an expected failure too, which can so be pinned to its cause.
    let is_absent = |kind: &&_| observed.findings.iter().all(|finding| finding.kind != **kind);
    let absent = settings.expect_findings.iter().filter(is_absent);
    let mut unmet: Vec<_> = absent.map(|kind| format!("no {kind} finding was made")).collect();
    for (patterns, must_match) in
        [(&settings.pass_patterns, true), (&settings.fail_patterns, false)]
    {
        let verb = if must_match { "does not match" } else { "matches" };
        let results = patterns.iter().zip(evidence.output.find(patterns)?);
        let broken = results.filter(|(_, found)| found.is_some() != must_match);
        unmet.extend(broken.map(|(pattern, _)| format!("its output {verb} `{pattern}`")));
    }
    unmet.extend(job.too_few_launches(observed));
    Ok(match (settings.expect_fail, failures.is_empty(), unmet.is_empty()) {
        (false, true, true) => (Status::Passed, String::new()),
        (true, false, true) => (Status::ExpectedFailure, failures.join("; ")),
        (true, true, _) => (Status::Failed, "it succeeded, but was expected to fail".into()),
        _ => (Status::Failed, [failures, unmet].concat().join("; ")),
    })
}

fn reason_to_skip(job: &Job<'_>, evidence: &Evidence<'_>) -> Result<Option<String>> {
    let (settings, ending) = (&job.planned.check.settings, evidence.ending);
    Ok(match ending {
        Ending::Exited(_) if evidence.is_skipped => Some(SKIPPED_BY_FRAMEWORK.into()),
        Ending::Exited(code) if settings.skip_code.map(i32::from) == Some(*code) => {
            Some(format!("it {ending}"))
        }
        Ending::Exited(_) => {
            let line = evidence.output.find(&settings.skip_patterns)?.into_iter().flatten().next();
            line.map(|line| format!("its output has `{line}`"))
        }
        _ => None,
    })
}

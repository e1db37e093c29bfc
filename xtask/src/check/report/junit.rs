//! The JUnit report.

use crate::check::{Attempt, Job, Outcome, Status, render};
use crate::error::{Cannot, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::time::Duration;

/// XML allows these two nowhere, and `quick-junit` removes only control characters.
fn legal(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn rerun(attempt: &Attempt) -> TestRerun {
    let mut rerun = TestRerun::new(NonSuccessKind::Failure);
    rerun
        .set_time(attempt.time)
        .set_message(legal(&attempt.reason))
        .set_description(legal(&render(&attempt.findings)))
        .set_system_out(legal(&attempt.output));
    rerun
}

fn case(project: &str, job: &Job<'_>, outcome: &Outcome) -> TestCase {
    let Attempt { status, reason, output, findings, .. } = &outcome.last;
    let mut result = match status {
        Status::Passed | Status::ExpectedFailure => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed | Status::TimedOut => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let findings = legal(&render(findings));
    result.set_message(legal(reason)).add_reruns(outcome.retried.iter().map(rerun));
    if status.is_failure() {
        result.set_type(if *status == Status::TimedOut { "timeout" } else { "failure" });
        result.set_description(format!("{findings}reproduce: {}", legal(&job.reproduce)));
    }
    let mut case = TestCase::new(legal(&job.name), result);
    case.set_classname(legal(project)).set_time(outcome.time());
    if !output.is_empty() {
        case.set_system_out(legal(output));
    }
    if !status.is_failure() && !findings.is_empty() {
        case.set_system_err(findings);
    }
    case
}

pub fn junit(
    project: &str,
    jobs: &[Job<'_>],
    outcomes: &[Outcome],
    time: Duration,
) -> Result<String> {
    let mut suite = TestSuite::new(legal(project));
    suite.set_time(time).add_test_cases(
        jobs.iter().zip(outcomes).map(|(job, outcome)| case(project, job, outcome)),
    );
    let mut report = Report::new(legal(project));
    report.set_time(time).add_test_suite(suite);
    report.to_string().cannot("make", "the JUnit report")
}

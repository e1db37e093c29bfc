//! The JUnit report.

use crate::check::{Attempt, Job, Outcome, Status, findings};
use crate::error::{Cannot, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::collections::BTreeMap;
use std::time::Duration;

/// XML allows these two nowhere, and `quick-junit` removes only control characters.
fn legal(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// The findings, and where the work-items were at a time-out.
fn description(job: &Job<'_>, attempt: &Attempt) -> String {
    let findings = findings::render(&attempt.findings, job.fail_on);
    legal(&(findings + &findings::display_stalls(&attempt.stalls)))
}

fn rerun(job: &Job<'_>, attempt: &Attempt) -> TestRerun {
    let mut rerun = TestRerun::new(NonSuccessKind::Failure);
    rerun
        .set_time(attempt.time)
        .set_message(legal(&attempt.reason))
        .set_description(description(job, attempt))
        .set_system_out(legal(&attempt.output));
    rerun
}

fn case(project: &str, job: &Job<'_>, outcome: &Outcome) -> TestCase {
    let Attempt { status, reason, output, launches, .. } = &outcome.last;
    let mut result = match status {
        Status::Passed | Status::ExpectedFailure => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed | Status::TimedOut => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let findings = description(job, &outcome.last);
    result
        .set_message(legal(reason))
        .add_reruns(outcome.retried.iter().map(|attempt| rerun(job, attempt)));
    if status.is_failure() {
        result.set_type(if *status == Status::TimedOut { "timeout" } else { "failure" });
        result.set_description(format!("{findings}reproduce: {}", legal(&job.reproduce())));
    }
    let mut case = TestCase::new(legal(&job.name()), result);
    case.set_classname(legal(project)).set_time(outcome.time());
    case.add_properties(launches.map(|count| ("launches".to_owned(), count.to_string())));
    if !output.is_empty() {
        case.set_system_out(legal(output));
    }
    if !status.is_failure() && !findings.is_empty() {
        case.set_system_err(findings);
    }
    case
}

/// For `run`: a failure for each of the command's own tests that made a finding.
fn failed_tests(project: &str, job: &Job<'_>, attempt: &Attempt) -> Vec<TestCase> {
    let mut by_test = BTreeMap::<_, Vec<_>>::new();
    for finding in attempt.findings.iter().filter(|finding| job.fails_on(finding)) {
        let plain = cacl_protocol::Finding { tests: Vec::new(), count: 1, ..finding.clone() };
        for test in finding.tests.iter().filter(|test| !job.is_own_command_line(test)) {
            by_test.entry(test).or_default().push(plain.clone());
        }
    }
    let case = |(test, found): (&String, Vec<_>)| {
        let mut result = TestCaseStatus::non_success(NonSuccessKind::Failure);
        result.set_type("finding").set_message(findings::summary(&found).unwrap_or_default());
        result.set_description(legal(&findings::render(&found, job.fail_on)));
        let mut case = TestCase::new(legal(test), result);
        case.set_classname(legal(project));
        case
    };
    by_test.into_iter().map(case).collect()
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
    for (job, outcome) in jobs.iter().zip(outcomes).filter(|(job, _)| !job.is_check) {
        suite.add_test_cases(failed_tests(project, job, &outcome.last));
    }
    let mut report = Report::new(legal(project));
    report.set_time(time).add_test_suite(suite);
    report.to_string().cannot("make", "the JUnit report")
}

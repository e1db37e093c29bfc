//! Decides from a command's ending, findings and output whether its check passed.

use super::{Job, Records, Status};
use crate::host::process::Ending;
use crate::text;

/// Returns the status and its reason.
pub fn judge(job: &Job<'_>, ending: &Ending, records: &Records, output: &str) -> (Status, String) {
    let settings = &job.planned.check.settings;
    let unexpected: Vec<_> = records
        .failing(job.fail_on)
        .filter(|finding| !settings.expect_findings.contains(&finding.kind))
        .collect();
    let skip = settings.skip_patterns.iter().find_map(|pattern| pattern.find(output));
    let bad_ending = match ending {
        Ending::TimedOut(_) => return (Status::TimedOut, ending.to_string()),
        Ending::Interrupted | Ending::NotStarted(..) => {
            return (Status::Failed, ending.to_string());
        }
        Ending::Exited(code)
            if unexpected.is_empty() && settings.skip_code.map(i32::from) == Some(*code) =>
        {
            return (Status::Skipped, format!("it {ending}"));
        }
        Ending::Exited(code) if *code == i32::from(settings.exit_code) => None,
        Ending::Exited(_) if settings.exit_code != 0 => {
            Some(format!("{ending}, not {}", settings.exit_code))
        }
        Ending::Exited(_) | Ending::Signalled(_) => Some(ending.to_string()),
    };
    if let Some(found) =
        skip.filter(|_| unexpected.is_empty() && matches!(ending, Ending::Exited(_)))
    {
        return (Status::Skipped, format!("its output has `{}`", found.as_str()));
    }
    let mut kinds: Vec<_> = unexpected.iter().map(|finding| finding.kind.name()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let found = (!kinds.is_empty())
        .then(|| format!("{} ({})", text::count(unexpected.len(), "finding"), kinds.join(", ")));
    let failures: Vec<_> = bad_ending.into_iter().chain(found).collect();

    // These hold for an expected failure too, which can so be pinned to its cause.
    let absent = settings
        .expect_findings
        .iter()
        .filter(|kind| records.findings.iter().all(|finding| finding.kind != **kind));
    let mut unmet: Vec<_> = absent.map(|kind| format!("no {kind} finding was made")).collect();
    unmet.extend(
        settings
            .pass_patterns
            .iter()
            .filter(|pattern| !pattern.is_match(output))
            .map(|pattern| format!("its output does not match `{pattern}`")),
    );
    unmet.extend(
        settings
            .fail_patterns
            .iter()
            .filter(|pattern| pattern.is_match(output))
            .map(|pattern| format!("its output matches `{pattern}`")),
    );
    match (settings.expect_fail, failures.is_empty(), unmet.is_empty()) {
        (false, true, true) => (Status::Passed, String::new()),
        (true, false, true) => (Status::ExpectedFailure, failures.join("; ")),
        (true, true, _) => (Status::Failed, "it succeeded, but was expected to fail".into()),
        _ => (Status::Failed, [failures, unmet].concat().join("; ")),
    }
}

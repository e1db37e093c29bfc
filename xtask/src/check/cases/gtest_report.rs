//! GoogleTest's XML report, which has the verdicts even if a program has replaced the console printer.

use super::transcript::Verdict;
use crate::check::Job;
use crate::files;
use camino::Utf8PathBuf;

const VARIABLE: &str = "GTEST_OUTPUT";

fn path(job: &Job<'_>) -> Utf8PathBuf {
    job.project.private_dir().join(format!("logs/{}.xml", job.stem()))
}

/// Makes a case write the report, unless the user wants it elsewhere.
pub fn request(job: &mut Job<'_>) {
    files::remove(&path(job)).ok();
    if job.environment.get(VARIABLE).is_none() {
        job.environment.set(VARIABLE, format_args!("xml:{}", path(job)));
    }
}

/// `None` if the case did not run. The exit status tells of a failure, so this does not.
pub fn verdict(job: &Job<'_>, name: &str) -> Option<Verdict> {
    let (suite, case) = name.split_once('.')?;
    let marks = [format!("<testcase name=\"{case}\" "), format!(" classname=\"{suite}\"")];
    let report = files::read_output(path(job));
    let tag = report.lines().find(|line| marks.iter().all(|mark| line.contains(mark)))?;
    let is_skipped = tag.contains(" result=\"skipped\"");
    let verdict = if is_skipped { Verdict::Skipped } else { Verdict::Passed };
    // A case that was chosen but never started has the time stamp of 1970, or none.
    let has_started = !tag.contains(" timestamp=\"19") && tag.contains(" status=\"run\"");
    has_started.then_some(verdict)
}

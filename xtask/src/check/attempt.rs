//! Runs a job's command once, and gathers its log and what the runtime reported.

use super::judge::judge;
use super::{Attempt, Job, Records, Status, intercept};
use crate::error::{Cannot, Result};
use crate::host::{Environment, process};
use crate::{files, text};
use camino::Utf8Path;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::{fs::File, time::Instant};

/// How much of a log's end goes into reports.
const EXCERPT_BYTES: usize = 64 << 10;

/// `number` counts from 1.
pub fn attempt(job: &Job<'_>, number: u32) -> Attempt {
    let suffix = if number > 1 { format!(".try{number}") } else { String::new() };
    let stem = text::file_name_for(&job.name) + &suffix;
    let attempt = match intercept::is_on(job.project) {
        true => intercept::run_stages(job, &stem),
        false => run(job, &job.environment, &stem),
    };
    attempt.unwrap_or_else(|error| Attempt::not_run(Status::Failed, error.message))
}

/// `stem` names the log.
pub fn run(job: &Job<'_>, environment: &Environment, stem: &str) -> Result<Attempt> {
    let (settings, private) = (&job.planned.check.settings, job.project.private_dir());
    let (log, reports) =
        (private.join(format!("logs/{stem}.log")), private.join("reports").join(stem));
    files::empty_dir(&reports)?;
    files::create_dir(files::parent(&log))?;
    files::remove(&log)?;
    if job.planned.directory.starts_with(&job.project.build_dir) {
        files::create_dir(&job.planned.directory)?;
    }
    job.planned.directory.metadata().cannot("run in", &job.planned.directory)?;
    let mut command = Command::new(&job.argv[0]);
    command.args(&job.argv[1..]).current_dir(&job.planned.directory);
    environment.apply(&mut command);
    command.env(cacl_protocol::env::REPORT_DIR, &reports);
    if !settings.terminal {
        // A file, unlike a pipe, cannot fill up or be held open by a stray grandchild.
        let open = || File::options().create(true).append(true).open(&log).cannot("create", &log);
        command.stdin(Stdio::null()).stdout(open()?).stderr(open()?);
    }

    let (started, mut kernels) = (Instant::now(), Vec::new());
    let ending = process::run(command, job.timeout, settings.terminal, || {
        kernels.extend(Records::running_kernels(&reports))
    });
    let time = started.elapsed();
    let records = Records::read(&reports, job.sources, &settings.suppress);
    files::remove_dir(&reports).ok();

    let has_patterns =
        settings.pass_patterns.len() + settings.fail_patterns.len() + settings.skip_patterns.len()
            > 0;
    let whole = if has_patterns { read_end(&log, usize::MAX) } else { String::new() };
    let (status, mut reason) = judge(job, &ending, &records, &whole);
    if !kernels.is_empty() {
        reason += &format!(" while running kernel {}", kernels.join(", "));
    }
    let excerpt = read_end(&log, EXCERPT_BYTES);
    let output = records
        .printed
        .iter()
        .rev()
        .fold(excerpt, |output, finding| output.replace(&format!("{finding}\n"), ""));
    let Records { findings, coverage, .. } = records;
    Ok(Attempt {
        status,
        reason,
        time,
        log: (!settings.terminal).then_some(log),
        output,
        findings,
        coverage,
    })
}

fn read_end(log: &Utf8Path, limit: usize) -> String {
    let mut bytes = Vec::new();
    let read = File::open(log).and_then(|mut file| {
        let skipped = file.metadata()?.len().saturating_sub(limit as u64);
        file.seek(SeekFrom::Start(skipped))?;
        file.take(limit as u64).read_to_end(&mut bytes).map(|_| skipped)
    });
    let notice = read
        .ok()
        .filter(|skipped| *skipped > 0)
        .map(|skipped| format!("[the log has {skipped} bytes before this]\n"));
    notice.unwrap_or_default() + &String::from_utf8_lossy(&bytes)
}

//! Runs a job's command once, and gathers its log and what the runtime reported.

use super::judge::{Evidence, judge};
use super::output::Output;
use super::records::Records;
use super::{Attempt, Inbox, Job, Status, cases, intercept};
use crate::error::{Cannot, Result};
use crate::files;
use crate::host::Environment;
use crate::host::process::{self, Ending};
use cacl_protocol::Listener;
use camino::Utf8PathBuf;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// `number` counts from 1.
pub fn attempt(job: &Job<'_>, number: u32) -> Attempt {
    let suffix = if number > 1 { format!(".try{number}") } else { String::new() };
    let stem = job.stem() + &suffix;
    let attempt = match intercept::is_on(job.project) {
        true => intercept::run_stages(job, &stem),
        false => run(job, &job.environment, &stem),
    };
    attempt.unwrap_or_else(|error| Attempt::not_run(Status::Failed, error.message))
}

/// `stem` names the log.
pub fn run(job: &Job<'_>, environment: &Environment, stem: &str) -> Result<Attempt> {
    let Execution { ending, time, log, records, kernels } =
        execute(job, &job.argv, environment, stem)?;
    let evidence =
        Evidence { ending: &ending, records, output: Output::whole(&log), is_skipped: false };
    let attempt = match &job.case {
        Some(case) => cases::judge_alone(job, case, evidence)?,
        None => judge(job, &evidence)?,
    };
    Ok(Attempt { time, reason: attempt.reason + &kernels, ..attempt })
}

pub struct Execution {
    pub ending: Ending,
    pub time: Duration,
    pub log: Utf8PathBuf,
    pub records: Records,
    /// Words on the kernels that were running at a time-out.
    pub kernels: String,
}

/// Runs any command in a job's directory, with its time limit.
pub fn execute(
    job: &Job<'_>,
    argv: &[String],
    environment: &Environment,
    stem: &str,
) -> Result<Execution> {
    let (settings, private) = (&job.planned.check.settings, job.project.private_dir());
    let log = private.join(format!("logs/{stem}.log"));
    let inbox = Inbox::create(&job.reports_dir().join(stem))?;
    files::create_dir(files::parent(&log))?;
    files::remove(&log)?;
    if job.directory.starts_with(&job.project.build_dir) {
        files::create_dir(&job.directory)?;
    }
    job.directory.metadata().cannot("run in", &job.directory)?;
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).current_dir(&job.directory);
    environment.apply(&mut command);
    let cases_log = job.case.as_ref().map(|_| log.clone().into());
    inbox.listen_to(&mut command, Listener { log: cases_log, ..Listener::default() })?;
    if !settings.terminal {
        // A file, unlike a pipe, cannot fill up or be held open by a stray grandchild.
        let open = || File::options().create(true).append(true).open(&log).cannot("create", &log);
        command.stdin(Stdio::null()).stdout(open()?).stderr(open()?);
    }

    let (started, mut kernels) = (Instant::now(), String::new());
    let ending = process::run(command, job.timeout, settings.terminal, || {
        kernels = inbox.stop_kernels();
    });
    Ok(Execution { ending, time: started.elapsed(), log, records: inbox.collect(job), kernels })
}

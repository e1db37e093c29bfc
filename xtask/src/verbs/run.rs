//! `run` and `env`: a check's environment, for any command.

use super::check::other_drivers;
use crate::check::{
    self, Attempt, Coverage, Inbox, Job, Outcome, Placer, Setting, SourceFiles, Status, Tally,
    report,
};
use crate::cli::{EnvironmentArgs, RunArgs, Shared};
use crate::error::{Cannot, Error, Result};
use crate::host::process::{self, Ending};
use crate::host::{descendants::Descendants, signals};
use crate::plan::PlannedCheck;
use crate::project::{Opening, Project};
use crate::replay::Destination;
use crate::{files, text};
use cacl_protocol::{Listener, env};
use camino::Utf8PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

/// How long `run` waits for the processes that its command leaves behind.
const WAIT_FOR_ANY: Duration = Duration::from_secs(2);
/// The same, while one of them has the runtime loaded.
const WAIT_FOR_OPENCL: Duration = Duration::from_secs(60);

pub(super) fn open(shared: &Shared, args: &EnvironmentArgs) -> Result<Project> {
    Project::open(
        shared,
        Opening { manifest_optional: true, prefer_loader: !args.conditions.icd.is_empty() },
    )
}

fn chosen<'a>(project: &'a Project, args: &EnvironmentArgs) -> Result<&'a PlannedCheck> {
    let checks = &project.plan.checks;
    let found = match &args.check {
        Some(name) => checks.iter().find(|planned| planned.check.name.text == *name),
        None => project.plan.default_check.as_ref(),
    };
    let names = checks.iter().map(|planned| planned.check.name.text.as_str());
    found.ok_or_else(|| {
        project.manifest.unknown("check", args.check.as_deref().unwrap_or_default(), None, names)
    })
}

/// Builds what the environment and `wanted` need, and makes a job with no command yet.
pub(super) fn prepare<'a>(
    sources: &'a SourceFiles<'a>,
    tally: &'a Tally,
    args: &EnvironmentArgs,
    mut wanted: Vec<Utf8PathBuf>,
) -> Result<Job<'a>> {
    let project = sources.project;
    let (planned, conditions) = (chosen(project, args)?, &args.conditions);
    let drivers = other_drivers(std::slice::from_ref(project), conditions)?;
    if drivers.len() > 1 {
        let names = Vec::from_iter(drivers.iter().map(|driver| driver.origin.as_str()));
        let error = Error::usage("only `check` takes several drivers");
        return Err(error.help(format!("choose one of {}", names.join(", "))));
    }
    let _lock = project.lock()?;
    wanted.extend_from_slice(&planned.needs);
    if drivers.is_empty() {
        wanted.extend_from_slice(&project.plan.runtime_files);
    }
    project.build(&wanted)?;
    let (driver, device) =
        Placer::default().place(project, planned, conditions, &drivers)?.swap_remove(0);
    let device = device.map_err(Error::failed)?;
    let setting =
        Setting { project, planned, conditions, driver: &driver, device: device.as_ref() };
    if let Some(problem) = Placer::default().loader_problem(&setting)? {
        return Err(Error::failed(problem));
    }
    Job::new(&setting, planned, sources, tally)
}

pub fn env(shared: &Shared, args: &EnvironmentArgs, json: bool) -> Result {
    let (project, tally) = (open(shared, args)?, Tally::default());
    let environment =
        prepare(&SourceFiles::new(&project, &[])?, &tally, args, Vec::new())?.environment;
    if json {
        println!("{:#}", serde_json::json!(environment));
        return Ok(());
    }
    for (name, value) in &environment.0 {
        println!(
            "{}",
            value.as_ref().map_or(format!("unset {name}"), |value| format!(
                "export {name}={}",
                text::quote(value)
            ))
        );
    }
    Ok(())
}

/// The job for a command. What that names, as a target or by its path, is built first, with `wanted`.
pub(super) fn command_job<'a>(
    sources: &'a SourceFiles<'a>,
    tally: &'a Tally,
    args: &EnvironmentArgs,
    command: &[String],
    mut wanted: Vec<Utf8PathBuf>,
) -> Result<Job<'a>> {
    let (project, here) = (sources.project, files::current_dir()?);
    let programs = || project.plan.goals.iter().filter(|goal| goal.kind == "executable");
    wanted.extend(command.iter().map(|word| files::join(&here, word)));
    wanted.extend(
        programs().filter(|goal| command.contains(&goal.name)).flat_map(|goal| goal.files.clone()),
    );
    let mut job = prepare(sources, tally, args, wanted)?;
    let argv = match programs().find(|goal| goal.name == command[0]) {
        Some(goal) => {
            [&project.toolchain.emulator[..], &[goal.files[0].to_string()], &command[1..]].concat()
        }
        None => command.to_vec(),
    };
    if !project.manifest.at.file().is_file() && project.shared.link.is_empty() {
        // Every loader finds the driver through OCL_ICD_VENDORS. With this variable too, the one in
        // PyOpenCL's wheels lists the platform twice, and a suite runs each test twice.
        job.environment.remove("OCL_ICD_FILENAMES");
    }
    Ok(Job { is_check: false, argv, directory: here, ..job })
}

pub fn run(shared: &Shared, args: &RunArgs) -> Result {
    let (coverage, command) = (args.reports.coverage.as_deref(), &args.command[..]);
    let (project, tally) = (open(shared, &args.environment)?, Tally::default());
    let sources = SourceFiles::new(&project, &args.reports.sources)?;
    let recording = Destination::choose(&args.recording)?;
    if !shared.dry_run {
        report::clear_paths(&args.reports)?;
    }
    let wanted = coverage
        .map(|_| [Coverage::modules(&project), project.plan.runtime_files.clone()].concat());
    let job =
        command_job(&sources, &tally, &args.environment, command, wanted.unwrap_or_default())?;
    if shared.dry_run {
        println!("{}", text::command_line(&job.argv));
        return Ok(());
    }
    let mut job = Job {
        timeout: args.timeout,
        min_launches: args.min_launches.unwrap_or(job.min_launches),
        rerun: (std::env::args().collect(), Vec::new()).into(),
        ..job
    };
    let is_measured = report::ask_for_measures(&args.reports, &mut job.environment);

    recording.iter().try_for_each(|it| it.create([&mut job.environment]))?;
    let (ending, last) = execute(&job)?;
    report::show_findings(&job, &last, job.environment.get(env::DETECT).is_some() || is_measured);
    recording.iter().for_each(|it| it.finish(&sources.root));
    let (time, reason) = (last.time, last.reason.clone());
    let (jobs, outcomes) = ([job], [Outcome { last, retried: Vec::new(), was_held_back: false }]);
    report::warn_of_unused_rules(&jobs, &outcomes, &tally);
    report::write(&args.reports, &project.manifest.name, &jobs, &outcomes, time)?;
    if is_measured {
        // The command has had the signal, and it must not stop the helpers that this starts.
        let signal = signals::take();
        eprint!("{}", report::write_measures(&args.reports, &sources, &jobs, &outcomes, &tally)?);
        signal.into_iter().for_each(signals::pretend);
    }
    let failure = Error::failed(format_args!("{} {reason}", command[0]));
    match ending {
        Ending::Exited(0) if reason.is_empty() => Ok(()),
        Ending::Exited(0) | Ending::NotStarted(..) => Err(Error::failed(reason)),
        Ending::Exited(code) => Err(Error::silent(code.try_into().unwrap_or(1))),
        Ending::Signalled(signal) => Err(Error { status: 128 + signal as u8, ..failure }),
        Ending::Interrupted => signals::stop_if_received().and(Err(failure)),
        Ending::TimedOut(_) => Err(failure),
    }
}

fn execute(job: &Job<'_>) -> Result<(Ending, Attempt)> {
    let private = job.project.private_dir();
    let directory = tempfile::tempdir_in(&private).cannot("create a directory in", &private)?;
    let inbox = Inbox::create(&files::utf8(directory.path().into())?)?;
    let mut command = Command::new(&job.argv[0]);
    job.environment.apply(command.args(&job.argv[1..]));
    inbox.listen_to(&mut command, Listener { shows_findings: true, ..Listener::default() })?;

    let (started, mut kernels) = (Instant::now(), String::new());
    signals::watch();
    let descendants = Descendants::track();
    let ending = match job.timeout {
        None => process::run_in_foreground(command),
        Some(_) => process::run(command, job.timeout, true, || kernels = inbox.stop_kernels()),
    };
    let time = started.elapsed();
    if job.timeout.is_some() {
        descendants.kill();
    } else if !await_survivors(&descendants, &inbox) {
        // They are not killed, as they may be servers that the user wants.
        eprintln!(
            "warning: the command left processes running; they print their own findings, which cannot fail this run"
        );
    }
    let observed = check::observe(job, &inbox.collect(job));
    let bad_ending = (!matches!(ending, Ending::Exited(0))).then(|| format!("{ending}{kernels}"));
    let found =
        observed.has_failing_finding.then(|| format!("the runtime reported {}", observed.reason));
    let reasons = [bad_ending, found, job.too_few_launches(&observed)];
    let reasons = reasons.into_iter().flatten().chain(check::overruns(job, &observed.costs));
    let reason = Vec::from_iter(reasons).join("; ");
    let status = match ending {
        Ending::TimedOut(_) => Status::TimedOut,
        _ if reason.is_empty() => Status::Passed,
        _ => Status::Failed,
    };
    Ok((ending, Attempt { status, reason, time, ..observed }))
}

/// Waits for the processes that the command left behind, as they may yet make findings. Returns
/// whether all have ended.
fn await_survivors(descendants: &Descendants, inbox: &Inbox) -> bool {
    let (started, mut has_told) = (Instant::now(), false);
    // A script may be between two of its OpenCL programs, so each one renews the short wait.
    let mut last_use = started;
    while descendants.any_alive() {
        if inbox.is_in_use() {
            last_use = Instant::now();
            if started.elapsed() > WAIT_FOR_ANY && !std::mem::replace(&mut has_told, true) {
                eprintln!("cacl: waiting for an OpenCL process that the command left running");
            }
        }
        let is_over = last_use.elapsed() > WAIT_FOR_ANY || started.elapsed() > WAIT_FOR_OPENCL;
        if is_over || signals::received().is_some() {
            return false;
        }
        std::thread::sleep(signals::POLL);
    }
    true
}

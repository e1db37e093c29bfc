//! `run` and `env`: a check's environment, for any command.

use super::check::other_drivers;
use crate::check::{self, Coverage, Placer, Records, Setting, SourceFiles};
use crate::cli::{EnvironmentArgs, RunArgs, Shared};
use crate::error::{Cannot, Error, Result};
use crate::host::{
    Environment,
    process::{Ending, run_in_foreground},
};
use crate::plan::PlannedCheck;
use crate::project::{Opening, Project};
use crate::{files, text};
use cacl_protocol::{Kinds, env};
use camino::Utf8PathBuf;
use std::process::Command;

fn open(shared: &Shared, args: &EnvironmentArgs) -> Result<Project> {
    if args.conditions.icd.len() > 1 {
        return Err(Error::usage("only `check` takes several drivers"));
    }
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

/// Builds what the environment and `wanted` need. Also returns the advisory kinds that fail.
fn prepare(
    project: &Project,
    args: &EnvironmentArgs,
    mut wanted: Vec<Utf8PathBuf>,
) -> Result<(Environment, Kinds)> {
    let (planned, conditions) = (chosen(project, args)?, &args.conditions);
    let drivers = other_drivers(std::slice::from_ref(project), conditions)?;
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
    Ok((setting.environment()?, setting.fail_on()))
}

pub fn env(shared: &Shared, args: &EnvironmentArgs, json: bool) -> Result {
    let (environment, _) = prepare(&open(shared, args)?, args, Vec::new())?;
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

pub fn run(shared: &Shared, args: &RunArgs) -> Result {
    let (coverage, command) = (args.coverage.as_deref(), &args.command[..]);
    let args = &args.environment;
    let project = open(shared, args)?;
    // What the command names, as a target or by its path, is built first.
    let programs = || project.plan.goals.iter().filter(|goal| goal.kind == "executable");
    let here = files::current_dir()?;
    let mut wanted: Vec<_> = command.iter().map(|word| files::join(&here, word)).collect();
    wanted.extend(
        programs().filter(|goal| command.contains(&goal.name)).flat_map(|goal| goal.files.clone()),
    );
    if coverage.is_some() {
        wanted.extend([Coverage::modules(&project), project.plan.runtime_files.clone()].concat());
    }
    let (environment, fail_on) = prepare(&project, args, wanted)?;
    let argv = match programs().find(|goal| goal.name == command[0]) {
        Some(goal) => {
            [&project.toolchain.emulator[..], &[goal.files[0].to_string()], &command[1..]].concat()
        }
        None => command.to_vec(),
    };
    if shared.dry_run {
        println!("{}", text::command_line(&argv));
        return Ok(());
    }

    let reports = tempfile::tempdir_in(project.private_dir())
        .cannot("create a directory in", project.private_dir())?;
    let mut process = Command::new(&argv[0]);
    environment.apply(&mut process);
    process
        .args(&argv[1..])
        .env(env::REPORT_DIR, reports.path())
        .envs(coverage.map(|_| (env::COVERAGE, "1")));
    let ending = run_in_foreground(process);

    let sources = SourceFiles::new(&project);
    let records = Records::read(
        &files::utf8(reports.path().into())?,
        &sources,
        &chosen(&project, args)?.check.settings.suppress,
    );
    check::report::annotate_findings(&records.findings, fail_on);
    let failing = records.failing(fail_on).count();
    if let Some(path) = coverage {
        eprint!("{}", records.coverage.write(path, &sources)?);
    }
    match ending {
        Ending::Exited(0) if failing == 0 => Ok(()),
        // The runtime has printed them.
        Ending::Exited(0) => Err(Error::failed(format_args!(
            "the runtime reported {}",
            text::count(failing, "finding")
        ))),
        Ending::Exited(code) => Err(Error::silent(code as u8)),
        Ending::Signalled(signal) => Err(Error {
            status: 128 + signal as u8,
            ..Error::failed(format_args!("{} {ending}", argv[0]))
        }),
        _ => Err(Error::failed(ending)),
    }
}

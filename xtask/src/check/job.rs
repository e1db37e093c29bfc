//! Expands checks into jobs: one for each link mode, driver and chosen device.

use super::reproduce::reproduce;
use super::{Attempt, Placer, Setting, SourceFiles, Status};
use crate::cli::CheckArgs;
use crate::device::Driver;
use crate::error::Result;
use crate::host::Environment;
use crate::manifest::{DeviceChoice, TargetKind};
use crate::plan::PlannedCheck;
use crate::project::Project;
use crate::text;
use cacl_protocol::Kinds;
use camino::Utf8PathBuf;
use std::{collections::HashMap, ops::Range, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1500);

pub struct Job<'a> {
    /// The check's name, and what tells its jobs apart.
    pub name: String,
    pub project: &'a Project,
    pub planned: &'a PlannedCheck,
    pub sources: &'a SourceFiles<'a>,
    pub argv: Vec<String>,
    pub environment: Environment,
    pub fail_on: Kinds,
    pub timeout: Option<Duration>,
    pub retries: u32,
    /// Positions of the jobs that must pass first.
    pub after: Vec<usize>,
    /// Set for a job that cannot run.
    pub foregone: Option<(Status, String)>,
    pub reproduce: String,
}

impl Job<'_> {
    pub fn foregone_attempt(&self) -> Option<Attempt> {
        self.foregone.clone().map(|(status, reason)| Attempt::not_run(status, reason))
    }

    pub fn runs_alone(&self) -> bool {
        let settings = &self.planned.check.settings;
        self.foregone.is_none() && (settings.terminal || settings.exclusive)
    }
}

#[derive(Default)]
pub struct Jobs<'a> {
    pub list: Vec<Job<'a>>,
    placer: Placer,
}

impl<'a> Jobs<'a> {
    /// Adds jobs for checks that are in dependency order. `unbuilt` are files whose build failed.
    pub fn add(
        &mut self,
        sources: &'a SourceFiles<'a>,
        checks: &[usize],
        args: &CheckArgs,
        drivers: &[Driver],
        unbuilt: &[Utf8PathBuf],
    ) -> Result {
        let (project, conditions) = (sources.project, &args.conditions);
        let mut jobs_of: HashMap<usize, Range<usize>> = HashMap::new();
        for &index in checks {
            let (planned, first) = (&project.plan.checks[index], self.list.len());
            let settings = &planned.check.settings;
            let placements = self.placer.place(project, planned, conditions, drivers)?;
            let missing = planned.needs.iter().find(|file| unbuilt.contains(file));
            for (driver, device) in &placements {
                let setting = Setting {
                    project,
                    planned,
                    conditions,
                    driver,
                    device: device.as_ref().ok().and_then(Option::as_ref),
                };
                let mut environment = setting.environment()?;
                if args.coverage.is_some() {
                    environment.set(cacl_protocol::env::COVERAGE, 1);
                }
                let failed = missing.map(|file| {
                    (Status::Failed, format!("{} did not build", project.relative(file)))
                });
                let is_blind =
                    !settings.expect_findings.is_empty() && !driver.is(&project.plan.runtime);
                let blind = is_blind.then(|| {
                    "it expects findings, which only this build's runtime makes".to_owned()
                });
                let skipped = device.as_ref().err().cloned().or(blind);
                let foregone = failed.or(skipped.map(|reason| (Status::Skipped, reason)));
                let mut argv: Vec<_> =
                    planned.check.command.iter().map(|word| setting.expand(word)).collect();
                if foregone.is_none() {
                    locate_program(&mut argv[0], &setting, &environment)?;
                }
                self.list.push(Job {
                    name: job_name(&setting, drivers),
                    argv: [planned.prefix.clone(), argv].concat(),
                    fail_on: setting.fail_on(),
                    timeout: settings
                        .timeout
                        .or(args.timeout)
                        .or((!settings.terminal).then_some(DEFAULT_TIMEOUT)),
                    retries: settings.retries.or(args.retries).unwrap_or(0),
                    after: planned
                        .after
                        .iter()
                        .flat_map(|earlier| jobs_of[earlier].clone())
                        .collect(),
                    reproduce: reproduce(&setting, args)?,
                    project,
                    planned,
                    sources,
                    environment,
                    foregone,
                });
            }
            jobs_of.insert(index, first..self.list.len());
        }
        Ok(())
    }
}

fn job_name(setting: &Setting<'_>, drivers: &[Driver]) -> String {
    let origin = &setting.driver.origin;
    let namesakes =
        drivers.iter().filter(|other| other.origin.file_name() == origin.file_name()).count();
    let label = origin.file_name().filter(|_| namesakes == 1).unwrap_or(origin.as_str());
    let (project, check) = (setting.project, &setting.planned.check);
    let device = setting.device.filter(|_| check.settings.run_on == Some(DeviceChoice::Each));
    let details = [
        (project.build_dir != project.top_dir).then(|| project.manifest.link.name().to_owned()),
        (drivers.len() > 1).then(|| label.into()),
        device.map(|device| {
            format!("device {}.{}: {}", device.platform_index, device.index, device.name)
        }),
    ];
    match details.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        details if details.is_empty() => check.name.text.clone(),
        details => format!("{} ({details})", check.name.text),
    }
}

/// A bare name that is not on `PATH` may be a file beside the manifest, or a mistyped target.
fn locate_program(
    program: &mut String,
    setting: &Setting<'_>,
    environment: &Environment,
) -> Result {
    if program.contains('/') || which::which_in(&program, environment.get("PATH"), "/").is_ok() {
        return Ok(());
    }
    let (manifest, at) = (&setting.project.manifest, &setting.planned.check.command[0].at);
    let beside = at.directory().join(&program);
    let executables =
        manifest.entries.targets.iter().filter(|target| target.kind == TargetKind::Executable);
    let names = executables.map(|target| target.name.text.as_str());
    if beside.is_file() {
        *program = beside.into_string();
    } else if text::closest(program, names.clone()).is_some()
        || manifest.entries.switched_off.iter().any(|off| off.text == *program)
    {
        return Err(manifest.unknown("target or program", program, Some(at), names));
    }
    Ok(())
}

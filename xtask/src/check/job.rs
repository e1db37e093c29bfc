//! Expands checks into jobs: one for each link mode, driver and chosen device.

use super::{Attempt, Environment, Setting, SourceFiles, Status};
use crate::cli::{CheckArgs, Conditions};
use crate::device::{self, Device, Driver};
use crate::error::Result;
use crate::manifest::{DeviceChoice, Requirements, TargetKind};
use crate::plan::PlannedCheck;
use crate::project::Project;
use crate::text::{self, words};
use crate::{files, host};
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

/// Where a job runs, or why it has nowhere to.
pub type Placement = (Driver, Result<Option<Device>, String>);

#[derive(Default)]
pub struct Jobs<'a> {
    pub list: Vec<Job<'a>>,
    /// By driver and environment.
    probed: HashMap<u64, Vec<Device>>,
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
            let placements = self.place(project, planned, conditions, drivers)?;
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
                let is_blind = !settings.expect_findings.is_empty()
                    && driver.library.canonicalize().ok()
                        != project.plan.runtime.canonicalize().ok();
                let blind = is_blind
                    .then(|| "it expects findings, which only cacl's runtime makes".to_owned());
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

    /// `others` are the drivers of `--icd`. A job sees only its own driver.
    pub fn place(
        &mut self,
        project: &Project,
        planned: &PlannedCheck,
        conditions: &Conditions,
        others: &[Driver],
    ) -> Result<Vec<Placement>> {
        let settings = &planned.check.settings;
        let drivers = match (&planned.driver, others) {
            (Some(own), _) => vec![Driver::at(own)],
            (None, []) => vec![Driver::at(&project.plan.runtime)],
            (None, others) => others.to_vec(),
        };
        if planned.bypasses_loader && drivers[0].library != project.plan.runtime {
            let reason = "its program is linked to cacl's runtime, and only one that is linked to the loader can use another driver";
            return Ok(vec![(drivers[0].clone(), Err(reason.into()))]);
        }
        let mut templates =
            planned.check.command.iter().chain(settings.env.iter().map(|(_, value)| value));
        if settings.devices.is_none()
            && settings.requires == Requirements::default()
            && !templates.any(|word| word.mentions_device())
        {
            return Ok(drivers.into_iter().map(|driver| (driver, Ok(None))).collect());
        }
        let (mut fit, mut unfit) = (Vec::new(), Vec::new());
        for driver in drivers {
            let mut devices = self.devices(&Setting {
                project,
                planned,
                conditions,
                driver: &driver,
                device: None,
            })?;
            let reasons: Vec<_> = devices
                .iter()
                .filter_map(|device| device::why_unfit(device, &settings.requires))
                .collect();
            devices.retain(|device| device::why_unfit(device, &settings.requires).is_none());
            if devices.is_empty() {
                let reason = if reasons.is_empty() {
                    "the driver has no device".into()
                } else {
                    reasons.join("; ")
                };
                unfit.push((driver.clone(), Err(reason)));
            }
            if settings.devices.is_none_or(|choice| choice == DeviceChoice::First) {
                devices.truncate(1);
            }
            fit.extend(devices.into_iter().map(|device| (driver.clone(), device)));
        }
        if settings.devices == Some(DeviceChoice::Fastest) && !fit.is_empty() {
            (fit, unfit) = (device::fastest(fit).into_iter().collect(), Vec::new());
        }
        Ok(fit
            .into_iter()
            .map(|(driver, device)| (driver, Ok(Some(device))))
            .chain(unfit)
            .collect())
    }

    /// As the check would see them, for its variables and its profile may change them.
    pub fn devices(&mut self, setting: &Setting<'_>) -> Result<Vec<Device>> {
        let mut environment = setting.environment()?;
        environment
            .0
            .retain(|name, _| !name.starts_with("CLI_") && name != cacl_protocol::env::DETECT);
        let key = text::hash((&setting.driver.library, &environment));
        if let Some(devices) = self.probed.get(&key) {
            return Ok(devices.clone());
        }
        let driver = match setting.driver.library == setting.project.plan.runtime {
            true => Driver::at(&setting.project.native_runtime()?),
            false => setting.driver.clone(),
        };
        self.probed.insert(key, driver.probe(&environment, &[])?);
        Ok(self.probed[&key].clone())
    }
}

fn job_name(setting: &Setting<'_>, drivers: &[Driver]) -> String {
    let origin = &setting.driver.origin;
    let namesakes =
        drivers.iter().filter(|other| other.origin.file_name() == origin.file_name()).count();
    let label = origin.file_name().filter(|_| namesakes == 1).unwrap_or(origin.as_str());
    let (project, check) = (setting.project, &setting.planned.check);
    let device = setting.device.filter(|_| check.settings.devices == Some(DeviceChoice::Each));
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

/// A command that runs this one check again, from any directory.
fn reproduce(setting: &Setting<'_>, args: &CheckArgs) -> Result<String> {
    static PROGRAM: std::sync::LazyLock<Option<Utf8PathBuf>> =
        std::sync::LazyLock::new(|| host::find_program("cacl"));
    let (project, program) = (setting.project, files::current_exe()?);
    let shared = &project.shared;
    let mut line =
        words![if PROGRAM.as_ref() == Some(&program) { "cacl" } else { program.as_str() }, "check"];
    let mut flag = |name: &str, value: Option<String>| {
        line.extend(value.into_iter().flat_map(|value| words![name, value]))
    };
    flag("--manifest-path", Some(project.manifest.at.file().to_string()));
    flag("--build-dir", shared.build_dir.as_ref().map(|_| project.top_dir.to_string()));
    flag("--link", (!shared.link.is_empty()).then(|| project.manifest.link.name().into()));
    flag("--target", shared.target.clone());
    flag("--emulator", shared.emulator.clone());
    flag("--launcher", shared.launcher.clone());
    flag("--icd", (!args.conditions.icd.is_empty()).then(|| setting.driver.origin.to_string()));
    flag("--timeout", args.timeout.map(|timeout| timeout.as_secs_f64().to_string()));
    args.conditions.detect.iter().for_each(|kinds| flag("--detect", Some(kinds.to_string())));
    args.conditions.fail_on.iter().for_each(|kinds| flag("--fail-on", Some(kinds.to_string())));
    line.extend(shared.define.iter().map(|define| format!("-D{define}")));
    let name = &setting.planned.check.name.text;
    line.extend(
        [shared.release.then_some("--release"), name.starts_with('-').then_some("--"), Some(name)]
            .into_iter()
            .flatten()
            .map(Into::into),
    );
    Ok(text::command_line(&line))
}

//! Expands checks into jobs: one for each value of `--link`, driver, chosen device and case.

use super::{Attempt, Job, Placer, Setting, SourceFiles, Status, Tally, Unit, cases, reproduce};
use crate::cli::CheckArgs;
use crate::device::Driver;
use crate::error::{Error, Result};
use crate::host::Environment;
use crate::manifest::{DeviceChoice, TargetKind};
use crate::{files, text};
use camino::Utf8PathBuf;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::{ops::Range, sync::Arc, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1500);

/// Makes the jobs of one project.
pub struct Jobs<'a> {
    pub sources: &'a SourceFiles<'a>,
    pub tally: &'a Tally,
    pub args: &'a CheckArgs,
    pub drivers: &'a [Driver],
    /// The checks that get the arguments after `--`.
    pub named: BTreeSet<usize>,
    /// Files whose build failed.
    pub unbuilt: Vec<Utf8PathBuf>,
    placer: Placer,
    /// By check, so that each program lists its cases once.
    made: HashMap<usize, Vec<Job<'a>>>,
}

impl<'a> Jobs<'a> {
    pub fn new(
        sources: &'a SourceFiles<'a>,
        tally: &'a Tally,
        args: &'a CheckArgs,
        drivers: &'a [Driver],
    ) -> Self {
        let (named, unbuilt, placer, made) = Default::default();
        Jobs { sources, tally, args, drivers, named, unbuilt, placer, made }
    }

    /// The check itself, or else its cases, for which its program must have been built.
    pub fn units_of(&mut self, check: usize) -> Result<Vec<Unit>> {
        let project = self.sources.project;
        let written = &project.plan.checks[check].check;
        if written.settings.discover.is_none() || project.shared.dry_run {
            return Ok(vec![Unit { check, name: written.name.text.clone() }]);
        }
        let (jobs, mut seen) = (self.take(check)?, HashSet::new());
        let failure = jobs.iter().flat_map(|job| &job.foregone).find(|it| it.status.is_failure());
        if let Some(Attempt { reason, output, .. }) = failure.filter(|_| self.args.list) {
            return Err(Error::failed(format_args!("{}: {reason}\n{output}", written.name.text)));
        }
        let names = jobs.iter().map(Job::unit_name).filter(|name| seen.insert(name.clone()));
        let units = names.map(|name| Unit { check, name }).collect();
        self.made.insert(check, jobs);
        Ok(units)
    }

    /// Adds to `list` the jobs that `is_wanted` keeps, for checks that are in dependency order.
    pub fn add_to(
        mut self,
        list: &mut Vec<Job<'a>>,
        checks: &[usize],
        is_wanted: impl Fn(&Unit) -> bool,
    ) -> Result {
        let mut jobs_of: HashMap<usize, Range<usize>> = HashMap::new();
        for &check in checks {
            let (planned, first) = (&self.sources.project.plan.checks[check], list.len());
            let [after, follows] = [&planned.after, &planned.follows].map(|earlier| {
                Arc::from_iter(earlier.iter().filter_map(|it| jobs_of.get(it).cloned()).flatten())
            });
            let jobs = self.take(check)?.into_iter();
            let wanted = jobs.filter(|job| is_wanted(&Unit { check, name: job.unit_name() }));
            list.extend(wanted.map(|job| Job {
                after: after.clone(),
                follows: follows.clone(),
                ..job
            }));
            jobs_of.insert(check, first..list.len());
        }
        Ok(())
    }

    pub fn arguments_of(&self, check: usize) -> &'a [String] {
        if self.named.contains(&check) { self.args.arguments() } else { &[] }
    }

    fn take(&mut self, check: usize) -> Result<Vec<Job<'a>>> {
        if let Some(jobs) = self.made.remove(&check) {
            return Ok(jobs);
        }
        let (project, conditions) = (self.sources.project, &self.args.conditions);
        let (planned, mut jobs) = (&project.plan.checks[check], Vec::new());
        for (driver, device) in &self.placer.place(project, planned, conditions, self.drivers)? {
            let chosen = device.as_ref().ok().and_then(Option::as_ref);
            let setting = Setting { project, planned, conditions, driver, device: chosen };
            let mut job = self.job(check, &setting, device.as_ref().err())?;
            if job.foregone.is_none() {
                let problem = self.placer.loader_problem(&setting)?;
                job.foregone = problem.map(|reason| Attempt::not_run(Status::Failed, reason));
            }
            match planned.check.settings.discover.filter(|_| job.foregone.is_none()) {
                Some(framework) => jobs.extend(cases::expand(job, framework)),
                None => jobs.push(job),
            }
        }
        Ok(jobs)
    }

    /// `no_device` says why it has nowhere to run.
    fn job(
        &self,
        check: usize,
        setting: &Setting<'_>,
        no_device: Option<&String>,
    ) -> Result<Job<'a>> {
        let (project, args) = (self.sources.project, self.args);
        let planned = &project.plan.checks[check];
        let settings = &planned.check.settings;
        let mut job = Job::new(setting, planned, self.sources, self.tally)?;
        super::report::ask_for_measures(&args.reports, &mut job.environment);
        let missing = planned.needs.iter().find(|file| self.unbuilt.contains(file));
        let failed = missing.map(|file| format!("{} did not build", project.relative(file)));
        let is_blind = !settings.expect_findings.is_empty() && !job.is_on_runtime;
        let blind =
            is_blind.then_some("it expects findings, which only this build's runtime makes");
        let skipped = no_device.map(String::as_str).or(blind);
        let foregone = failed
            .map(|reason| Attempt::not_run(Status::Failed, reason))
            .or(skipped.map(|reason| Attempt::not_run(Status::Skipped, reason)));
        let mut argv: Vec<_> =
            planned.check.command.iter().map(|word| setting.expand(word)).collect();
        if foregone.is_none() {
            locate_program(&mut argv[0], setting, &job.environment)?;
        }
        let extra = self.arguments_of(check);
        Ok(Job {
            qualifier: qualifier(setting, self.drivers),
            argv: [&planned.prefix[..], &argv, extra].concat(),
            min_launches: settings.min_launches.or(args.min_launches).unwrap_or(0),
            timeout: settings
                .timeout
                .or(args.timeout)
                .or((!settings.terminal).then_some(DEFAULT_TIMEOUT)),
            retries: settings.retries.or(args.retries).unwrap_or(0),
            rerun: Arc::new((reproduce::check_command(setting, args)?, extra.into())),
            foregone,
            ..job
        })
    }
}

fn qualifier(setting: &Setting<'_>, drivers: &[Driver]) -> String {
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
        details if details.is_empty() => details,
        details => format!(" ({details})"),
    }
}

/// A bare name that is not on `PATH` may be a file beside the manifest, or a mistyped target.
fn locate_program(
    program: &mut String,
    setting: &Setting<'_>,
    environment: &Environment,
) -> Result {
    if files::has_separator(program) {
        return Ok(());
    }
    if let Ok(found) = which::which_in(&program, environment.get("PATH"), "/") {
        // By itself Windows finds only an `.exe`, and no `.bat` or `.cmd`.
        if cfg!(windows) {
            *program = files::utf8(found)?.into_string();
        }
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

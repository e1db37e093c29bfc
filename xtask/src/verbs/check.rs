//! `check`: builds what the chosen checks need, runs them and writes the reports.

use crate::check::report::{self, Terminal, Totals};
use crate::check::{
    self, Coverage, Failures, Job, Jobs, Outcome, Selection, SourceFiles, Tally, Unit,
};
use crate::cli::{CheckArgs, Conditions, Shared};
use crate::device::Driver;
use crate::error::{Error, Result};
use crate::host::{Environment, signals};
use crate::manifest::LinkMode;
use crate::project::{Opening, Project};
use crate::replay::Destination;
use crate::setup::Missing;
use crate::text;
use camino::Utf8PathBuf;
use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

/// The drivers of `--icd`, each seen to load.
pub fn other_drivers(projects: &[Project], conditions: &Conditions) -> Result<Vec<Driver>> {
    if let Some(project) = projects
        .iter()
        .find(|project| !conditions.icd.is_empty() && project.manifest.link != LinkMode::Loader)
    {
        let error = Error::usage(format_args!(
            "--icd needs the loader, but the link mode is {}",
            project.manifest.link.name()
        ));
        return Err(error.help("use --link loader".to_owned()));
    }
    let mut drivers = Vec::new();
    for path in &conditions.icd {
        Driver::each_in(path, |driver| {
            if !projects[0].toolchain.platform.is_cross() {
                let probed = driver.probe(&Environment::default(), &[]);
                let devices = probed.map_err(|error| {
                    Error::usage(format_args!("--icd {path}: {}", error.message))
                })?;
                if let Some(problem) = driver.loader_problem(&devices) {
                    eprintln!("warning: {problem}");
                }
                if !conditions.detect.is_empty() && devices.iter().any(|it| it.platform != "cacl") {
                    eprintln!(
                        "warning: only cacl's own runtime detects anything, so --detect has no effect on {}",
                        driver.origin
                    );
                }
            }
            drivers.push(driver);
            Ok(())
        })?;
    }
    Ok(drivers)
}

/// Returns the files that did not build, which only `--keep-going` lets pass.
fn build(project: &Project, checks: &[usize], args: &CheckArgs) -> Result<Vec<Utf8PathBuf>> {
    if checks.is_empty() {
        return Ok(Vec::new());
    }
    let mut wanted: Vec<_> =
        checks.iter().flat_map(|index| project.plan.checks[*index].needs.clone()).collect();
    if args.conditions.icd.is_empty() || args.reports.coverage.is_some() {
        wanted.extend_from_slice(&project.plan.runtime_files);
    }
    if args.reports.coverage.is_some() {
        wanted.extend(Coverage::modules(project));
    }
    let mut unbuilt = Vec::new();
    match project.build_some(&wanted, &mut unbuilt) {
        Err(error) if project.shared.keep_going && !unbuilt.is_empty() => error.print(),
        built => drop(built?),
    }
    Ok(unbuilt)
}

fn checks_of(units: &[Unit]) -> Vec<usize> {
    BTreeSet::from_iter(units.iter().map(|unit| unit.check)).into_iter().collect()
}

/// Builds what one project's chosen checks need, and adds their jobs to `list`. Returns whether
/// everything was built.
pub(super) fn prepare<'a>(
    mut jobs: Jobs<'a>,
    selection: &Selection<'_>,
    list: &mut Vec<Job<'a>>,
) -> Result<bool> {
    let (project, args, chosen) = (jobs.sources.project, jobs.args, selection.checks());
    jobs.named.extend(&chosen);
    // A program must be built to list its cases. The rest can wait until the choice is final.
    let discovers = |index: &usize| project.plan.checks[*index].check.settings.discover.is_some();
    let is_final = args.shard.is_none() && !args.list && !selection.has_partial_checks();
    let first = match is_final {
        true => selection.in_order(&chosen),
        false => {
            chosen.iter().copied().filter(discovers).filter(|_| !project.shared.dry_run).collect()
        }
    };
    jobs.unbuilt = build(project, &first, args)?;
    let units = chosen.iter().map(|check| jobs.units_of(*check)).collect::<Result<Vec<_>>>()?;
    let mut units = selection.narrow(units.concat())?;
    if let Some(shard) = args.shard {
        // A check that others depend on, or that cleans up after them, runs wherever they do.
        let companions = selection.companions(&checks_of(&units));
        units.retain(|unit| !companions.contains(&unit.check));
        units = shard.take(units, &args.durations)?;
    }
    let (whole, checks) =
        (selection.companions(&checks_of(&units)), selection.in_order(&checks_of(&units)));
    if args.list {
        let others = whole.iter().filter(|check| !chosen.contains(check) || args.shard.is_some());
        let others = others.map(|check| &project.plan.checks[*check].check.name.text);
        others.chain(units.iter().map(|unit| &unit.name)).for_each(|name| println!("{name}"));
        return Ok(true);
    }
    if !is_final {
        jobs.unbuilt.extend(build(project, &checks, args)?);
    }
    let (all_built, units) = (jobs.unbuilt.is_empty(), HashSet::<_>::from_iter(units));
    match project.shared.dry_run {
        true => {
            checks.iter().for_each(|check| describe(project, *check, jobs.arguments_of(*check)))
        }
        false => {
            jobs.add_to(list, &checks, |unit| whole.contains(&unit.check) || units.contains(unit))?
        }
    }
    Ok(all_built)
}

pub fn check(shared: &Shared, args: &CheckArgs) -> Result {
    let projects = Project::open_each_mode(
        shared,
        Opening { prefer_loader: !args.conditions.icd.is_empty(), ..Opening::default() },
    )?;
    let (failures, mut selections) = (Failures::load(&projects[0]), Vec::new());
    for project in
        projects.iter().filter(|project| project.manifest.options.is_on("CA_ENABLE_TESTS"))
    {
        let only = args.rerun_failed.then_some(&failures);
        let sources = SourceFiles::new(project, &args.reports.sources)?;
        selections.push((sources, Selection::new(project, args.names(), &args.exclude, only)?));
    }
    let drivers = other_drivers(&projects, &args.conditions)?;
    let recording = Destination::choose(&args.recording)?;
    let _lock = projects[0].lock()?;
    let runs = !shared.dry_run && !args.list;
    if runs {
        report::clear_paths(&args.reports)?;
    }
    let (tally, mut jobs, mut all_built) = (Tally::default(), Vec::new(), true);
    for (sources, selection) in &selections {
        all_built &= prepare(Jobs::new(sources, &tally, args, &drivers), selection, &mut jobs)?;
    }
    if !runs {
        return Ok(());
    }
    recording
        .iter()
        .try_for_each(|it| it.create(jobs.iter_mut().map(|job| &mut job.environment)))?;
    let (started, terminal) = (Instant::now(), Terminal::new(jobs.len(), shared.verbose));
    let outcomes = check::run_all(&jobs, shared.jobs(), args.fail_fast, &terminal);
    let time = started.elapsed();
    terminal.summarise(&jobs, &outcomes, time);
    recording.iter().zip(&selections).for_each(|(it, (sources, _))| it.finish(&sources.root));
    report::warn_of_unused_rules(&jobs, &outcomes, &tally);
    report::write(&args.reports, &projects[0].manifest.name, &jobs, &outcomes, time)?;
    if let Err(error) = Failures::load(&projects[0]).update(&jobs, &outcomes) {
        eprintln!("warning: --rerun-failed will not know of this run: {}", error.message);
    }
    signals::stop_if_received()?;
    if let Some(job) = jobs.first() {
        print!("{}", report::write_measures(&args.reports, job.sources, &jobs, &outcomes, &tally)?);
    }
    verdict(&projects[0], args, &jobs, &outcomes, all_built)
}

fn describe(project: &Project, check: usize, arguments: &[String]) {
    let planned = &project.plan.checks[check];
    let words = planned.check.command.iter().map(|word| word.literal().unwrap_or("{device}"));
    let prefix = planned.prefix.iter().map(String::as_str);
    let argv: Vec<_> = prefix.chain(words).chain(arguments.iter().map(String::as_str)).collect();
    println!("# check {}\n{}", planned.check.name.text, text::command_line(&argv));
}

fn verdict(
    project: &Project,
    args: &CheckArgs,
    jobs: &[Job<'_>],
    outcomes: &[Outcome],
    all_built: bool,
) -> Result {
    let failed = Totals::of(outcomes).failed;
    if failed > 0 {
        // A program that builds its kernels from source fails in its own words without clang.
        let advice = cacl_clc::Toolchain::find()
            .err()
            .and_then(|_| Missing::find(&project.manifest, &project.toolchain).advice());
        return Err(
            Error::failed(format_args!("{} failed", text::count(failed, "check"))).help(advice)
        );
    }
    if !all_built {
        return Err(Error::failed("the build failed"));
    }
    // A cleanup that passes has checked nothing.
    let real = jobs.iter().zip(outcomes).filter(|(job, _)| !job.is_cleanup());
    let totals = Totals::of(real.map(|(_, outcome)| outcome));
    Err(Error::nothing_ran(match () {
        () if totals.passed > 0 => return Ok(()),
        () if totals.skipped > 0 => "every check was skipped",
        () if !project.manifest.options.is_on("CA_ENABLE_TESTS") => "CA_ENABLE_TESTS is off",
        () if project.plan.checks.is_empty() => "the manifest has no [[check]]",
        () if args.rerun_failed => "none has failed since it last passed",
        () if args.shard.is_some() => "this shard is empty",
        () => "none was selected",
    }))
}

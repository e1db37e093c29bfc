//! `check`: builds what the chosen checks need, runs them and writes the reports.

use crate::check::report::{self, Terminal, Totals};
use crate::check::{self, Coverage, Job, Jobs, Outcome, SourceFiles};
use crate::cli::{CheckArgs, Conditions, Shared};
use crate::device::Driver;
use crate::error::{Error, Result};
use crate::host::{Environment, packages::Missing, signals};
use crate::manifest::LinkMode;
use crate::project::{Opening, Project};
use crate::{files, graph, text};
use camino::Utf8PathBuf;
use std::time::{Duration, Instant};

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
    let read = |path: &Utf8PathBuf| {
        let driver = Driver::read(path)?;
        if !projects[0].toolchain.platform.is_cross() {
            driver
                .probe(&Environment::default(), &[])
                .map_err(|error| Error::usage(format_args!("--icd {path}: {}", error.message)))?;
        }
        Ok(driver)
    };
    if !conditions.icd.is_empty() && !conditions.detect.is_empty() {
        eprintln!(
            "warning: only cacl's own runtime detects anything, so --detect has no effect on another driver"
        );
    }
    conditions.icd.iter().map(read).collect()
}

/// The chosen checks and those that they depend on, in dependency order.
fn choose(project: &Project, args: &CheckArgs) -> Result<Vec<usize>> {
    let checks = &project.plan.checks;
    if !project.manifest.options.is_on("CA_ENABLE_TESTS") {
        return Ok(Vec::new());
    }
    let in_order = |chosen: Vec<usize>| {
        graph::order(checks.len(), chosen, |index| &checks[index].after).unwrap_or_default()
    };
    let chosen = in_order(check::select(project, &args.names, &args.exclude)?);
    match args.shard {
        Some(shard) => shard.take(checks, chosen, &args.durations).map(in_order),
        None => Ok(chosen),
    }
}

/// Returns the files that did not build, which only `--keep-going` lets pass.
fn build(project: &Project, checks: &[usize], args: &CheckArgs) -> Result<Vec<Utf8PathBuf>> {
    let mut wanted: Vec<_> =
        checks.iter().flat_map(|index| project.plan.checks[*index].needs.clone()).collect();
    if args.conditions.icd.is_empty() || args.coverage.is_some() {
        wanted.extend_from_slice(&project.plan.runtime_files);
    }
    if args.coverage.is_some() {
        wanted.extend(Coverage::modules(project));
    }
    let mut unbuilt = Vec::new();
    match project.build_some(&wanted, &mut unbuilt) {
        Err(error) if project.shared.keep_going && !unbuilt.is_empty() => error.print(),
        built => drop(built?),
    }
    Ok(unbuilt)
}

pub fn check(shared: &Shared, args: &CheckArgs) -> Result {
    let projects = Project::open_each_mode(
        shared,
        Opening { prefer_loader: !args.conditions.icd.is_empty(), ..Opening::default() },
    )?;
    let chosen: Vec<_> =
        projects.iter().map(|project| choose(project, args)).collect::<Result<_>>()?;
    let drivers = other_drivers(&projects, &args.conditions)?;
    let sources: Vec<_> = projects.iter().map(SourceFiles::new).collect();
    let _lock = projects[0].lock()?;
    // An old report must not pass for this run's if the build fails.
    let reports = [&args.junit, &args.json, &args.coverage].into_iter().flatten();
    reports
        .filter(|path| !shared.dry_run && path.is_file() && !path.is_symlink())
        .try_for_each(|path| files::remove(path))?;

    let (mut jobs, mut all_built) = (Jobs::default(), true);
    for (sources, checks) in sources.iter().zip(&chosen).filter(|(_, checks)| !checks.is_empty()) {
        let unbuilt = build(sources.project, checks, args)?;
        all_built &= unbuilt.is_empty();
        match shared.dry_run {
            true => describe(sources.project, checks),
            false => jobs.add(sources, checks, args, &drivers, &unbuilt)?,
        }
    }
    if shared.dry_run {
        return Ok(());
    }
    let (started, terminal) = (Instant::now(), Terminal::new(jobs.list.len(), shared.verbose));
    let mut outcomes = check::run_all(&jobs.list, shared.jobs(), args.fail_fast, &terminal);
    let time = started.elapsed();
    terminal.summarise(&jobs.list, &outcomes, time);
    write_reports(&projects[0].manifest.name, args, &jobs.list, &outcomes, time)?;
    signals::stop_if_received()?;
    if let Some(path) = args.coverage.as_ref().filter(|_| !outcomes.is_empty()) {
        let mut coverage = Coverage::default();
        outcomes
            .iter_mut()
            .for_each(|outcome| coverage.merge(std::mem::take(&mut outcome.last.coverage)));
        print!("\n{}", coverage.write(path, &sources[0])?);
    }
    verdict(&projects[0], args, &Totals::of(&outcomes), all_built)
}

fn describe(project: &Project, checks: &[usize]) {
    for planned in checks.iter().map(|index| &project.plan.checks[*index]) {
        let words = planned.check.command.iter().map(|word| word.literal().unwrap_or("{device}"));
        let argv: Vec<_> = planned.prefix.iter().map(String::as_str).chain(words).collect();
        println!("# check {}\n{}", planned.check.name.text, text::command_line(&argv));
    }
}

fn write_reports(
    project: &str,
    args: &CheckArgs,
    jobs: &[Job<'_>],
    outcomes: &[Outcome],
    time: Duration,
) -> Result {
    if let Some(path) = &args.junit {
        files::write_report(path, report::junit(project, jobs, outcomes, time)?)?;
    }
    args.json
        .iter()
        .try_for_each(|path| files::write_report(path, report::json(project, jobs, outcomes)))
}

fn verdict(project: &Project, args: &CheckArgs, totals: &Totals, all_built: bool) -> Result {
    if totals.failed > 0 {
        // A program that builds its kernels from source fails in its own words without clang.
        let advice = cacl_clc::Toolchain::find()
            .err()
            .and_then(|_| Missing::find(&project.manifest, &project.toolchain).advice());
        return Err(Error::failed(format_args!("{} failed", text::count(totals.failed, "check")))
            .help(advice));
    }
    if !all_built {
        return Err(Error::failed("the build failed"));
    }
    Err(Error::nothing_ran(match () {
        () if totals.passed > 0 => return Ok(()),
        () if totals.skipped > 0 => "every check was skipped",
        () if !project.manifest.options.is_on("CA_ENABLE_TESTS") => "CA_ENABLE_TESTS is off",
        () if project.plan.checks.is_empty() => "the manifest has no [[check]]",
        () if args.shard.is_some() => "this shard is empty",
        () => "none was selected",
    }))
}

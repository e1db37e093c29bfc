//! `replay`: runs a recording's launches on drivers, and explains where they part from it.

use super::run;
use crate::check::{SourceFiles, Tally, findings};
use crate::cli::{Conditions, EnvironmentArgs, ReplayArgs, Shared};
use crate::device::Driver;
use crate::error::{Error, Result};
use crate::host::Environment;
use crate::replay::{
    Orders, Recording, Session, Target, Tolerance, Verdict, module_sources, report,
};
use crate::text;
use cacl_protocol::{Kind, Kinds, OnFinding, env};
use std::collections::{BTreeMap, BTreeSet, HashSet};

pub fn replay(shared: &Shared, args: &ReplayArgs) -> Result {
    if args.conditions.on_finding.is_some() {
        return Err(Error::usage("`replay` takes no --on-finding, as it runs no program of yours"));
    }
    let recording = Recording::open(&args.directory)?;
    let chosen = choose(&recording, args)?;
    recording.verify(recording.with_preparations(&chosen))?;
    if args.list || shared.dry_run {
        chosen.iter().for_each(|index| list(&recording, *index));
        return Ok(());
    }
    if let Some(why) = &recording.stopped {
        eprintln!("warning: the recording stopped early: {why}");
    }
    let mut targets = other_targets(&args.conditions)?;
    let conditions = Conditions { icd: Vec::new(), ..args.conditions.clone() };
    let environment = EnvironmentArgs { conditions, check: None };
    let (project, tally) = (run::open(shared, &environment)?, Tally::default());
    let mut sources = SourceFiles::new(&project, &[])?;
    module_sources::restore(&recording, &mut sources)?;
    let mut job = run::prepare(&sources, &tally, &environment, Vec::new())?;
    job.environment.set(env::ON_FINDING, OnFinding::Report);
    let own = || Target { driver: Driver::at(&project.plan.runtime), device: None };
    if targets.is_empty() || !args.conditions.detect.is_empty() {
        targets.insert(0, own());
    }

    let session = Session { recording: &recording, job: &job };
    let (mut has_failed, mut has_compared) = (false, false);
    for target in &targets {
        let orders = Orders {
            tolerance: Some(Tolerance { ulps: args.ulps, outliers: args.outliers }),
            // Findings are wanted from every launch.
            keep_going: shared.keep_going
                || target.device.is_none() && !args.conditions.detect.is_empty(),
            timeout: args.timeout,
            ..Orders::default()
        };
        let played = session.play(target, &chosen, &orders, &Environment::default())?;
        for (index, verdict) in worth_showing(&recording, &played.verdicts, shared.keep_going) {
            report::difference(&recording, index, &target.name(), verdict);
            explain(&session, &own(), index, verdict, &orders)?;
        }
        let found = report::findings_of(&played.records);
        if !found.is_empty() {
            println!("\n{}", findings::render(&found, job.fail_on));
        }
        report::summary(&target.name(), &played.verdicts, &chosen);
        findings::summary(&found).iter().for_each(|found| println!("    {found}"));
        has_failed |= played.verdicts.values().any(Verdict::is_difference)
            || played.records.lost > 0
            || found.iter().any(|finding| finding.kind.fails(job.fail_on));
        has_compared |= played.verdicts.values().any(|it| matches!(it, Verdict::Same));
    }
    match (has_failed, has_compared) {
        (true, _) => Err(Error::silent(1)),
        (false, true) => Ok(()),
        (false, false) => Err(nothing_compared("every launch was skipped")),
    }
}

fn nothing_compared(why: &str) -> Error {
    Error { message: format!("nothing was compared: {why}"), ..Error::nothing_ran(why) }
}

/// The indices of the launches that the flags select.
fn choose(recording: &Recording, args: &ReplayArgs) -> Result<Vec<usize>> {
    let launches = &recording.launches;
    if launches.is_empty() {
        return Err(nothing_compared("the recording has no launches"));
    }
    if let Some(number) = args.launch.iter().find(|number| number.get() > launches.len()) {
        let count = text::launches(launches.len() as u64);
        return Err(Error::usage(format_args!("--launch {number}: the recording has {count}")));
    }
    let names = Vec::from_iter(BTreeSet::from_iter(launches.iter().map(|it| it.kernel.as_str())));
    if let Some(pattern) = args.kernel.iter().find(|it| !names.iter().any(|name| it.matches(name)))
    {
        let error = Error::usage(format_args!("--kernel {pattern}: no such kernel was recorded"));
        return Err(error.help(text::suggest_or_list(pattern.as_str(), &names)));
    }
    let is_chosen = |index: &usize| {
        args.kernel.is_empty() && args.launch.is_empty()
            || args.kernel.iter().any(|pattern| pattern.matches(&launches[*index].kernel))
            || args.launch.iter().any(|number| number.get() == index + 1)
    };
    Ok((0..launches.len()).filter(is_chosen).collect())
}

fn list(recording: &Recording, index: usize) {
    let launch = &recording.launches[index];
    let sizes = |sizes: &[usize]| Vec::from_iter(sizes.iter().map(usize::to_string)).join("x");
    let local = launch.local.as_ref().map_or(String::new(), |it| format!("/{}", sizes(it)));
    println!(
        "{}\t{}\t{}{local}\t{}",
        index + 1,
        launch.kernel,
        sizes(&launch.global),
        launch.origin
    );
}

/// Each device of each driver of `--icd`.
fn other_targets(conditions: &Conditions) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for path in &conditions.icd {
        Driver::each_in(path, |driver| {
            let mistake = |why: &str| Error::usage(format_args!("--icd {path}: {why}"));
            let devices =
                driver.probe(&Environment::default(), &[]).map_err(|it| mistake(&it.message))?;
            if devices.is_empty() {
                return Err(mistake("the driver has no device"));
            }
            targets.extend(
                devices.into_iter().map(|it| Target { driver: driver.clone(), device: Some(it) }),
            );
            Ok(())
        })?;
    }
    Ok(targets)
}

/// The first launch that differs or, with `--keep-going`, the first of each kernel.
fn worth_showing<'a>(
    recording: &Recording,
    verdicts: &'a BTreeMap<usize, Verdict>,
    keep_going: bool,
) -> Vec<(usize, &'a Verdict)> {
    let mut seen = HashSet::new();
    let differences = verdicts.iter().filter(|(index, verdict)| {
        let launch = &recording.launches[**index];
        verdict.is_difference()
            && seen.insert(keep_going.then_some((&launch.kernel, launch.program)))
    });
    differences.map(|(index, verdict)| (*index, verdict)).collect()
}

/// Runs the launch on cacl's runtime, with the detectors on and a watch on the element that differs.
fn explain(
    session: &Session,
    own: &Target,
    index: usize,
    verdict: &Verdict,
    orders: &Orders,
) -> Result {
    let asked = session.job.environment.get(env::DETECT).and_then(|kinds| kinds.parse().ok());
    let mut variables = Environment::default();
    variables
        .set(env::DETECT, Kinds::all().with(Kind::SignedOverflow).union(asked.unwrap_or_default()));
    let watch =
        if let Verdict::Differs(difference) = verdict { Some(difference.spot) } else { None };
    let orders = Orders { watch, timeout: orders.timeout, ..Orders::default() };
    let played = session.play(own, &[index], &orders, &variables)?;
    match played.verdicts.values().find(|it| !matches!(it, Verdict::Same)) {
        Some(Verdict::Failed(why)) => {
            println!("note: cacl cannot say more, as its own driver {why}")
        }
        Some(Verdict::Skipped(why)) => println!("note: cacl cannot say more: {why}"),
        _ => report::explanation(verdict, &played.records),
    }
    Ok(())
}

//! `debug`: makes the job for a check, a command or a recording, and hands it to the debugger.

use super::{check, run};
use crate::check::report::{Terminal, Totals};
use crate::check::{Job, Jobs, Selection, SourceFiles, Tally, run_all};
use crate::cli::{CheckArgs, Cli, DebugArgs, Shared, Verb};
use crate::debug::{dap, prompt};
use crate::error::{Cannot, Error, Result};
use crate::project::{Opening, Project};
use crate::{replay, text};
use clap::Parser;

type Debugger<'a> = &'a mut dyn FnMut(&Job<'_>) -> Result;

pub fn debug(shared: &Shared, args: &DebugArgs) -> Result {
    match args.dap && !shared.dry_run {
        true => dap::serve(&prepare_launch),
        false => prepare(shared, args, &mut prompt::run),
    }
}

/// Reads the command line again, with what the editor's configuration adds.
fn prepare_launch(launch: &dap::Launch, debugger: Debugger) -> Result {
    if let Some(directory) = &launch.cwd {
        std::env::set_current_dir(directory).cannot("run in", directory)?;
    }
    let mut words: Vec<_> = std::env::args().collect();
    let dashes = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(dashes..dashes, launch.flags.iter().cloned());
    let mistake = |why: clap::Error| Error::usage(why.to_string().trim_start_matches("error: "));
    let Cli { verb: Verb::Debug(mut args), shared } =
        Cli::try_parse_from(words).map_err(mistake)?.completed()
    else {
        unreachable!("the verb comes before the added flags")
    };
    if launch.check.is_some() || launch.program.is_some() {
        (args.name, args.command) = (launch.check.clone(), Vec::from_iter(launch.program.clone()));
    }
    args.command.extend_from_slice(&launch.args);
    prepare(&shared, &args, &mut |job| {
        let mut job = job.clone();
        job.environment.0.extend(launch.env.clone());
        debugger(&job)
    })
}

fn prepare(shared: &Shared, args: &DebugArgs, debugger: Debugger) -> Result {
    if !args.environment.conditions.icd.is_empty() {
        return Err(Error::usage(
            "only kernels on cacl's own runtime can be debugged, so `debug` takes no --icd",
        ));
    }
    let opening = Opening { manifest_optional: args.name.is_none(), ..Opening::default() };
    match (&args.name, &args.command[..]) {
        (None, []) if args.replay.is_none() => {
            let advice = "use `cacl debug CHECK` or `cacl debug -- COMMAND`, or an editor's `check` or `program`";
            Err(Error::usage("there is nothing to debug").help(advice.to_owned()))
        }
        (Some(name), _) => prepare_check(&Project::open(shared, opening)?, name, args, debugger),
        (None, command) => {
            let (project, tally) = (Project::open(shared, opening)?, Tally::default());
            let mut sources = SourceFiles::new(&project, &[])?;
            let player =
                args.replay.as_ref().map(|it| replay::command(&mut sources, it)).transpose()?;
            let command = player.as_deref().unwrap_or(command);
            let job = run::command_job(&sources, &tally, &args.environment, command, Vec::new())?;
            if shared.dry_run {
                println!("{}", text::command_line(&job.argv));
                return Ok(());
            }
            debugger(&job)
        }
    }
}

/// The checks that it depends on run first, and its cleanups last, as they would under `check`.
fn prepare_check(project: &Project, name: &str, args: &DebugArgs, debugger: Debugger) -> Result {
    let check_args = CheckArgs::for_one(name, &args.command, args.environment.conditions.clone());
    let (sources, tally, mut jobs) =
        (SourceFiles::new(project, &[])?, Tally::default(), Vec::new());
    let selection = Selection::new(project, check_args.names(), &[], None)?;
    let lock = project.lock()?;
    check::prepare(Jobs::new(&sources, &tally, &check_args, &[]), &selection, &mut jobs)?;
    drop(lock);
    if project.shared.dry_run {
        return Ok(());
    }
    let is_chosen = |job: &Job| {
        selection.checks().iter().any(|&it| std::ptr::eq(job.planned, &project.plan.checks[it]))
    };
    let chosen: Vec<_> = (0..jobs.len()).filter(|&index| is_chosen(&jobs[index])).collect();
    let [index] = chosen[..] else {
        let names =
            Vec::from_iter(chosen.iter().take(10).map(|&index| jobs[index].name())).join(", ");
        let error = Error::usage(format_args!(
            "`{name}` means {}, and `debug` takes one",
            text::count(chosen.len(), "check")
        ));
        return Err(
            error.help((!chosen.is_empty()).then(|| format!("choose one, such as {names}")))
        );
    };
    if let Some(attempt) = &jobs[index].foregone {
        return Err(Error::failed(format_args!(
            "{name} cannot run: {}\n{}",
            attempt.reason, attempt.output
        )));
    }
    let outcome = run_plainly(project, &jobs[..index]).and_then(|()| debugger(&jobs[index]));
    let cleanups =
        jobs.drain(index + 1..).map(|job| Job { after: [].into(), follows: [].into(), ..job });
    outcome.and(run_plainly(project, &Vec::from_iter(cleanups)))
}

fn run_plainly(project: &Project, jobs: &[Job<'_>]) -> Result {
    if jobs.is_empty() {
        return Ok(());
    }
    let outcomes = run_all(
        jobs,
        project.shared.jobs(),
        false,
        &Terminal::new(jobs.len(), project.shared.verbose),
    );
    match Totals::of(&outcomes).failed {
        0 => Ok(()),
        failed => {
            Err(Error::failed(format_args!("{} around it failed", text::count(failed, "check"))))
        }
    }
}

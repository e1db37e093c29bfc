//! `discover`: each case of a test program becomes a job.

mod dialect;
mod shared;
mod transcript;

pub use shared::run_together;

use super::judge::{Evidence, judge};
use super::output::Output;
use super::{Attempt, Job, Status, attempt, intercept};
use crate::error::Result;
use crate::host::process::Ending;
use crate::manifest::Framework;
use std::{collections::HashSet, sync::Arc};
use transcript::{Transcript, Verdict};

/// By default a program starts about this many times, unless it has thousands of cases.
const PROCESSES: usize = 32;
const MAX_CASES_PER_PROCESS: usize = 100;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub suite: Arc<Suite>,
}

/// A test program on one device. Only its cases can share a process.
pub struct Suite {
    framework: Framework,
    /// The command that runs all the cases.
    program: Vec<String>,
    names: Vec<String>,
    pub per_process: usize,
}

impl Suite {
    fn command(&self, names: &[&str]) -> Vec<String> {
        dialect::command(self.framework, &self.program, names)
    }

    /// Also knows the cases that a name with a wildcard in it brings along.
    fn transcript(&self, output: &Output<'_>, names: &[&str]) -> Transcript {
        let mut all = names.to_vec();
        for name in names.iter().filter(|name| dialect::has_wildcard(self.framework, name)) {
            all.extend(
                self.names.iter().map(String::as_str).filter(|it| dialect::also_selects(name, it)),
            );
        }
        Transcript::read(self.framework, output, &all)
    }
}

/// Asks the job's program for its cases. If that fails, the job stays, with the failure.
pub fn expand<'a>(job: Job<'a>, framework: Framework) -> Vec<Job<'a>> {
    let names = match list(&job, framework) {
        Ok(names) => names,
        Err(failure) => return vec![Job { foregone: Some(*failure), ..job }],
    };
    let settings = &job.planned.check.settings;
    let usual = (names.len() / PROCESSES).clamp(1, MAX_CASES_PER_PROCESS);
    let can_share = settings.exit_code == Default::default()
        && !intercept::is_on(job.project)
        && dialect::can_share(framework, &job.argv);
    let per_process = if can_share { settings.cases_per_process.unwrap_or(usual) } else { 1 };
    let suite = Arc::new(Suite { framework, program: job.argv.clone(), names, per_process });
    let for_case = |name: &String| {
        let is_disabled = dialect::is_disabled(framework, name, &suite.program);
        Job {
            argv: suite.command(&[name]),
            foregone: is_disabled.then(|| Attempt::not_run(Status::Skipped, "it is disabled")),
            case: Some(Case { name: name.clone(), suite: suite.clone() }),
            ..job.clone()
        }
    };
    suite.names.iter().map(for_case).collect()
}

fn list(job: &Job<'_>, framework: Framework) -> Result<Vec<String>, Box<Attempt>> {
    let mut failure = Attempt::not_run(Status::Failed, "");
    for flags in dialect::listings(framework) {
        let argv = dialect::with_flags(&job.argv, flags);
        let run = attempt::execute(job, &argv, &job.environment, &(job.stem() + ".list"));
        let run = run.map_err(|error| Attempt::not_run(Status::Failed, error.message))?;
        let output = Output::whole(&run.log);
        let lines = output.lines().map(|(line, _)| line).collect();
        let (names, mut seen) = (dialect::parse_listing(framework, lines), HashSet::new());
        let reason = match run.ending {
            Ending::Exited(code) if !dialect::is_listing_status(flags, code, names.len()) => {
                format!("asked for its cases, it {}", run.ending)
            }
            Ending::Exited(_) if names.is_empty() => {
                format!("it lists no {} case", framework.name())
            }
            Ending::Exited(_) => {
                return Ok(names.into_iter().filter(|it| seen.insert(it.clone())).collect());
            }
            ending @ Ending::NotStarted(..) => ending.to_string(),
            ending => format!("asked for its cases, it {ending}"),
        };
        failure =
            Attempt { reason, output: output.excerpt(), log: Some(run.log.clone()), ..failure };
    }
    Err(failure.into())
}

/// Judges a case that had a process to itself. A program that exits with 0 may not have run it.
pub fn judge_alone(job: &Job<'_>, case: &Case, mut evidence: Evidence<'_>) -> Result<Attempt> {
    let transcript = case.suite.transcript(&evidence.output, &[&case.name]);
    let own = transcript.cases.get(&case.name);
    if let (Some(own), 2..) = (own, transcript.cases.len())
        && matches!(evidence.ending, Ending::Exited(_))
    {
        // It could not be selected alone.
        let all_passed = matches!(evidence.ending, Ending::Exited(0));
        return shared::judge_part(
            job,
            own,
            all_passed,
            &mut evidence.records,
            evidence.output.log,
        );
    }
    let verdict = own.map(|it| it.verdict);
    let is_skipped = verdict == Some(Verdict::Skipped)
        && matches!(evidence.ending, Ending::Exited(code) if dialect::is_skip_status(case.suite.framework, *code));
    let attempt = judge(job, &Evidence { is_skipped, ..evidence })?;
    let is_incomplete = attempt.status == Status::Passed && verdict.is_none();
    Ok(match transcript.why_incomplete.filter(|_| is_incomplete) {
        Some(why) => Attempt { status: Status::Failed, reason: why.into(), ..attempt },
        None => attempt,
    })
}

//! `discover`: each case of a test program becomes a job.

mod dialect;
mod gtest_report;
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
    pub names: Vec<String>,
    pub per_process: usize,
}

impl Suite {
    fn command(&self, names: &[&str]) -> Vec<String> {
        dialect::command(self.framework, &self.program, names)
    }

    /// Also knows the other cases that these names, as filters, bring along.
    fn transcript(&self, output: &Output<'_>, names: &[&str]) -> Transcript {
        let mut all = names.to_vec();
        for name in names {
            let others = self.names.iter().map(String::as_str);
            all.extend(others.filter(|other| dialect::also_selects(self.framework, name, other)));
        }
        Transcript::read(self.framework, output, &all)
    }
}

/// Asks the job's program for its cases. If that fails, the job stays, with the failure.
pub fn expand<'a>(mut job: Job<'a>, framework: Framework) -> Vec<Job<'a>> {
    dialect::INTERFERING_VARIABLES.iter().for_each(|name| job.environment.remove(name));
    let names = match list(&job, framework) {
        Ok(names) => names,
        Err(failure) => return vec![Job { foregone: Some(*failure), ..job }],
    };
    let settings = &job.planned.check.settings;
    let usual = (names.len() / PROCESSES).clamp(1, MAX_CASES_PER_PROCESS);
    // A pattern may be about what the program prints before or after all its cases.
    let patterns = [&settings.pass_patterns, &settings.fail_patterns, &settings.skip_patterns];
    let can_share = patterns.iter().all(|list| list.is_empty())
        && settings.exit_code == Default::default()
        && !intercept::is_on(job.project)
        && dialect::can_share(framework, &job.argv);
    let per_process = if can_share { settings.cases_per_process.unwrap_or(usual) } else { 1 };
    let suite = Arc::new(Suite { framework, program: job.argv.clone(), names, per_process });
    let for_case = |name: &String| {
        let is_disabled = dialect::is_disabled(framework, name, &suite.program);
        let mut job = Job {
            argv: suite.command(&[name]),
            foregone: is_disabled.then(|| Attempt::not_run(Status::Skipped, "it is disabled")),
            case: Some(Case { name: name.clone(), suite: suite.clone() }),
            ..job.clone()
        };
        if framework == Framework::Gtest {
            gtest_report::request(&mut job);
        }
        job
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
pub fn judge_alone(job: &Job<'_>, case: &Case, evidence: Evidence<'_>) -> Result<Attempt> {
    let transcript = case.suite.transcript(&evidence.output, &[&case.name]);
    let own = transcript.cases.get(&case.name);
    if let (Some(own), 2..) = (own, transcript.cases.len())
        && matches!(evidence.ending, Ending::Exited(_))
    {
        // It could not be selected alone.
        let all_passed = matches!(evidence.ending, Ending::Exited(0));
        return shared::judge_part(job, own, all_passed, evidence.records, evidence.output.log);
    }
    let Suite { framework, program, .. } = &*case.suite;
    let verdict = own.map(|it| it.verdict).or_else(|| gtest_report::verdict(job, &case.name));
    let is_skipped = verdict == Some(Verdict::Skipped)
        && matches!(evidence.ending, Ending::Exited(code) if dialect::is_skip_status(*framework, *code));
    let must_say = !dialect::has_own_format(*framework, program);
    let why =
        transcript.why_incomplete.or(must_say.then_some("the program gave no result for the case"));
    let attempt = judge(job, &Evidence { is_skipped, ..evidence })?;
    Ok(match why.filter(|_| attempt.status == Status::Passed && verdict.is_none()) {
        Some(why) => Attempt { status: Status::Failed, reason: why.into(), ..attempt },
        None => attempt,
    })
}

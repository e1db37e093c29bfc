//! A job: one command to run and judge.

use super::cases::Case;
use super::{Attempt, Setting, SourceFiles, Status, Tally, reproduce};
use crate::error::Result;
use crate::host::{Environment, Os};
use crate::manifest::LinkMode;
use crate::plan::PlannedCheck;
use crate::project::Project;
use crate::text;
use cacl_protocol::{Finding, Kinds, Suppression};
use camino::Utf8PathBuf;
use std::{sync::Arc, time::Duration};

#[derive(Clone)]
pub struct Job<'a> {
    pub project: &'a Project,
    pub planned: &'a PlannedCheck,
    pub sources: &'a SourceFiles<'a>,
    pub tally: &'a Tally,
    /// False for the command of `run`.
    pub is_check: bool,
    pub case: Option<Case>,
    /// What tells a check's jobs apart, such as ` (loader)`.
    pub qualifier: String,
    pub argv: Vec<String>,
    pub directory: Utf8PathBuf,
    pub environment: Environment,
    /// It runs on this build's runtime, not on another driver.
    pub is_on_runtime: bool,
    pub fail_on: Kinds,
    pub suppressions: Arc<[Suppression]>,
    pub min_launches: u64,
    pub timeout: Option<Duration>,
    pub retries: u32,
    /// Positions of the jobs that must pass first.
    pub after: Arc<[usize]>,
    /// Positions of the jobs that it runs after, whatever became of them.
    pub follows: Arc<[usize]>,
    /// Set for a job that cannot run.
    pub foregone: Option<Attempt>,
    /// The command that runs it again: the words before its name, and the arguments after.
    pub rerun: Arc<(Vec<String>, Vec<String>)>,
}

impl<'a> Job<'a> {
    /// A job with no command yet, which depends on nothing.
    pub fn new(
        setting: &Setting<'_>,
        planned: &'a PlannedCheck,
        sources: &'a SourceFiles<'a>,
        tally: &'a Tally,
    ) -> Result<Self> {
        let mut environment = setting.environment()?;
        sources.announce(&mut environment)?;
        Ok(Job {
            project: sources.project,
            planned,
            sources,
            tally,
            is_check: true,
            case: None,
            qualifier: String::new(),
            argv: Vec::new(),
            directory: planned.directory.clone(),
            environment,
            is_on_runtime: setting.driver.is(&setting.project.plan.runtime),
            fail_on: setting.fail_on()?,
            suppressions: setting.suppressions()?.into(),
            min_launches: planned.check.settings.min_launches.unwrap_or(0),
            timeout: None,
            retries: 0,
            after: Arc::default(),
            follows: Arc::default(),
            foregone: None,
            rerun: Arc::default(),
        })
    }

    /// `CHECK` or `CHECK/CASE`.
    pub fn unit_name(&self) -> String {
        let check = &self.planned.check.name.text;
        self.case.as_ref().map_or(check.clone(), |case| format!("{check}/{}", case.name))
    }

    pub fn name(&self) -> String {
        if self.is_check {
            self.unit_name() + &self.qualifier
        } else {
            text::command_line(&self.argv)
        }
    }

    /// Names its logs and its report directory. It has no dot.
    pub fn stem(&self) -> String {
        text::file_name_for(&self.name())
    }

    /// Whether a finding's test is only this job's first process.
    pub fn is_own_command_line(&self, test: &str) -> bool {
        test.replace('\'', "") == self.argv.join(" ")
    }

    pub fn reports_dir(&self) -> Utf8PathBuf {
        self.project.private_dir().join("reports")
    }

    pub fn reproduce(&self) -> String {
        reproduce::line(&self.rerun.0, self.is_check.then(|| self.unit_name()), &self.rerun.1)
    }

    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.kind.fails(self.fail_on) && !self.expects(finding)
    }

    fn expects(&self, finding: &Finding) -> bool {
        self.is_check && self.planned.check.settings.expect_findings.contains(&finding.kind)
    }

    /// The findings that the manifest does not expect.
    pub fn news(&self, attempt: &Attempt) -> Vec<Finding> {
        let expects_all = attempt.status == Status::ExpectedFailure;
        attempt.findings.iter().filter(|it| !expects_all && !self.expects(it)).cloned().collect()
    }

    /// The reason to fail, if it has one under `min-launches`.
    pub fn too_few_launches(&self, attempt: &Attempt) -> Option<String> {
        let launches = attempt.launches.filter(|launches| *launches < self.min_launches)?;
        let kernels = if launches == 0 {
            "no kernel".into()
        } else {
            text::count(launches as usize, "kernel")
        };
        Some(format!("it launched {kernels}, and min-launches is {}", self.min_launches))
    }

    /// macOS's OpenCL framework is no ICD loader: whatever uses it gets Apple's driver, and no
    /// variable changes that. This says so if it may be why the runtime saw no launch.
    pub fn framework_warning(&self, attempt: &Attempt) -> Option<&'static str> {
        if self.project.toolchain.platform.os != Os::Mac || attempt.launches.unwrap_or(0) > 0 {
            return None;
        }
        Some(
            match self.project.manifest.link == LinkMode::Loader && !self.planned.bypasses_loader {
                true => {
                    "on macOS the loader mode runs on Apple's driver, so cacl saw nothing; use --link direct or static"
                }
                false => {
                    "no kernel ran on cacl's runtime; any that used the OpenCL framework ran on Apple's driver"
                }
            },
        )
    }

    pub fn runs_alone(&self) -> bool {
        let settings = &self.planned.check.settings;
        self.foregone.is_none() && (settings.terminal || settings.exclusive)
    }

    pub fn is_cleanup(&self) -> bool {
        self.planned.is_cleanup && !self.follows.is_empty()
    }
}

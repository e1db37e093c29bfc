//! Runs piglit's `cl` profile, with every detector on. Each of its tests is a group of subtests.

use super::{Name, Results, Setting};
use anyhow::{Context, Result, ensure};
use cacl_protocol::env;
use serde::Deserialize;
use std::{collections::BTreeMap, fs};

#[derive(clap::Args)]
pub struct Selection {
    /// Run only the tests whose names hold one of these texts, such as `api@` or `atomic`
    filters: Vec<String>,
}

/// piglit's `results.json`.
#[derive(Deserialize)]
struct Report {
    tests: BTreeMap<String, Test>,
}

#[derive(Deserialize)]
struct Test {
    result: String,
    subtests: BTreeMap<String, String>,
}

impl Selection {
    pub(super) fn includes(&self, name: &Name) -> bool {
        let holds = |filter: &String| name.group.contains(&filter.to_lowercase());
        self.filters.is_empty() || self.filters.iter().any(holds)
    }

    pub(super) fn run(&self, setting: &Setting) -> Result<Results> {
        let (dir, findings) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let mut piglit = setting.driver.command("piglit");
        piglit.args(["run", "--overwrite", "--all-concurrent", "--log-level", "quiet"]);
        piglit.args(["--jobs", &setting.jobs.to_string()]);
        piglit.args(["--timeout", &setting.timeout.as_secs().to_string()]);
        for filter in &self.filters {
            piglit.arg(format!("--include-tests={}", as_regex(filter)));
        }
        piglit.arg("cl").arg(dir.path()).env("PIGLIT_COMPRESSION", "none");
        piglit.env(env::DETECT, "all").env(env::REPORT_DIR, findings.path());
        let status = piglit.status().context("can't run piglit; on Debian, install `piglit`")?;
        ensure!(status.success(), "piglit failed ({status})");

        let report: Report = serde_json::from_slice(&fs::read(dir.path().join("results.json"))?)?;
        let mut results = Results::default();
        for (group, mut test) in report.tests {
            test.subtests.remove("__type__");
            // A test may also crash or hang after all its subtests have passed.
            if !test.subtests.values().any(|outcome| *outcome == test.result) {
                results.add(&group, "", &test.result);
            }
            test.subtests.iter().for_each(|(name, outcome)| results.add(&group, name, outcome));
        }
        Ok(results)
    }
}

fn as_regex(text: &str) -> String {
    let escape = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

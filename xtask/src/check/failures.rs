//! What `--rerun-failed` runs: the checks and cases that have not passed since they last failed.

use super::{Job, Outcome};
use crate::error::{Error, Result};
use crate::plan::PRIVATE_DIR;
use crate::{files, project::Project};
use camino::Utf8PathBuf;
use std::collections::{BTreeMap, BTreeSet};

pub struct Failures {
    path: Utf8PathBuf,
    /// By check: the names of its cases, or its own.
    units: BTreeMap<String, BTreeSet<String>>,
}

impl Failures {
    pub fn load(project: &Project) -> Self {
        let path = project.top_dir.join(PRIVATE_DIR).join("failed.json");
        Failures {
            units: serde_json::from_str(&files::read_output(&path)).unwrap_or_default(),
            path,
        }
    }

    pub fn has_any_of(&self, check: &str) -> bool {
        self.units.contains_key(check)
    }

    /// A check that failed as a whole stands for all its cases.
    pub fn has(&self, check: &str, unit: &str) -> bool {
        self.units.get(check).is_some_and(|units| units.contains(unit) || units.contains(check))
    }

    /// What a failure kept from running counts too, so that a green rerun has covered it.
    pub fn update(&self, jobs: &[Job<'_>], outcomes: &[Outcome]) -> Result {
        let mut units = self.units.clone();
        for job in jobs {
            let check = &job.planned.check.name.text;
            if let Some(known) = units.get_mut(check) {
                // Its cases are known now, and those that did not run must still do so.
                if let Some(case) = job.case.as_ref().filter(|_| known.remove(check)) {
                    known.extend(case.suite.names.iter().map(|name| format!("{check}/{name}")));
                }
                known.remove(&job.unit_name());
            }
        }
        for (job, outcome) in jobs.iter().zip(outcomes) {
            if outcome.last.status.is_failure() || outcome.was_held_back {
                units
                    .entry(job.planned.check.name.text.clone())
                    .or_default()
                    .insert(job.unit_name());
            }
        }
        units.retain(|_, units| !units.is_empty());
        files::write(&self.path, serde_json::to_string(&units).map_err(Error::failed)?)
    }
}

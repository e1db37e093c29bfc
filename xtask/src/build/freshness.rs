//! Decides whether a step must run and says why, and records the steps that did.

use super::action::Done;
use super::journal::{FileId, Journal, Record};
use crate::error::Result;
use crate::plan::{Action, PRIVATE_DIR, Plan, STAGING_DIR, Step};
use crate::project::Project;
use crate::stamp::Stamp;
use crate::{files, text};
use camino::Utf8Path;
use std::hash::{Hash, Hasher};
use std::time::SystemTime;
use xxhash_rust::xxh3::Xxh3Default;

/// Fewer files than this take less time to examine than a thread takes to start.
const FILES_PER_THREAD: usize = 256;

pub struct Freshness {
    journal: Journal,
    /// Each file is examined once, and again only after a step that may have written it.
    stamps: Vec<Option<Stamp>>,
    compiler_environment: u64,
}

/// The stamps of a step's inputs when it started. These are what is recorded, so that an edit made
/// while the step runs makes it run again next time.
pub struct Started {
    time: SystemTime,
    inputs: Vec<(FileId, u64)>,
}

fn stamp(stamps: &mut Vec<Option<Stamp>>, journal: &Journal, id: FileId) -> Stamp {
    if stamps.len() <= id as usize {
        stamps.resize(id as usize + 1, None);
    }
    *stamps[id as usize].get_or_insert_with(|| Stamp::of(journal.path(id)))
}

fn signature(step: &Step) -> u64 {
    // Every command line goes through this on every run, so it is quicker than `text::hash`.
    let mut hasher = Xxh3Default::new();
    (&step.action, step.inputs.len()).hash(&mut hasher);
    step.inputs.iter().chain(&step.outputs).for_each(|path| path.as_str().hash(&mut hasher));
    hasher.finish()
}

impl Freshness {
    pub fn load(project: &Project) -> Self {
        let ahead = project.read_ahead.take(&project.build_dir, &project.store.directory);
        let (journal, stamps) =
            ahead.unwrap_or_else(|| (Journal::load(&project.build_dir), Vec::new()));
        Freshness { journal, stamps, compiler_environment: project.toolchain.environment }
    }

    /// Removes the programs, libraries and headers that the plan no longer makes, so that nothing
    /// finds a stale one. Object files do no harm, and stay for when an option is switched back.
    pub fn remove_leftovers(&self, plan: &Plan, build_dir: &Utf8Path) -> Result {
        let staging = build_dir.join(PRIVATE_DIR).join(STAGING_DIR);
        let leftovers = self.journal.leftovers(|path| {
            plan.producer(path).is_some()
                || matches!(path.extension(), Some("o" | "obj"))
                || path.starts_with(&staging)
                || path.is_dir()
        });
        leftovers
            .iter()
            .filter(|path| files::lies_in(path, build_dir))
            .try_for_each(|path| files::remove(path))
    }

    fn environment(&self, step: &Step) -> u64 {
        match step.action {
            Action::Compile { .. } | Action::Run(_) => self.compiler_environment,
            Action::Cargo(_) => {
                text::hash((self.compiler_environment, super::cargo::environment()))
            }
            Action::Kernel { .. } => super::kernel::environment(),
            _ => 0,
        }
    }

    /// Examines the files that these steps recorded, on up to `jobs` threads. That is most of the
    /// work in a build with nothing to do.
    pub fn examine<'s>(&mut self, steps: impl Iterator<Item = &'s Step>, jobs: usize) {
        let journal = &self.journal;
        let mut is_wanted = vec![false; journal.file_count()];
        for record in steps.filter_map(|step| journal.record(&step.outputs[0])) {
            record
                .outputs
                .iter()
                .chain(&record.inputs)
                .for_each(|(id, _)| is_wanted[*id as usize] = true);
        }
        self.stamps.resize(is_wanted.len(), None);
        let all = self.stamps.iter_mut().enumerate();
        let mut unknown: Vec<_> =
            all.filter(|(id, stamp)| is_wanted[*id] && stamp.is_none()).collect();
        let length = unknown.len().div_ceil(jobs).max(FILES_PER_THREAD);
        let examine = |part: &mut [(usize, &mut Option<Stamp>)]| {
            for (id, stamp) in part {
                **stamp = Some(Stamp::of(journal.path(*id as FileId)));
            }
        };
        let mut parts = unknown.chunks_mut(length);
        std::thread::scope(|scope| {
            let own = parts.next();
            for part in parts {
                scope.spawn(|| examine(part));
            }
            own.into_iter().for_each(examine);
        });
    }

    /// `None` if the step is up to date.
    pub fn reason_to_run(&mut self, step: &Step) -> Option<String> {
        let Some(record) = self.journal.record(&step.outputs[0]) else {
            return Some("it has not been built before".into());
        };
        if record.command != signature(step) {
            return Some("its command line changed".into());
        }
        if record.environment != self.environment(step) {
            return Some("its tools or their environment changed".into());
        }
        record.outputs.iter().chain(&record.inputs).find_map(|&(id, before)| {
            let what = match (before, stamp(&mut self.stamps, &self.journal, id).value) {
                (before, now) if before == now => return None,
                (_, Stamp::ABSENT) => "is missing",
                (Stamp::ABSENT, _) => "is new",
                _ => "changed",
            };
            Some(format!("{} {what}", self.journal.path(id)))
        })
    }

    fn stamp_of(&mut self, path: &Utf8Path) -> (FileId, Stamp) {
        let id = self.journal.id(path);
        (id, stamp(&mut self.stamps, &self.journal, id))
    }

    pub fn start(&mut self, step: &Step) -> Started {
        let inputs = step
            .inputs
            .iter()
            .map(|path| self.stamp_of(path))
            .map(|(id, stamp)| (id, stamp.value))
            .collect();
        Started { time: SystemTime::now(), inputs }
    }

    pub fn finish(&mut self, step: &Step, started: Started, done: &Done) -> Result {
        // A generator or a nested build writes files that the plan does not list, such as the headers
        // in an output directory.
        if matches!(&step.action, Action::Run(how) if how.runs_jobs) {
            self.stamps.fill(None);
        }
        let mut inputs = started.inputs;
        for path in &done.discovered {
            let (id, stamp) = self.stamp_of(path);
            // Cargo writes its lock file itself.
            let edited_meanwhile = stamp.changed >= started.time && !path.ends_with("Cargo.lock");
            inputs.push((id, if edited_meanwhile { Stamp::UNKNOWN } else { stamp.value }));
        }
        if let Some((_, stamp)) = inputs.first_mut().filter(|_| done.is_untracked) {
            *stamp = Stamp::UNKNOWN;
        }
        let mut outputs = Vec::new();
        for path in &step.outputs {
            let (id, _) = self.stamp_of(path);
            outputs.push((id, self.stamps[id as usize].insert(Stamp::of(path)).value));
        }
        self.journal.append(Record {
            command: signature(step),
            environment: self.environment(step),
            outputs,
            inputs,
        })
    }
}

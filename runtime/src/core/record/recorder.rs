//! Adds launches to a recording, which other threads and processes add to as well.

use crate::core::report;
use cacl_protocol::recording::{DATA_DIR, Digest, LAUNCHES_FILE, Launch, SUMMARY_FILE, Summary};
use glob::Pattern;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Recorder {
    directory: PathBuf,
    kernels: Vec<Pattern>,
    pub limit: u64,
    is_stopped: AtomicBool,
}

/// Contents that are to be stored, each once.
#[derive(Clone, Default)]
pub struct Data(BTreeMap<Digest, Arc<Vec<u8>>>);

impl Data {
    pub fn add(&mut self, bytes: impl Into<Vec<u8>>) -> Digest {
        let bytes = bytes.into();
        let digest = Digest::of(&bytes);
        self.0.entry(digest).or_insert_with(|| Arc::new(bytes));
        digest
    }

    pub fn add_all(&mut self, other: &Data) {
        self.0.extend(other.0.clone());
    }
}

/// The summary's file, locked against all other writers.
struct Locked(File);

impl Locked {
    fn open(directory: &std::path::Path) -> io::Result<(Locked, Summary)> {
        let file = File::options().read(true).write(true).open(directory.join(SUMMARY_FILE))?;
        file.lock()?;
        let (mut locked, mut text) = (Locked(file), Vec::new());
        locked.0.read_to_end(&mut text)?;
        Ok((locked, serde_json::from_slice(&text)?))
    }

    /// A summary only grows, so it is written over the old one in one call, and is never half there.
    fn write(&mut self, summary: &Summary) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all((serde_json::to_string_pretty(summary)? + "\n").as_bytes())
    }
}

impl Drop for Locked {
    /// Closing the file would not do, as the child of a `fork` may have a copy of it.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

impl Recorder {
    pub fn open(directory: PathBuf) -> Result<Recorder, String> {
        let (_, summary) = Locked::open(&directory)
            .map_err(|why| format!("cannot record into {}: {why}", directory.display()))?;
        let kernels = summary.kernels.iter().map(|pattern| Pattern::new(pattern));
        Ok(Recorder {
            directory,
            kernels: kernels.collect::<Result<_, _>>().map_err(|why| why.to_string())?,
            limit: summary.limit,
            is_stopped: summary.stopped.is_some().into(),
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub fn wants(&self, kernel: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|pattern| pattern.matches(kernel))
    }

    pub fn add(&self, launch: &Launch, data: &Data) {
        self.update(|summary| {
            self.store(summary, launch, data).unwrap_or_else(|why| {
                let kernel = &launch.kernel;
                summary.stopped = Some(format!("a launch of `{kernel}` was not written: {why}"));
            })
        });
    }

    /// Ends the recording, at a launch that does not fit.
    pub fn stop_at(&self, kernel: &str) {
        self.update(|summary| summary.stopped = Some(over_limit(kernel)));
    }

    /// Runs `edit` under the lock, unless the recording has stopped.
    fn update(&self, edit: impl FnOnce(&mut Summary)) {
        let goes_on = Locked::open(&self.directory).and_then(|(mut locked, mut summary)| {
            if summary.stopped.is_none() {
                edit(&mut summary);
                locked.write(&summary)?;
            }
            Ok(summary.stopped.is_none())
        });
        if let Err(why) = &goes_on {
            let directory = self.directory.display();
            report::print(format_args!("cacl: warning: cannot record into {directory}: {why}"));
        }
        self.is_stopped.fetch_or(!goes_on.unwrap_or(false), Relaxed);
    }

    /// The line comes last, so that a process that is killed leaves no launch without its data.
    fn store(&self, summary: &mut Summary, launch: &Launch, data: &Data) -> io::Result<()> {
        let (line, folder) = (serde_json::to_string(launch)? + "\n", self.directory.join(DATA_DIR));
        let files = data.0.iter().map(|(digest, bytes)| (folder.join(digest.to_string()), bytes));
        let new: Vec<_> = files.filter(|(path, _)| !path.exists()).collect();
        let size = (line.len() + new.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()) as u64;
        if summary.bytes + size > summary.limit {
            summary.stopped = Some(over_limit(&launch.kernel));
            return Ok(());
        }
        let draft = folder.join("draft");
        for (path, bytes) in new {
            let written = fs::write(&draft, &**bytes).and_then(|()| fs::rename(&draft, path));
            written.inspect_err(|_| drop(fs::remove_file(&draft)))?;
        }
        let mut launches = File::options().append(true).open(self.directory.join(LAUNCHES_FILE))?;
        launches.write_all(line.as_bytes())?;
        summary.launches += 1;
        summary.bytes += size;
        Ok(())
    }
}

fn over_limit(kernel: &str) -> String {
    format!("a launch of `{kernel}` would have taken it past its size limit")
}

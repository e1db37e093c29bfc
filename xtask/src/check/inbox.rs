//! Where the processes of one command leave their reports: a directory, and shared memory.

use super::Job;
use super::records::{Reader, Records};
use crate::error::{Error, Result};
use crate::files;
use crate::host::signals;
use cacl_protocol::{Listener, SharedMemory, env};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a kernel has to say where its work-items are, once it is told to stop.
const WAIT_FOR_STALLS: Duration = Duration::from_secs(5);

pub struct Inbox {
    directory: Utf8PathBuf,
    /// Some sandboxes have none. The runtime then ends a process whose finding it cannot write.
    memory: Option<SharedMemory>,
}

impl Inbox {
    pub fn create(directory: &Utf8Path) -> Result<Self> {
        files::empty_dir(directory)?;
        Ok(Inbox { directory: directory.into(), memory: SharedMemory::create().ok() })
    }

    /// One that was read and removed, and that a surviving process has made again.
    pub fn left_at(directory: &Utf8Path) -> Self {
        Inbox { directory: directory.into(), memory: None }
    }

    /// Makes the command's processes report here. `wishes` says how.
    pub fn listen_to(&self, command: &mut Command, wishes: Listener) -> Result {
        let (directory, memory) = (self.directory.clone().into(), self.memory.as_ref());
        let listener = Listener { directory, memory: memory.map(SharedMemory::id), ..wishes };
        command.env(env::REPORT_DIR, &self.directory);
        command.env(env::LISTENER, serde_json::to_string(&listener).map_err(Error::failed)?);
        Ok(())
    }

    /// Whether a process that reports here is still alive.
    pub fn is_in_use(&self) -> bool {
        self.memory.as_ref().is_some_and(SharedMemory::is_in_use)
    }

    fn files(&self, extension: &str) -> impl Iterator<Item = Utf8PathBuf> {
        let paths = files::entries(&self.directory).into_iter();
        paths.filter(move |path| path.extension() == Some(extension))
    }

    fn running_kernels(&self) -> BTreeSet<String> {
        let texts: Vec<_> = self.files("running").map(files::read_output).collect();
        let names = texts.iter().flat_map(|text| text.split(['\n', '\0']));
        names.filter(|name| !name.is_empty()).map(Into::into).collect()
    }

    /// At a time-out, while the processes still live: has the running kernels report where their
    /// work-items are. Returns words on those kernels, for the time-out's message.
    pub fn stop_kernels(&self) -> String {
        let names = self.running_kernels();
        if names.is_empty() {
            return String::new();
        }
        if let Some(memory) = &self.memory {
            memory.stop().store(true, Relaxed);
            let deadline = Instant::now() + WAIT_FOR_STALLS;
            while !self.running_kernels().is_empty() && Instant::now() < deadline {
                std::thread::sleep(signals::POLL);
            }
        }
        let quoted = Vec::from_iter(names.iter().map(|name| format!("`{name}`")));
        format!(" while running kernel {}", quoted.join(", "))
    }

    /// Reads everything, and removes the directory. Details come first, as they have the sources.
    pub fn collect(self, job: &Job<'_>) -> Records {
        self.memory.iter().for_each(SharedMemory::abandon);
        let mut reader = Reader::new(job, self.memory.as_ref());
        let in_memory = self.memory.as_ref().map(SharedMemory::lines).unwrap_or_default();
        let in_memory = || in_memory.split(|byte| *byte == b'\n').map(Vec::from);
        let in_files = |extension| {
            let opened = self.files(extension).flat_map(File::open);
            opened.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok))
        };
        // A process that was killed may have left half a line.
        for line in in_files("details").chain(in_memory()) {
            serde_json::from_slice(&line).into_iter().for_each(|detail| reader.detail(detail));
        }
        for line in in_files("jsonl").chain(in_memory()) {
            serde_json::from_slice(&line).into_iter().for_each(|record| reader.record(record));
        }
        reader.finish(self.memory.as_ref().map_or(0, |memory| memory.findings().load(Relaxed)))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        files::remove_dir(&self.directory).ok();
    }
}

//! Carries reports to the tool: in this process's files or, when those fail, in shared memory.

use crate::core::settings::settings;
use crate::os::FileId;
use cacl_protocol::{Detail, Record};
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A file of this process's own in the report directory, made at first use.
pub struct ReportFile {
    extension: &'static str,
    /// The file is never closed: the host may have closed the descriptor, and
    /// the number may now be one of the host's files.
    open: Option<(ManuallyDrop<File>, FileId)>,
    failure: Option<io::Error>,
}

impl ReportFile {
    pub const fn new(extension: &'static str) -> Self {
        ReportFile { extension, open: None, failure: None }
    }

    /// After one failure the file is left alone, as it may end in half a line.
    pub fn write(&mut self, write: impl FnOnce(&File) -> io::Result<()>) -> Result<(), &io::Error> {
        if self.failure.is_none() && !settings().listener_has_left() {
            self.failure = self.file().and_then(write).err();
        }
        self.failure.as_ref().map_or(Ok(()), Err)
    }

    fn file(&mut self) -> io::Result<&File> {
        let is_intact = |(file, identity): &(ManuallyDrop<File>, _)| {
            FileId::of(file).is_ok_and(|current| current == *identity)
        };
        let open = match self.open.take().filter(is_intact) {
            Some(open) => open,
            None => {
                let file = self.create()?;
                let identity = FileId::of(&file)?;
                (ManuallyDrop::new(file), identity)
            }
        };
        Ok(&self.open.insert(open).0)
    }

    /// Process ids repeat, so the name takes the first number that is free.
    fn create(&self) -> io::Result<File> {
        let dir = settings().report_dir.as_ref().ok_or(io::ErrorKind::NotFound)?;
        std::fs::create_dir_all(dir)?;
        let mut number = 0;
        loop {
            let name = format!("{}-{number}.{}", std::process::id(), self.extension);
            match File::create_new(dir.join(name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                result => return result,
            }
        }
    }

    fn append(&mut self, line: serde_json::Result<String>) -> Result<(), String> {
        if settings().report_dir.is_none() || settings().listener_has_left() {
            return Ok(());
        }
        let line = line.map_err(|error| error.to_string())? + "\n";
        let in_memory =
            || settings().memory.as_ref().is_some_and(|it| it.append_line(line.as_bytes()));
        match self.write(|mut file| file.write_all(line.as_bytes())) {
            Err(error) if !in_memory() => Err(error.to_string()),
            _ => Ok(()),
        }
    }
}

pub struct Channel {
    records: ReportFile,
    details: ReportFile,
    has_warned: bool,
}

impl Channel {
    pub const fn new() -> Self {
        Channel {
            records: ReportFile::new("jsonl"),
            details: ReportFile::new("details"),
            has_warned: false,
        }
    }

    /// An open file can still be written after the process has dropped root or used up its descriptors.
    pub fn open_files(&mut self) {
        self.records.file().ok();
        self.details.file().ok();
    }

    /// Returns whether it was delivered.
    pub fn record(&mut self, record: &Record) -> bool {
        if let (Record::Finding(_), Some(memory)) = (record, &settings().memory) {
            // First, so that the tool notices even if the write kills this process.
            memory.findings().fetch_add(1, Relaxed);
        }
        let outcome = self.records.append(serde_json::to_string(record));
        self.warn_once(outcome)
    }

    pub fn detail(&mut self, detail: &Detail) {
        let outcome = self.details.append(serde_json::to_string(detail));
        self.warn_once(outcome);
    }

    pub fn sources(&mut self, texts: &[(String, Arc<[u8]>)]) {
        for (name, text) in texts.iter().filter(|_| settings().report_dir.is_some()) {
            let text = String::from_utf8_lossy(text).into();
            self.detail(&Detail::Source { name: name.clone(), text });
        }
    }

    fn warn_once(&mut self, outcome: Result<(), String>) -> bool {
        if let Err(why) = &outcome
            && !std::mem::replace(&mut self.has_warned, true)
        {
            super::print(format_args!("cacl: error: cannot write a report: {why}"));
        }
        outcome.is_ok()
    }
}

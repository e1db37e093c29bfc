//! Reads a recording, and refuses one that is damaged.

use super::validate;
use crate::error::{Error, Result};
use crate::{files, text};
use cacl_protocol::recording::{
    Code, DATA_DIR, Digest, FORMAT, LAUNCHES_FILE, Launch, Program, SUMMARY_FILE, Summary,
};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

pub struct Recording {
    /// Absolute.
    pub directory: Utf8PathBuf,
    /// Why the recording lacks the later launches.
    pub stopped: Option<String>,
    pub launches: Vec<Launch>,
}

fn damaged(directory: &Utf8Path, why: impl Display) -> Error {
    Error::usage(format_args!("the recording {directory} is damaged: {why}"))
}

fn read_text(directory: &Utf8Path, name: &str) -> Result<String> {
    files::read_text(&directory.join(name)).map_err(|error| damaged(directory, error.message))
}

pub fn read_summary(directory: &Utf8Path) -> Result<Summary> {
    if !directory.join(SUMMARY_FILE).exists() {
        let why = match (directory.is_dir(), directory.exists()) {
            (true, _) => format!("it has no {SUMMARY_FILE}"),
            (false, true) => "it is not a directory".into(),
            (false, false) => "it does not exist".into(),
        };
        // An archive is often unpacked into a directory of its own.
        let within =
            files::entries(directory).into_iter().find(|it| it.join(SUMMARY_FILE).exists());
        let error = Error::usage(format_args!("{directory} is not a recording: {why}"));
        return Err(error.help(within.map(|it| format!("did you mean {it}?"))));
    }
    let malformed = |why| damaged(directory, format_args!("{SUMMARY_FILE}: {why}"));
    let summary: serde_json::Value =
        serde_json::from_str(&read_text(directory, SUMMARY_FILE)?).map_err(malformed)?;
    if let Some(format) = summary["format"].as_u64().filter(|it| *it != u64::from(FORMAT)) {
        return Err(Error::usage(format_args!(
            "the recording {directory} has format {format}, and this release of cacl reads {FORMAT}"
        )));
    }
    serde_json::from_value(summary).map_err(malformed)
}

impl Recording {
    pub fn open(directory: &Utf8Path) -> Result<Recording> {
        let directory = files::absolute(directory)?;
        let Summary { launches: count, stopped, .. } = read_summary(&directory)?;
        let text = read_text(&directory, LAUNCHES_FILE)?;
        let read = |(number, line): (usize, &str)| {
            let launch = serde_json::from_str(line).map_err(|why| why.to_string());
            let launch = launch.and_then(|launch| validate::launch(&launch).map(|()| launch));
            launch
                .map_err(|why| damaged(&directory, format_args!("{LAUNCHES_FILE}:{number}: {why}")))
        };
        // A process that was killed may have left part of one more line.
        let launches: Vec<_> = (1..=count).zip(text.lines()).map(read).collect::<Result<_>>()?;
        if launches.len() < count {
            let found = text::launches(launches.len() as u64);
            let why = format_args!("{LAUNCHES_FILE} is cut short: it has {found} of {count}");
            return Err(damaged(&directory, why));
        }
        Ok(Recording { directory, stopped, launches })
    }

    pub(super) fn damaged(&self, why: impl Display) -> Error {
        damaged(&self.directory, why)
    }

    /// The stored bytes. If their line ends were changed, as git may do, they are changed back.
    pub fn data(&self, digest: Digest) -> Result<Vec<u8>> {
        let name = format!("{DATA_DIR}/{digest}");
        let bytes = std::fs::read(self.directory.join(&name))
            .map_err(|why| damaged(&self.directory, format_args!("cannot read {name}: {why}")))?;
        if Digest::of(&bytes) == digest {
            return Ok(bytes);
        }
        let restored = [&b"\n"[..], b"\r\n"].into_iter().map(|end| with_line_ends(&bytes, end));
        restored.into_iter().find(|it| Digest::of(it) == digest).ok_or_else(|| {
            let why = format!("{name} was cut short or changed, or its line ends were converted");
            damaged(&self.directory, why)
        })
    }

    pub fn program(&self, digest: Digest) -> Result<Program> {
        let program = serde_json::from_slice(&self.data(digest)?).map_err(|why| why.to_string());
        let program = program.and_then(|program| validate::program(&program).map(|()| program));
        program.map_err(|why| damaged(&self.directory, format_args!("{DATA_DIR}/{digest}: {why}")))
    }

    /// Reads all the data of some launches, so that damage is found before any driver runs.
    pub fn verify(&self, indices: impl IntoIterator<Item = usize>) -> Result {
        let (mut sizes, mut programs) = (HashMap::new(), HashSet::new());
        let mut size_of = |digest| match sizes.get(&digest) {
            Some(size) => Ok(*size),
            None => self.data(digest).map(|bytes| *sizes.entry(digest).or_insert(bytes.len())),
        };
        for index in indices {
            let launch = &self.launches[index];
            if programs.insert(launch.program) {
                for digest in digests_in(&self.program(launch.program)?) {
                    size_of(digest)?;
                }
            }
            for (number, block) in launch.memory.iter().enumerate() {
                for contents in [Some(block.before), block.after].into_iter().flatten() {
                    let mask = contents.unset.map(&mut size_of).transpose()?;
                    if size_of(contents.data)? != block.size
                        || mask.is_some_and(|size| size != block.size.div_ceil(8))
                    {
                        let line = index + 1;
                        let why =
                            format!("{LAUNCHES_FILE}:{line}: block {number} has the wrong size");
                        return Err(damaged(&self.directory, why));
                    }
                }
            }
        }
        Ok(())
    }

    /// The chosen launches, in order, and the earlier ones that may have set their programs' variables.
    pub fn with_preparations(&self, chosen: &[usize]) -> Vec<usize> {
        let instance = |index: usize| self.launches[index].instance.as_ref();
        let last: HashMap<_, _> =
            chosen.iter().filter_map(|&it| Some((instance(it)?, it))).collect();
        let is_needed = |&index: &usize| {
            chosen.binary_search(&index).is_ok()
                || instance(index).and_then(|it| last.get(it)).is_some_and(|last| index < *last)
        };
        (0..self.launches.len()).filter(is_needed).collect()
    }
}

fn with_line_ends(bytes: &[u8], end: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let parts = lines.flat_map(|line| match line.strip_suffix(b"\n") {
        Some(line) => [line.strip_suffix(b"\r").unwrap_or(line), end],
        None => [line, b""],
    });
    parts.flatten().copied().collect()
}

fn digests_in(program: &Program) -> Vec<Digest> {
    let of_unit = |code: &Code| match code {
        Code::Spirv { module, .. } => vec![*module],
        Code::Source(source) => {
            let files = source.headers.iter().chain(&source.includes);
            files.map(|file| file.text).chain([source.text]).collect()
        }
    };
    program.units.iter().flat_map(|unit| of_unit(&unit.code)).collect()
}

//! A bug found while a program ran, and how it reads.

use crate::Kind;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Finding {
    pub kind: Kind,
    /// One line, such as "write of 4 bytes at offset 64 of argument `out`, which has 64 bytes".
    pub message: String,
    pub kernel: Option<String>,
    pub place: Option<Place>,
    /// The first work-item seen at this site.
    pub work_item: Option<WorkItem>,
    /// The argument or variable that was accessed.
    pub object: Option<String>,
    pub offset: Option<i64>,
    pub size: Option<u64>,
    /// Related accesses, such as the other side of a race.
    pub notes: Vec<Note>,
    pub count: u64,
}

/// Where in a kernel something happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Place {
    /// Absent in SPIR-V without line information.
    pub file: Option<String>,
    /// Lines and columns count from 1; 0 means unknown.
    pub line: u32,
    pub column: u32,
    pub function: String,
    /// The SPIR-V instruction, such as "OpStore at word 212".
    pub instruction: String,
    /// The text of the line, where the source is at hand.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkItem {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub group: [u64; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Note {
    pub message: String,
    pub place: Option<Place>,
    pub work_item: Option<WorkItem>,
}

impl Finding {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Finding {
            kind,
            message: message.into(),
            kernel: None,
            place: None,
            work_item: None,
            object: None,
            offset: None,
            size: None,
            notes: Vec::new(),
            count: 1,
        }
    }

    /// Equal for findings that are one bug: they are shown once, with their counts added.
    pub fn site(&self) -> String {
        let place = |place: &Option<Place>| place.as_ref().map(Place::to_string);
        let others: Vec<_> = self.notes.iter().map(|note| place(&note.place)).collect();
        let Finding { kind, kernel, object, .. } = self;
        match place(&self.place) {
            Some(at) => format!("{kind} {kernel:?} {at} {object:?} {others:?}"),
            None => format!("{kind} {kernel:?} {}", self.message),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.column) {
            (Some(file), 0) => write!(f, "{file}:{}", self.line),
            (Some(file), column) => write!(f, "{file}:{}:{column}", self.line),
            (None, _) => write!(f, "function `{}`, {}", self.function, self.instruction),
        }
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [global, local, group] =
            [self.global, self.local, self.group].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        write!(f, "work-item {global}, local {local} in group {group}")
    }
}

fn write_entry(
    f: &mut fmt::Formatter<'_>,
    place: Option<&Place>,
    headline: fmt::Arguments<'_>,
    work_item: Option<WorkItem>,
) -> fmt::Result {
    match place {
        Some(place) => write!(f, "{place}: {headline}")?,
        None => write!(f, "cacl: {headline}")?,
    }
    if let Some(Place { line, text: Some(text), .. }) = place {
        write!(f, "\n{line:5} | {text}")?;
    }
    work_item.map_or(Ok(()), |item| write!(f, "\n      = {item}"))
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.kind.is_advisory() { "warning" } else { "error" };
        let headline = format_args!("{level}[{}]: {}", self.kind, self.message);
        write_entry(f, self.place.as_ref(), headline, self.work_item)?;
        if let Some(kernel) = &self.kernel {
            write!(f, "\n      = in kernel `{kernel}`")?;
        }
        if self.count > 1 {
            write!(f, "\n      = seen {} times", self.count)?;
        }
        for note in &self.notes {
            writeln!(f)?;
            let headline = format_args!("note: {}", note.message);
            write_entry(f, note.place.as_ref(), headline, note.work_item)?;
        }
        Ok(())
    }
}

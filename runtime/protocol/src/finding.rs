//! A finding, which is a bug that the runtime noticed while a program ran, and its text.

use crate::Kind;
use serde::{Deserialize, Serialize};
use std::{fmt, path::Path};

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
    /// Other places with the same text, which the program may have come from instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<Place>,
    /// Its kind is advisory, but the run fails on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub promoted: bool,
    /// The tests that it came from, or else the command lines of its processes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// See [`Listener::log`](crate::Listener::log).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_offset: Option<u64>,
}

/// How many of a finding's tests its text names.
const SHOWN_TESTS: usize = 3;

/// Where in a kernel, or in the host's code, something happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Place {
    /// Absent in SPIR-V without line information.
    pub file: Option<String>,
    /// Lines and columns count from 1; 0 means unknown.
    pub line: u32,
    pub column: u32,
    pub function: String,
    /// The SPIR-V instruction, such as "OpStore at word 212". Empty in the host's code.
    pub instruction: String,
    /// The text of the line, where the source is at hand.
    pub text: Option<String>,
    /// The calls that led here, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Place>,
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
    pub const TWIN_NOTE: &str =
        "the same text is here too, and the program may have come from either";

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
            twins: Vec::new(),
            promoted: false,
            tests: Vec::new(),
            output_offset: None,
        }
    }

    /// Its own place, then those of its notes.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(self.notes.iter().map(|note| &note.place)).flatten()
    }

    /// The places that tell it from another finding: its own, and the other side of a race. Other
    /// notes only explain it.
    pub(crate) fn sides(&self) -> impl Iterator<Item = &Place> {
        let other = self.notes.first().filter(|_| self.kind.is_race());
        self.place.iter().chain(other.and_then(|note| note.place.as_ref()))
    }

    /// The key that groups findings for display: it is equal for those that one edit would fix.
    /// Unlike [`Finding::site`] it ignores the calling kernel, the object and the order of a race.
    pub fn cause(&self) -> String {
        let with_calls = |side: &Place| side.chain().map(|it| it.cause(&self.kernel)).collect();
        let mut places: Vec<Vec<_>> = self.sides().map(with_calls).collect();
        places.sort();
        match places.is_empty() {
            true => format!("{} {:?} {}", self.kind, self.kernel, without_numbers(&self.message)),
            // One line of the host can fail in several ways, or make several objects.
            false if self.kind.is_advisory() => {
                format!("{} {places:?} {}", self.kind, without_numbers(&self.message))
            }
            false => format!("{} {places:?}", self.kind),
        }
    }

    /// The key that removes duplicates: it is equal for repeats of one finding in one program.
    pub fn site(&self) -> String {
        let with_calls = |side: &Place| side.chain().map(Place::to_string).collect();
        let places: Vec<Vec<_>> = self.sides().map(with_calls).collect();
        let Finding { kind, kernel, object, .. } = self;
        match self.place {
            _ if kind.is_advisory() => format!("{kind} {places:?} {}", self.message),
            _ if *kind == Kind::CommandRace => {
                format!("{kind} {places:?} {}", without_numbers(&self.message))
            }
            Some(_) => format!("{kind} {kernel:?} {object:?} {places:?}"),
            None => format!("{kind} {kernel:?} {}", self.message),
        }
    }
}

/// Something that points into the source: a finding, or a list of notes.
pub trait HasPlaces {
    /// Visits each place, and each of its callers.
    fn edit_places(&mut self, edit: impl FnMut(&mut Place));

    /// Whether some file has yet to be traced to the project's own, whose paths are absolute.
    fn has_untraced_place(&mut self) -> bool {
        let mut found = false;
        self.edit_places(|place| found |= place.file.iter().any(|it| Path::new(it).is_relative()));
        found
    }

    /// Takes note of other places with the same text.
    fn add_twins(&mut self, _twins: Vec<Place>) {}
}

impl HasPlaces for Finding {
    fn edit_places(&mut self, mut edit: impl FnMut(&mut Place)) {
        self.place.iter_mut().for_each(|place| place.edit_chain(&mut edit));
        self.notes.edit_places(edit);
    }

    fn add_twins(&mut self, twins: Vec<Place>) {
        self.twins.extend(twins);
    }
}

impl HasPlaces for Vec<Note> {
    fn edit_places(&mut self, mut edit: impl FnMut(&mut Place)) {
        let places = self.iter_mut().flat_map(|note| &mut note.place);
        places.for_each(|place| place.edit_chain(&mut edit));
    }
}

/// Drops sizes, offsets and addresses, but not the digits of a name.
fn without_numbers(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let kept = words.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    kept.collect::<Vec<_>>().join(" ")
}

impl Place {
    /// Itself, then its callers.
    pub fn chain(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(self).chain(&self.callers)
    }

    pub fn is_in_host(&self) -> bool {
        self.instruction.is_empty()
    }

    fn edit_chain(&mut self, mut edit: impl FnMut(&mut Place)) {
        edit(self);
        self.callers.iter_mut().for_each(edit);
    }

    /// Whether the file has a name such as `blur-5c1e09aa.cl`, which programs from strings get.
    pub fn is_in_generated_program(&self) -> bool {
        let stem = self.file.as_deref().and_then(|file| file.strip_suffix(".cl"));
        let hash = stem.and_then(|stem| stem.rsplit_once('-')).map_or("", |(_, hash)| hash);
        hash.len() == 8 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    }

    /// A generator puts the same statement into many programs, each time on another line.
    fn cause(&self, kernel: &Option<String>) -> String {
        match &self.text {
            Some(text) if self.is_in_generated_program() => {
                format!("{} {} {}", self.function, self.column, text.trim())
            }
            _ if self.file.is_none() => format!("{kernel:?} {self}"),
            _ => self.to_string(),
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
    for (callee, caller) in place.iter().flat_map(|it| it.chain().zip(&it.callers)) {
        write!(f, "\n      = in `{}`, called at {caller}", callee.function)?;
    }
    work_item.map_or(Ok(()), |item| write!(f, "\n      = {item}"))
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_entry(f, self.place.as_ref(), format_args!("note: {}", self.message), self.work_item)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.kind.is_advisory() && !self.promoted { "warning" } else { "error" };
        let headline = format_args!("{level}[{}]: {}", self.kind, self.message);
        write_entry(f, self.place.as_ref(), headline, self.work_item)?;
        if let Some(kernel) = &self.kernel {
            write!(f, "\n      = in kernel `{kernel}`")?;
        }
        if self.count > 1 {
            write!(f, "\n      = seen {} times", self.count)?;
        }
        for test in self.tests.iter().take(SHOWN_TESTS) {
            write!(f, "\n      = from {test}")?;
        }
        if self.tests.len() > SHOWN_TESTS {
            write!(f, "\n      = and from {} more", self.tests.len() - SHOWN_TESTS)?;
        }
        for note in &self.notes {
            write!(f, "\n{note}")?;
        }
        for twin in &self.twins {
            write!(f, "\n{twin}: note: {}", Finding::TWIN_NOTE)?;
        }
        Ok(())
    }
}

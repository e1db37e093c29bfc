//! Source text without its white space, which still knows the line and column of each byte.

use std::{fs::File, io::Read, path::Path};

/// No larger file is read.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Both count from 1, and columns count bytes, as in clang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A byte of a string, with where it was written.
pub type Placed = (u8, Position);

/// `None` for anything but a plain file of a sensible size: opening a pipe could block for ever.
pub fn read_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The lines as clang counts them: LF, CRLF and a lone CR each end one.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))
}

/// Every byte of a text, with each line ending in one LF.
pub fn placed(text: &str) -> Vec<Placed> {
    let mut bytes = Vec::with_capacity(text.len() + 1);
    for (line, text) in (1..).zip(lines(text)) {
        let columns = (1..).zip(text.bytes().chain([b'\n']));
        bytes.extend(columns.map(|(column, byte)| (byte, Position { line, column })));
    }
    bytes
}

#[derive(Default)]
pub struct Squeezed {
    pub bytes: Vec<u8>,
    /// The start in `bytes` of each run that was contiguous in the source, and its position there.
    runs: Vec<(u32, Position)>,
}

impl Squeezed {
    pub fn new(source: &[Placed]) -> Self {
        let (mut text, mut expected) = (Squeezed::default(), None);
        for &(byte, at) in source.iter().filter(|(byte, _)| *byte > b' ') {
            if expected != Some(at) {
                text.runs.push((text.bytes.len() as u32, at));
            }
            expected = Some(Position { column: at.column + 1, ..at });
            text.bytes.push(byte);
        }
        text
    }

    pub fn position_of(&self, index: usize) -> Position {
        let run = self.runs.partition_point(|(start, _)| *start as usize <= index) - 1;
        let (start, at) = self.runs[run];
        Position { column: at.column + (index as u32 - start), ..at }
    }

    /// The byte at a position, or else the next one on its line.
    pub fn index_at(&self, wanted: Position) -> Option<usize> {
        let next = self.runs.partition_point(|(_, at)| *at <= wanted);
        let end = self.runs.get(next).map_or(self.bytes.len(), |(start, _)| *start as usize);
        let on_line = |run: usize| self.runs.get(run).filter(|(_, at)| at.line == wanted.line);
        let inside = next.checked_sub(1).and_then(on_line);
        let inside =
            inside.map(|(start, at)| *start as usize + (wanted.column - at.column) as usize);
        inside.filter(|index| *index < end).or(on_line(next).map(|_| end))
    }

    /// How many line breaks lie between the first and the last of these bytes.
    pub fn line_breaks(&self, first: usize, length: usize) -> u32 {
        self.position_of(first + length - 1).line - self.position_of(first).line
    }
}

//! Maps the lines and columns of one program to those of the project's files.

use crate::index::Entry;
use crate::text::{Position, Squeezed, lines};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, path::Path, rc::Rc};

/// A place in one of the project's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot<'a> {
    pub file: &'a Path,
    pub line: u32,
    pub column: u32,
}

/// A part of the program that is one fragment of a piece.
pub(crate) struct Span<'a> {
    /// The piece, then its twins.
    pub entries: Rc<[&'a Entry]>,
    pub fragment: usize,
}

impl Span<'_> {
    pub fn length(&self) -> usize {
        self.entries[0].piece.fragments[self.fragment].bytes.len()
    }
}

pub struct SourceMap<'a> {
    program: Squeezed,
    /// By their starts in `program`.
    spans: BTreeMap<usize, Span<'a>>,
    /// The real line for each line number that a `#line` directive has moved.
    renumbered: FxHashMap<u32, u32>,
}

impl<'a> SourceMap<'a> {
    pub(crate) fn new(
        program: Squeezed,
        spans: BTreeMap<usize, Span<'a>>,
        renumbered: FxHashMap<u32, u32>,
    ) -> Self {
        SourceMap { program, spans, renumbered }
    }

    /// The line of the program's text that the compiler calls `line`.
    pub fn real_line(&self, line: u32) -> u32 {
        self.renumbered.get(&line).copied().unwrap_or(line)
    }

    /// The likeliest source of a place, then any others with the same text. Column 0 means the
    /// line's start. Empty if the text there is in no file.
    pub fn spots(&self, line: u32, column: u32) -> Vec<Spot<'a>> {
        let line = self.real_line(line);
        let Some((span, offset)) = self.span_at(Position { line, column }) else {
            return Vec::new();
        };
        let spot = |entry: &&'a Entry| {
            let at = entry.piece.fragments[span.fragment].position_of(offset);
            Spot {
                file: &entry.file,
                line: at.line,
                column: if column == 0 { 0 } else { at.column },
            }
        };
        span.entries.iter().map(spot).collect()
    }

    /// With the offset into it.
    fn span_at(&self, at: Position) -> Option<(&Span<'a>, usize)> {
        let index = self.program.index_at(at)?;
        let is_on_line = |index: usize| self.program.position_of(index).line == at.line;
        if let Some((start, span)) = self.spans.range(..=index).next_back() {
            let last = start + span.length() - 1;
            let precedes_placeholder = span.fragment + 1 < span.entries[0].piece.fragments.len();
            // What replaced a placeholder belongs to the template's line that it is on.
            if index <= last || precedes_placeholder && is_on_line(last) {
                return Some((span, index.min(last) - start));
            }
        }
        let (start, span) = self.spans.range(index..).next()?;
        (span.fragment > 0 && is_on_line(*start)).then_some((span, 0))
    }
}

/// The number and the file of `#line 7 "blur.cl"`, or of a preprocessor's `# 7 "blur.cl"`.
pub fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let operands = line.trim_start().strip_prefix('#')?.trim_start().trim_start_matches("line");
    Some((operands.split_whitespace().next()?.parse().ok()?, operands.split('"').nth(1)))
}

/// Follows the `#line` directives for the file that they call `name`, or for the program itself.
/// Where numbers repeat, the later line wins, as the user's text comes after a host's prelude.
pub fn renumbered(text: &str, name: Option<&str>) -> FxHashMap<u32, u32> {
    let (mut moved, mut next, mut current) = (FxHashMap::default(), None::<u32>, None);
    for (real, line) in (1..).zip(lines(text)) {
        match line_directive(line) {
            Some((number, file)) => (next, current) = (Some(number), file.or(current)),
            None => {
                moved.extend(next.filter(|_| current == name).map(|number| (number, real)));
                next = next.map(|number| number.saturating_add(1));
            }
        }
    }
    moved
}

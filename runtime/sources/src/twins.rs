//! Chooses among twins: files or literals that have the same text.

use crate::index::Entry;
use crate::text::{lines, read_text};
use std::{cmp::Reverse, path::Path, rc::Rc};

/// What is known of the process that built a program.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    /// The test's name, or the command line.
    pub test: &'a str,
    pub directory: &'a Path,
}

/// The likeliest first. `line_breaks` is how many the text has in the program.
pub fn rank<'a>(mut twins: Vec<&'a Entry>, line_breaks: u32, hints: &Hints<'_>) -> Rc<[&'a Entry]> {
    twins.dedup_by_key(|it| (&it.file, it.piece.first_line()));
    // Matching ignores white space, so some may differ from the program in their layout.
    let has_same_layout = |entry: &&Entry| match &entry.piece.fragments[..] {
        [only] => only.line_breaks(0, only.bytes.len()) == line_breaks,
        _ => false,
    };
    if twins.iter().any(has_same_layout) {
        twins.retain(has_same_layout);
    }
    if twins.len() > 1 {
        twins.sort_by_cached_key(|entry| {
            let is_nearby = entry.file.starts_with(hints.directory);
            let distance = lines_below_test(entry, hints.test).unwrap_or(u32::MAX);
            (!is_mentioned(&entry.file, hints), distance, Reverse((entry.is_named, is_nearby)))
        });
    }
    twins.into()
}

/// Whether the command line or pytest's name for the test has the file's path.
fn is_mentioned(file: &Path, hints: &Hints<'_>) -> bool {
    let real = file.canonicalize().ok();
    let mut words = hints.test.split(['\'', '=', ':']).chain(hints.test.split([' ', '=', ':']));
    words.any(|word| hints.directory.join(word).canonicalize().ok() == real)
}

/// How far a literal lies below the start of the test's own function.
fn lines_below_test(entry: &Entry, test: &str) -> Option<u32> {
    let function = test.split('[').next()?.rsplit("::").next()?;
    let headers = [format!("def {function}("), format!("fn {function}(")];
    let text = read_text(&entry.file)?;
    let above = (1..entry.piece.first_line()).zip(lines(&text));
    let (line, _) = above.filter(|(_, line)| headers.iter().any(|it| line.contains(it))).last()?;
    Some(entry.piece.first_line() - line)
}

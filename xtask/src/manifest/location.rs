//! Places in a manifest, and errors that show them.

use crate::error::Error;
use camino::{Utf8Path, Utf8PathBuf};
use std::{fmt::Display, ops::Range, sync::Arc};

pub struct Source {
    pub path: Utf8PathBuf,
    pub text: String,
}

#[derive(Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

/// A word of the manifest that a later error may have to point at.
#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub at: Location,
}

impl Name {
    pub fn key(&self) -> String {
        self.text.clone()
    }
}

/// An error at a place in the manifest, or without a place if the mistake came from the command
/// line.
pub fn error_at(at: Option<&Location>, message: String) -> Error {
    at.map_or_else(|| Error::usage(&message), |at| at.error(&message))
}

impl Location {
    pub fn file(&self) -> &Utf8Path {
        &self.source.path
    }

    /// The directory that paths here are relative to.
    pub fn directory(&self) -> &Utf8Path {
        crate::files::parent(self.file())
    }

    fn split(&self) -> (&str, &str) {
        let text = &self.source.text;
        text.split_at_checked(self.span.start).unwrap_or((text, ""))
    }

    pub fn line(&self) -> usize {
        self.split().0.matches('\n').count() + 1
    }

    pub fn error(&self, message: impl Display) -> Error {
        let (before, after) = self.split();
        let left = before.rsplit('\n').next().unwrap_or_default().replace('\t', " ");
        let right = after.lines().next().unwrap_or_default().replace('\t', " ");
        let (file, line, column) = (self.file(), self.line(), left.chars().count() + 1);
        let marked =
            right.char_indices().take_while(|(offset, _)| *offset < self.span.len()).count();
        let (indent, marks) = (" ".repeat(column - 1), "^".repeat(marked.max(1)));
        let mut error = Error::usage(format_args!(
            "{file}:{line}:{column}: {message}\n{line:5} | {left}{right}\n      | {indent}{marks}"
        ));
        error.place = Some((file.to_owned(), line));
        error
    }
}

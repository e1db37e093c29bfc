//! Finds a manifest's file, and parses it as TOML.

use super::{Location, Source};
use crate::error::{Error, Result};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::sync::Arc;
use toml::de::DeTable;

pub const FILE_NAME: &str = "ca.toml";

/// The manifest that the flag names, or else the nearest above that has a `[project]`.
pub fn find(flag: Option<&Utf8Path>) -> Result<Option<Utf8PathBuf>> {
    if let Some(path) = flag {
        let path = in_directory(files::absolute(path)?);
        return match path.is_file() {
            true => Ok(Some(path)),
            false => Err(Error::usage(format_args!("the manifest {path} does not exist"))),
        };
    }
    let here = files::current_dir()?;
    let mut found: Vec<_> = here
        .ancestors()
        .map(|directory| directory.join(FILE_NAME))
        .filter(|path| path.is_file())
        .collect();
    // A file that cannot be read stops the search, so that its error is shown.
    let is_part = |path: &Utf8PathBuf| {
        files::read_text(path).is_ok_and(|text| {
            DeTable::parse(&text).is_ok_and(|root| !root.get_ref().contains_key("project"))
        })
    };
    while found.len() > 1 && is_part(&found[0]) {
        found.remove(0);
    }
    Ok(found.into_iter().next())
}

pub fn in_directory(path: Utf8PathBuf) -> Utf8PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path }
}

pub fn open(path: &Utf8Path) -> Result<Arc<Source>> {
    let text = files::read_text(path).map_err(|error| Error::usage(error.message))?;
    // A script in a multi-line string must not change with the file's line endings.
    Ok(Arc::new(Source { path: path.into(), text: text.replace("\r\n", "\n") }))
}

pub fn parse(source: &Arc<Source>) -> Result<DeTable<'_>> {
    const PASTED: &str =
        "this line has a curly quote or an invisible space, as text pasted from a document does";
    const BACKSLASH: &str =
        "write paths with `/`, or in 'single quotes', where a backslash is plain text";
    DeTable::parse(&source.text).map(|root| root.into_inner()).map_err(|cause| {
        let at = Location { source: source.clone(), span: cause.span().unwrap_or_default() };
        let line = source.text.lines().nth(at.line() - 1).unwrap_or_default();
        let advice = match line.contains(['\u{a0}', '\u{200b}', '“', '”', '‘', '’']) {
            true => Some(PASTED),
            false => cause.message().contains("escape").then_some(BACKSLASH),
        };
        at.error(cause.message()).help(advice.map(String::from))
    })
}

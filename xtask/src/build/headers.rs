//! The headers that a compilation read, and those that would take their place if they appeared.

use super::action::Done;
use crate::depfile::prerequisites;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeSet, HashMap};

const MSVC_PREFIX: &str = "Note: including file:";

/// The file that a compiler meant by `listed`. clang writes each backslash in a name as `/`.
fn locate(directory: &Utf8Path, listed: &str) -> Option<Utf8PathBuf> {
    let whole = directory.join(listed.replace('/', "\\"));
    let mut splits = listed.match_indices('/').map(|(end, _)| (&listed[..end], &listed[end + 1..]));
    let found = splits.find_map(|(first, rest)| {
        let inner =
            if first.is_empty() { "/".into() } else { directory.join(first.replace('/', "\\")) };
        inner.is_dir().then(|| locate(&inner, rest)).flatten()
    });
    found.or_else(|| whole.is_file().then_some(whole))
}

/// The files to watch for headers that would appear under these names in these directories. A
/// sub-directory that is missing stands for all that could be in it, except in the build directory,
/// where new ones are too common.
fn to_watch(shadows: Vec<(&Utf8Path, &str)>, build_dir: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let mut is_missing = HashMap::new();
    let watch = |(directory, name): (&Utf8Path, &str)| {
        let inner =
            name.split_once(std::path::is_separator).map(|(first, _)| directory.join(first));
        let inner = inner.filter(|inner| {
            !inner.starts_with(build_dir)
                && *is_missing.entry(inner.clone()).or_insert_with(|| !inner.exists())
        });
        inner.unwrap_or_else(|| directory.join(name))
    };
    shadows.into_iter().map(watch).collect()
}

pub fn discover(
    source: &Utf8Path,
    depfile: Option<&Utf8Path>,
    search: &[Utf8PathBuf],
    mut output: String,
    build_dir: &Utf8Path,
) -> Done {
    let listed = match depfile {
        // Assembly that is not preprocessed leaves no list.
        Some(depfile) => prerequisites(&files::read_output(depfile)),
        None => {
            let listed = output
                .lines()
                .filter_map(|line| Some(line.strip_prefix(MSVC_PREFIX)?.trim().into()))
                .collect();
            output = output
                .lines()
                // `cl` prints the name of each file that it compiles.
                .filter(|line| !line.starts_with(MSVC_PREFIX) && Some(*line) != source.file_name())
                .collect::<Vec<_>>()
                .join("\n");
            listed
        }
    };
    let (mut discovered, mut is_untracked) = (Vec::new(), false);
    for path in listed.iter().filter(|path| *path != source) {
        let exact = Some(build_dir.join(path)).filter(|path| path.exists());
        let found = exact.or_else(|| locate(build_dir, path.as_str()));
        is_untracked |= found.is_none();
        discovered.extend(found);
    }
    let mut shadows = Vec::new();
    for header in &discovered {
        for (position, directory) in search.iter().enumerate() {
            if let Some(name) = files::part_below(header.as_str(), directory.as_str()) {
                let earlier =
                    search[..position].iter().map(AsRef::as_ref).chain([files::parent(source)]);
                shadows.extend(earlier.map(|directory: &Utf8Path| (directory, name)));
            }
        }
    }
    let watched = to_watch(shadows, build_dir);
    discovered.extend(watched);
    Done { output, discovered, is_untracked }
}

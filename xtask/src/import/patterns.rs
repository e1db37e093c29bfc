//! Replaces lists of files by patterns that match exactly the same files today.

use super::spelling::Spelling;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeSet, HashSet};

/// The files that `directory/*.extension` matches or, if `deep`, `directory/**/*.extension`.
pub fn matched(directory: &Utf8Path, extension: &str, deep: bool) -> Vec<Utf8PathBuf> {
    let mut all = files::below(directory, &|_| deep);
    all.retain(|path| {
        path.extension() == Some(extension)
            && !path.file_name().is_some_and(|name| name.starts_with('.'))
    });
    all
}

/// `build` is CMake's build directory, whose files do not exist yet.
pub fn shorten(paths: &[Utf8PathBuf], spelling: &Spelling, build: &Utf8Path) -> Vec<String> {
    let wanted: HashSet<_> = paths.iter().collect();
    let (mut items, mut covered, mut tried) = (Vec::new(), BTreeSet::new(), HashSet::new());
    for path in paths {
        let extension = path.extension().filter(|it| it.chars().all(char::is_alphanumeric));
        let directory = files::parent(path);
        let is_fetched = spelling.path(directory).starts_with("{dependency:");
        if let Some(extension) = extension
            .filter(|_| !covered.contains(path) && (is_fetched || !path.starts_with(build)))
        {
            // The widest pattern comes first, within the directories that hold all these files.
            let is_useful = |above: &&Utf8Path| {
                paths.iter().any(|other| other.starts_with(above) && !other.starts_with(directory))
                    || *above == directory
            };
            let above = directory
                .ancestors()
                .take_while(|it| spelling.has_root(it) && **it != spelling.base)
                .filter(is_useful);
            let mut candidates: Vec<_> = above.map(|above| (above, true)).collect();
            candidates.reverse();
            for (directory, deep) in candidates.into_iter().chain([(directory, false)]) {
                if !tried.insert((directory, deep, extension)) {
                    continue;
                }
                let (taken, extra): (Vec<_>, Vec<_>) = matched(directory, extension, deep)
                    .into_iter()
                    .partition(|it| wanted.contains(it));
                let directories: HashSet<_> =
                    taken.iter().map(|path| files::parent(path)).collect();
                let pays = match deep {
                    true => directories.len() >= 2 + 3 * extra.len(),
                    false => taken.len() >= 2 + 2 * extra.len(),
                };
                if pays && taken.iter().all(|path| !covered.contains(path)) {
                    let pattern = format!("{}*.{extension}", if deep { "**/" } else { "" });
                    items.push(spelling.path(&directory.join(pattern)));
                    items.extend(extra.iter().map(|path| format!("!{}", spelling.path(path))));
                    covered.extend(taken);
                    break;
                }
            }
        }
        if covered.insert(path.clone()) {
            items.push(spelling.path(path));
        }
    }
    items
}

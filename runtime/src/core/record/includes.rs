//! Names the files that a program included so that they can be laid out again on another machine.

use std::path::{Component, Path, PathBuf};

pub struct Includes<'a> {
    /// Each file's name below `root`, and the path that the compiler opened.
    files: Vec<(String, &'a Path)>,
    search_dirs: Vec<PathBuf>,
    /// The deepest directory that no path leaves.
    root: PathBuf,
}

impl<'a> Includes<'a> {
    /// `paths` are absolute, and `given_dirs` are those of `-I`.
    pub fn new(paths: &'a [PathBuf], given_dirs: &[PathBuf]) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let all_dirs = [here.clone()].into_iter().chain(given_dirs.iter().map(|it| here.join(it)));
        let is_used = |directory: &PathBuf| paths.iter().any(|path| path.starts_with(directory));
        let search_dirs: Vec<_> = all_dirs.filter(is_used).map(|it| folded(&it)).collect();
        let climbs = paths.iter().flat_map(|it| it.ancestors().filter(|it| it.ends_with("..")));
        let visited = climbs.chain(paths.iter().filter_map(|path| path.parent())).map(folded);
        let root = visited.chain(search_dirs.clone()).reduce(shared_start).unwrap_or_default();
        let files = paths.iter().map(|path| (name_below(&root, &folded(path)), &**path)).collect();
        Includes { files, search_dirs, root }
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.files.iter().map(|(name, path)| (name.as_str(), *path))
    }

    /// The root comes last, for what `with_relative_paths` has changed.
    pub fn search_dirs(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.search_dirs.iter().map(|it| name_below(&self.root, it)).collect();
        if !self.files.is_empty() && !names.contains(&String::new()) {
            names.push(String::new());
        }
        names
    }

    /// Makes an `#include` of an absolute path find the recorded file.
    pub fn with_relative_paths(&self, text: &[u8]) -> Vec<u8> {
        let mut text = text.to_vec();
        for (name, path) in &self.files {
            let path = path.as_os_str().as_encoded_bytes();
            let starts: Vec<_> = memchr::memmem::rfind_iter(&text, path).collect();
            for start in starts {
                if text[..start].last().is_some_and(|before| b"\"<=".contains(before)) {
                    text.splice(start..start + path.len(), name.bytes());
                }
            }
        }
        text
    }
}

/// Without `..`.
fn folded(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(folded.pop()),
            _ => folded.push(part),
        }
    }
    folded
}

fn shared_start(one: PathBuf, other: PathBuf) -> PathBuf {
    one.components().zip(other.components()).map_while(|(a, b)| (a == b).then_some(a)).collect()
}

/// With `/` between the parts, on every system.
fn name_below(root: &Path, path: &Path) -> String {
    let parts = path.components().skip(root.components().count());
    Vec::from_iter(parts.map(|part| part.as_os_str().to_string_lossy())).join("/")
}

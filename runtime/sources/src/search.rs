//! Where a project's sources are, and the walk that lists them.

use crate::literals::Language;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

/// The walk stops after this many directory entries, in case a root is someone's whole home.
const MAX_ENTRIES: usize = 200_000;

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Search {
    /// Relative names in line information start from the first.
    pub roots: Vec<PathBuf>,
    /// Kernel files that the user named. They count wherever they are and however they end.
    pub named: BTreeSet<PathBuf>,
    /// Where programs that are in no file are saved.
    pub saved: PathBuf,
    /// The files to show for these names in line information, which came from another machine.
    #[serde(default)]
    pub stand_ins: BTreeMap<String, PathBuf>,
}

pub fn is_kernel_file(path: &Path) -> bool {
    let extensions = ["cl", "ocl", "opencl", "clcpp", "clh", "clc"];
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Build trees and installed packages hold copies, which are not the files that a user edits.
fn holds_sources(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().to_string_lossy();
    let has = |entry: &str| directory.join(entry).exists();
    let is_build_tree = ["CMakeCache.txt", "build.ninja", ".cacl"].into_iter().any(has)
        && !["CMakeLists.txt", "ca.toml"].into_iter().any(has);
    !name.starts_with('.')
        && !matches!(&*name, "node_modules" | "site-packages" | "__pycache__")
        && !["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"].into_iter().any(has)
        && !is_build_tree
}

impl Search {
    /// The files that may hold kernels, each under one of its names, nearest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let (mut files, mut links) = (Vec::from_iter(self.named.iter().cloned()), Vec::new());
        let (mut pending, mut room) = (VecDeque::from(self.roots.clone()), MAX_ENTRIES);
        while let Some(directory) = pending.pop_front().filter(|_| room > 0) {
            let mut entries: Vec<_> =
                directory.read_dir().into_iter().flatten().flatten().take(room).collect();
            room -= entries.len();
            entries.sort_by_key(|entry| entry.file_name());
            for (path, kind) in
                entries.iter().flat_map(|it| it.file_type().map(|kind| (it.path(), kind)))
            {
                let is_text = path.extension().is_some_and(|extension| extension == "txt");
                if kind.is_dir() {
                    pending.extend(holds_sources(&path).then_some(path));
                } else if is_text || Language::of(&path).is_some() {
                    (if kind.is_symlink() { &mut links } else { &mut files }).push(path);
                }
            }
        }
        let mut seen = BTreeSet::new();
        files.extend(links);
        files.retain(|path| path.canonicalize().is_ok_and(|real| seen.insert(real)));
        files
    }
}

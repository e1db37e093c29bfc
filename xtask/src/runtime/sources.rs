//! Lists the files that the runtime is built from. The build script shares this file.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The files and directories of one crate that a build reads.
pub fn parts_of_crate(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let parts = ["Cargo.toml", "build.rs", "src"].map(|name| directory.join(name));
    parts.into_iter().filter(|path| path.exists())
}

/// Those of the workspace, and of every crate in or directly below `runtime/`.
pub fn parts_of_repository(root: &Path) -> io::Result<Vec<PathBuf>> {
    let runtime = root.join("runtime");
    let crates = entries(&runtime)?.into_iter().chain([runtime]);
    let crates = crates.filter(|directory| directory.join("Cargo.toml").exists());
    let workspace = ["Cargo.toml", "Cargo.lock"].map(|name| root.join(name));
    Ok(workspace.into_iter().chain(crates.flat_map(|it| parts_of_crate(&it))).collect())
}

/// These paths, with each directory replaced by all the files below it.
pub fn files(paths: Vec<PathBuf>) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => found.extend(files(entries(&path)?)?),
            false => found.push(path),
        }
    }
    Ok(found)
}

/// In order, and without hidden files, such as those of editors.
fn entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

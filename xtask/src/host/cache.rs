//! Where cacl may keep things between projects.

use super::{user_id, variable};
use camino::{Utf8Path, Utf8PathBuf};
use std::fs;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

/// Creates the directory if need be.
pub fn is_writable(directory: &Utf8Path) -> bool {
    fs::create_dir_all(directory).is_ok() && tempfile::tempfile_in(directory).is_ok()
}

/// Best first.
pub fn cache_dirs() -> impl Iterator<Item = Utf8PathBuf> {
    let xdg = variable("XDG_CACHE_HOME").filter(|path| path.starts_with('/'));
    let home = xdg.or_else(|| Some(variable("HOME")? + "/.cache"));
    let home = home.map(|cache| Utf8Path::new(&cache).join("cacl"));
    home.into_iter().chain(std::iter::once_with(temporary_cache).flatten())
}

/// For users with no writable home. It holds code, so nobody else may be able to write there.
fn temporary_cache() -> Option<Utf8PathBuf> {
    let directory = std::env::temp_dir().join(format!("cacl-{}", user_id()));
    fs::DirBuilder::new().mode(0o700).recursive(true).create(&directory).ok()?;
    let found = fs::symlink_metadata(&directory).ok()?;
    let is_private = found.is_dir() && found.uid() == user_id() && found.mode() & 0o022 == 0;
    directory.try_into().ok().filter(|_| is_private)
}

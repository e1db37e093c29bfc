//! Where cacl may keep things between projects.

use crate::os;
use camino::{Utf8Path, Utf8PathBuf};
use std::fs;

/// Creates the directory if need be.
pub fn is_writable(directory: &Utf8Path) -> bool {
    fs::create_dir_all(directory).is_ok() && tempfile::tempfile_in(directory).is_ok()
}

/// The user's cache directory and then, for users with no writable home, a temporary one. That
/// holds code, so nobody else may be able to write there.
pub fn cache_dirs() -> impl Iterator<Item = Utf8PathBuf> {
    let temporary = std::iter::once_with(|| os::private_temp_dir("cacl")).flatten();
    let all = cacl_protocol::user_cache_dir().into_iter().chain(temporary);
    all.filter_map(|directory| directory.try_into().ok())
}

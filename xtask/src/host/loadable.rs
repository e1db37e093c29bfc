//! Makes a library's path safe to pass to `dlopen`, which replaces `$ORIGIN`, `$LIB` and
//! `$PLATFORM` even in a directory's real name, and has no way to escape them.

use super::{cache_dirs, is_writable};
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};

pub fn has_loader_token(path: &str) -> bool {
    path.split('$').skip(1).any(|rest| {
        let name = rest.strip_prefix('{').unwrap_or(rest);
        let name = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        matches!(name, Some("ORIGIN" | "LIB" | "PLATFORM"))
    })
}

/// `path` itself or, if `dlopen` would misread it, a way to it through a link in the cache.
pub fn loadable(path: &Utf8Path) -> Utf8PathBuf {
    let is_misread = |part: &&Utf8Path| part.file_name().is_some_and(has_loader_token);
    let through_link = || {
        let directory = path.ancestors().find(is_misread).filter(|_| path.is_absolute())?;
        let mut caches = cache_dirs().filter(|cache| !has_loader_token(cache.as_str()));
        let cache = caches.find(|cache| is_writable(cache))?;
        let link = cache.join(format!("links/{:x}", text::hash(directory)));
        files::symlink(directory.as_str(), &link).ok()?;
        Some(files::join(&link, path.strip_prefix(directory).ok()?))
    };
    through_link().unwrap_or_else(|| path.into())
}

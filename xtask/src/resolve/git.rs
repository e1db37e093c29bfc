//! Checks out a commit once for each user, so that later builds need no network.

use super::Resolver;
use crate::error::{Cannot, Error, Result};
use crate::{files, host};
use camino::{Utf8Path, Utf8PathBuf};
use std::process::{Command, Stdio};

fn git(directory: &Utf8Path, args: &[&str]) -> Result {
    let mut command = Command::new("git");
    command.args(args).current_dir(directory).stdin(Stdio::null());
    // In a hook these name the user's own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
        command.env_remove(name);
    }
    let output = command.output().cannot("start", "git")?;
    match output.status.success() {
        true => Ok(()),
        false => Err(Error::failed(String::from_utf8_lossy(&output.stderr).trim_end())),
    }
}

fn fetch(url: &str, commit: &str, checkout: &Utf8Path) -> Result {
    let _lock = files::lock(&checkout.with_extension("lock"), url)?;
    if checkout.is_dir() {
        return Ok(());
    }
    eprintln!("fetch {url} at {commit}");
    // A fetch that is cut short must not pass for a checkout.
    let draft = checkout.with_extension("draft");
    files::empty_dir(&draft)?;
    let format = (commit.len() == 64).then_some("--object-format=sha256");
    git(&draft, &[&["init", "--quiet"], format.as_slice()].concat())?;
    git(&draft, &["remote", "add", "--", "origin", url])?;
    // Not every server gives out a single commit.
    git(&draft, &["fetch", "--quiet", "--depth=1", "origin", commit])
        .or_else(|_| git(&draft, &["fetch", "--quiet", "--tags", "origin"]))?;
    git(&draft, &["-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit])?;
    git(&draft, &["submodule", "--quiet", "update", "--init", "--recursive"])?;
    std::fs::rename(&draft, checkout).cannot("create", checkout)
}

impl Resolver<'_> {
    /// The directory of a commit, or why it cannot be had. If nothing may be fetched, the
    /// directory may not exist yet.
    pub fn checkout(&self, url: &str, commit: &str) -> Result<Utf8PathBuf, String> {
        let place = |cache: Utf8PathBuf| cache.join("git").join(commit);
        if let Some(checkout) = host::cache_dirs().map(place).find(|path| path.is_dir()) {
            return Ok(checkout);
        }
        let cache = host::cache_dirs().find(|cache| host::is_writable(cache));
        let checkout = place(cache.ok_or("there is no writable cache directory to fetch into")?);
        if self.read_only {
            self.note_not_shown(format_args!("{url} is not fetched yet"));
            return Ok(checkout);
        }
        let explain = |error: Error| format!("cannot fetch {commit} from {url}: {}", error.message);
        fetch(url, commit, &checkout).map(|()| checkout.clone()).map_err(explain)
    }
}

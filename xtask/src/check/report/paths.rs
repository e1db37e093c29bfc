//! Makes ready the paths of a run's reports, so that a mistake in one does not cost the whole run.

use crate::cli::ReportArgs;
use crate::error::{Cannot, Error, Result};
use crate::files;
use camino::Utf8Path;
use std::collections::HashMap;

/// Refuses a path that cannot take its report. Then removes old reports, which must not pass for this
/// run's, should this one end early.
pub fn clear_paths(args: &ReportArgs) -> Result {
    let flags = [
        ("--junit", &args.junit),
        ("--json", &args.json),
        ("--sarif", &args.sarif),
        ("--coverage", &args.coverage),
        ("--stats", &args.stats),
        ("--html", &args.html),
    ];
    let given = || flags.iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?)));
    let mut taken = HashMap::new();
    for (flag, path) in given() {
        ensure_writable(path)?;
        // Reports can share a device or a pipe.
        if (path.is_file() && !path.is_symlink() || !path.exists())
            && let Some(other) = taken.insert(files::absolute(path)?, flag)
        {
            return Err(Error::usage(format_args!("{other} and {flag} would both write {path}")));
        }
    }
    let mut old = given().filter(|(_, path)| path.is_file() && !path.is_symlink());
    old.try_for_each(|(_, path)| files::remove(path))
}

fn ensure_writable(path: &Utf8Path) -> Result {
    if path.is_dir() || path.as_str().ends_with('/') {
        return Err("it is a directory").cannot("write", path);
    }
    let whole = files::absolute(path)?;
    match whole.ancestors().find(|it| it.exists()).filter(|_| path.symlink_metadata().is_err()) {
        Some(above) if !above.is_dir() => {
            Err(format!("{above} is not a directory")).cannot("write", path)
        }
        Some(above) => tempfile::tempfile_in(above).map(drop).cannot("write", path),
        None => Ok(()),
    }
}

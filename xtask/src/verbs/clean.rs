//! `clean`: removes what builds and checks wrote, and nothing else.

use crate::build::Journal;
use crate::cli::Shared;
use crate::error::Result;
use crate::files;
use crate::manifest::LinkMode;
use crate::plan::PRIVATE_DIR;
use crate::project::{OWNED_MARK, Opening, Project, mode_dir};
use camino::Utf8PathBuf;

pub fn clean(shared: &Shared) -> Result {
    let project = Project::open(shared, Opening::default())?;
    let (top, sources) = (&project.top_dir, &project.manifest.directory);
    let is_build_dir = top.join(PRIVATE_DIR).is_dir();
    let _lock = is_build_dir.then(|| project.lock()).transpose()?;
    let listed =
        project.plan.checks.iter().flat_map(|planned| planned.check.settings.clean.clone());
    let holds_sources = files::lies_in(project.manifest.at.file(), top);
    // Among the sources only files go, so that a slip cannot take a whole directory.
    let may_go = |path: &Utf8PathBuf| match files::lies_in(path, top) {
        true => !holds_sources || !path.is_dir(),
        false => files::lies_in(path, sources) && !path.is_dir(),
    };
    let mut doomed: Vec<_> = listed.filter(may_go).collect();
    let is_owned = top.join(PRIVATE_DIR).join(OWNED_MARK).exists() && !holds_sources;
    if is_owned {
        doomed.extend(files::entries(top));
    } else if is_build_dir {
        doomed.extend(written(&project));
    }
    for path in doomed.iter().filter(|path| path.symlink_metadata().is_ok()) {
        if shared.dry_run {
            println!("remove {path}");
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            files::remove_dir(path)?
        } else {
            files::remove(path)?
        }
        for directory in path
            .ancestors()
            .skip(1)
            .take_while(|directory| directory.starts_with(top) && (is_owned || directory != top))
        {
            // Only an empty one goes.
            std::fs::remove_dir(directory).ok();
        }
    }
    Ok(())
}

/// What cacl wrote in a build directory that had other files before it came.
fn written(project: &Project) -> Vec<Utf8PathBuf> {
    let top = &project.top_dir;
    let modes = LinkMode::CHOICES.map(|(_, mode)| mode_dir(top, mode));
    let mut paths: Vec<Utf8PathBuf> = Journal::load(top)
        .outputs()
        .filter(|path| files::lies_in(path, top))
        .map(Into::into)
        .collect();
    paths.extend(modes.into_iter().filter(|directory| directory.join(PRIVATE_DIR).is_dir()));
    paths.push(top.join(PRIVATE_DIR));
    paths
}

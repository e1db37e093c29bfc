//! `clean`: removes what builds and checks wrote, and nothing else.

use crate::build::Journal;
use crate::cli::Shared;
use crate::error::Result;
use crate::files;
use crate::manifest::LinkMode;
use crate::plan::PRIVATE_DIR;
use crate::project::{OWNED_MARK, Opening, Project, mode_dir};
use camino::{Utf8Path, Utf8PathBuf};

pub fn clean(shared: &Shared) -> Result {
    let project = Project::open(shared, Opening::default())?;
    let (top, sources) = (&project.top_dir, &project.manifest.directory);
    let is_build_dir = top.join(PRIVATE_DIR).is_dir();
    let mut lock = is_build_dir.then(|| project.lock()).transpose()?;
    let listed =
        project.plan.checks.iter().flat_map(|planned| planned.check.settings.clean.clone());
    let holds_sources = files::lies_in(project.manifest.at.file(), top);
    // Among the sources only files go, so that a slip cannot take a whole directory.
    let may_go = |path: &Utf8PathBuf| match files::lies_in(path, top) {
        true => !holds_sources || !path.is_dir(),
        false => files::lies_in(path, sources) && !path.is_dir(),
    };
    let mut doomed: Vec<_> = listed.filter(may_go).collect();
    let modes = LinkMode::CHOICES.map(|(_, mode)| mode_dir(top, mode));
    doomed.extend(modes.iter().chain([top]).flat_map(|directory| written_in(directory)));
    // Even a directory that was empty when cacl came may have a user's files by now.
    let was_empty = top.join(PRIVATE_DIR).join(OWNED_MARK).exists() && !holds_sources;
    for path in doomed.iter().filter(|path| path.symlink_metadata().is_ok()) {
        if shared.dry_run {
            println!("remove {path}");
            continue;
        }
        // Windows may keep a directory for as long as a file in it is open.
        lock.take_if(|_| cfg!(windows) && *path == project.top_dir.join(PRIVATE_DIR));
        if path.is_dir() && !path.is_symlink() {
            files::remove_dir(path)?
        } else {
            files::remove(path)?
        }
        for directory in path.ancestors().skip(1).take_while(|it| it.starts_with(top) && it != top)
        {
            // Only an empty one goes.
            std::fs::remove_dir(directory).ok();
        }
    }
    if was_empty && !shared.dry_run {
        remove_if_hollow(&project)?;
    }
    Ok(())
}

/// The outputs that a build directory's journal knows, and its private directory.
fn written_in(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    let (journal, private) = (Journal::load(directory), directory.join(PRIVATE_DIR));
    // A generator's directory goes only if nothing has been put in it since.
    let files = journal.outputs().filter(|path| !path.is_dir()).map(Into::into);
    let outputs = files.chain(journal.leftovers(|path| !path.is_dir()));
    outputs.filter(|path| files::lies_in(path, directory)).chain([private]).collect()
}

/// Removes a build directory that has no file left but cacl's own `.gitignore`. Otherwise it stays
/// marked and ignored, so that a later `clean` can finish.
fn remove_if_hollow(project: &Project) -> Result {
    let (top, ignore) = (&project.top_dir, project.top_dir.join(".gitignore"));
    let mut left = files::below(top, &|_| true);
    left.retain(|path| *path != ignore || files::read_output(path) != "*\n");
    let Some(first) = left.first() else {
        files::remove(&ignore)?;
        remove_empty_dirs(top);
        return Ok(());
    };
    let count = crate::text::count(left.len(), "file");
    eprintln!("note: left {count} that no build step wrote, such as {}", project.relative(first));
    files::write(&top.join(PRIVATE_DIR).join(OWNED_MARK), "")
}

fn remove_empty_dirs(directory: &Utf8Path) {
    let entries = files::entries(directory);
    entries
        .iter()
        .filter(|it| it.is_dir() && !it.is_symlink())
        .for_each(|it| remove_empty_dirs(it));
    std::fs::remove_dir(directory).ok();
}

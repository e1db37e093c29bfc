//! Says where a project's sources are, so that findings, coverage and costs can name them.

use crate::error::{Error, Result};
use crate::host::Environment;
use crate::project::Project;
use crate::{files, text};
use cacl_protocol::env;
use cacl_sources::{Locator, Search};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::BTreeSet;

pub struct SourceFiles<'a> {
    pub project: &'a Project,
    pub root: Utf8PathBuf,
    pub locator: Locator,
    /// The files of `--sources`, if it was given.
    pub chosen: Option<BTreeSet<Utf8PathBuf>>,
}

impl<'a> SourceFiles<'a> {
    /// `globs` are those of `--sources`.
    pub fn new(project: &'a Project, globs: &[String]) -> Result<Self> {
        let manifest = &project.manifest;
        let root = match manifest.at.file().is_file() {
            true => manifest.directory.clone(),
            false => root_without_manifest(&files::current_dir()?),
        };
        let chosen = globs.iter().map(|glob| expand(glob)).collect::<Result<Vec<_>>>()?.concat();
        let declared = manifest.entries.kernels.iter().filter_map(|kernel| kernel.source.literal());
        let is_text = |path: &&str| !path.ends_with(".spv") && !path.contains(".spvasm");
        let named = declared.filter(is_text).map(Into::into);
        let search = Search {
            roots: vec![root.clone().into(), project.build_dir.join("generated").into()],
            named: named.chain(chosen.iter().map(Into::into)).collect(),
            saved: project.private_dir().join("programs").into(),
            ..Search::default()
        };
        let chosen = (!globs.is_empty()).then(|| chosen.into_iter().collect());
        Ok(SourceFiles { project, root, locator: Locator::new(search), chosen })
    }

    /// Tells the runtime, through a file, as the list may be too long for a variable.
    pub fn announce(&self, environment: &mut Environment) -> Result {
        // A runtime under Wine would answer with Windows' paths, so this process traces the places.
        if self.project.toolchain.is_under_wine() {
            environment.remove(env::SOURCES);
            return Ok(());
        }
        let search = &self.locator.search;
        let path =
            self.project.private_dir().join(format!("sources/{:x}.json", text::hash(search)));
        if !self.project.shared.dry_run && !path.exists() {
            files::write(&path, serde_json::to_string(search).map_err(Error::failed)?)?;
        }
        environment.set(env::SOURCES, path);
        Ok(())
    }

    pub fn relative<'p>(&self, path: &'p Utf8Path) -> &'p Utf8Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// As a report names the file.
    pub fn show(&self, file: &std::path::Path) -> String {
        self.relative(Utf8Path::new(&*file.to_string_lossy())).to_string()
    }
}

/// A directory stands for the kernel files below it.
fn expand(pattern: &str) -> Result<Vec<Utf8PathBuf>> {
    let mistake = |why: &str| Error::usage(format_args!("--sources {pattern}: {why}"));
    let whole = if pattern.ends_with("**") { format!("{pattern}/*") } else { pattern.into() };
    let mut found = Vec::new();
    for path in glob::glob(&whole).map_err(|error| mistake(error.msg))?.flatten() {
        let path = files::absolute(&files::utf8(path)?)?;
        match path.is_dir() {
            true => found.extend(files::below(&path, &|_| true)),
            false => found.push(path),
        }
    }
    // Only a pattern with an extension of its own can mean other files than the usual ones.
    if Utf8Path::new(pattern).extension().is_none_or(|extension| extension == "*") {
        found.retain(|path| cacl_sources::is_kernel_file(path.as_std_path()));
    }
    if found.is_empty() { Err(mistake("it matches no kernel file")) } else { Ok(found) }
}

/// The top of the project around a directory, which may be a CMake build tree or a folder of tests.
fn root_without_manifest(here: &Utf8Path) -> Utf8PathBuf {
    const MARKS: [&str; 5] =
        ["CMakeLists.txt", "Cargo.toml", "pyproject.toml", "setup.py", "meson.build"];
    let is_marked = |directory: &&Utf8Path| MARKS.iter().any(|mark| directory.join(mark).exists());
    let cmake_source = |directory: &Utf8Path| {
        let cache = files::read_output(directory.join("CMakeCache.txt"));
        let path =
            cache.lines().find_map(|line| line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL="));
        path.map(Utf8PathBuf::from).filter(|path| path.is_dir())
    };
    let start = here.ancestors().find_map(cmake_source).unwrap_or(here.into());
    // Some people keep their whole home in git.
    let is_home = |directory: &Utf8Path| std::env::home_dir().is_some_and(|home| directory == home);
    let repository = start.ancestors().find(|directory| directory.join(".git").exists());
    let marked = || start.ancestors().skip_while(|it| !is_marked(it)).take_while(is_marked).last();
    repository.filter(|directory| !is_home(directory)).or_else(marked).unwrap_or(&start).into()
}

//! Finds the file behind a name in the runtime's reports.

use crate::files;
use crate::project::Project;
use camino::{Utf8Path, Utf8PathBuf};
use std::{collections::HashMap, fs, sync::OnceLock};

pub struct SourceFiles<'a> {
    pub project: &'a Project,
    /// A program made from a string goes by a name that its text decides.
    by_text: OnceLock<HashMap<String, Utf8PathBuf>>,
}

impl<'a> SourceFiles<'a> {
    pub fn new(project: &'a Project) -> Self {
        SourceFiles { project, by_text: OnceLock::new() }
    }

    fn scan(&self) -> HashMap<String, Utf8PathBuf> {
        let Project { manifest, top_dir, build_dir, .. } = self.project;
        let holds_sources = |path: &Utf8Path| {
            let is_built = path == top_dir
                || path.join(crate::plan::PRIVATE_DIR).exists()
                || path.join("CACHEDIR.TAG").exists();
            !is_built && path.file_name().is_some_and(|name| !name.starts_with('.'))
        };
        let found = [build_dir.join("generated"), manifest.directory.clone()]
            .map(|root| files::below(&root, &holds_sources))
            .concat();
        let found = found
            .into_iter()
            .filter(|path| matches!(path.extension(), Some("cl" | "ocl" | "opencl")));
        let declared = manifest
            .entries
            .kernels
            .iter()
            .filter_map(|kernel| kernel.source.literal().map(Utf8PathBuf::from));
        // Of files with the same text, the last wins.
        found
            .chain(declared)
            .filter_map(|path| Some((cacl_clc::name_for(&fs::read(&path).ok()?), path)))
            .collect()
    }

    pub fn resolve(&self, name: &mut String) {
        let path = files::join(&self.project.manifest.directory, &name);
        let found = if path.is_file() {
            Some(&path)
        } else {
            self.by_text.get_or_init(|| self.scan()).get(name)
        };
        if let Some(path) = found {
            *name = path.to_string();
        }
    }
}

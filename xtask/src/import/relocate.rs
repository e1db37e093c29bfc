//! Many projects have CMake put their programs in a `bin/` among the sources. cacl builds only in
//! the build directory, so such a directory is moved there in all that CMake said.

use super::Configured;
use crate::error::Result;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use std::collections::BTreeSet;

fn replace(text: &mut String, from: &Utf8Path, to: &Utf8Path) {
    let is_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut pieces = text.split(from.as_str());
    let mut moved = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        moved += if piece.starts_with(is_name) { from } else { to }.as_str();
        moved += piece;
    }
    *text = moved;
}

impl Configured {
    /// The directories that hold built files and no sources or CMake files.
    fn output_directories(&self) -> BTreeSet<Utf8PathBuf> {
        let (targets, directories) = (&self.model.targets, &self.model.directories);
        let holds_sources = |directory: &Utf8Path| {
            let sources = targets.iter().flat_map(|it| &it.sources).map(|it| &it.path);
            let lists = directories.iter().map(|it| &it.paths.source);
            lists.chain(sources).any(|path| path.starts_with(directory))
        };
        let artifacts = targets.iter().flat_map(|it| &it.artifacts);
        let all: BTreeSet<_> = artifacts.map(|it| files::parent(&it.path)).collect();
        let is_among_sources =
            |it: &&Utf8Path| it.starts_with(&self.source) && !it.starts_with(&self.build);
        all.into_iter()
            .filter(is_among_sources)
            .filter(|it| !holds_sources(it))
            .map(Into::into)
            .collect()
    }

    /// Links the files that are in `from` already, such as kernels, so that they become copies.
    fn link_contents(&mut self, from: &Utf8Path, to: &Utf8Path) -> Result {
        let built = self.model.built_files();
        for file in files::below(from, &|_| true) {
            let link = to.join(files::relative(&file, from));
            let is_built = built.contains_key(crate::cmake::file_api::unversioned(&file, &built));
            let is_hidden = file.file_name().is_some_and(|name| name.starts_with('.'));
            if !is_built && !is_hidden && !link.exists() {
                files::symlink(file.as_str(), &link)?;
                self.written.push(link);
            }
        }
        Ok(())
    }

    pub(super) fn relocate_outputs(&mut self) -> Result {
        for from in self.output_directories() {
            let to = self.build.join(files::relative(&from, &self.source));
            files::create_dir(&to)?;
            self.link_contents(&from, &to)?;
            let mut texts: Vec<&mut String> = Vec::new();
            for target in self.model.targets.iter_mut().chain(self.users.values_mut()) {
                for artifact in &mut target.artifacts {
                    if let Ok(inner) = artifact.path.strip_prefix(&from) {
                        artifact.path = to.join(inner);
                    }
                }
                texts.extend(target.link.command_fragments.iter_mut().map(|it| &mut it.fragment));
                let defines = target.compile_groups.iter_mut().flat_map(|it| &mut it.defines);
                texts.extend(defines.map(|it| &mut it.define));
            }
            texts.extend(self.trace.calls.iter_mut().flat_map(|call| &mut call.args));
            for test in &mut self.tests.tests {
                texts.extend(&mut test.command);
                let values = test.properties.iter_mut().flat_map(|it| match &mut it.value {
                    Value::Array(items) => &mut items[..],
                    single => std::slice::from_mut(single),
                });
                texts.extend(values.filter_map(|value| match value {
                    Value::String(text) => Some(text),
                    _ => None,
                }));
            }
            texts.into_iter().for_each(|text| replace(text, &from, &to));
            self.relocated.push(from);
        }
        Ok(())
    }
}

//! The files that a target becomes on each platform.

use super::{Action, Content, Planner};
use crate::error::Result;
use crate::host::Os;
use crate::manifest::{Installation, Location, Target, TargetKind};
use camino::{Utf8Path, Utf8PathBuf};

pub struct Artifact {
    pub file: Utf8PathBuf,
    /// Each links to the one before it, and the first to `file`.
    pub links: Vec<Utf8PathBuf>,
    /// The name by which programs load a shared library.
    pub soname: String,
    pub import_library: Option<Utf8PathBuf>,
}

impl Artifact {
    pub fn plain(file: Utf8PathBuf) -> Self {
        Artifact { file, links: Vec::new(), soname: String::new(), import_library: None }
    }

    /// Its path without a version. Building this builds all the rest.
    pub fn by_name(&self) -> &Utf8Path {
        self.links.last().unwrap_or(&self.file)
    }

    pub fn for_linker(&self) -> &Utf8Path {
        self.import_library.as_deref().unwrap_or(self.by_name())
    }

    /// What the linker writes.
    pub fn outputs(&self) -> Vec<Utf8PathBuf> {
        [&self.file].into_iter().chain(&self.import_library).cloned().collect()
    }
}

impl Planner<'_> {
    fn program_dir(&self, target: &Target) -> Utf8PathBuf {
        // A target that no link mode affects keeps one path in all of them. If a generator moved,
        // its outputs would be generated again for nothing.
        let is_plain = self.link_mode(target).is_none() && target.libraries().next().is_none();
        let base = if is_plain || self.is_dependency { self.build_dir } else { &self.linked_dir };
        crate::files::join(base, target.output_dir.as_deref().unwrap_or("bin".into()))
    }

    pub(super) fn artifact(&self, target: &Target) -> Result<Option<Artifact>> {
        let (platform, name) = (&self.toolchain.platform, &target.output_name);
        if let Some(imported) = &target.imported {
            let path = imported.literal().ok_or_else(|| {
                imported.at.error("an imported file cannot be one that cacl builds")
            })?;
            return Ok(Some(Artifact::plain(path.into())));
        }
        Ok(match target.kind {
            TargetKind::Interface | TargetKind::Object => None,
            TargetKind::Executable => {
                Some(Artifact::plain(self.program_dir(target).join(platform.executable(name))))
            }
            TargetKind::Static => Some(Artifact::plain(
                self.build_dir.join("lib").join(platform.static_library(name)),
            )),
            TargetKind::Shared => Some(self.shared_artifact(
                name,
                target.version.as_deref(),
                target.soversion.as_deref(),
            )),
        })
    }

    pub(super) fn shared_artifact(
        &self,
        name: &str,
        version: Option<&str>,
        soversion: Option<&str>,
    ) -> Artifact {
        let (platform, lib) = (&self.toolchain.platform, self.linked_dir.join("lib"));
        let soversion = soversion.or(version.and_then(|version| version.split('.').next()));
        let soname = platform.shared_library(name, soversion);
        if platform.os == Os::Windows {
            let import_library = Some(lib.join(platform.import_library(name)));
            return Artifact {
                file: self.linked_dir.join("bin").join(&soname),
                links: Vec::new(),
                soname,
                import_library,
            };
        }
        let mut links = [version.or(soversion), soversion, None]
            .map(|version| lib.join(platform.shared_library(name, version)))
            .to_vec();
        links.dedup();
        Artifact { file: links.remove(0), links, soname, import_library: None }
    }

    /// Plans an artifact's symbolic links, and the installing of it all.
    pub(super) fn publish(
        &mut self,
        artifact: &Artifact,
        installation: &Installation,
        origin: Option<&Location>,
    ) -> Result {
        artifact.outputs().iter().for_each(|file| self.install_built(installation, file));
        let mut previous = &artifact.file;
        for link in &artifact.links {
            let target = previous.file_name().unwrap_or_default().to_owned();
            self.add(self.step(
                "symlink",
                Action::Symlink(target.clone()),
                vec![previous.clone()],
                link,
                origin,
            ))?;
            self.install(installation, link, Content::Symlink(target));
            previous = link;
        }
        Ok(())
    }
}

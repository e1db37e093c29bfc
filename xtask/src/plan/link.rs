//! The steps that archive or link a target, and how each link mode reaches OpenCL.

use super::artifact::Artifact;
use super::{Action, Planner, Step};
use crate::error::Result;
use crate::host::Os;
use crate::manifest::{LinkMode, Target, TargetKind};
use crate::text::words;
use crate::{files, runtime};
use camino::Utf8PathBuf;

/// All but the objects on a link line.
#[derive(Default)]
pub struct Linkage {
    /// These may govern the libraries, as `--no-as-needed` does, so they come first.
    pub flags: Vec<String>,
    pub args: Vec<String>,
    pub inputs: Vec<Utf8PathBuf>,
    pub mode: Option<LinkMode>,
    pub has_cxx: bool,
}

impl Linkage {
    /// A library that is given as a flag still has to follow whatever needs it.
    fn add_flags(&mut self, flags: Vec<String>) {
        let is_library = |flag: &String| {
            flag.starts_with("-l") || flag.ends_with(".a") && !flag.starts_with('-')
        };
        let is_ordered = flags.iter().any(is_library);
        if is_ordered { &mut self.args } else { &mut self.flags }.extend(flags);
    }

    fn add_file(&mut self, path: Utf8PathBuf) {
        self.args.push(path.to_string());
        self.inputs.push(path);
    }
}

impl Planner<'_> {
    pub(super) fn linkage(&self, target: &Target, linked: &[&Target]) -> Result<Linkage> {
        let platform = &self.toolchain.platform;
        let mut linkage = Linkage {
            mode: self.link_mode(target),
            has_cxx: self.uses_cxx(target),
            ..Linkage::default()
        };
        let mut usages = vec![&target.settings.private, &target.public];
        // The same run path serves the build directory and the install prefix.
        let mut run_paths =
            words![if platform.os == Os::Mac { "@loader_path/../lib" } else { "$ORIGIN/../lib" }];
        for library in linked {
            if let Some(artifact) = self.artifact(library)? {
                linkage.add_file(artifact.for_linker().into());
                if library.kind == TargetKind::Shared && library.imported.is_some() {
                    run_paths.push(files::parent(&artifact.file).to_string());
                }
            }
            // What a shared library needs privately, it has linked already.
            if library.kind != TargetKind::Shared || library.imported.is_some() {
                usages.push(&library.settings.private);
                linkage.mode = linkage.mode.or(self.link_mode(library));
                linkage.has_cxx = linkage.has_cxx || self.uses_cxx(library);
            }
            usages.push(&library.public);
        }
        linkage.add_flags(match target.kind {
            TargetKind::Shared => self.toolchain.shared_flags.clone(),
            _ => self.toolchain.executable_flags.clone(),
        });
        for usage in usages {
            let flags = self.expand_all(&usage.link_flags, &mut linkage.inputs)?;
            linkage.add_flags(flags);
            linkage.args.extend(self.modules_of(usage).flat_map(|module| module.link.clone()));
            linkage.args.extend(
                usage.system_libraries.iter().map(|name| platform.system_library(&name.text)),
            );
        }
        match linkage.mode {
            None => {}
            Some(LinkMode::Direct) => linkage.add_file(self.runtime_artifact().for_linker().into()),
            Some(LinkMode::Loader) if platform.os == Os::Mac => {
                linkage.args.extend(words!["-framework", "OpenCL"])
            }
            Some(LinkMode::Loader) => linkage.args.push(platform.system_library("OpenCL")),
            Some(LinkMode::Static) => {
                linkage.add_file(self.runtime_archive());
                linkage.args.extend(runtime::system_libraries(platform));
            }
        }
        if platform.os != Os::Windows {
            // -Xlinker keeps a path whole where -Wl would split it at commas.
            linkage.args.extend(
                run_paths.iter().flat_map(|path| words!["-Xlinker", "-rpath", "-Xlinker", path]),
            );
        }
        if platform.os == Os::Linux {
            // RUNPATH, unlike RPATH, yields to LD_LIBRARY_PATH, which the intercept layer relies on.
            linkage.args.extend(words![
                "-Wl,--enable-new-dtags",
                "-Xlinker",
                format!("-rpath-link={}/lib", self.build_dir)
            ]);
        }
        Ok(linkage)
    }

    pub(super) fn archive_step(
        &self,
        target: &Target,
        objects: Vec<Utf8PathBuf>,
        artifact: &Artifact,
    ) -> Step {
        let (archiver, file) = (&self.toolchain.archiver, &artifact.file);
        let output = match self.toolchain.platform.is_msvc() {
            true => words!["/nologo", format!("/OUT:{file}")],
            false => words!["qcs", file],
        };
        let argv =
            [archiver.words.clone(), output, objects.iter().map(ToString::to_string).collect()]
                .concat();
        self.step(
            "archive",
            Action::run(argv),
            [objects, archiver.programs.clone()].concat(),
            file,
            Some(&target.name.at),
        )
    }

    /// The flags that make a shared library and name it.
    pub(super) fn shared_flags(&self, artifact: &Artifact) -> Vec<String> {
        let soname = &artifact.soname;
        match (&artifact.import_library, self.toolchain.platform.os) {
            (Some(import), _) if self.toolchain.platform.is_msvc() => {
                words!["/DLL", format!("/IMPLIB:{import}")]
            }
            (Some(import), _) => words!["-shared", "-Xlinker", format!("--out-implib={import}")],
            (None, Os::Mac) => words!["-dynamiclib", "-install_name", format!("@rpath/{soname}")],
            (None, _) => words!["-shared", "-Xlinker", format!("-soname={soname}")],
        }
    }

    /// The linker and its output. Elsewhere than with MSVC, the compiler drives it.
    pub(super) fn linker(
        &self,
        has_cxx: bool,
        artifact: &Artifact,
    ) -> (Vec<String>, Vec<Utf8PathBuf>) {
        let tool = if has_cxx { &self.toolchain.cxx } else { &self.toolchain.c };
        match self.toolchain.platform.is_msvc() {
            true => (words!["link", "/nologo", format!("/OUT:{}", artifact.file)], Vec::new()),
            false => (
                [&tool.words[..], &tool.flags, &["-o".into(), artifact.file.to_string()]].concat(),
                tool.programs.clone(),
            ),
        }
    }

    pub(super) fn link_step(
        &self,
        target: &Target,
        objects: Vec<Utf8PathBuf>,
        linked: &[&Target],
        artifact: &Artifact,
    ) -> Result<Step> {
        let linkage = self.linkage(target, linked)?;
        let (mut argv, programs) = self.linker(linkage.has_cxx, artifact);
        if !self.toolchain.platform.is_msvc() {
            argv.extend(self.sanitizer_flags()?);
        }
        if target.kind == TargetKind::Shared {
            argv.extend(self.shared_flags(artifact));
        }
        argv.extend(linkage.flags);
        argv.extend(objects.iter().map(ToString::to_string).chain(linkage.args));
        let inputs = [objects, linkage.inputs, programs].concat();
        Ok(Step {
            outputs: artifact.outputs(),
            ..self.step("link", Action::run(argv), inputs, &artifact.file, Some(&target.name.at))
        })
    }
}

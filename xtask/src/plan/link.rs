//! The steps that archive or link a target, and how each link mode reaches OpenCL.

use super::artifact::Artifact;
use super::libraries::Used;
use super::{Action, Planner, Step, msvc};
use crate::error::Result;
use crate::host::Os;
use crate::manifest::{LinkMode, Target, TargetKind};
use crate::text::words;
use crate::{files, runtime};
use camino::Utf8PathBuf;

/// All but the objects on a link line.
#[derive(Default)]
pub struct Linkage {
    /// The user's flags. They come first, because some affect the libraries after them, as
    /// `--no-as-needed` does.
    pub flags: Vec<String>,
    pub args: Vec<String>,
    pub inputs: Vec<Utf8PathBuf>,
    pub mode: Option<LinkMode>,
    pub has_cxx: bool,
    /// One of the shared libraries that it depends on links to the loader.
    loader_is_indirect: bool,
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
    /// What a target's settings and libraries put on its link line.
    pub(super) fn linkage(&self, target: &Target, used: &Used<'_>) -> Result<Linkage> {
        let platform = &self.toolchain.platform;
        let mut linkage = Linkage {
            mode: self.link_mode(target),
            has_cxx: self.uses_cxx(target),
            ..Linkage::default()
        };
        let (mut usages, mut run_paths) =
            (vec![&target.settings.private, &target.public], Vec::new());
        for library in &used.linked {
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
        for usage in usages {
            let flags = self.expand_all(&usage.link_flags, &mut linkage.inputs)?;
            linkage.add_flags(flags);
            for module in self.modules_of(usage) {
                linkage.args.extend_from_slice(&module.link);
                linkage.inputs.extend_from_slice(&module.link_inputs);
                linkage.has_cxx |= module.has_cxx;
                linkage.mode = linkage.mode.or(module.uses_opencl.then_some(self.manifest.link));
            }
            linkage.args.extend(
                usage.system_libraries.iter().map(|name| platform.system_library(&name.text)),
            );
        }
        linkage.args.extend(self.run_path_flags(&run_paths));
        // The linker looks for what shared libraries need on LD_LIBRARY_PATH, where it may find a
        // vendor's loader without symbol versions. Naming the loader stops that search.
        let needs_loader = |library: &&Target| self.link_mode(library) == Some(LinkMode::Loader);
        linkage.loader_is_indirect = used.indirect.iter().any(needs_loader);
        Ok(linkage)
    }

    fn run_path_flags(&self, paths: &[String]) -> Vec<String> {
        let paths = paths.iter().filter(|_| self.toolchain.platform.os != Os::Windows);
        // -Xlinker keeps a path whole where -Wl would split it at commas.
        paths.flat_map(|path| words!["-Xlinker", "-rpath", "-Xlinker", path]).collect()
    }

    /// The whole link line but for the objects: with the user's flags, OpenCL and the run paths.
    pub(super) fn link_line(
        &self,
        target: &Target,
        used: &Used<'_>,
        artifact: &Artifact,
    ) -> Result<Linkage> {
        let (platform, own) = (&self.toolchain.platform, self.linkage(target, used)?);
        let mut linkage = Linkage { flags: Vec::new(), args: Vec::new(), ..own };
        linkage.add_flags(match target.kind {
            TargetKind::Shared => self.toolchain.shared_flags.clone(),
            _ => self.toolchain.executable_flags.clone(),
        });
        // The same run path serves the build directory and the install prefix.
        let (origin, lib) = (
            if platform.os == Os::Mac { "@loader_path" } else { "$ORIGIN" },
            self.linked_dir.join("lib"),
        );
        let mut run_paths = words![format!("{origin}/../lib")];
        if target.output_dir.is_some()
            || self.is_dependency && target.kind == TargetKind::Executable
        {
            run_paths
                .push(format!("{origin}/{}", files::relative(&lib, files::parent(&artifact.file))));
        }
        if let Some(directory) = &target.install_dir {
            let up = "../".repeat(directory.components().count());
            run_paths
                .extend(Some(format!("{origin}/{up}lib")).filter(|it| !run_paths.contains(it)));
        }
        linkage.flags.extend(own.flags.into_iter().chain(self.run_path_flags(&run_paths)));
        linkage.args.extend(own.args);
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
        if platform.os == Os::Linux {
            // RUNPATH, unlike RPATH, yields to LD_LIBRARY_PATH, which the intercept layer relies on.
            linkage.args.extend(words![
                "-Wl,--enable-new-dtags",
                "-Xlinker",
                format!("-rpath-link={}", self.loadable(&lib))
            ]);
            if linkage.loader_is_indirect && linkage.mode != Some(LinkMode::Loader) {
                linkage.args.extend(words![
                    "-Wl,--push-state,--as-needed",
                    "-lOpenCL",
                    "-Wl,--pop-state"
                ]);
            }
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
        // Apple's `ar` reads no response files.
        let response_file = self
            .response_file(&argv, archiver.words.len())
            .filter(|_| self.toolchain.platform.os != Os::Mac);
        let inputs = [objects, archiver.programs.clone()].concat();
        Step {
            response_file,
            ..self.step("archive", Action::run(argv), inputs, file, Some(&target.name.at))
        }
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

    /// The start of a link command: the linker and its output. Except with MSVC, the compiler is
    /// used as the linker.
    pub(super) fn linker(
        &self,
        has_cxx: bool,
        artifact: &Artifact,
    ) -> (Vec<String>, Vec<Utf8PathBuf>) {
        let tool = if has_cxx { &self.toolchain.cxx } else { &self.toolchain.c };
        match self.toolchain.platform.is_msvc() {
            true => {
                let output = format!("/OUT:{}", artifact.file);
                let start = words![self.toolchain.linker_program(), "/nologo", output];
                ([start, msvc::link_flags(self.toolchain.profile)].concat(), Vec::new())
            }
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
        used: &Used<'_>,
        artifact: &Artifact,
    ) -> Result<Step> {
        let linkage = self.link_line(target, used, artifact)?;
        let (mut argv, programs) = self.linker(linkage.has_cxx, artifact);
        let kept = argv
            .iter()
            .take_while(|word| !word.starts_with('-') && !word.starts_with("/nologo"))
            .count();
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
            response_file: self.response_file(&argv, kept),
            ..self.step("link", Action::run(argv), inputs, &artifact.file, Some(&target.name.at))
        })
    }
}

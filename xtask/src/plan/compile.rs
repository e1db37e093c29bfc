//! The steps that compile a target's C and C++ sources.

use super::{Action, Language, Planner, Step};
use crate::error::Result;
use crate::host::{Os, Profile, Tool};
use crate::manifest::{Built, LinkMode, Part, Target, Usage};
use crate::text::{self, words};
use camino::Utf8PathBuf;

/// What all the sources of one target share.
#[derive(Default)]
struct Common {
    preprocessor: Vec<String>,
    flags: Vec<String>,
    c_flags: Vec<String>,
    cxx_flags: Vec<String>,
    search: Vec<Utf8PathBuf>,
    after: Vec<Utf8PathBuf>,
}

impl Planner<'_> {
    pub(super) fn uses_cxx(&self, target: &Target) -> bool {
        let is_cxx = |path: Utf8PathBuf| Language::of(&path) == Some(Language::Cxx);
        target.sources.iter().any(|source| self.path_of(source).is_ok_and(is_cxx))
    }

    /// Plans each source's compilation, and returns the objects.
    pub(super) fn plan_objects(
        &mut self,
        target: &Target,
        visible: &[&Target],
        after: &[Utf8PathBuf],
    ) -> Result<Vec<Utf8PathBuf>> {
        let mut common = self.common(target, visible)?;
        common.after.extend_from_slice(after);
        let mut objects = Vec::new();
        for written in &target.sources {
            let source = self.path_of(written)?;
            let language = Language::of(&source).ok_or_else(|| {
                let advice = (source.extension() == Some("cl")).then(|| {
                    "a kernel goes in a [[kernel]], which `embed` can put in a target".to_owned()
                });
                written.at.error(format_args!("{source} is not a C or C++ source")).help(advice)
            })?;
            match language {
                Language::Header => {}
                Language::Object => objects.push(source),
                _ => {
                    let step = self.compile_step(target, source, language, &common);
                    // Two patterns may match one file.
                    if !self.plan.producers.contains_key(step.outputs[0].as_str()) {
                        objects.push(step.outputs[0].clone());
                        self.add(step)?;
                    }
                }
            }
        }
        if objects.is_empty() {
            return Err(target
                .name
                .at
                .error(format_args!("`{}` has only headers among its sources", target.name.text)));
        }
        Ok(objects)
    }

    fn common(&self, target: &Target, visible: &[&Target]) -> Result<Common> {
        let mut common = Common { flags: self.profile_flags(), ..Common::default() };
        common.flags.extend(self.sanitizer_flags()?);
        let usages: Vec<&Usage> = [&target.settings.private, &target.public]
            .into_iter()
            .chain(visible.iter().map(|library| &library.public))
            .collect();
        let (mut defines, mut includes, mut system) = (Vec::new(), Vec::new(), Vec::new());
        let after = &mut common.after;
        for usage in &usages {
            defines.extend(self.expand_all(&usage.defines, after)?);
            for (name, value) in &usage.string_defines {
                defines.push(format!(
                    "{name}=\"{}\"",
                    text::c_escape(self.expand(value, after)?.as_bytes())
                ));
            }
            includes.extend(self.expand_all(&usage.includes, after)?);
            system.extend(self.expand_all(&usage.system_includes, after)?);
        }
        // A target's own flags come last, where they win.
        for usage in usages.iter().rev() {
            common.flags.extend(self.modules_of(usage).flat_map(|module| module.compile.clone()));
            common.flags.extend(self.expand_all(&usage.flags, after)?);
            common.c_flags.extend(self.expand_all(&usage.c_flags, after)?);
            common.cxx_flags.extend(self.expand_all(&usage.cxx_flags, after)?);
        }
        // Libraries pass the OpenCL definitions on, even to a target that does not link to OpenCL.
        if let Some(mode) = [target].iter().chain(visible).find_map(|user| self.link_mode(user)) {
            let cl = &self.manifest.cl;
            defines.splice(0..0, self.expand_all(&cl.defines, after)?);
            if !defines.iter().any(|define| define.starts_with("CL_TARGET_OPENCL_VERSION=")) {
                defines.insert(0, format!("CL_TARGET_OPENCL_VERSION={}", cl.target_version));
            }
            system.extend(self.expand_all(&cl.includes, after)?);
            if self.toolchain.platform.os == Os::Mac {
                let (directory, headers) = self.forwarding_headers(mode == LinkMode::Loader);
                system.push(directory.into_string());
                after.extend(headers.into_iter().map(|(path, _)| path));
            }
        }
        self.add_generated(target, visible, &mut includes, after)?;
        // A target may hold its own path, but cannot wait for itself.
        after.retain(|path| {
            !self.named[target.name.text.as_str()].contains(path) || path.extension() == Some("spv")
        });

        let system_flag =
            if self.toolchain.platform.is_msvc() { "/external:I" } else { "-isystem" };
        common.preprocessor.extend(defines.iter().map(|define| format!("-D{define}")));
        for (flag, directories) in [("-I", includes), (system_flag, system)] {
            for directory in directories {
                if !common.search.iter().any(|known| known.as_str() == directory) {
                    common.preprocessor.push(format!("{flag}{directory}"));
                    common.search.push(directory.into());
                }
            }
        }
        Ok(common)
    }

    /// Headers that the build makes must be there before anything that might include them compiles.
    fn add_generated(
        &self,
        target: &Target,
        visible: &[&Target],
        includes: &mut Vec<String>,
        after: &mut Vec<Utf8PathBuf>,
    ) -> Result {
        after.extend(self.plain_configured_files());
        let mut embeds = false;
        for user in [target].iter().chain(visible) {
            for file in user.sources.iter().chain(&user.headers) {
                if file.parts.iter().any(|part| matches!(part, Part::File(Built::Generated(_)))) {
                    after.push(self.path_of(file)?);
                }
            }
            after.extend(self.files_named(&user.depends)?);
            for kernel in &user.embed {
                self.kernel_path(&kernel.text, &kernel.at)?;
                after.push(self.embedded_header(&kernel.text));
                embeds = true;
            }
        }
        if embeds {
            includes.push(self.private_dir.join("embed").into_string());
        }
        if self.manifest.entries.generates_files() {
            includes.push(self.generated_dir().into_string());
        }
        Ok(())
    }

    fn profile_flags(&self) -> Vec<String> {
        let platform = &self.toolchain.platform;
        let (gnu, msvc) = match self.toolchain.profile {
            Profile::Debug => ("-g", "/MD /Od /Z7"),
            Profile::Release => ("-O3 -DNDEBUG", "/MD /O2 -DNDEBUG"),
            Profile::ReleaseAssert => ("-O3", "/MD /O2"),
            Profile::RelWithDebInfo => ("-O2 -g -DNDEBUG", "/MD /O2 /Z7 -DNDEBUG"),
            Profile::MinSizeRel => ("-Os -DNDEBUG", "/MD /O1 -DNDEBUG"),
        };
        let position_independent = (platform.os != Os::Windows).then_some("-fPIC");
        (if platform.is_msvc() { msvc } else { gnu })
            .split(' ')
            .chain(position_independent)
            .map(Into::into)
            .collect()
    }

    /// A bare number allows the compiler's extensions, as CMake does; `c11` is passed as it is.
    fn standard_flag(&self, standard: &str, suffix: &str) -> String {
        let is_number = standard.starts_with(|c: char| c.is_ascii_digit());
        match (self.toolchain.platform.is_msvc(), is_number) {
            (true, true) => format!("/std:c{suffix}{standard}"),
            (true, false) => format!("/std:{standard}"),
            (false, true) => format!("-std=gnu{suffix}{standard}"),
            (false, false) => format!("-std={standard}"),
        }
    }

    fn compile_step(
        &self,
        target: &Target,
        source: Utf8PathBuf,
        language: Language,
        common: &Common,
    ) -> Step {
        let is_msvc = self.toolchain.platform.is_msvc();
        let (tool, standard, own_flags): (&Tool, _, _) = match language {
            Language::Cxx => (
                &self.toolchain.cxx,
                self.standard_flag(&target.settings.cxx_standard, "++"),
                &common.cxx_flags,
            ),
            _ => (
                &self.toolchain.c,
                self.standard_flag(&target.settings.c_standard, ""),
                &common.c_flags,
            ),
        };
        let (shown, extension) = (self.shorten(&source), if is_msvc { "obj" } else { "o" });
        let name = format!(
            "{}-{:08x}.{extension}",
            source.file_stem().unwrap_or_default(),
            text::hash(shown) as u32
        );
        let object =
            Utf8PathBuf::from(format!("{}/objects/{}/{name}", self.private_dir, target.name.text));
        let depfile = (!is_msvc).then(|| object.with_extension("d"));
        let files = match &depfile {
            Some(depfile) => {
                words!["-MD", "-MT", "object", "-MF", depfile, "-o", object, "-c", source]
            }
            None => {
                words!["/nologo", "/EHsc", "/showIncludes", format!("/Fo{object}"), "/c", source]
            }
        };
        let argv = [
            &tool.launcher[..],
            &tool.words,
            &common.preprocessor,
            &[standard],
            &common.flags,
            own_flags,
            &tool.flags,
            &files,
        ]
        .concat();
        Step {
            label: format!("compile {shown}"),
            action: Action::Compile { argv, depfile, search: common.search.clone() },
            inputs: [&[source][..], &tool.programs].concat(),
            after: common.after.clone(),
            outputs: vec![object],
            origin: Some(target.name.at.clone()),
        }
    }
}

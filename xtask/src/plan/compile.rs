//! The command lines that compile a target's C and C++ sources.

use super::{Action, Language, Planner, Step, msvc};
use crate::error::Result;
use crate::host::{Module, Os, Profile, Tool};
use crate::manifest::{Built, LinkMode, Part, Target, Usage};
use crate::text::{self, words};
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashSet;

/// What sources of one target share.
#[derive(Default)]
pub struct Common {
    preprocessor: Vec<String>,
    flags: Vec<String>,
    c_flags: Vec<String>,
    cxx_flags: Vec<String>,
    source_flags: Vec<String>,
    search: Vec<Utf8PathBuf>,
    cxx_standard: Option<u32>,
    pub after: Vec<Utf8PathBuf>,
}

/// `standard`, raised to the year that a dependency asks for.
fn at_least(standard: &str, least: Option<u32>) -> String {
    let dialect = standard.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_older = |least: &u32| {
        standard[dialect.len()..].parse().is_ok_and(|year: u32| year < *least || year == 98)
    };
    least.filter(is_older).map_or(standard.into(), |year| format!("{dialect}{year}"))
}

impl Planner<'_> {
    /// What a target outside this project compiles with in order to use these libraries.
    pub(super) fn compile_module(&self, user: &Target, visible: &[&Target]) -> Result<Module> {
        let mut common = self.common(user, visible, &[])?;
        // The user's own project chooses the OpenCL version.
        common.preprocessor.retain(|flag| !flag.starts_with("-DCL_TARGET_OPENCL_VERSION="));
        Ok(Module {
            compile: [common.preprocessor, common.flags].concat(),
            c_flags: common.c_flags,
            cxx_flags: common.cxx_flags,
            cxx_standard: common.cxx_standard,
            before_compiling: common.after,
            ..Module::default()
        })
    }

    pub(super) fn defines_of(
        &self,
        usage: &Usage,
        needs: &mut Vec<Utf8PathBuf>,
    ) -> Result<Vec<String>> {
        let mut defines = self.expand_all(&usage.defines, needs)?;
        for (name, value) in &usage.string_defines {
            defines.push(format!(
                "{name}=\"{}\"",
                text::c_escape(self.expand(value, needs)?.as_bytes())
            ));
        }
        Ok(defines)
    }

    /// `extra` are the settings of single sources.
    pub(super) fn common(
        &self,
        target: &Target,
        visible: &[&Target],
        extra: &[&Usage],
    ) -> Result<Common> {
        let mut common = Common::default();
        let usages: Vec<&Usage> = (extra.iter().rev().copied())
            .chain([&target.settings.private, &target.public])
            .chain(visible.iter().map(|library| &library.public))
            .collect();
        let (mut defines, mut includes, mut system) = (Vec::new(), Vec::new(), Vec::new());
        let after = &mut common.after;
        // A source's own definitions come last, where they win.
        for usage in usages[extra.len()..].iter().chain(extra) {
            defines.extend(self.defines_of(usage, after)?);
        }
        for usage in &usages {
            includes.extend(self.expand_all(&usage.includes, after)?);
            system.extend(self.expand_all(&usage.system_includes, after)?);
        }
        // A target's own flags come last, where they win.
        for usage in usages.iter().rev() {
            for module in self.modules_of(usage) {
                common.flags.extend_from_slice(&module.compile);
                common.c_flags.extend_from_slice(&module.c_flags);
                common.cxx_flags.extend_from_slice(&module.cxx_flags);
                common.cxx_standard = common.cxx_standard.max(module.cxx_standard);
                after.extend_from_slice(&module.before_compiling);
            }
            let flags = self.expand_all(&usage.flags, after)?;
            match extra.iter().any(|own| std::ptr::eq(*own, *usage)) {
                true => common.source_flags.extend(flags),
                false => common.flags.extend(flags),
            }
            common.c_flags.extend(self.expand_all(&usage.c_flags, after)?);
            common.cxx_flags.extend(self.expand_all(&usage.cxx_flags, after)?);
        }
        // Libraries pass the OpenCL definitions on, even to a target that does not link to OpenCL.
        if let Some(mode) = [target].iter().chain(visible).find_map(|user| self.link_mode(user)) {
            let cl = &self.manifest.cl;
            defines.splice(0..0, self.expand_all(&cl.defines, after)?);
            let is_version = |define: &String| define.starts_with("CL_TARGET_OPENCL_VERSION=");
            if cl.target_version != 0 && !defines.iter().any(is_version) {
                defines.insert(0, format!("CL_TARGET_OPENCL_VERSION={}", cl.target_version));
            }
            system.extend(self.expand_all(&cl.includes, after)?);
            if let Some(link) = self.borrowed_headers().filter(|_| cl.includes.is_empty()) {
                system.push(crate::files::parent(&link).to_string());
                after.push(link);
            }
            if self.toolchain.platform.os == Os::Mac {
                let (directory, headers) = self.forwarding_headers(mode == LinkMode::Loader);
                system.push(directory.into_string());
                after.extend(headers.into_iter().map(|(path, _)| path));
            }
        }
        self.add_generated(target, visible, &mut includes, after)?;
        // A target may hold its own path, but cannot wait for itself.
        if let Some(own) = self.artifact(target)?.filter(|_| !target.sources.is_empty()) {
            after.retain(|path| path != own.by_name());
        }

        let system_flag =
            if self.toolchain.platform.is_msvc() { "/external:I" } else { "-isystem" };
        common.preprocessor.extend(defines.iter().map(|define| format!("-D{define}")));
        // Without this, `/external:I` silences no warning.
        if self.toolchain.platform.is_msvc() && !system.is_empty() {
            common.preprocessor.push("/external:W0".into());
        }
        let mut seen = FxHashSet::default();
        for (flag, directories) in [("-I", includes), (system_flag, system)] {
            for directory in directories {
                if seen.insert(directory.clone()) {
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
        after.extend_from_slice(&self.configured);
        let mut embeds = false;
        for user in [target].iter().chain(visible) {
            for file in user.sources.iter().chain(&user.headers) {
                let is_generated = |part: &Part| matches!(part, Part::File(Built::Generated(_)));
                let is_output = |path: &str| self.generated.contains(Utf8Path::new(path));
                if file.parts.iter().any(is_generated) || file.literal().is_some_and(is_output) {
                    after.push(self.path_of(file)?);
                }
            }
            after.extend(self.awaited(&user.depends)?);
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

    /// With those of the sanitizers.
    pub(super) fn profile_flags(&self) -> Result<Vec<String>> {
        let platform = &self.toolchain.platform;
        let (gnu, msvc) = match self.toolchain.profile {
            Profile::Debug => ("-g", "/MD /Od /Z7"),
            Profile::Release => ("-O3 -DNDEBUG", "/MD /O2 -DNDEBUG"),
            Profile::ReleaseAssert => ("-O3", "/MD /O2"),
            Profile::RelWithDebInfo => ("-O2 -g -DNDEBUG", "/MD /O2 /Z7 -DNDEBUG"),
            Profile::MinSizeRel => ("-Os -DNDEBUG", "/MD /O1 -DNDEBUG"),
        };
        let position_independent = (platform.os != Os::Windows).then_some("-fPIC");
        let flags =
            (if platform.is_msvc() { msvc } else { gnu }).split(' ').chain(position_independent);
        Ok(flags.map(Into::into).chain(self.sanitizer_flags()?).collect())
    }

    /// A bare number allows the compiler's extensions, as CMake does; `c11` is passed as it is.
    fn standard_flag(&self, standard: &str, suffix: &str) -> Option<String> {
        match standard.starts_with(|c: char| c.is_ascii_digit()) {
            _ if self.toolchain.platform.is_msvc() => {
                msvc::standard_flag(standard, !suffix.is_empty())
            }
            true => Some(format!("-std=gnu{suffix}{standard}")),
            false => Some(format!("-std={standard}")),
        }
    }

    pub(super) fn compile_step(
        &self,
        target: &Target,
        source: Utf8PathBuf,
        language: Language,
        profile: &[String],
        common: &Common,
    ) -> Step {
        let is_msvc = self.toolchain.platform.is_msvc();
        let (tool, standard, own_flags): (&Tool, _, _) = match language {
            Language::Cxx => (
                &self.toolchain.cxx,
                self.standard_flag(
                    &at_least(&target.settings.cxx_standard, common.cxx_standard),
                    "++",
                ),
                &common.cxx_flags,
            ),
            _ => (
                &self.toolchain.c,
                self.standard_flag(&target.settings.c_standard, ""),
                &common.c_flags,
            ),
        };
        let object = self.object_path(target, &source);
        let depfile = (!is_msvc).then(|| object.with_extension("d"));
        // The extension may say otherwise.
        let forced = match (Language::of(&source) == Some(language), language, is_msvc) {
            (true, ..) => Vec::new(),
            (_, Language::Cxx, true) => words!["/TP"],
            (_, _, true) => words!["/TC"],
            (_, Language::Cxx, _) => words!["-x", "c++"],
            _ => words!["-x", "c"],
        };
        // With a pipe, gcc's assembler starts while the compiler runs. `-save-temps` warns of one.
        let user_flags = [&common.flags, own_flags, &common.source_flags, &tool.flags];
        let saves_temps = user_flags.into_iter().flatten().any(|it| it.starts_with("-save-temps"));
        let pipe = if is_msvc || saves_temps { Vec::new() } else { words!["-pipe"] };
        let files = match &depfile {
            Some(depfile) => {
                words!["-MD", "-MT", "object", "-MF", depfile, "-o", object, "-c", source]
            }
            None => {
                let flags =
                    words!["/nologo", "/EHsc", "/showIncludes", format!("/Fo{object}"), "/c"];
                [flags, msvc::source_arguments(&source)].concat()
            }
        };
        let argv = [
            &tool.launcher[..],
            &tool.words,
            &common.preprocessor,
            standard.as_slice(),
            profile,
            &common.flags,
            own_flags,
            &common.source_flags,
            &tool.flags,
            &pipe,
            &forced,
            &files,
        ]
        .concat();
        Step {
            label: format!("compile {}", self.shorten(&source)),
            response_file: self.response_file(&argv, tool.launcher.len() + tool.words.len()),
            action: Action::Compile { argv, depfile, search: common.search.clone() },
            inputs: [&[source][..], &tool.programs].concat(),
            after: common.after.clone(),
            outputs: vec![object],
            origin: Some(target.name.at.clone()),
        }
    }
}

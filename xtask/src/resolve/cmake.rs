//! Dependencies that CMake knows: packages for `find_package`, and source trees.

use super::{Found, Resolver};
use crate::cmake::file_api::{self, Model, Target};
use crate::cmake::{self, bracket};
use crate::error::{Cannot, Result};
use crate::host::{self, Module, Os};
use crate::plan::PRIVATE_DIR;
use crate::text::{self, words};
use crate::{files, project};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

const CONSUMER: &str = include_str!("consumer.cmake");

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct CmakePackage {
    pub name: String,
    pub version: Option<String>,
    pub components: Vec<String>,
    pub targets: Vec<String>,
    pub options: Vec<(String, String)>,
}

#[derive(Hash)]
pub struct CmakeTree {
    pub directory: Utf8PathBuf,
    pub is_pinned: bool,
    pub targets: Vec<String>,
    pub options: Vec<(String, String)>,
}

/// A source tree that is configured, and has yet to be built.
#[derive(Serialize, Deserialize)]
pub struct CmakeBuild {
    pub module: Module,
    pub build_dir: Utf8PathBuf,
    /// What to ask `cmake --build` for.
    pub targets: Vec<String>,
    pub libraries: Vec<Utf8PathBuf>,
    /// Shared libraries, each with the name by which programs load it.
    pub shared: Vec<(Utf8PathBuf, String)>,
    /// A change to any of these builds it again.
    #[serde(skip)]
    pub sources: Vec<Utf8PathBuf>,
}

/// `words` without one of each of `common`.
fn without(mut words: Vec<String>, common: Vec<String>) -> Vec<String> {
    for word in common {
        words.iter().position(|own| *own == word).map(|position| words.remove(position));
    }
    words
}

fn compile_flags(consumer: &Target, plain: &Target) -> Vec<String> {
    let mut flags = Vec::new();
    for group in &consumer.compile_groups {
        flags.extend(group.defines.iter().map(|it| format!("-D{}", it.define)));
        let flag = |is_system| if is_system { "-isystem" } else { "-I" };
        flags.extend(group.includes.iter().map(|it| format!("{}{}", flag(it.is_system), it.path)));
        let common = plain.compile_groups.iter().flat_map(|it| &it.compile_command_fragments);
        flags.extend(without(
            file_api::words(&group.compile_command_fragments),
            file_api::words(common),
        ));
    }
    flags
}

/// What the programs of `consumer.cmake` were given.
fn usage(model: &Model, build: &Utf8Path) -> Module {
    let consumer = |name: &str| model.targets.iter().find(|target| target.name == name);
    let [c, cxx] = ["C", "CXX"].map(|language| {
        consumer(&format!("cacl_{language}")).zip(consumer(&format!("cacl_plain_{language}")))
    });
    let [mut c_flags, mut cxx_flags] =
        [c, cxx].map(|it| it.map(|(user, plain)| compile_flags(user, plain)).unwrap_or_default());
    let mut module = Module::default();
    let standard = cxx_flags.iter().filter(|flag| flag.starts_with("-std="));
    let standard = standard.filter_map(|flag| flag.rsplit_once("++")).map(|(_, year)| match year {
        "2a" => 20,
        "2b" => 23,
        _ => year.parse().unwrap_or(0),
    });
    module.cxx_standard = standard.max().filter(|year| (18..98).contains(year));
    for flags in [&mut c_flags, &mut cxx_flags] {
        flags.retain(|flag| !flag.starts_with("-std=") && flag != "-fPIE");
    }
    match c_flags == cxx_flags || cxx.is_none() {
        true => module.compile = c_flags,
        false => (module.c_flags, module.cxx_flags) = (c_flags, cxx_flags),
    }
    module.has_cxx = c.is_some_and(|(user, _)| user.link.language == "CXX");
    let built = model.built_files();
    // Some packages, such as OpenMP and MPI, link each language to its own library.
    let lines = [c, cxx].into_iter().flatten().map(|(user, plain)| {
        without(user.link_words(&built, build), plain.link_words(&built, build))
    });
    for word in lines.max_by_key(Vec::len).unwrap_or_default() {
        match word.split_once("-rpath,") {
            _ if cmake::is_opencl_library(&word) => module.uses_opencl = true,
            // A tree's shared libraries are copied beside the project's.
            Some(("-Wl,", paths)) => module.link.extend(
                paths
                    .split(':')
                    .filter(|path| path.starts_with('/') && !Utf8Path::new(path).starts_with(build))
                    .map(|path| format!("-Wl,-rpath,{path}")),
            ),
            _ => module.link.push(word),
        }
    }
    module
}

/// The directories that change when a package is installed or removed.
fn package_directories(package: &CmakePackage) -> Vec<Utf8PathBuf> {
    let given = package.options.iter().flat_map(|(_, value)| value.split(';').map(Into::into));
    let inherited = search_environment(package).into_iter().flatten();
    let inherited =
        inherited.flat_map(|list| list.split(':').map(Utf8PathBuf::from).collect::<Vec<_>>());
    let prefixes = given.chain(inherited).chain(["/usr".into(), "/usr/local".into()]);
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let below = ["", "include", "lib", "lib64", "share", &multiarch];
    let watch = |prefix: Utf8PathBuf| {
        below.map(|below| [prefix.join(below), prefix.join(below).join("cmake")])
    };
    prefixes.filter(|prefix: &Utf8PathBuf| prefix.is_absolute()).flat_map(watch).flatten().collect()
}

fn search_environment(package: &CmakePackage) -> [Option<String>; 4] {
    let own = ["DIR", "ROOT"].map(|suffix| format!("{}_{suffix}", package.name));
    ["CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", &own[0], &own[1]].map(host::variable)
}

impl Resolver<'_> {
    /// Makes CMake use the compilers and flags that cacl does.
    fn toolchain_options(&self) -> Vec<String> {
        let (toolchain, platform) = (self.toolchain, &self.toolchain.platform);
        let mut options = words![
            format!("-DCMAKE_BUILD_TYPE={}", toolchain.profile.cmake_name()),
            "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
            format!("-DCMAKE_SHARED_LINKER_FLAGS={}", text::command_line(&toolchain.shared_flags)),
        ];
        for (language, tool) in [("C", &toolchain.c), ("CXX", &toolchain.cxx)] {
            let settings = [
                ("COMPILER", tool.words.join(";")),
                ("COMPILER_LAUNCHER", tool.launcher.join(";")),
                ("FLAGS", text::command_line(&tool.flags)),
            ];
            options
                .extend(settings.map(|(name, value)| format!("-DCMAKE_{language}_{name}={value}")));
        }
        if platform.is_cross() {
            let system = match platform.os {
                Os::Linux => "Linux",
                Os::Mac => "Darwin",
                Os::Windows => "Windows",
            };
            options.push(format!("-DCMAKE_SYSTEM_NAME={system}"));
            options.push(format!("-DCMAKE_SYSTEM_PROCESSOR={}", platform.arch()));
        }
        options
    }

    /// Configures `consumer.cmake` in `directory`. The inner error is what CMake said.
    fn consume(
        &self,
        directory: &Utf8Path,
        request: &[(&str, String)],
        options: &[(String, String)],
        top_level: Option<&Utf8Path>,
    ) -> Result<Result<Model, String>> {
        let (source, build) = (directory.join("consumer"), directory.join("build"));
        let languages = if self.toolchain.cxx.programs.is_empty() { "C" } else { "C;CXX" };
        let set = |name: &str, value: &str| format!("set(cacl_{name} {})\n", bracket(value));
        let lines: String = request.iter().map(|(name, value)| set(name, value)).collect();
        let (consumer, start) = (source.join("consumer.cmake"), source.join("CMakeLists.txt"));
        files::write(&consumer, lines + &set("languages", languages) + CONSUMER)?;
        let consumer = bracket(consumer.as_str());
        files::write(
            &start,
            match top_level {
                Some(_) => format!(
                    "include_guard(GLOBAL)\nenable_language({languages})\ncmake_language(DEFER CALL include {consumer})\n"
                ),
                None => format!(
                    "cmake_minimum_required(VERSION 3.21)\nproject(cacl_consumer {languages})\ninclude({consumer})\n"
                ),
            },
        )?;
        let mut command = match cmake::configure_command(top_level.unwrap_or(&source), &build) {
            Ok(command) => command,
            Err(error) => return Ok(Err(error.message)),
        };
        command.args(["-Wno-dev", "--no-warn-unused-cli"]).args(self.toolchain_options());
        command.args(top_level.map(|_| format!("-DCMAKE_PROJECT_INCLUDE={start}")));
        command.args(options.iter().map(|(name, value)| format!("-D{name}={value}")));
        let output = command.output().cannot("start", "cmake")?;
        Ok(match output.status.success() {
            true => Ok(Model::read(&build)?),
            false => Err(String::from_utf8_lossy(&output.stderr).trim_end().into()),
        })
    }

    pub(super) fn find_package(
        &self,
        package: &CmakePackage,
        is_optional: bool,
    ) -> Result<Result<Found, String>> {
        let circumstances = (self.toolchain_options(), search_environment(package));
        let question = text::hash((CONSUMER, package, is_optional, circumstances));
        if let Some(answer) = self.memo.recall(question) {
            return Ok(answer);
        }
        let scratch = tempfile::tempdir().cannot("create", "a directory for CMake")?;
        let directory = files::utf8(scratch.path().into())?;
        let request = [
            ("package", package.name.clone()),
            ("version", package.version.clone().unwrap_or_default()),
            ("components", package.components.join(";")),
            ("targets", package.targets.join(";")),
        ];
        let mut watched = package_directories(package);
        watched.extend(host::find_program("cmake").into_iter().chain(["/usr/bin/cmake".into()]));
        let answer = match self.consume(&directory, &request, &package.options, None)? {
            Err(said) => Err(format!("CMake cannot provide `{}`:\n{said}", package.name)),
            Ok(model) => {
                let build = directory.join("build");
                let module = usage(&model, &build);
                watched
                    .extend(model.inputs.into_iter().filter(|path| !path.starts_with(&directory)));
                watched.extend(module.link.iter().filter(|it| it.starts_with('/')).map(Into::into));
                let targets = files::read_output(build.join("cacl-targets"));
                let targets = targets.split(';').filter(|it| !it.is_empty()).map(Into::into);
                let package = CmakePackage { targets: targets.collect(), ..package.clone() };
                Ok(Found { module, pkg_config: None, cmake: Some(package) })
            }
        };
        // A required package that is missing is about to be installed, somewhere or other.
        if answer.is_ok() || is_optional {
            self.memo.keep(question, &answer, watched);
        }
        Ok(answer)
    }

    /// `None` if the tree is not configured yet, and nothing may be written.
    pub fn configure(
        &self,
        name: &str,
        tree: &CmakeTree,
    ) -> Result<Result<Option<CmakeBuild>, String>> {
        let question = text::hash((CONSUMER, name, tree, self.toolchain_options(), self.build_dir));
        let is_source = |directory: &Utf8Path| {
            !directory.file_name().is_some_and(|name| name.starts_with('.'))
                && directory != self.top_dir
                && ![PRIVATE_DIR, "CMakeCache.txt"].iter().any(|mark| directory.join(mark).exists())
        };
        let list =
            || if tree.is_pinned { Vec::new() } else { files::below(&tree.directory, &is_source) };
        // A new file may be one that the tree's `file(GLOB)` would take.
        let key = |sources: &[Utf8PathBuf]| text::hash((question, sources));
        let sources = list();
        if let Some(build) = self.memo.recall(key(&sources)) {
            return Ok(Ok(Some(CmakeBuild { sources, ..build })));
        }
        if self.read_only {
            self.note_not_shown(format_args!("`{name}` is not configured yet"));
            return Ok(Ok(None));
        }
        let _lock = project::lock_build_dir(self.top_dir)?;
        eprintln!("configure {name}");
        let directory = self.directory_for(name, question);
        // As a sub-project a tree tends to skip its tests and their downloads, but one that finds
        // its files through CMAKE_SOURCE_DIR works only as the top-level project.
        let mut lists = files::below(&tree.directory, &is_source)
            .into_iter()
            .filter(|path| path.ends_with("CMakeLists.txt"));
        let needs_top = lists.any(|path| files::read_output(path).contains("${CMAKE_SOURCE_DIR}/"));
        let top_level = needs_top.then_some(tree.directory.as_path());
        let request = [
            ("name", name.into()),
            ("tree", tree.directory.to_string()),
            ("targets", tree.targets.join(";")),
        ];
        let defaults = [
            ("BUILD_TESTING", "OFF"),
            ("CMAKE_INSTALL_RPATH", "$ORIGIN"),
            ("CMAKE_BUILD_RPATH", "$ORIGIN"),
        ];
        let defaults = defaults.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let model = match self.consume(
            &directory,
            &request,
            &[&defaults[..], &tree.options].concat(),
            top_level,
        )? {
            Ok(model) => model,
            Err(said) => {
                return Ok(Err(format!("CMake cannot configure {}:\n{said}", tree.directory)));
            }
        };
        let build = describe(&model, directory.join("build"));
        let sources = list();
        let watched = [model.inputs, vec![build.build_dir.join("cacl-targets")]].concat();
        self.memo.keep(key(&sources), &build, watched);
        self.memo.save()?;
        Ok(Ok(Some(CmakeBuild { sources, ..build })))
    }
}

/// What the consumers need built.
fn describe(model: &Model, build_dir: Utf8PathBuf) -> CmakeBuild {
    let module = usage(model, &build_dir);
    let consumers = model.targets.iter().filter(|target| target.name.starts_with("cacl_C"));
    let ids: Vec<_> = consumers.flat_map(|it| &it.dependencies).map(|it| &it.id).collect();
    let needed: Vec<_> = model.targets.iter().filter(|target| ids.contains(&&target.id)).collect();
    let sonames = files::read_output(build_dir.join("cacl-sonames"));
    let (mut libraries, mut shared) = (Vec::new(), Vec::new());
    for target in needed.iter().filter(|target| target.kind.ends_with("_LIBRARY")) {
        libraries.extend(target.artifacts.iter().map(|artifact| artifact.path.clone()));
        let mut named = sonames.lines().filter_map(|line| line.split_once('\t'));
        let soname = named.find(|(name, _)| *name == target.name).map(|(_, soname)| soname.into());
        shared.extend(target.artifacts.first().map(|it| it.path.clone()).zip(soname));
    }
    let targets = needed.iter().map(|target| target.name.clone()).collect();
    CmakeBuild { module, build_dir, targets, libraries, shared, sources: Vec::new() }
}

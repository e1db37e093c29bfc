//! Configures a CMake project in a scratch directory, and collects all that CMake says about it.

use super::trace::{Place, Trace};
use crate::cmake::file_api::{BacktraceGraph, Model, Target};
use crate::error::{Cannot, Error, Result};
use crate::{cmake, files, os};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap};
use std::process::Command;

/// The start of the names of the programs that `observe.cmake` adds.
const USER_PREFIX: &str = "cacl-user-";
const SCRIPTS: [(&str, &str); 5] = [
    ("observe.cmake", include_str!("observe.cmake")),
    ("AddCACL.cmake", include_str!("add_cacl.cmake")),
    ("AddCA.cmake", ""),
    ("empty.c", ""),
    ("empty.cxx", ""),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tests {
    pub tests: Vec<Test>,
    pub backtrace_graph: BacktraceGraph,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Test {
    pub name: String,
    pub command: Vec<String>,
    pub backtrace: Option<usize>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Deserialize)]
pub struct Property {
    pub name: String,
    pub value: serde_json::Value,
}

/// The strings of a property's value, which is one string or a list.
pub fn texts(value: &serde_json::Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(|item| Some(item.as_str()?.to_owned())).collect()
}

impl Test {
    pub fn listed(&self, property: &str) -> Vec<String> {
        let chosen = self.properties.iter().filter(|it| it.name == property);
        chosen.flat_map(|it| texts(&it.value)).collect()
    }

    pub fn directory(&self) -> Utf8PathBuf {
        files::join("".into(), self.listed("WORKING_DIRECTORY").concat())
    }
}

pub struct Configured {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
    /// A made-up install prefix, which is easy to recognise in other text.
    pub prefix: Utf8PathBuf,
    /// The user's `-D` arguments.
    pub given: Vec<(String, String)>,
    pub model: Model,
    /// For each library, an empty program that links to it alone. That of "" links to nothing.
    pub users: HashMap<String, Target>,
    pub trace: Trace,
    pub tests: Tests,
    /// The files and links that configuring left in the build directory, apart from CMake's own.
    pub written: Vec<Utf8PathBuf>,
    /// The directories among the sources that now stand in the build directory.
    pub relocated: Vec<Utf8PathBuf>,
}

fn definitions(arguments: &[String]) -> Vec<(String, String)> {
    let joined = arguments.iter().enumerate().filter_map(|(index, word)| {
        let follows_flag = index > 0 && arguments[index - 1] == "-D";
        if follows_flag { Some(word.as_str()) } else { word.strip_prefix("-D") }
    });
    let split = |word: &str| {
        let (name, value) = word.split_once('=')?;
        Some((name.split(':').next()?.to_owned(), value.to_owned()))
    };
    joined.filter_map(split).collect()
}

fn written_files(directory: &Utf8Path, found: &mut Vec<Utf8PathBuf>) {
    let own = [
        "CMakeFiles",
        "CMakeCache.txt",
        "Makefile",
        "build.ninja",
        "cmake_install.cmake",
        "CTestTestfile.cmake",
        "DartConfiguration.tcl",
        "Testing",
        "compile_commands.json",
        "CPackConfig.cmake",
        "CPackSourceConfig.cmake",
    ];
    for path in files::entries(directory) {
        let name = path.file_name().unwrap_or_default();
        let is_fetched = directory.ends_with("_deps") && !name.ends_with("-build");
        match path.is_dir() && !path.is_symlink() {
            _ if own.contains(&name) || name.starts_with('.') || is_fetched => {}
            true => written_files(&path, found),
            false => found.push(path),
        }
    }
}

fn list_tests(model: &Model, build: &Utf8Path) -> Result<Tests> {
    // ctest leaves out the command of a test whose program is not there.
    for target in model.targets.iter().filter(|target| target.kind == "EXECUTABLE") {
        for artifact in &target.artifacts {
            if artifact.path.starts_with(build) {
                files::write(&artifact.path, "#!/bin/sh\n")?;
                os::make_executable(artifact.path.as_std_path())
                    .cannot("set the mode of", &artifact.path)?;
            }
        }
    }
    let program = model.cache.get("CMAKE_CTEST_COMMAND").map_or("ctest", String::as_str);
    let mut command = Command::new(program);
    command.arg("--show-only=json-v1").current_dir(build);
    command.args(
        (!model.build_type.is_empty()).then_some(["-C", &model.build_type]).into_iter().flatten(),
    );
    let output = command.output().cannot("start", program)?;
    let start = output.stdout.iter().position(|byte| *byte == b'{').unwrap_or(0);
    serde_json::from_slice(&output.stdout[start..]).map_err(|cause| {
        let said = String::from_utf8_lossy(&output.stderr);
        Error::failed(format_args!("{said}cannot read ctest's list of tests: {cause}"))
    })
}

impl Configured {
    pub fn new(
        source: &Utf8Path,
        scratch: &Utf8Path,
        arguments: &[String],
        verbose: bool,
    ) -> Result<Self> {
        let [build, scripts, prefix, trace] =
            ["build", "scripts", "prefix", "trace"].map(|it| scratch.join(it));
        SCRIPTS.iter().try_for_each(|(name, text)| files::write(&scripts.join(name), text))?;
        let given = definitions(arguments);
        let mut command = cmake::configure_command(source, &build)?;
        command.arg(format!("-DCMAKE_INSTALL_PREFIX={prefix}")).args(arguments);
        let included = given.iter().filter(|(name, _)| name == "CMAKE_PROJECT_INCLUDE");
        command.args(included.map(|(_, path)| format!("-DCACL_PROJECT_INCLUDE={path}")));
        command.arg(format!("-DCMAKE_PROJECT_INCLUDE={scripts}/observe.cmake"));
        command.args(["--no-warn-unused-cli", "--trace-expand", "--trace-format=json-v1"]);
        let output =
            command.arg(format!("--trace-redirect={trace}")).output().cannot("start", "cmake")?;
        if verbose || !output.status.success() {
            eprint!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        }
        if !output.status.success() {
            let error = Error::failed(format_args!("CMake could not configure {source}"));
            return Err(error.help("give it the arguments that it needs after `--`".to_owned()));
        }

        let mut model = Model::read(&build)?;
        let (users, targets): (Vec<_>, _) =
            model.targets.into_iter().partition(|it| it.name.starts_with(USER_PREFIX));
        model.targets = targets;
        let modules = model.cache.get("CMAKE_ROOT").map_or(scripts.as_path(), Utf8Path::new);
        let trace = Trace::read(&trace, &[modules, &scripts], &build)?;
        let mut written = Vec::new();
        written_files(&build, &mut written);
        let mut configured = Configured {
            tests: list_tests(&model, &build)?,
            users: users
                .into_iter()
                .map(|user| (user.name[USER_PREFIX.len()..].into(), user))
                .collect(),
            source: source.into(),
            build,
            prefix,
            given,
            model,
            trace,
            written,
            relocated: Vec::new(),
        };
        configured.relocate_outputs()?;
        Ok(configured)
    }

    /// CMAKE_CURRENT_BINARY_DIR, for a CMAKE_CURRENT_SOURCE_DIR.
    pub fn binary_dir(&self, source: &Utf8Path) -> &Utf8Path {
        let mut directories = self.model.directories.iter().map(|directory| &directory.paths);
        directories.find(|paths| paths.source == source).map_or(&self.build, |paths| &paths.build)
    }

    /// The directories beside the project's from which it compiles sources, as in `../common/util.c`.
    pub fn siblings(&self) -> BTreeSet<Utf8PathBuf> {
        let sources = self.model.targets.iter().flat_map(|target| &target.sources);
        let is_sibling = |path: &&Utf8Path| {
            path.parent() == self.source.parent()
                && *path != self.source
                && !self.build.starts_with(path)
                && !super::spelling::is_system(path)
        };
        sources
            .filter_map(|source| source.path.ancestors().find(is_sibling))
            .map(Into::into)
            .collect()
    }

    pub fn cached(&self, name: &str) -> &str {
        self.model.cache.get(name).map_or("", String::as_str)
    }

    pub fn top(&self) -> Place {
        let call = self.trace.calls_of("project").find(|call| call.is_own);
        call.map_or(Place { file: self.source.join("CMakeLists.txt"), line: 1 }, |call| {
            call.place.clone()
        })
    }

    /// The innermost of the project's lines in a backtrace.
    pub fn place_of(&self, graph: &BacktraceGraph, node: Option<usize>) -> Place {
        let mut places = graph
            .calls(node)
            .map(|(file, line)| Place { file: files::join(&self.source, file), line });
        let is_own = |place: &Place| {
            !place.file.starts_with(self.cached("CMAKE_ROOT"))
                && !place.file.starts_with(files::parent(&self.build).join("scripts"))
        };
        places.find(is_own).unwrap_or_else(|| self.top())
    }
}

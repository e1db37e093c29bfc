//! The plan's plain data: steps, and what is installed.

use crate::manifest::{KernelLanguage, Location, Package};
use camino::Utf8PathBuf;

pub struct Step {
    /// Such as `compile src/main.c`.
    pub label: String,
    pub action: Action,
    /// A change to any of these runs the step again.
    pub inputs: Vec<Utf8PathBuf>,
    /// Order-only inputs: they are built first, but a change to them does not run the step again.
    pub after: Vec<Utf8PathBuf>,
    /// Never empty.
    pub outputs: Vec<Utf8PathBuf>,
    pub origin: Option<Location>,
    pub response_file: Option<ResponseFile>,
}

/// Takes the arguments of a command line that is too long for the system.
#[derive(Clone, Copy)]
pub struct ResponseFile {
    /// How many words stay on the command line: the program, and any launcher.
    pub kept: usize,
    pub is_msvc: bool,
}

/// Actions that take one file to another use the step's first input and first output.
#[derive(Hash)]
pub enum Action {
    Run(Invocation),
    Compile {
        argv: Vec<String>,
        /// Where the compiler lists the headers that it read. MSVC prints them instead.
        depfile: Option<Utf8PathBuf>,
        /// The directories searched for headers, in order.
        search: Vec<Utf8PathBuf>,
    },
    Cargo(CargoBuild),
    Kernel {
        language: KernelLanguage,
        options: Vec<String>,
        /// Where relative `-I` paths start.
        directory: Utf8PathBuf,
    },
    /// A header with the bytes of a module and, if there is a second input, of its source.
    Embed {
        identifier: String,
    },
    Configure {
        values: Vec<(String, String)>,
        /// The names whose values are the texts of the inputs after the first.
        file_values: Vec<String>,
    },
    Write(String),
    Register(super::Registration),
    Copy,
    /// Performs another action, then marks its output as a program.
    Executable(Box<Action>),
    Symlink(String),
    /// Fails with this message. It defers an error until something that needs this step is built.
    Refuse(String),
}

#[derive(Default, Hash)]
pub struct Invocation {
    pub argv: Vec<String>,
    /// By default the build directory.
    pub directory: Option<Utf8PathBuf>,
    pub env: Vec<(String, String)>,
    pub stdout: Option<Utf8PathBuf>,
    /// Where it lists the files that it read, in make's syntax.
    pub depfile: Option<Utf8PathBuf>,
    /// Those of the step's outputs that are directories.
    pub directories: Vec<Utf8PathBuf>,
    /// Those of the step's outputs that lie among the project's sources.
    pub sources: Vec<Utf8PathBuf>,
    /// It may start jobs of its own, and so gets the jobserver.
    pub runs_jobs: bool,
}

#[derive(Hash)]
pub struct CargoBuild {
    pub package: Package,
    pub release: bool,
    pub triple: Option<String>,
    pub target_dir: Utf8PathBuf,
    /// For the final crate only, so that another link mode does not rebuild its dependencies.
    pub rustc_args: Vec<String>,
}

impl Action {
    pub fn executable_if(self, is_executable: bool) -> Self {
        if is_executable { Action::Executable(Box::new(self)) } else { self }
    }

    pub fn run(argv: Vec<String>) -> Self {
        let runs_jobs = argv.iter().any(|word| word.starts_with("-flto"));
        Action::Run(Invocation { argv, runs_jobs, ..Invocation::default() })
    }
}

/// Something that `build` can be asked for by name.
pub struct Goal {
    pub name: String,
    pub kind: &'static str,
    pub files: Vec<Utf8PathBuf>,
    pub default: bool,
}

#[derive(Clone)]
pub struct Installed {
    /// Relative to the prefix.
    pub path: Utf8PathBuf,
    pub content: Content,
    pub components: Vec<String>,
}

#[derive(Clone)]
pub enum Content {
    File(Utf8PathBuf),
    Symlink(String),
    /// Tells loaders of the library at this path below the prefix.
    Registration(Utf8PathBuf),
}

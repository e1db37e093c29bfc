//! The command line: verbs and their flags.

mod checking;
mod debugging;
mod replay;

pub use checking::*;
pub use debugging::*;
pub use replay::*;

use crate::manifest::LinkMode;
use camino::Utf8PathBuf;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;

/// Builds, checks and installs OpenCL projects from one ca.toml, with no GPU and no driver
#[derive(Parser)]
#[command(name = "cacl", version, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 success, 1 a build step or check failed, 2 bad usage or manifest, 3 no check ran"
)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    #[command(flatten)]
    pub shared: Shared,
}

impl Cli {
    /// This process's command line. A mistake in it ends the process.
    pub fn read() -> Self {
        Cli::parse().completed()
    }

    /// Adds what the environment and the verb imply.
    pub fn completed(self) -> Self {
        let mut cli = self;
        cli.shared.debug_info = match &cli.verb {
            Verb::Debug(_) => DebugInfo::Everywhere,
            Verb::Check(CheckArgs { recording, .. }) | Verb::Run(RunArgs { recording, .. })
                if recording.record.is_some() =>
            {
                DebugInfo::InModules
            }
            _ => DebugInfo::None,
        };
        let inherited = || crate::host::variable("CACL_BUILD_DIR").map(Into::into);
        cli.shared.build_dir = cli.shared.build_dir.or_else(inherited);
        cli.shared.purpose = match cli.verb {
            Verb::Install(_) => Purpose::Install,
            Verb::List { .. } | Verb::Uninstall { .. } | Verb::Clean | Verb::Doctor => {
                Purpose::Inspect
            }
            _ => Purpose::Build,
        };
        cli
    }
}

/// An empty path is most often a script's unset variable, and must not mean the current directory.
fn path(text: &str) -> Result<Utf8PathBuf, &'static str> {
    if text.is_empty() { Err("the path is empty") } else { Ok(text.into()) }
}

#[derive(Subcommand)]
pub enum Verb {
    /// Build targets, the runtime and the development .icd
    Build {
        /// Names or patterns; everything by default
        targets: Vec<String>,
    },
    /// Build what checks need, then run them
    Check(CheckArgs),
    /// Build and install, below DESTDIR if it is set
    Install(InstallArgs),
    /// Remove what `install` recorded
    Uninstall {
        #[command(flatten)]
        install: InstallArgs,
        /// The project's name, when its manifest is not at hand
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Run any command in a check's environment
    Run(RunArgs),
    /// Run recorded launches on other drivers, and find where their results differ
    Replay(ReplayArgs),
    /// Step through the kernels of a check or of any command
    Debug(DebugArgs),
    /// Print a check's environment for a shell to evaluate
    Env {
        #[command(flatten)]
        environment: EnvironmentArgs,
        /// Print JSON, with null for variables to unset
        #[arg(long)]
        json: bool,
    },
    /// List targets, checks, groups and options
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the devices that checks can use
    Devices(DevicesArgs),
    /// Explain the state of compilers, headers, the loader and each driver
    Doctor,
    /// Remove what builds and checks wrote
    Clean,
    /// Write a small working project
    Init {
        #[arg(default_value = ".", value_parser = path)]
        directory: Utf8PathBuf,
        /// By default, the directory's name
        #[arg(long)]
        name: Option<String>,
    },
    /// Write a ca.toml for a CMake project
    Import(ImportArgs),
    /// Pack this tool and its runtime into an archive that needs no Rust
    Dist {
        /// By default, cacl-VERSION-TARGET.tar.gz
        #[arg(long, short, value_name = "FILE", value_parser = path)]
        output: Option<Utf8PathBuf>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// The child process that loads a driver
    #[command(hide = true)]
    Probe {
        library: String,
        /// Build these SPIR-V modules in place of listing devices
        modules: Vec<Utf8PathBuf>,
        /// List this loader's platforms, and say which are the driver's
        #[arg(long)]
        loader: Option<String>,
    },
    /// The child process that runs recorded launches on a driver
    #[command(hide = true)]
    Play(PlayArgs),
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Shared flags")]
pub struct Shared {
    /// By default, the ca.toml of this directory or the nearest one above
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub manifest_path: Option<Utf8PathBuf>,
    /// By default, CACL_BUILD_DIR or else build/ beside the manifest
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub build_dir: Option<Utf8PathBuf>,
    /// How targets reach OpenCL; build and check take several
    #[arg(long, global = true, value_name = "MODE", value_delimiter = ',')]
    pub link: Vec<LinkChoice>,
    /// Optimise the project's targets (the runtime always is)
    #[arg(long, global = true)]
    pub release: bool,
    /// How many steps or checks run at once; by default, one per core, or as make's jobserver allows
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Set an option
    #[arg(short = 'D', global = true, value_name = "NAME=VALUE")]
    pub define: Vec<String>,
    /// First install the system packages that are missing
    #[arg(long, global = true)]
    pub setup: bool,
    /// Build for another platform
    #[arg(long, global = true, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Goes in front of the project's programs, such as "qemu-aarch64 -L /usr/aarch64-linux-gnu"
    #[arg(long, global = true, value_name = "COMMAND")]
    pub emulator: Option<String>,
    /// Goes in front of each compilation, such as ccache
    #[arg(long, global = true, value_name = "COMMAND")]
    pub launcher: Option<String>,
    /// Add these to the build options of every kernel, at build time and at run time
    #[arg(long, global = true, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub cl_options: Option<String>,
    /// Say why each step runs
    #[arg(long, global = true)]
    pub explain: bool,
    /// Print what would be done, and do nothing
    #[arg(short = 'n', long, global = true)]
    pub dry_run: bool,
    /// After a failure, go on with what does not depend on it
    #[arg(short, long, global = true)]
    pub keep_going: bool,
    /// Print commands, and the output of checks that pass
    #[arg(short, long, global = true)]
    pub verbose: bool,
    #[arg(skip)]
    pub purpose: Purpose,
    #[arg(skip)]
    pub debug_info: DebugInfo,
}

/// What the verb does with its project.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Build,
    /// Builds in the mode of `install-link`.
    Install,
    /// Builds nothing, so no dependency is fetched or configured.
    Inspect,
    /// As `Inspect`, but only to see that the manifest loads, so it prints no notes.
    Validate,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LinkChoice {
    Direct,
    Loader,
    Static,
    All,
}

impl Shared {
    pub fn link_modes(&self) -> Vec<LinkMode> {
        let modes = [
            (LinkChoice::Direct, LinkMode::Direct),
            (LinkChoice::Loader, LinkMode::Loader),
            (LinkChoice::Static, LinkMode::Static),
        ];
        let chosen = |choice| self.link.contains(&choice) || self.link.contains(&LinkChoice::All);
        modes.into_iter().filter(|(choice, _)| chosen(*choice)).map(|(_, mode)| mode).collect()
    }

    pub fn jobs(&self) -> usize {
        let by_default = || match crate::host::jobserver::is_inherited() {
            // The tokens set the limit.
            true => 1024,
            false => std::thread::available_parallelism().map_or(1, Into::into),
        };
        self.jobs.map_or_else(by_default, Into::into)
    }
}

#[derive(Args)]
pub struct ImportArgs {
    /// The directory of the top CMakeLists.txt
    #[arg(value_name = "SOURCE_DIR", value_parser = path)]
    pub source: Utf8PathBuf,
    /// By default, ca.toml in SOURCE_DIR. It must not exist yet
    #[arg(long, short, value_name = "FILE", value_parser = path)]
    pub output: Option<Utf8PathBuf>,
    /// Arguments for CMake, such as -DBUILD_TESTS=ON
    #[arg(last = true, value_name = "CMAKE_ARGS")]
    pub cmake_args: Vec<String>,
}

#[derive(Args)]
pub struct InstallArgs {
    /// By default, CMAKE_INSTALL_PREFIX or /usr/local
    #[arg(long, value_name = "DIR", value_parser = path)]
    pub prefix: Option<Utf8PathBuf>,
    /// Only these components
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub component: Vec<String>,
}

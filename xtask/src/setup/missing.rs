//! Which system packages are missing, and the command that installs them.

use super::cross;
use crate::host::packages::{self, loader_to_link, opencl_header};
use crate::host::{Os, Toolchain, find_program, pkg_config};
use crate::manifest::{Evidence, Manifest};
use crate::os;
use crate::plan::Language;
use crate::text::command_line;
use cacl_protocol::{Package, PackageManager};

pub struct Missing {
    pub(super) manager: Option<&'static PackageManager>,
    /// In words, for messages.
    pub(super) things: Vec<String>,
    packages: Vec<String>,
}

impl Missing {
    pub fn find(manifest: &Manifest, toolchain: &Toolchain) -> Self {
        let manager = packages::manager();
        let targets = &manifest.entries.targets;
        let mut sources =
            targets.iter().flat_map(|target| &target.sources).filter_map(|source| source.literal());
        let uses_cxx = sources.any(|source| Language::of(source.as_ref()) == Some(Language::Cxx));
        let uses_pkg_config = targets.iter().any(|target| target.modules().next().is_some());
        let lacks = |program: &str| find_program(program).is_none();
        let is_native = !toolchain.platform.is_cross();
        let mut missing = Missing { manager, things: Vec::new(), packages: Vec::new() };
        for (package, thing, is_missing) in [
            (Package::CCompiler, "a C compiler", is_native && lacks(toolchain.c.program())),
            (
                Package::CxxCompiler,
                "a C++ compiler",
                is_native && uses_cxx && lacks(toolchain.cxx.program()),
            ),
            (
                Package::OpenClHeaders,
                "the OpenCL headers",
                manifest.cl.includes.is_empty() && opencl_header(toolchain).is_none(),
            ),
            (
                Package::IcdLoader,
                "the ICD loader",
                // macOS links to its own framework instead, and Windows has no package of it.
                is_native
                    && toolchain.platform.os == Os::Linux
                    && loader_to_link(toolchain).is_none(),
            ),
            (Package::PkgConfig, "pkg-config", uses_pkg_config && lacks(&pkg_config::program())),
            (Package::Clang, "clang", cacl_clc::Toolchain::find().is_err()),
            (Package::SpirvTools, "spirv-as", lacks("spirv-as")),
        ] {
            if is_missing {
                missing.add(thing, manager.and_then(|it| it.name_of(package)).map(Into::into));
            }
        }
        if !is_native {
            missing.add_cross_tools(toolchain, uses_cxx);
        }
        for prerequisite in &manifest.entries.prerequisites {
            let (thing, is_missing) = match &prerequisite.evidence {
                Evidence::Program(name) => (name.as_str(), lacks(name)),
                Evidence::File(path) => (path.as_str(), !path.exists()),
                Evidence::PkgConfig(name) => (name.as_str(), pkg_config::query(name).is_err()),
            };
            if is_missing {
                missing.add(
                    thing,
                    manager.into_iter().flat_map(|it| prerequisite.packages[it.key].clone()),
                );
            }
        }
        missing
    }

    fn add_cross_tools(&mut self, toolchain: &Toolchain, uses_cxx: bool) {
        let programs = [
            Some(toolchain.c.program()),
            uses_cxx.then(|| toolchain.cxx.program()),
            toolchain.emulator.first().map(String::as_str),
        ];
        for program in programs.into_iter().flatten().filter(|it| find_program(it).is_none()) {
            self.add(program, self.manager.and_then(|it| cross::package_with(it, program)));
        }
    }

    fn add(&mut self, thing: &str, packages: impl IntoIterator<Item = String>) {
        self.things.push(thing.into());
        for package in packages {
            if !self.packages.contains(&package) {
                self.packages.push(package);
            }
        }
    }

    pub(super) fn command(&self) -> Option<Vec<String>> {
        let manager = self.manager.filter(|_| !self.packages.is_empty())?;
        let words = manager.install.split(' ').chain(self.packages.iter().map(String::as_str));
        Some(with_privileges(manager, words))
    }

    pub fn advice(&self) -> Option<String> {
        let remedy = match self.command() {
            Some(command) => format!("add --setup, or run:\n    {}", command_line(&command)),
            None => "install that with the system's package manager".into(),
        };
        (!self.things.is_empty())
            .then(|| format!("this machine lacks {}; {remedy}", self.things.join(", ")))
    }
}

/// One of a package manager's commands, with `sudo` in front if it needs that.
pub fn with_privileges<'a>(
    manager: &PackageManager,
    words: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let sudo = (manager.needs_root && !os::is_root()).then_some("sudo");
    sudo.into_iter().chain(words).map(Into::into).collect()
}

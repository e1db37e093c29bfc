//! Which system packages are missing, and the command that installs them.

mod managers;
mod setup;

pub use managers::MANAGERS;
pub use setup::setup;

use super::{Tool, Toolchain, find_program, pkg_config};
use crate::manifest::{Evidence, Manifest};
use crate::plan::Language;
use crate::text::command_line;
use camino::{Utf8Path, Utf8PathBuf};
use managers::{Need, as_root, manager};
use std::process::Stdio;

/// Where the compiler finds `CL/cl.h`.
pub fn opencl_header(compiler: &Tool) -> Option<Utf8PathBuf> {
    let mut command = compiler.command();
    command
        .args(&compiler.flags)
        .args(["-M", "-MT", "x", "-include", "CL/cl.h", "-x", "c", "-"])
        .stdin(Stdio::null());
    let rule = String::from_utf8_lossy(&command.output().ok()?.stdout).into_owned();
    crate::build::prerequisites(&rule).into_iter().find(|path| path.ends_with("CL/cl.h"))
}

/// The file that `-lOpenCL` links to.
pub fn loader_to_link(compiler: &Tool) -> Option<Utf8PathBuf> {
    let output = compiler.command().arg("-print-file-name=libOpenCL.so").output().ok()?;
    Utf8Path::new(String::from_utf8_lossy(&output.stdout).trim()).canonicalize_utf8().ok()
}

#[derive(Default)]
pub struct Missing {
    things: Vec<String>,
    packages: Vec<String>,
}

impl Missing {
    pub fn find(manifest: &Manifest, toolchain: &Toolchain) -> Self {
        let manager = manager();
        let targets = &manifest.entries.targets;
        let mut sources =
            targets.iter().flat_map(|target| &target.sources).filter_map(|source| source.literal());
        let uses_cxx = sources.any(|source| Language::of(source.as_ref()) == Some(Language::Cxx));
        let uses_pkg_config = targets.iter().any(|target| target.modules().next().is_some());
        let lacks = |program: &str| find_program(program).is_none();
        let is_native = !toolchain.platform.is_cross();
        let mut missing = Missing::default();
        for (need, thing, is_missing) in [
            (Need::C, "a C compiler", is_native && lacks(toolchain.c.program())),
            (Need::Cxx, "a C++ compiler", is_native && uses_cxx && lacks(toolchain.cxx.program())),
            (
                Need::Headers,
                "the OpenCL headers",
                manifest.cl.includes.is_empty() && opencl_header(&toolchain.c).is_none(),
            ),
            (Need::Loader, "the ICD loader", is_native && loader_to_link(&toolchain.c).is_none()),
            (Need::PkgConfig, "pkg-config", uses_pkg_config && lacks(&pkg_config::program())),
        ] {
            if is_missing {
                missing.add(
                    thing,
                    manager.map(|index| MANAGERS[index].packages[need as usize].into()),
                );
            }
        }
        let packages_of = |tool| {
            cacl_clc::install_command(tool)
                .into_iter()
                .flatten()
                .skip(manager.map_or(0, |index| MANAGERS[index].install.split(' ').count()))
        };
        if cacl_clc::Toolchain::find().is_err() {
            missing.add("clang", packages_of(cacl_clc::Tool::Compiler));
        }
        if lacks("spirv-as") {
            missing.add("spirv-as", packages_of(cacl_clc::Tool::Assembler));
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
                    manager.into_iter().flat_map(|index| prerequisite.packages[index].clone()),
                );
            }
        }
        missing
    }

    fn add(&mut self, thing: &str, packages: impl IntoIterator<Item = String>) {
        self.things.push(thing.into());
        for package in packages {
            if !self.packages.contains(&package) {
                self.packages.push(package);
            }
        }
    }

    fn command(&self) -> Option<Vec<String>> {
        let manager = &MANAGERS[manager().filter(|_| !self.packages.is_empty())?];
        Some(as_root(
            manager.install.split(' ').map(Into::into).chain(self.packages.clone()).collect(),
        ))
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

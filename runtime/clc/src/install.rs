//! The error for a missing program, with the command that installs it on this system.

use crate::{
    Error,
    toolchain::{program, search_path},
};
use cacl_protocol::{Package, PackageManager};

pub fn missing_clang() -> Error {
    missing("compiling OpenCL C needs clang 14 or later", Package::Clang)
}

pub fn missing_assembler() -> Error {
    missing("assembling SPIR-V needs spirv-as, from SPIRV-Tools", Package::SpirvTools)
}

fn missing(need: &str, package: Package) -> Error {
    let manager = PackageManager::find(|name| program(name, &search_path()).is_some());
    // Every supported Windows has winget, though a service may not have it on `PATH`.
    let manager = manager.or_else(|| PackageManager::find(|name| name == "winget"));
    let advice = match manager.and_then(|it| Some((it, it.name_of(package)?))) {
        Some((manager, name)) => {
            let sudo = if manager.needs_root { "sudo " } else { "" };
            format!("Install it with: {sudo}{} {name}", manager.install)
        }
        None => "Install it and put it on PATH.".into(),
    };
    Error::MissingTool(format!("{need}, which is not on PATH.\n{advice}"))
}

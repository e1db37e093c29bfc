//! The command that installs a missing tool with this system's package manager.

use crate::{
    Error,
    toolchain::{program, search_path},
};
use std::{fs, process::Command};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// clang and the `llvm-spirv` of the same version.
    Compiler,
    /// `spirv-as`.
    Assembler,
}

/// A manager's command, and its packages for the compiler and the assembler. apt's compiler
/// packages have a version in their names.
const MANAGERS: [(&str, &str, &str); 6] = [
    ("apt-get install -y", "clang-N llvm-spirv-N", "spirv-tools"),
    ("dnf install -y", "clang spirv-llvm-translator-tools", "spirv-tools"),
    ("pacman -S --needed --noconfirm", "clang spirv-llvm-translator", "spirv-tools"),
    ("zypper install -y", "clang spirv-llvm-translator", "spirv-tools"),
    ("apk add", "clang spirv-llvm-translator", "spirv-tools"),
    ("brew install", "llvm spirv-llvm-translator", "spirv-tools"),
];

/// The words of the command, without `sudo`. `None` if no known package manager is on `PATH`.
pub fn install_command(tool: Tool) -> Option<Vec<String>> {
    let is_present = |command: &str| program(command.split(' ').next()?, &search_path());
    let (command, compiler, assembler) =
        MANAGERS.into_iter().find(|(command, ..)| is_present(command).is_some())?;
    let packages = match tool {
        Tool::Compiler if compiler.contains('N') => compiler.replace('N', &apt_llvm().to_string()),
        Tool::Compiler => compiler.into(),
        Tool::Assembler => assembler.into(),
    };
    let words = command.split(' ').chain(packages.split(' '));
    Some(words.map(String::from).collect())
}

/// The newest `llvm-spirv` that apt offers. A fresh container has no package lists yet, so there
/// the release decides.
fn apt_llvm() -> u32 {
    const PREFIX: &str = "llvm-spirv-";
    let listed = Command::new("apt-cache").args(["pkgnames", PREFIX]).output();
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    let newest = String::from_utf8_lossy(&listed)
        .lines()
        .filter_map(|name| name.strip_prefix(PREFIX)?.parse().ok())
        .max();
    newest.unwrap_or_else(|| {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let older = [("bookworm", 15), ("jammy", 15), ("noble", 18)];
        let known = older.iter().find(|(name, _)| release.contains(name));
        known.map_or(19, |(_, version)| *version)
    })
}

pub(crate) fn missing(tool: Tool) -> Error {
    let need = match tool {
        Tool::Compiler => {
            "compiling OpenCL C needs clang with the llvm-spirv of the same version, \
             or clang 20 or later"
        }
        Tool::Assembler => "assembling SPIR-V needs spirv-as, from SPIRV-Tools",
    };
    let advice = match install_command(tool).map(|words| words.join(" ")) {
        Some(command) if command.starts_with("brew") => format!("Install it with: {command}"),
        Some(command) => format!("Install it with: sudo {command}"),
        None => "Install it and put it on PATH.".into(),
    };
    Error::MissingTool(format!("{need}, which is not on PATH.\n{advice}"))
}

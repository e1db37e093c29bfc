//! The command that installs a missing tool with this system's package manager.

use crate::{
    Error,
    toolchain::{program, search_path},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// clang.
    Compiler,
    /// `spirv-as`.
    Assembler,
}

/// A manager's command, and its package for clang.
const MANAGERS: [(&str, &str); 6] = [
    ("apt-get install -y", "clang"),
    ("dnf install -y", "clang"),
    ("pacman -S --needed --noconfirm", "clang"),
    ("zypper install -y", "clang"),
    ("apk add", "clang"),
    ("brew install", "llvm"),
];

/// The words of the command, without `sudo`. `None` if no known package manager is on `PATH`.
pub fn install_command(tool: Tool) -> Option<Vec<String>> {
    let is_present = |command: &str| program(command.split(' ').next()?, &search_path());
    let (command, clang) =
        MANAGERS.into_iter().find(|(command, _)| is_present(command).is_some())?;
    let package = match tool {
        Tool::Compiler => clang,
        Tool::Assembler => "spirv-tools",
    };
    Some(command.split(' ').chain([package]).map(String::from).collect())
}

pub(crate) fn missing(tool: Tool) -> Error {
    let need = match tool {
        Tool::Compiler => "compiling OpenCL C needs clang 14 or later",
        Tool::Assembler => "assembling SPIR-V needs spirv-as, from SPIRV-Tools",
    };
    let advice = match install_command(tool).map(|words| words.join(" ")) {
        Some(command) if command.starts_with("brew") => format!("Install it with: {command}"),
        Some(command) => format!("Install it with: sudo {command}"),
        None => "Install it and put it on PATH.".into(),
    };
    Error::MissingTool(format!("{need}, which is not on PATH.\n{advice}"))
}

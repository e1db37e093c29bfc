//! Runs CMake and reads its answers, for `import` and for dependencies that are CMake's.

pub mod file_api;

use crate::error::{Error, Result};
use crate::host;
use camino::Utf8Path;
use std::process::{Command, Stdio};

/// A bracket argument, in which CMake replaces nothing.
pub fn bracket(text: &str) -> String {
    let mut fence = String::from("=");
    while text.contains(&format!("]{fence}")) {
        fence.push('=');
    }
    // CMake drops a newline that comes first.
    let start = if text.starts_with('\n') { "\n" } else { "" };
    format!("[{fence}[{start}{text}]{fence}]")
}

/// The command that configures `source` in `build`, and leaves the File API's replies there.
/// Flags in the environment are left out, as cacl adds them to every command itself.
pub fn configure_command(source: &Utf8Path, build: &Utf8Path) -> Result<Command> {
    let program = host::find_program("cmake")
        .ok_or_else(|| Error::failed("this needs CMake, and `cmake` is not on PATH"))?;
    file_api::request(build)?;
    let mut command = Command::new(program);
    command.arg("-S").arg(source).arg("-B").arg(build).stdin(Stdio::null());
    for name in ["CFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_GENERATOR", "CMAKE_BUILD_TYPE"] {
        command.env_remove(name);
    }
    // Make comes first because it takes part in the jobserver, which older Ninjas do not.
    if host::find_program("make").is_none() && host::find_program("ninja").is_some() {
        command.arg("-GNinja");
    }
    Ok(command)
}

/// Whether a word of a link line is OpenCL's loader.
pub fn is_opencl_library(word: &str) -> bool {
    let file = Utf8Path::new(word).file_name().unwrap_or_default();
    matches!(file, "-lOpenCL" | "OpenCL.lib" | "OpenCL.framework") || file.starts_with("libOpenCL.")
}

//! This machine's package manager, and whether the OpenCL development files are installed.

use super::{Os, Toolchain, find_program, variable};
use crate::files;
use cacl_protocol::PackageManager;
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Stdio;

pub fn manager() -> Option<&'static PackageManager> {
    PackageManager::find(|name| find_program(name).is_some())
}

/// Where the compiler finds `CL/cl.h`.
pub fn opencl_header(toolchain: &Toolchain) -> Option<Utf8PathBuf> {
    if let Some(directory) = &toolchain.borrowed.headers {
        return Some(directory.join("cl.h"));
    }
    if toolchain.platform.is_msvc() {
        return find_for_msvc("INCLUDE", "CL/cl.h");
    }
    let compiler = &toolchain.c;
    let mut command = compiler.command();
    command
        .args(&compiler.flags)
        .args(["-M", "-MT", "x", "-include", "CL/cl.h", "-x", "c", "-"])
        .stdin(Stdio::null());
    let rule = String::from_utf8_lossy(&command.output().ok()?.stdout).into_owned();
    crate::depfile::prerequisites(&rule).into_iter().find(|path| path.ends_with("CL/cl.h"))
}

/// The file that `-lOpenCL` links to.
pub fn loader_to_link(toolchain: &Toolchain) -> Option<Utf8PathBuf> {
    let names: &[&str] = match toolchain.platform.os {
        _ if toolchain.platform.is_msvc() => return find_for_msvc("LIB", "OpenCL.lib"),
        Os::Windows => &["libOpenCL.dll.a", "libOpenCL.a", "OpenCL.lib"],
        _ => &["libOpenCL.so"],
    };
    names.iter().find_map(|name| {
        let output = toolchain.c.command().arg(format!("-print-file-name={name}")).output().ok()?;
        files::real(String::from_utf8_lossy(&output.stdout).trim().as_ref()).ok()
    })
}

/// Microsoft's tools search the directories that a variable lists.
fn find_for_msvc(list: &str, name: &str) -> Option<Utf8PathBuf> {
    variable(list)?.split(';').map(|it| Utf8Path::new(it).join(name)).find(|path| path.is_file())
}

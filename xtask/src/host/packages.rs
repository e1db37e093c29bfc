//! This machine's package manager, and whether the OpenCL development files are installed.

use super::{Tool, find_program};
use cacl_protocol::PackageManager;
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Stdio;

pub fn manager() -> Option<&'static PackageManager> {
    PackageManager::find(|name| find_program(name).is_some())
}

/// Where the compiler finds `CL/cl.h`.
pub fn opencl_header(compiler: &Tool) -> Option<Utf8PathBuf> {
    let mut command = compiler.command();
    command
        .args(&compiler.flags)
        .args(["-M", "-MT", "x", "-include", "CL/cl.h", "-x", "c", "-"])
        .stdin(Stdio::null());
    let rule = String::from_utf8_lossy(&command.output().ok()?.stdout).into_owned();
    crate::depfile::prerequisites(&rule).into_iter().find(|path| path.ends_with("CL/cl.h"))
}

/// The file that `-lOpenCL` links to.
pub fn loader_to_link(compiler: &Tool) -> Option<Utf8PathBuf> {
    let output = compiler.command().arg("-print-file-name=libOpenCL.so").output().ok()?;
    Utf8Path::new(String::from_utf8_lossy(&output.stdout).trim()).canonicalize_utf8().ok()
}

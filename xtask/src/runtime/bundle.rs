//! The runtime's sources, which `build.rs` embeds in this program, and how to make a Cargo
//! workspace of them.

use crate::error::{Cannot, Result};
use crate::files;
use camino::Utf8Path;

/// Each file's path and contents. They are either the repository's, with its `Cargo.toml` at the
/// top, or those of the runtime's packages, each in a directory `NAME-VERSION`.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn file(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(path, _)| *path == name).map(|(_, bytes)| *bytes)
}

/// Writes a workspace in which Cargo can build the package `cacl-runtime`.
pub fn unpack(directory: &Utf8Path) -> Result {
    for (name, bytes) in FILES {
        files::write(&directory.join(name), bytes)?;
    }
    match file("Cargo.toml") {
        Some(manifest) => write_runtime_only_workspace(directory, manifest),
        None => write_dependent_package(directory),
    }
}

/// Cuts the repository's workspace down to the runtime.
fn write_runtime_only_workspace(directory: &Utf8Path, manifest: &[u8]) -> Result {
    let mut root: toml::Table =
        toml::from_slice(manifest).cannot("read", "the runtime's workspace")?;
    if let Some(toml::Value::Table(workspace)) = root.get_mut("workspace") {
        workspace.insert("members".into(), vec!["runtime"].into());
        workspace.remove("default-members");
    }
    // Cargo warns of settings for packages that only the tool uses.
    let release = root.get_mut("profile").and_then(|profiles| profiles.get_mut("release"));
    if let Some(toml::Value::Table(packages)) =
        release.and_then(|release| release.get_mut("package"))
    {
        packages.retain(|name, _| name.starts_with("cacl-"));
    }
    files::write(&directory.join("Cargo.toml"), root.to_string())
}

/// Writes an empty package that depends on the runtime. The embedded packages take the place of
/// the registry's.
fn write_dependent_package(directory: &Utf8Path) -> Result {
    let mut manifest = format!(
        "[workspace]\n\
         [package]\nname = 'uses-cacl-runtime'\nedition = '2024'\n\
         [dependencies]\ncacl-runtime = '={VERSION}'\n\
         [patch.crates-io]\n"
    );
    let suffix = format!("-{VERSION}/Cargo.toml");
    for name in FILES.iter().filter_map(|(path, _)| path.strip_suffix(&suffix)) {
        manifest += &format!("{name}.path = '{name}-{VERSION}'\n");
    }
    if let Some(lock_file) = file(&format!("cacl-runtime-{VERSION}/Cargo.lock")) {
        files::write(&directory.join("Cargo.lock"), lock_file)?;
    }
    files::write(&directory.join("src/lib.rs"), "")?;
    files::write(&directory.join("Cargo.toml"), manifest)
}

//! The runtime's sources, as this program carries them.
//!
//! `xtask/bundle/` links to them. `cargo package` leaves out any directory that has a
//! `Cargo.toml`, so there each manifest goes by the name `manifest.toml`.

use crate::error::{Cannot, Result};
use crate::files;
use camino::Utf8Path;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

fn text(name: &str) -> &'static str {
    let found = FILES.iter().find(|(path, _)| *path == name);
    found.and_then(|(_, bytes)| str::from_utf8(bytes).ok()).unwrap_or_default()
}

/// The linker's version script.
pub fn version_script() -> &'static str {
    text("runtime/exports.map")
}

pub fn exported_names() -> impl Iterator<Item = &'static str> {
    version_script()
        .lines()
        .filter_map(|line| line.trim().strip_suffix(';'))
        .filter(|name| name.starts_with("cl"))
}

/// Writes a workspace that holds only the runtime.
pub fn unpack(directory: &Utf8Path) -> Result {
    for (name, bytes) in FILES {
        files::write(&directory.join(name.replace("manifest.toml", "Cargo.toml")), bytes)?;
    }
    let mut root: toml::Table =
        text("manifest.toml").parse().cannot("read", "the runtime's workspace")?;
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

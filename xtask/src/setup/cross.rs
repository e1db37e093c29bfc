//! What a cross-build needs installed: compilers, an emulator, and Rust's library for the target.

use crate::host::{self, Platform};
use crate::manifest::Manifest;
use crate::runtime::Store;
use crate::text::words;
use cacl_protocol::PackageManager;
use camino::Utf8Path;
use std::process::Command;

/// The package that has a cross-compiler such as `aarch64-linux-gnu-gcc`, or an emulator.
pub fn package_with(manager: &PackageManager, program: &str) -> Option<String> {
    let prefix = program.strip_suffix("-gcc").or(program.strip_suffix("-g++"));
    let linux = prefix.filter(|prefix| prefix.contains("-linux-gnu") && !prefix.contains('/'));
    Some(match (manager.key, linux) {
        // Unlike the C compiler's package, this one depends on the target's C library.
        ("apt", Some(prefix)) => format!("g++-{}", prefix.replace('_', "-")),
        ("pacman", Some(prefix)) => format!("{prefix}-gcc"),
        ("apt", None) if prefix == Some("x86_64-w64-mingw32") => "g++-mingw-w64-x86-64".into(),
        ("apt" | "dnf" | "pacman", None) if program.starts_with("qemu-") => {
            if program.ends_with("-static") { "qemu-user-static" } else { "qemu-user" }.into()
        }
        ("apt" | "dnf" | "pacman", None) if program == "wine" => "wine".into(),
        _ => return None,
    })
}

/// The command that gives Rust the target, if the build will need that and Rust lacks it.
pub fn rust_target_command(manifest: &Manifest, platform: &Platform) -> Option<Vec<String>> {
    let has_runtime = || Store::locate(platform).is_ok_and(|store| store.is_ready());
    let has_rust = manifest.entries.targets.iter().any(|target| target.package.is_some());
    let is_needed = platform.is_cross() && (has_rust || !has_runtime());
    (is_needed && host::find_program("rustup").is_some() && !has_standard_library(platform))
        .then(|| words!["rustup", "target", "add", platform.triple])
}

fn has_standard_library(platform: &Platform) -> bool {
    let mut command = Command::new("rustc");
    let output = command.args(["--print", "target-libdir", "--target", &platform.triple]).output();
    output.is_ok_and(|it| Utf8Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir())
}

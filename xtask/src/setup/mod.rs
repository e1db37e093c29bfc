//! `--setup`: installs the packages that are missing.

mod cross;
mod missing;

pub use missing::Missing;

use crate::error::{Error, Result};
use crate::host::Toolchain;
use crate::manifest::Manifest;
use crate::text::command_line;
use missing::with_privileges;

/// Returns whether any package was missing.
pub fn install_missing(manifest: &Manifest, toolchain: &Toolchain, dry_run: bool) -> Result<bool> {
    let run = |command: &[String]| -> Result {
        eprintln!(
            "setup: {} {}",
            if dry_run { "would run" } else { "running" },
            command_line(command)
        );
        let mut process = std::process::Command::new(&command[0]);
        process
            .args(&command[1..])
            .env("DEBIAN_FRONTEND", "noninteractive")
            .stdout(std::io::stderr());
        match dry_run || process.status().is_ok_and(|status| status.success()) {
            true => Ok(()),
            false => {
                Err(Error::failed(format_args!("this command failed: {}", command_line(command))))
            }
        }
    };
    if let Some(command) = cross::rust_target_command(manifest, &toolchain.platform) {
        run(&command)?;
    }
    let missing = Missing::find(manifest, toolchain);
    if missing.things.is_empty() {
        return Ok(false);
    }
    eprintln!("setup: this machine lacks {}", missing.things.join(", "));
    if let Some(apt) = missing.manager.filter(|manager| manager.key == "apt") {
        // One broken source need not stop the rest.
        run(&with_privileges(apt, ["apt-get", "update"]))
            .unwrap_or_else(|error| eprintln!("warning: {}", error.message));
    }
    run(&missing
        .command()
        .ok_or_else(|| Error::failed("--setup knows no package for that on this system"))?)?;
    Ok(true)
}

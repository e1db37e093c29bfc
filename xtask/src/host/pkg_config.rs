//! Flags from `pkg-config`. It is asked on every run, as any `.pc` file may have changed.

use super::Module;
use crate::files;
use std::{collections::HashMap, process::Command};

/// A module that is missing fails only the targets that use it.
pub type Modules = HashMap<String, Result<Module, String>>;

pub fn program() -> String {
    super::variable("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into())
}

/// Paths from `${pcfiledir}` are relative if the search path is, and would then be wrong in the
/// build directory and in run paths.
fn command() -> Command {
    let mut command = Command::new(program());
    for name in ["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        if let Some(list) = super::variable(name) {
            let directories = std::env::split_paths(&list).filter(|path| path != "");
            let absolute =
                directories.filter_map(|path| files::absolute(&files::utf8(path).ok()?).ok());
            command.env(name, std::env::join_paths(absolute).unwrap_or(list.into()));
        }
    }
    command
}

pub fn query(name: &str) -> Result<Module, String> {
    let ask = |flag: &str| {
        let output = command().args([flag, "--", name]).output();
        let output = output.map_err(|cause| format!("cannot start {}: {cause}", program()))?;
        if !output.status.success() {
            return Err(format!(
                "pkg-config cannot provide `{name}`:\n{}",
                String::from_utf8_lossy(&output.stderr)
            ));
        }
        // pkgconf puts a backslash before each byte of a character beyond ASCII.
        let words = shlex::bytes::split(&output.stdout).unwrap_or_default();
        Ok(words.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect())
    };
    Ok(Module { compile: ask("--cflags")?, link: ask("--libs")?, ..Module::default() })
}

pub fn query_all<'a>(names: impl IntoIterator<Item = &'a str>) -> Modules {
    let mut modules = Modules::new();
    for name in names {
        modules.entry(name.into()).or_insert_with(|| query(name));
    }
    modules
}

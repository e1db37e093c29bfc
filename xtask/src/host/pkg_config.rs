//! Flags from `pkg-config`. It is asked on every run, as any `.pc` file may have changed.

use crate::manifest::Manifest;
use std::{collections::HashMap, process::Command};

#[derive(Default)]
pub struct Module {
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

/// A module that is missing fails only the targets that use it.
pub type Modules = HashMap<String, Result<Module, String>>;

pub fn program() -> String {
    super::variable("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into())
}

pub fn query(name: &str) -> Result<Module, String> {
    let ask = |flag: &str| {
        let output = Command::new(program()).args([flag, "--", name]).output();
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
    Ok(Module { compile: ask("--cflags")?, link: ask("--libs")? })
}

pub fn query_all(manifest: &Manifest) -> Modules {
    let mut modules = Modules::new();
    for target in &manifest.entries.targets {
        for name in target.modules() {
            modules.entry(name.text.clone()).or_insert_with(|| query(&name.text));
        }
    }
    modules
}

//! Changes to the environment that a child process inherits.

use serde::Serialize;
use std::{collections::BTreeMap, process::Command};

/// `None` removes a variable.
#[derive(Clone, Default, Hash, Serialize)]
pub struct Environment(pub BTreeMap<String, Option<String>>);

/// Windows ignores the case of a variable's name.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_uppercase() } else { name.into() }
}

impl Environment {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(key(name), Some(value.to_string()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.insert(key(name), None);
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(&key(name)).cloned().unwrap_or_else(|| super::variable(name))
    }

    /// Puts `first` at the front of a list that colons separate.
    pub fn prepend(&mut self, name: &str, first: impl std::fmt::Display) {
        self.set(name, self.get(name).map_or(first.to_string(), |rest| format!("{first}:{rest}")));
    }

    /// Puts a directory at the front of a list such as `PATH`.
    pub fn prepend_directory(&mut self, name: &str, first: &camino::Utf8Path) {
        let separator = if cfg!(windows) { ';' } else { ':' };
        let rest = self.get(name).map(|rest| format!("{separator}{rest}"));
        self.set(name, format_args!("{first}{}", rest.unwrap_or_default()));
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}

//! Changes to the environment that a child process inherits.

use serde::Serialize;
use std::{collections::BTreeMap, process::Command};

/// `None` removes a variable.
#[derive(Clone, Default, Hash, Serialize)]
pub struct Environment(pub BTreeMap<String, Option<String>>);

impl Environment {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.into(), Some(value.to_string()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.insert(name.into(), None);
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned().unwrap_or_else(|| super::variable(name))
    }

    /// Puts `first` at the front of a list that colons separate.
    pub fn prepend(&mut self, name: &str, first: impl std::fmt::Display) {
        self.set(name, self.get(name).map_or(first.to_string(), |rest| format!("{first}:{rest}")));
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

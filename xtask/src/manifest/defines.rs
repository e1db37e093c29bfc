//! The `-D` flags, and true and false, as CMake spells them.

use crate::error::{Error, Result};
use std::collections::BTreeMap;

pub fn spelled_boolean(word: &str) -> Option<bool> {
    let word = word.to_ascii_uppercase();
    match word.as_str() {
        "ON" | "YES" | "TRUE" | "Y" => Some(true),
        "OFF" | "NO" | "FALSE" | "N" | "IGNORE" | "NOTFOUND" | "" => Some(false),
        _ if word.ends_with("-NOTFOUND") => Some(false),
        _ => {
            word.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number != 0.0)
        }
    }
}

pub fn is_true(value: &str) -> bool {
    spelled_boolean(value).unwrap_or(true)
}

/// The last of each name wins.
pub struct Defines(BTreeMap<String, String>);

impl Defines {
    pub fn parse(flags: &[String]) -> Result<Self> {
        let parse = |flag: &String| {
            let missing = || {
                Error::usage(format_args!("-D{flag} has no value"))
                    .help(format!("write -D{flag}=ON"))
            };
            let (name, value) = flag.split_once('=').ok_or_else(missing)?;
            // CMake's `NAME:TYPE=VALUE`.
            let name = name.split_once(':').map_or(name, |(name, _)| name);
            Ok((name.trim().to_owned(), value.to_owned()))
        };
        flags.iter().map(parse).collect::<Result<_>>().map(Defines)
    }

    /// A source dependency's options, and the flags that apply to a whole build.
    pub fn for_dependency(&self, options: &[String]) -> Result<Self> {
        let mut defines = Defines::parse(options)?;
        for name in ["CA_USE_SANITIZER", "CMAKE_INSTALL_PREFIX", "CMAKE_PREFIX_PATH"] {
            if let Some(value) = self.get(name) {
                defines.0.entry(name.into()).or_insert_with(|| value.into());
            }
        }
        Ok(defines)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

pub fn on_or_off(value: bool) -> &'static str {
    if value { "ON" } else { "OFF" }
}

//! The platform that a build is for, and how it names things.

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub fn name(self) -> &'static str {
        ["linux", "macos", "windows"][self as usize]
    }
}

#[derive(Clone)]
pub struct Platform {
    /// As Rust spells it.
    pub triple: String,
    pub os: Os,
}

impl Platform {
    pub const HOST: &str = env!("CACL_HOST");

    pub fn new(triple: &str) -> Result<Self> {
        let systems = [("linux", Os::Linux), ("darwin", Os::Mac), ("windows", Os::Windows)];
        let parts: Vec<_> = triple.split('-').collect();
        let is_plain = triple.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let Some(&(_, os)) = systems.iter().find(|(name, _)| is_plain && parts[1..].contains(name))
        else {
            let advice = "give a triple such as aarch64-unknown-linux-gnu, aarch64-apple-darwin or x86_64-pc-windows-msvc";
            return Err(
                Error::usage(format_args!("unknown target `{triple}`")).help(advice.to_owned())
            );
        };
        // GNU's triples, such as aarch64-linux-gnu, have no vendor.
        let triple = match parts[..] {
            [arch, "linux", abi] => format!("{arch}-unknown-linux-{abi}"),
            _ => triple.into(),
        };
        Ok(Platform { triple, os })
    }

    pub fn arch(&self) -> &str {
        self.triple.split('-').next().unwrap_or_default()
    }

    pub fn is_cross(&self) -> bool {
        self.triple != Self::HOST
    }

    pub fn is_msvc(&self) -> bool {
        self.triple.ends_with("-msvc")
    }

    pub fn executable(&self, name: &str) -> String {
        if self.os == Os::Windows { format!("{name}.exe") } else { name.into() }
    }

    pub fn static_library(&self, name: &str) -> String {
        if self.is_msvc() { format!("{name}.lib") } else { format!("lib{name}.a") }
    }

    pub fn shared_library(&self, name: &str, version: Option<&str>) -> String {
        let version = version.map_or(String::new(), |version| format!(".{version}"));
        match self.os {
            Os::Linux => format!("lib{name}.so{version}"),
            Os::Mac => format!("lib{name}{version}.dylib"),
            Os::Windows => format!("{name}.dll"),
        }
    }

    /// What programs link to in place of a DLL.
    pub fn import_library(&self, name: &str) -> String {
        if self.is_msvc() { format!("{name}.lib") } else { format!("lib{name}.dll.a") }
    }

    /// The linker's argument for a library that it finds by itself.
    pub fn system_library(&self, name: &str) -> String {
        if self.is_msvc() { format!("{name}.lib") } else { format!("-l{name}") }
    }
}

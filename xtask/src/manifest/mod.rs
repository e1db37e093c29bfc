//! `ca.toml`, read into plain data with every condition decided and every pattern expanded.

mod budget;
mod check;
mod cl;
mod condition;
mod defines;
mod dependency;
mod each;
mod entries;
mod file;
mod install_dirs;
mod load;
mod location;
mod options;
mod paths;
mod pattern;
mod prerequisite;
mod probe;
mod products;
mod profile;
mod reader;
mod requires;
mod survey;
mod target;
mod template;
mod variables;

pub use budget::Budget;
pub use check::{
    Check, CheckSettings, DeviceChoice, Framework, Group, parse_seconds, tidy_suppression,
};
pub use cl::{Cl, LinkMode};
pub use defines::{Defines, is_true};
pub use dependency::{Dependency, Provision};
pub use each::Family;
pub use file::{FILE_NAME, find};
pub use install_dirs::{install_dirs, install_prefix};
pub use load::{Request, load};
pub use location::{Location, Name, Source, error_at};
pub use options::Options;
pub use pattern::Pattern;
pub use prerequisite::{Evidence, Prerequisite};
pub use products::{Configure, Data, Generate, Icd, Installation, Kernel, KernelLanguage};
pub use profile::parse_size;
pub use requires::{ByteOrder, DeviceKind, QueueMode, Requirements, Version};
pub use target::{Package, SourceSettings, Target, TargetKind, Usage, misplaced_flag};
pub use template::{Built, DeviceField, Part, Template};
use variables::Variables;

use crate::error::Error;
use camino::Utf8PathBuf;

pub struct Manifest {
    pub name: String,
    pub version: String,
    pub directory: Utf8PathBuf,
    /// The start of the root manifest.
    pub at: Location,
    pub link: LinkMode,
    pub install_link: Option<LinkMode>,
    /// `install-link` chose the mode, and `build` would have chosen another.
    pub is_linked_for_install: bool,
    pub install_prefix: Utf8PathBuf,
    pub cl: Cl,
    pub options: Options,
    /// The root manifest's, which `run`, `env` and `devices` use.
    pub check_defaults: CheckSettings,
    pub entries: Entries,
}

/// The entries of the root manifest and of all that it includes.
#[derive(Default)]
pub struct Entries {
    pub targets: Vec<Target>,
    pub kernels: Vec<Kernel>,
    pub icds: Vec<Icd>,
    pub configured: Vec<Configure>,
    pub generators: Vec<Generate>,
    pub data: Vec<Data>,
    pub checks: Vec<Check>,
    pub groups: Vec<Group>,
    pub prerequisites: Vec<Prerequisite>,
    pub dependencies: Vec<Dependency>,
    pub families: Vec<Family>,
    /// The names of the entries that `when` switched off.
    pub switched_off: Vec<Name>,
}

impl Entries {
    /// Whether the build has a `generated/` directory to search for headers.
    pub fn generates_files(&self) -> bool {
        !self.configured.is_empty() || !self.generators.is_empty()
    }
}

impl Manifest {
    /// The `pkg-config` modules of its targets, and of its source dependencies' targets.
    pub fn modules(&self) -> Vec<&str> {
        let own = self.entries.targets.iter().flat_map(Target::modules);
        let mut names: Vec<_> = own.map(|name| name.text.as_str()).collect();
        for dependency in &self.entries.dependencies {
            if let Provision::Project { manifest, .. } = &dependency.provision {
                names.extend(manifest.modules());
            }
        }
        names
    }

    /// The error for an unknown name, in a manifest or on the command line.
    pub fn unknown<'a>(
        &self,
        what: &str,
        name: &str,
        at: Option<&Location>,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let error = error_at(at, format!("there is no {what} named `{name}`"));
        error.help(match self.entries.switched_off.iter().find(|off| off.text == name) {
            Some(off) => {
                Some(format!("its `when` switches it off, at {}:{}", off.at.file(), off.at.line()))
            }
            None => crate::text::suggest(name, known),
        })
    }
}

pub fn check_file_name(name: &str) -> Result<(), String> {
    if matches!(name, "" | "." | "..")
        || name.contains(['/', '\\'])
        || name.contains(char::is_control)
    {
        return Err(format!(
            "`{name}` cannot be a file's name: it must not be empty, `.` or `..`, or hold `/` or `\\`"
        ));
    }
    Ok(())
}

fn check_library_version(version: &str) -> Result<String, String> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match version.split('.').all(is_number) {
        true => Ok(version.into()),
        false => Err(format!("`{version}` is not a library version such as 1.2 or 1.2.3")),
    }
}

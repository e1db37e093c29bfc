//! What conditions and placeholders can see: options, and facts about this build.

use super::defines::{on_or_off, spelled_boolean};
use super::{Defines, LinkMode, Location, Options};
use crate::error::Result;
use crate::host::Toolchain;
use crate::text;
use camino::{Utf8Path, Utf8PathBuf};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

/// Each value is also a condition of its own: `linux` means `os == linux`.
const FACTS: [(&str, &[&str]); 6] = [
    ("os", &["linux", "macos", "windows"]),
    ("compiler", &["gcc", "clang", "msvc"]),
    ("profile", &["debug", "release"]),
    ("link", &["direct", "loader", "static"]),
    ("arch", &[]),
    ("cross", &[]),
];

fn fact_names<'a>() -> impl Iterator<Item = &'a str> {
    FACTS.iter().flat_map(|(name, values)| [name].into_iter().chain(*values)).copied()
}

pub fn is_fact(name: &str) -> bool {
    fact_names().any(|fact| fact == name)
}

pub struct Variables<'a> {
    pub options: Options,
    pub toolchain: &'a Toolchain,
    pub link: LinkMode,
    pub project_name: String,
    pub project_version: String,
    pub project_dir: Utf8PathBuf,
    pub build_dir: Utf8PathBuf,
    pub defines: &'a Defines,
    pub install_dirs: Vec<(String, String)>,
    /// Each dependency's source directory, or why it has none.
    pub trees: BTreeMap<String, Result<Utf8PathBuf, String>>,
    /// The files that the generators read so far write outside the build directory.
    pub generated_sources: RefCell<HashSet<Utf8PathBuf>>,
}

impl Variables<'_> {
    fn fact(&self, name: &str) -> Option<&str> {
        let Toolchain { platform, profile, .. } = self.toolchain;
        Some(match name {
            "os" => platform.os.name(),
            "compiler" => self.toolchain.family(&self.build_dir.join(crate::plan::PRIVATE_DIR)),
            "profile" => {
                if profile.is_optimised() {
                    "release"
                } else {
                    "debug"
                }
            }
            "link" => self.link.name(),
            "arch" => platform.arch(),
            "cross" => on_or_off(platform.is_cross()),
            _ => {
                let (fact, _) = FACTS.iter().find(|(_, values)| values.contains(&name))?;
                on_or_off(self.fact(fact)? == name)
            }
        })
    }

    pub fn value(&self, name: &str, at: &Location) -> Result<String> {
        let option = self.options.0.get(name).map(|setting| setting.value.as_str());
        let directory = || self.install_dirs.iter().find(|(known, _)| known == name);
        let directory = || directory().map(|(_, value)| value.as_str());
        option.or_else(|| self.fact(name)).or_else(directory).map(Into::into).ok_or_else(|| {
            let advice =
                text::suggest(name, self.options.0.keys().map(String::as_str).chain(fact_names()));
            at.error(format_args!("unknown option `{name}`"))
                .help(advice.unwrap_or_else(|| "declare it under [options]".into()))
        })
    }

    /// A variable that tells CMake where to look for a package, if `[options]` or `-D` sets it.
    pub fn search_hint(&self, name: String) -> Option<(String, String)> {
        let declared = Some(self.options.get(&name)).filter(|value| !value.is_empty());
        let paths = declared.or(self.defines.get(&name))?.split(';');
        let paths = paths.filter_map(|path| crate::files::absolute(path.into()).ok());
        Some((name, paths.map(String::from).collect::<Vec<_>>().join(";")))
    }

    /// Whether the file may be absent because the build makes it, or fetches its source tree.
    pub fn is_pending(&self, path: &Utf8Path) -> bool {
        let mut trees = self.trees.values().flatten();
        path.starts_with(&self.build_dir)
            || self.generated_sources.borrow().contains(path)
            || trees.any(|tree| path.starts_with(tree) && !tree.exists())
    }

    pub fn equals(&self, name: &str, other: &str, at: &Location) -> Result<bool> {
        let value = self.value(name, at)?;
        if let Some((_, values)) = FACTS.iter().find(|(fact, _)| *fact == name)
            && !values.is_empty()
            && !values.contains(&other)
        {
            return Err(at
                .error(format_args!("`{name}` is never `{other}`"))
                .help(text::suggest_or_list(other, values)));
        }
        Ok(match self.options.0.get(name).is_some_and(|setting| setting.is_switch) {
            true => spelled_boolean(&value) == spelled_boolean(other),
            false => value == other,
        })
    }
}

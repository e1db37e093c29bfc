//! What conditions and placeholders can see: options, and facts about this build.

use super::defines::{on_or_off, spelled_boolean};
use super::{LinkMode, Location, Options};
use crate::error::Result;
use crate::host::Toolchain;
use crate::text;
use camino::Utf8PathBuf;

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
}

impl Variables<'_> {
    fn fact(&self, name: &str) -> Option<&str> {
        let Toolchain { platform, profile, .. } = self.toolchain;
        Some(match name {
            "os" => platform.os.name(),
            "compiler" => self.toolchain.family(&self.build_dir),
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
        option.or_else(|| self.fact(name)).map(Into::into).ok_or_else(|| {
            let advice =
                text::suggest(name, self.options.0.keys().map(String::as_str).chain(fact_names()));
            at.error(format_args!("unknown option `{name}`"))
                .help(advice.unwrap_or_else(|| "declare it under [options]".into()))
        })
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

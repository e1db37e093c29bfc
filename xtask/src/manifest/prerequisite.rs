//! `[[prerequisite]]`: system packages that `--setup` installs for this project.

use super::reader::{Table, Value};
use crate::error::Result;
use crate::files;
use cacl_protocol::PACKAGE_MANAGERS;
use camino::Utf8PathBuf;
use std::collections::HashMap;

pub enum Evidence {
    Program(String),
    File(Utf8PathBuf),
    PkgConfig(String),
}

pub struct Prerequisite {
    /// What shows that it is installed.
    pub evidence: Evidence,
    /// Its packages, under the key of every package manager.
    pub packages: HashMap<&'static str, Vec<String>>,
}

fn package(value: Value<'_>) -> Result<String> {
    let name = value.text()?;
    let allowed = |c: char| c.is_ascii_alphanumeric() || "+-._:@".contains(c);
    // These words reach a command that runs as root, where `-x` is a flag and `x-` removes x.
    if name.starts_with(char::is_alphanumeric) && !name.ends_with('-') && name.chars().all(allowed)
    {
        return Ok(name);
    }
    Err(value.at().error("this is not a package's name"))
}

impl Prerequisite {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        let program = table.optional("program", Value::text)?.map(Evidence::Program);
        let file = table.optional("file", Value::text)?;
        let file = file.map(|path| {
            Evidence::File(files::join(table.at().directory(), path.replace('\\', "/")))
        });
        let module = table.optional("pkg-config", Value::text)?.map(Evidence::PkgConfig);
        let packages = PACKAGE_MANAGERS
            .iter()
            .map(|manager| Ok((manager.key, table.list(manager.key, package)?)))
            .collect::<Result<_>>()?;
        table.finish()?;
        match (program, file, module) {
            (Some(evidence), None, None)
            | (None, Some(evidence), None)
            | (None, None, Some(evidence)) => Ok(Prerequisite { evidence, packages }),
            _ => Err(table
                .at()
                .error("a prerequisite needs exactly one of `program`, `file` and `pkg-config`")),
        }
    }
}

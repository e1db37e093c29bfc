//! The entries that make files other than programs and libraries.

use super::reader::{Table, Value};
use super::{Name, Template};
use crate::error::Result;
use camino::Utf8PathBuf;

#[derive(Clone)]
pub struct Installation {
    pub install: bool,
    pub component: String,
}

impl Default for Installation {
    fn default() -> Self {
        Installation { install: true, component: "project".into() }
    }
}

impl Installation {
    pub fn with(&self, table: &Table<'_>) -> Result<Self> {
        let mut installation = self.clone();
        table.update("install", &mut installation.install, Value::boolean)?;
        table.update("component", &mut installation.component, Value::text)?;
        Ok(installation)
    }
}

pub struct Kernel {
    pub name: Name,
    pub source: Template,
    pub options: Vec<Template>,
    pub depends: Vec<Name>,
    pub installation: Installation,
}

impl Kernel {
    pub fn read(table: &Table<'_>, installation: &Installation) -> Result<Self> {
        Ok(Kernel {
            name: table.required("name")?.file_name()?,
            source: table.required("source")?.file()?,
            options: table.list("options", Value::template)?,
            depends: table.list("depends", Value::name)?,
            installation: installation.with(table)?,
        })
    }
}

pub struct Icd {
    pub library: Name,
    pub name: Name,
    pub installation: Installation,
}

impl Icd {
    pub fn read(table: &Table<'_>, installation: &Installation) -> Result<Self> {
        let library = match table.get("target") {
            Some(target) => target,
            None => table.required("library")?,
        };
        let name = table.get("name").unwrap_or(library).file_name()?;
        Ok(Icd { library: library.name()?, name, installation: installation.with(table)? })
    }
}

fn output(value: Value<'_>) -> Result<Utf8PathBuf> {
    let path = value.inner_path()?;
    if path.as_str().is_empty() { Err(value.at().error("this names no file")) } else { Ok(path) }
}

pub struct Configure {
    pub input: Template,
    pub output: Utf8PathBuf,
    pub values: Vec<(String, Template)>,
}

impl Configure {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        Ok(Configure {
            input: table.required("input")?.file()?,
            output: output(table.required("output")?)?,
            values: table.optional("values", Value::variables)?.unwrap_or_default(),
        })
    }
}

pub struct Generate {
    pub name: Name,
    pub command: Vec<Template>,
    pub env: Vec<(String, Template)>,
    pub inputs: Vec<Template>,
    pub outputs: Vec<Utf8PathBuf>,
    pub stdout: Option<Utf8PathBuf>,
    pub depends: Vec<Name>,
}

pub fn command(value: Value<'_>) -> Result<Vec<Template>> {
    if value.string().is_ok_and(|line| line.contains(' ')) {
        return Err(value.at().error("a command is a list of words, such as [\"blur\", \"--size\", \"64\"]; no shell reads it"));
    }
    let words: Vec<_> = value.items()?.into_iter().map(Value::template).collect::<Result<_>>()?;
    if words.first().is_none_or(|program| program.literal() == Some("")) {
        return Err(value.at().error("this command names no program"));
    }
    Ok(words)
}

impl Generate {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        let mut generate = Generate {
            name: table.required("name")?.name()?,
            command: command(table.required("command")?)?,
            env: table.optional("env", Value::variables)?.unwrap_or_default(),
            inputs: table.optional("inputs", Value::file_list)?.unwrap_or_default(),
            outputs: table.list("outputs", output)?,
            stdout: table.optional("stdout", output)?,
            depends: table.list("depends", Value::name)?,
        };
        table.finish()?;
        generate.outputs.retain(|path| Some(path) != generate.stdout.as_ref());
        generate.outputs.extend(generate.stdout.clone());
        if generate.outputs.is_empty() {
            return Err(generate.name.at.error("a generator needs `outputs` or `stdout`"));
        }
        Ok(generate)
    }
}

pub struct Data {
    pub name: Name,
    /// Each file, and where it goes in the build directory and the prefix.
    pub files: Vec<(Template, Utf8PathBuf)>,
    pub installation: Installation,
}

impl Data {
    pub fn read(table: &Table<'_>, installation: &Installation) -> Result<Self> {
        let name = table.required("name")?.name()?;
        let sources = table.required("files")?.file_list()?;
        let to = table.required("to")?;
        let directory = to.inner_path()?;
        if directory.starts_with(crate::plan::PRIVATE_DIR) {
            return Err(to.at().error("this directory is cacl's own"));
        }
        let mut files = Vec::new();
        for source in sources {
            let path = Utf8PathBuf::from(source.literal().unwrap_or_default());
            if !path.is_dir() {
                files.push((source, directory.clone()));
                continue;
            }
            for file in
                crate::files::below(&path, &|below| below != table.scope.variables.build_dir)
            {
                let inner = crate::files::parent(&file).strip_prefix(crate::files::parent(&path));
                let directory = directory.join(inner.unwrap_or("".into()));
                files.push((Template::plain(file.into_string(), source.at.clone()), directory));
            }
        }
        Ok(Data { name, files, installation: installation.with(table)? })
    }
}

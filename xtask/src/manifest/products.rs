//! The entries that make files other than programs and libraries.

use super::reader::{Table, Value};
use super::{Name, Template};
use crate::error::Result;
use camino::{Utf8Path, Utf8PathBuf};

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

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum KernelLanguage {
    OpenClC,
    Assembly,
    Binary,
}

impl KernelLanguage {
    /// Each goes by its usual extension.
    pub const CHOICES: [(&str, Self); 3] =
        [("cl", Self::OpenClC), ("spvasm", Self::Assembly), ("spv", Self::Binary)];
}

pub struct Kernel {
    pub name: Name,
    /// The module's file in `share/kernels`.
    pub file_name: String,
    pub language: Option<KernelLanguage>,
    pub source: Template,
    pub options: Vec<Template>,
    pub depends: Vec<Name>,
    pub installation: Installation,
}

impl Kernel {
    pub fn read(table: &Table<'_>, installation: &Installation) -> Result<Self> {
        let name = table.required("name")?.file_name()?;
        let file_name = table.optional("output-name", Value::file_name)?;
        Ok(Kernel {
            file_name: file_name.map_or_else(|| format!("{}.spv", name.text), |name| name.text),
            name,
            language: table.optional("language", |value| value.choice(&KernelLanguage::CHOICES))?,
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
        let library = match table.optional("target", Ok)? {
            Some(target) => target,
            None => table.required("library")?,
        };
        let name = table.optional("name", Ok)?.unwrap_or(library).file_name()?;
        Ok(Icd { library: library.name()?, name, installation: installation.with(table)? })
    }
}

/// A path below the build directory, outside cacl's own part of it.
pub fn build_path(value: Value<'_>) -> Result<Utf8PathBuf> {
    let text = value.text()?;
    let path = match Utf8Path::new(&text).strip_prefix(&value.scope.variables.build_dir) {
        Ok(inner) if crate::files::stays_inside(inner) => inner.into(),
        _ => value.inner_path()?,
    };
    if path.starts_with(crate::plan::PRIVATE_DIR) {
        return Err(value.at().error("this directory is cacl's own"));
    }
    Ok(path)
}

/// Relative to `generated/`, or else absolute if it starts with `{build-dir}`.
fn output(value: Value<'_>) -> Result<Utf8PathBuf> {
    let build_dir = &value.scope.variables.build_dir;
    let is_absolute = Utf8Path::new(&value.text()?).starts_with(build_dir);
    let path = if is_absolute { build_path(value)? } else { value.inner_path()? };
    if path == "" {
        return Err(value.at().error("this names no file"));
    }
    Ok(if is_absolute { build_dir.join(path) } else { path })
}

/// As `output`, but a generator may also write among the project's sources.
fn generator_output(value: Value<'_>) -> Result<Utf8PathBuf> {
    let (variables, path) = (value.scope.variables, crate::files::join("".into(), value.text()?));
    let is_below = |root: &Utf8Path| {
        path.strip_prefix(root).is_ok_and(|inner| inner != "" && crate::files::stays_inside(inner))
    };
    let is_among_sources = is_below(&variables.project_dir) || is_below(value.at().directory());
    if !is_among_sources || path.starts_with(&variables.build_dir) {
        return output(value);
    }
    variables.generated_sources.borrow_mut().insert(path.clone());
    Ok(path)
}

pub struct Configure {
    /// The template's path or, if `is_inline`, the output's whole text.
    pub input: Template,
    pub is_inline: bool,
    pub output: Utf8PathBuf,
    pub values: Vec<(String, Template)>,
    /// Names whose values are the texts of these files.
    pub file_values: Vec<(String, Template)>,
    pub is_executable: bool,
}

impl Configure {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        let text = table.optional("text", Value::template)?;
        let for_template = ["input", "values", "file-values"].iter().find_map(|key| table.get(key));
        if let Some(extra) = text.as_ref().and(for_template) {
            return Err(extra.at().error("this has no meaning with `text`"));
        }
        let file_values = table.optional("file-values", Value::variables)?.unwrap_or_default();
        Ok(Configure {
            file_values: file_values.into_iter().map(|(name, it)| (name, it.into_path())).collect(),
            is_executable: table.optional("executable", Value::boolean)?.unwrap_or(false),
            is_inline: text.is_some(),
            input: text.map_or_else(|| table.required("input")?.file(), Ok)?,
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
    /// Those of the outputs that are directories.
    pub directories: Vec<Utf8PathBuf>,
    pub stdout: Option<Utf8PathBuf>,
    pub depfile: Option<Utf8PathBuf>,
    pub working_dir: Option<Template>,
    pub depends: Vec<Name>,
}

pub fn command(value: Value<'_>) -> Result<Vec<Template>> {
    if value.as_str().is_some_and(|line| line.contains(' ')) {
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
        let directory =
            |value: Value<'_>| value.text()?.ends_with('/').then(|| output(value)).transpose();
        let mut generate = Generate {
            name: table.required("name")?.name()?,
            command: command(table.required("command")?)?,
            env: table.optional("env", Value::variables)?.unwrap_or_default(),
            inputs: table.optional("inputs", Value::file_list)?.unwrap_or_default(),
            outputs: table.list("outputs", generator_output)?,
            directories: table.list("outputs", directory)?.into_iter().flatten().collect(),
            stdout: table.optional("stdout", generator_output)?,
            depfile: table.optional("depfile", output)?,
            working_dir: table.optional("working-dir", Value::path)?,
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
    /// The copy's name, if not the file's own.
    pub output_name: Option<Name>,
    pub is_executable: bool,
    pub installation: Installation,
}

impl Data {
    pub fn read(table: &Table<'_>, installation: &Installation) -> Result<Self> {
        let name = table.required("name")?.name()?;
        let sources = table.required("files")?.file_list()?;
        let directory = build_path(table.required("to")?)?;
        let output_name = table.optional("output-name", Value::file_name)?;
        let mut files = Vec::new();
        for source in sources {
            let path = Utf8PathBuf::from(source.literal().unwrap_or_default());
            // What a generated directory holds is not known yet.
            if !path.is_dir() || path.starts_with(&table.scope.variables.build_dir) {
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
        let is_executable = table.optional("executable", Value::boolean)?.unwrap_or(false);
        Ok(Data {
            name,
            files,
            output_name,
            is_executable,
            installation: installation.with(table)?,
        })
    }
}

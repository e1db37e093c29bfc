//! Reads the root manifest and all that it includes.

use super::file::{in_directory, open, parse};
use super::options::Declaration;
use super::reader::{Scope, Table, Value};
use super::target::TargetSettings;
use super::*;
use crate::error::Result;
use crate::files;
use crate::host::Toolchain;
use camino::Utf8Path;
use std::sync::Arc;
use toml::de::DeTable;

/// The newest value of `format` that this release reads.
const FORMAT: u32 = 1;

pub struct Request<'a> {
    /// Without one, the project is empty.
    pub path: Option<&'a Utf8Path>,
    pub build_dir: &'a Utf8Path,
    pub link: Option<LinkMode>,
    /// The mode to take in place of the manifest's, when nothing else decides.
    pub preferred_link: Option<LinkMode>,
    pub defines: &'a Defines,
    pub toolchain: &'a Toolchain,
}

pub fn load(request: &Request<'_>) -> Result<Manifest> {
    let source = match request.path {
        Some(path) => open(path)?,
        None => Arc::new(Source {
            path: files::current_dir()?.join(FILE_NAME),
            text: "project.name = 'cacl'".into(),
        }),
    };
    let document = parse(&source)?;
    let variables = Variables {
        options: Options::built_in(request.defines)?,
        toolchain: request.toolchain,
        link: LinkMode::Direct,
        project_name: String::new(),
        project_version: String::new(),
        project_dir: files::parent(&source.path).into(),
        build_dir: request.build_dir.into(),
    };
    let mut loader = Loader {
        variables,
        defines: request.defines,
        entries: Entries::default(),
        open: Vec::new(),
        all_read: true,
    };
    let (name, version) = read_project(&loader.root(&source, &document))?;
    (loader.variables.project_name, loader.variables.project_version) = (name, version);
    loader.declare_options(&source, &document)?;

    let cl = loader.root(&source, &document).optional("cl", Value::table)?;
    let written =
        cl.map_or(Ok(None), |cl| cl.optional("link", |value| value.choice(&LinkMode::CHOICES)))?;
    let options = &mut loader.variables.options;
    loader.variables.link = LinkMode::choose(
        request.link,
        request.preferred_link.or(written),
        options,
        request.defines,
    )?;
    let cl = Cl::read(
        loader.root(&source, &document).optional("cl", Value::table)?,
        &loader.variables.options,
    )?;

    let defaults = loader.read_file(&source, &document, &Defaults::default())?;
    let Loader { variables, mut entries, all_read, .. } = loader;
    variables.options.refuse_unknown(request.defines, all_read)?;
    if !variables.options.is_on("CA_ENABLE_TESTS") {
        entries.checks.clear();
        entries.groups.clear();
    }
    Ok(Manifest {
        name: variables.project_name,
        version: variables.project_version,
        directory: variables.project_dir,
        at: Location { source: source.clone(), span: 0..0 },
        link: variables.link,
        cl,
        options: variables.options,
        check_defaults: defaults.checks,
        entries,
    })
}

fn read_project(root: &Table<'_>) -> Result<(String, String)> {
    let table = root.required("project")?.table()?;
    if let Some(format) = table.get("format")
        && format.integer::<u32>()? > FORMAT
    {
        return Err(format.at().error(format_args!(
            "this manifest needs a newer cacl, as this one reads format {FORMAT}"
        )));
    }
    let name = table.required("name")?.file_name()?.text;
    let version = table.optional("version", Value::text)?.unwrap_or_else(|| "0.0.0".into());
    table.optional("description", Value::string)?;
    table.finish()?;
    Ok((name, version))
}

/// What a manifest passes on to its entries and to the manifests that it includes.
#[derive(Clone, Default)]
struct Defaults {
    targets: TargetSettings,
    checks: CheckSettings,
}

struct Loader<'a> {
    variables: Variables<'a>,
    defines: &'a Defines,
    entries: Entries,
    /// The real paths of the manifests being read, outermost first.
    open: Vec<Utf8PathBuf>,
    all_read: bool,
}

/// Reads each `[[key]]`, and keeps those that are switched on.
fn read_all<'a, T>(
    root: &Table<'a>,
    key: &'static str,
    off: &mut Vec<Name>,
    read: impl Fn(&Table<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let entries = root.list(key, |value| {
        let mut table = value.table()?;
        let active = table.apply_when()?;
        let entry = read(&table)?;
        table.finish()?;
        if !active {
            off.extend(table.optional("name", Value::name)?);
        }
        Ok(active.then_some(entry))
    })?;
    Ok(entries.into_iter().flatten().collect())
}

impl Loader<'_> {
    fn root<'a>(&'a self, source: &'a Arc<Source>, document: &'a DeTable<'a>) -> Table<'a> {
        Table::new(document, 0..0, Scope { source, variables: &self.variables, active: true })
    }

    fn declare_options(&mut self, source: &Arc<Source>, document: &DeTable<'_>) -> Result {
        let table = self.root(source, document).optional("options", Value::table)?;
        let pairs = table.iter().flat_map(Table::pairs);
        let declared: Vec<_> =
            pairs.map(|(name, value)| Declaration::read(name, value)).collect::<Result<_>>()?;
        declared
            .into_iter()
            .try_for_each(|option| self.variables.options.declare(option, self.defines))
    }

    fn read_file(
        &mut self,
        source: &Arc<Source>,
        document: &DeTable<'_>,
        inherited: &Defaults,
    ) -> Result<Defaults> {
        let root =
            Table::new(document, 0..0, Scope { source, variables: &self.variables, active: true });
        // An included project keeps its `[project]` and `[cl]` for when it is built alone.
        if let (None, Some(cl)) = (root.get("project"), root.get("cl")) {
            return Err(cl.at().error("[cl] belongs in the root manifest"));
        }
        root.get("options");
        let mut defaults = inherited.clone();
        if let Some(table) = root.optional("target-defaults", Value::table)? {
            defaults.targets = inherited.targets.with(&table)?;
            table.finish()?;
        }
        if let Some(table) = root.optional("check-defaults", Value::table)? {
            defaults.checks = inherited.checks.with(&table)?;
            table.finish()?;
        }
        read_entries(&root, &defaults, &mut self.entries)?;
        let includes =
            read_all(&root, "include", &mut Vec::new(), |table| table.required("path")?.file())?;
        self.all_read &= includes.len() == root.list("include", Ok)?.len();
        root.finish()?;

        self.open.push(source.path.canonicalize_utf8().unwrap_or_default());
        includes.iter().try_for_each(|path| self.include(path, &defaults))?;
        self.open.pop();
        Ok(defaults)
    }

    fn include(&mut self, written: &Template, defaults: &Defaults) -> Result {
        let path = in_directory(written.literal().unwrap_or_default().into());
        let real = path
            .canonicalize_utf8()
            .map_err(|cause| written.at.error(format_args!("cannot read {path}: {cause}")))?;
        if let Some(start) = self.open.iter().position(|open| *open == real) {
            let chain: Vec<_> =
                self.open[start..].iter().chain([&real]).map(|path| path.as_str()).collect();
            return Err(written.at.error(format_args!(
                "manifests include each other in a cycle: {}",
                chain.join(" -> ")
            )));
        }
        let source = open(&path)?;
        let document = parse(&source)?;
        self.declare_options(&source, &document)?;
        self.read_file(&source, &document, defaults).map(drop)
    }
}

fn read_entries(root: &Table<'_>, defaults: &Defaults, entries: &mut Entries) -> Result {
    let off = &mut entries.switched_off;
    let installation = &defaults.targets.installation;
    entries
        .kernels
        .extend(read_all(root, "kernel", off, |table| Kernel::read(table, installation))?);
    entries
        .targets
        .extend(read_all(root, "library", off, |table| Target::library(table, &defaults.targets))?);
    entries.targets.extend(read_all(root, "executable", off, |table| {
        Target::executable(table, &defaults.targets)
    })?);
    entries.icds.extend(read_all(root, "icd", off, |table| Icd::read(table, installation))?);
    entries.configured.extend(read_all(root, "configure", off, Configure::read)?);
    entries.generators.extend(read_all(root, "generate", off, Generate::read)?);
    entries.data.extend(read_all(root, "copy", off, |table| Data::read(table, installation))?);
    let checks = root.list("check", |value| Check::read(value.table()?, &defaults.checks))?;
    for (check, active) in checks.into_iter().flatten() {
        match active {
            true => entries.checks.push(check),
            // A group that only such checks join is switched off with them.
            false => off.extend([check.name].into_iter().chain(check.settings.groups)),
        }
    }
    entries.groups.extend(read_all(root, "group", off, Group::read)?);
    entries.prerequisites.extend(read_all(root, "prerequisite", off, Prerequisite::read)?);
    Ok(())
}

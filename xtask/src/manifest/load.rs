//! Reads the root manifest and all that it includes.

use super::entries::{Defaults, Names, expand_families, read_entries};
use super::file::{in_directory, open, parse};
use super::options::Declaration;
use super::reader::{Scope, Table, Value};
use super::*;
use crate::error::Result;
use crate::files;
use crate::host::Toolchain;
use crate::resolve::Resolver;
use camino::Utf8Path;

use std::sync::Arc;
use toml::de::DeTable;

/// The newest value of `format` that this release reads.
const FORMAT: u32 = 1;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Without one, the project is empty.
    pub path: Option<&'a Utf8Path>,
    pub build_dir: &'a Utf8Path,
    pub link: Option<LinkMode>,
    /// The mode to take in place of the manifest's, when nothing else decides.
    pub preferred_link: Option<LinkMode>,
    pub defines: &'a Defines,
    pub toolchain: &'a Toolchain,
    pub resolver: &'a Resolver<'a>,
    /// Take `install-link` in place of `link`.
    pub installing: bool,
    /// The real paths of the manifests that have this one as a source dependency.
    pub dependents: &'a [Utf8PathBuf],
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
        defines: request.defines,
        install_dirs: Vec::new(),
        trees: Default::default(),
        generated_sources: Default::default(),
    };
    let mut loader = Loader {
        variables,
        request,
        entries: Entries::default(),
        open: Vec::new(),
        all_read: true,
    };
    let (name, version) = read_project(&loader.root(&source, &document))?;
    let install_prefix = install_prefix(None, request.defines)?;
    loader.variables.install_dirs = install_dirs(&install_prefix, &name);
    (loader.variables.project_name, loader.variables.project_version) = (name, version);
    loader.declare_options(&source, &document)?;

    let cl = loader.root(&source, &document).optional("cl", Value::table)?;
    let mode = |key| {
        let read = |cl: &Table<'_>| cl.optional(key, |value| value.choice(&LinkMode::CHOICES));
        cl.as_ref().map_or(Ok(None), read)
    };
    let (written, install_link) = (mode("link")?, mode("install-link")?);
    let for_install = install_link.filter(|_| request.installing && request.link.is_none());
    let options = &mut loader.variables.options;
    loader.variables.link = LinkMode::choose(
        request.link,
        request.preferred_link.or(for_install).or(written),
        options,
        request.defines,
    )?;
    let is_linked_for_install = for_install == Some(loader.variables.link)
        && for_install != written.or(Some(LinkMode::Direct));
    // `[cl]` may name a dependency's directory, or test a probe.
    loader.survey(&source, &document)?;
    let cl = loader.root(&source, &document).optional("cl", Value::table)?;
    let cl = Cl::read(cl, &loader.variables.options)?;

    let defaults = loader.read_file(&source, &document, &Defaults::default())?;
    expand_families(&mut loader.entries);
    loader.add_dependency_targets()?;
    let Loader { variables, mut entries, all_read, .. } = loader;
    variables.options.refuse_unknown(
        request.defines,
        all_read,
        !entries.dependencies.is_empty(),
    )?;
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
        install_link,
        is_linked_for_install,
        install_prefix,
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

pub(super) struct Loader<'a> {
    pub variables: Variables<'a>,
    pub request: &'a Request<'a>,
    pub entries: Entries,
    /// The real paths of the manifests being read, outermost first.
    open: Vec<Utf8PathBuf>,
    all_read: bool,
}

impl Loader<'_> {
    pub(super) fn root<'a>(
        &'a self,
        source: &'a Arc<Source>,
        document: &'a DeTable<'a>,
    ) -> Table<'a> {
        Table::new(
            document,
            0..0,
            Scope { source, variables: &self.variables, active: true, each: None },
        )
    }

    fn declare_options(&mut self, source: &Arc<Source>, document: &DeTable<'_>) -> Result {
        let table = self.root(source, document).optional("options", Value::table)?;
        let pairs = table.iter().flat_map(Table::pairs);
        let declared: Vec<_> =
            pairs.map(|(name, value)| Declaration::read(name, value)).collect::<Result<_>>()?;
        declared
            .into_iter()
            .try_for_each(|option| self.variables.options.declare(option, self.request.defines))
    }

    fn read_file(
        &mut self,
        source: &Arc<Source>,
        document: &DeTable<'_>,
        inherited: &Defaults,
    ) -> Result<Defaults> {
        let root = Table::new(
            document,
            0..0,
            Scope { source, variables: &self.variables, active: true, each: None },
        );
        // An included project keeps its `[project]` and `[cl]` for when it is built alone.
        if let (None, Some(cl)) = (root.get("project"), root.get("cl")) {
            return Err(cl.at().error("[cl] belongs in the root manifest"));
        }
        for read_already in ["options", "dependency", "probe"] {
            root.get(read_already);
        }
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
        let mut names = Names::default();
        let includes = names.read_all(&root, "include", |table| table.required("path")?.file())?;
        self.all_read &= !names.skipped_any;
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
        self.survey(&source, &document)?;
        self.read_file(&source, &document, defaults).map(drop)
    }
}

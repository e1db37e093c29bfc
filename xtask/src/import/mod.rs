//! Writes a manifest for a CMake project.
//!
//! `configured` runs CMake and gathers its File API, its trace and ctest's listing. The other modules
//! each turn one part of that into entries, and `fold` shortens the result.

mod ca_checks;
mod checks;
mod commands;
mod configured;
mod copies;
mod document;
mod expression;
mod fold;
mod generators;
mod graph;
mod install;
mod omissions;
mod packages;
mod patterns;
mod probes;
mod products;
mod quoting;
mod regex;
mod relocate;
mod rows;
mod scripts;
mod settings;
mod spelling;
mod targets;
mod trace;
mod written;

pub use configured::Configured;

use crate::cmake::file_api::Target;
use crate::error::Result;
use crate::files;
use crate::resolve::Resolver;
use camino::{Utf8Path, Utf8PathBuf};
use document::{Fields, table};
use spelling::{Spelling, literal};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use toml::Table;
use trace::{Place, Sections};

pub struct Imported {
    pub manifest: String,
    /// What was not carried over, each as `FILE:LINE: TEXT`.
    pub notes: Vec<String>,
    /// Each probe of the manifest, with the result that CMake had.
    pub probes: Vec<(String, bool)>,
}

struct Import<'a> {
    cmake: &'a Configured,
    targets: HashMap<&'a str, &'a Target>,
    /// The target that makes each file.
    built: HashMap<&'a Utf8Path, &'a Target>,
    aliases: HashMap<String, String>,
    object_depends: HashMap<Utf8PathBuf, Vec<Utf8PathBuf>>,
    /// What all the tests' scripts say.
    scripts: String,
    spelling: Spelling,
    /// The entries of fetched source trees, by name.
    trees: Vec<(String, Table)>,
    /// The options that stand for outside paths, with their defaults.
    path_options: Vec<(String, String)>,
    probes: Vec<probes::Probe>,
    notes: RefCell<BTreeSet<(Place, String)>>,
}

fn unique(mut names: Vec<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

impl<'a> Import<'a> {
    fn new(cmake: &'a Configured, base: &Utf8Path) -> Self {
        let mut spelling = Spelling::new(base);
        spelling.add_root(&cmake.source, spelling.via_base(&cmake.source));
        for sibling in cmake.siblings() {
            spelling.add_root(&sibling, spelling.via_base(&sibling));
        }
        spelling.add_root(&cmake.build, "{build-dir}".into());
        spelling.add_root(&cmake.prefix, "{option:CMAKE_INSTALL_PREFIX}".into());
        let alias = |call: &trace::Call| match &call.words()[..] {
            [name, keyword, real] if keyword == "ALIAS" => Some((name.clone(), real.clone())),
            _ => None,
        };
        let mut import = Import {
            cmake,
            targets: cmake
                .model
                .targets
                .iter()
                .map(|target| (target.name.as_str(), target))
                .collect(),
            built: cmake.model.built_files(),
            aliases: cmake.trace.calls_of("add_library add_executable").filter_map(alias).collect(),
            object_depends: HashMap::new(),
            scripts: String::new(),
            spelling,
            trees: Vec::new(),
            path_options: Vec::new(),
            probes: Vec::new(),
            notes: RefCell::default(),
        };
        for (file, target) in
            import.built.iter().filter(|(_, target)| target.kind != "OBJECT_LIBRARY")
        {
            let spelled = if import.is_opencl(&target.name) {
                "{runtime}".into()
            } else {
                format!("{{target:{}}}", target.name)
            };
            import.spelling.files.insert(file.to_path_buf(), spelled);
        }
        import
    }

    fn name(&self) -> &str {
        self.cmake.cached("CMAKE_PROJECT_NAME")
    }

    fn note(&self, place: &Place, text: impl Into<String>) {
        self.notes.borrow_mut().insert((place.clone(), text.into()));
    }

    /// For what is true of the whole project, wherever it first shows.
    fn note_once(&self, place: &Place, text: &str) {
        if self.notes.borrow().iter().all(|(_, known)| known != text) {
            self.note(place, text);
        }
    }

    /// A path for a note.
    fn shown(&self, path: &Utf8Path) -> String {
        let mut roots = [&self.cmake.build, &self.cmake.prefix, &self.cmake.source].into_iter();
        let near = || {
            Some(files::relative(path, &self.cmake.source)).filter(|_| self.spelling.is_near(path))
        };
        let inner =
            roots.find_map(|root| path.strip_prefix(root).ok()).map(Into::into).or_else(near);
        inner.unwrap_or(path.into()).into_string()
    }

    fn real_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.aliases.get(name).map_or(name, String::as_str)
    }

    fn artifact(&self, name: &str) -> Option<&'a Utf8Path> {
        Some(&self.targets.get(self.real_name(name))?.artifacts.first()?.path)
    }

    fn is_built_by_default(&self, name: &str) -> bool {
        let is_set = |key| crate::manifest::is_true(self.cmake.trace.property(name, key));
        !is_set("EXCLUDE_FROM_ALL") && !is_set("IN_EXCLUDED_DIRECTORY")
    }

    fn is_taken(&self, name: &str) -> bool {
        !self.cmake.trace.property(name, "TYPE").is_empty()
            || self.trees.iter().any(|(known, _)| known == name)
    }

    /// Whether a path is there before any build: the project's, the system's or a fetched tree's.
    fn is_source(&self, path: &Utf8Path) -> bool {
        path.exists()
            && (!path.starts_with(&self.cmake.build)
                || self.spelling.path(path).starts_with("{dependency:"))
    }

    /// Whether a target is a bundled copy of the loader, or AddCACL's own driver, for which the
    /// link mode stands. A project that is the loader, or that stands in for it, keeps it.
    fn is_opencl(&self, name: &str) -> bool {
        let (Some(target), Some(file)) = (self.targets.get(name), self.artifact(name)) else {
            return false;
        };
        let (cmake, directory) = (self.cmake, &target.paths.source);
        let is_bundled = || {
            let mut projects = cmake.trace.calls_of("project").map(|call| &call.directory);
            let users = cmake.model.targets.iter().filter(|it| it.id != target.id);
            let mut linked = users.flat_map(|it| it.link_words(&self.built, &cmake.build));
            projects.any(|it| *it != cmake.source && directory.starts_with(it))
                || linked.any(|word| word.starts_with(file.as_str()))
        };
        let is_loader = crate::cmake::is_opencl_library(file.as_str())
            && *directory != cmake.source
            && is_bundled();
        is_loader
            || matches!(name, "CL" | "CL-static")
                && self.cmake.trace.calls_of("target_link_ca_cl").next().is_some()
    }

    fn icd_entries(&self) -> Vec<Table> {
        let calls = self
            .cmake
            .trace
            .calls_of("add_ca_cl_icd_file")
            .filter(|call| !self.is_opencl(call.first()));
        let entry = |call: &trace::Call| {
            let mut entry = table([("library", call.first())]);
            entry.set_some("name", Sections::new(call.words(), "NAME").one("NAME"));
            entry.set("install", true);
            entry
        };
        calls.map(entry).collect()
    }

    fn header(&self, target_version: toml::Value, checks: &[Table]) -> [(&'static str, Table); 2] {
        let mut project = document::named(&literal(&self.name().replace(['/', '\\'], "-")));
        for (key, name) in
            [("version", "CMAKE_PROJECT_VERSION"), ("description", "CMAKE_PROJECT_DESCRIPTION")]
        {
            project.set_some(key, Some(self.cmake.cached(name)).filter(|value| !value.is_empty()));
        }
        // Such a check chooses a driver or a layer, which only a loader heeds.
        let variables =
            checks.iter().filter_map(|check| check.get("env")?.as_table()).flat_map(Table::keys);
        let needs_loader =
            { variables }.any(|name| name.starts_with("OCL_ICD_") || name == "OPENCL_LAYERS");
        let mut cl = Table::new();
        cl.set_some("link", needs_loader.then_some("loader"));
        cl.set("install-link", "loader");
        cl.set_some(
            "target-version",
            Some(target_version).filter(|version| *version != 300.into()),
        );
        [("[project]", project), ("[cl]", cl)]
    }
}

/// `base` is the manifest's directory. The probes named in `distrusted` become fixed values.
pub fn translate(
    cmake: &Configured,
    base: &Utf8Path,
    resolver: &Resolver<'_>,
    distrusted: &[String],
) -> Result<Imported> {
    let mut import = Import::new(cmake, base);
    import.name_outside_paths();
    import.read_probes(distrusted);
    import.read_object_depends();
    import.read_scripts();
    let mut nodes = import.read_nodes();
    let target_version = targets::settle_opencl(&mut nodes);
    import.separate(&mut nodes);
    let mut dependencies = import.use_packages(&mut nodes, resolver)?;
    let prebuilt = import.imported_libraries(&mut nodes);
    let products = import.read_products(&nodes);
    let shared = targets::take_shared(&mut nodes);

    let import = &import;
    let writer = targets::Writer {
        import,
        products: &products,
        shared: &shared,
        installed: import.installed_targets(),
    };
    let (mut target_defaults, mut check_defaults) = (writer.defaults(), Table::new());
    let mut targets: Vec<_> = nodes.iter().map(|node| writer.entry(node)).collect();
    let (mut copies, mut icds): (Vec<_>, _) =
        (products.copies.iter().map(|(entry, _)| entry.clone()).collect(), import.icd_entries());
    targets::share_values(&mut targets, copies.iter_mut().chain(&mut icds), &mut target_defaults);
    let (executables, libraries): (Vec<_>, Vec<_>) =
        targets.into_iter().zip(&nodes).partition(|(_, node)| node.kind == "EXECUTABLE");
    let [executables, libraries] = [executables, libraries]
        .map(|pairs| pairs.into_iter().map(|(entry, _)| entry).collect::<Vec<_>>());

    let checker = checks::Checks { import, products: &products, nodes: &nodes };
    let mut checks = checker.entries();
    let header = import.header(target_version, &checks);
    let mut all: Vec<_> = checks.iter_mut().collect();
    fold::share(&mut all, &mut check_defaults, "working-dir", Some(".".into()));
    fold::share(&mut all, &mut check_defaults, "timeout", None);
    ["env", "depends"].iter().for_each(|key| fold::share_items(&mut all, &mut check_defaults, key));

    let mut body = vec![("[target-defaults]", target_defaults)];
    let mut add =
        |header, entries: Vec<Table>| body.extend(entries.into_iter().map(|entry| (header, entry)));
    let configured = products.written.iter().map(|file| import.configure_entry(file));
    add("[[configure]]", fold::repeat(configured.collect(), base));
    add("[[generate]]", fold::repeat(import.generator_entries(&products), base));
    add("[[library]]", [prebuilt, fold::repeat(libraries, base)].concat());
    add("[[executable]]", fold::repeat(executables, base));
    add("[[icd]]", icds);
    add("[[copy]]", fold::repeat(copies, base));
    add("[check-defaults]", vec![check_defaults]);
    add("[[check]]", fold::repeat(checks, base));
    add("[[group]]", checker.groups());

    // Only now is it known which probes, trees and options the entries use.
    let probes = import.probe_entries();
    let text = document::render(&body)
        + &document::render(&Vec::from_iter(
            probes.iter().chain(&dependencies).map(|it| ("", it.clone())),
        ));
    let is_hint = |name: &str| {
        dependencies.iter().filter_map(|it| it.get("cmake")?.as_str()).any(|it| {
            name == "CMAKE_PREFIX_PATH"
                || [format!("{it}_DIR"), format!("{it}_ROOT")].contains(&name.into())
        })
    };
    let options = table(
        import
            .path_options
            .iter()
            .filter(|(name, _)| is_hint(name) || text.contains(&format!("{{option:{name}}}")))
            .cloned(),
    );
    dependencies.extend(
        import
            .trees
            .iter()
            .filter(|(name, _)| text.contains(&format!("{{dependency:{name}}}")))
            .map(|(_, entry)| entry.clone()),
    );
    for (name, default) in options
        .iter()
        .filter_map(|(name, it)| Some((name, it.as_str()?)))
        .filter(|(_, it)| it.starts_with('/'))
    {
        import.note(
            cmake.trace.mention_of(default).unwrap_or(&cmake.top()),
            format!("the default of the option {name} is a path of this machine"),
        );
    }

    let mut tables = Vec::from(header);
    tables.push(("[options]", options));
    tables.extend(dependencies.into_iter().map(|entry| ("[[dependency]]", entry)));
    tables.extend(probes.into_iter().map(|entry| ("[[probe]]", entry)).chain(body));
    let manifest = document::render(&tables);
    import.note_omissions(&manifest);
    let mut notes = Vec::from_iter(import.notes.take());
    // Options seldom need action, so they come last.
    notes.sort_by_key(|(_, text)| text.starts_with("the option "));
    let notes = notes.into_iter();
    Ok(Imported {
        manifest,
        notes: notes
            .map(|(place, text)| format!("{}:{}: {text}", import.shown(&place.file), place.line))
            .collect(),
        probes: import.probes.iter().map(|probe| (probe.name.clone(), probe.result)).collect(),
    })
}

//! Finds a manifest's dependencies and runs its probes. This comes first, so that the other entries
//! can test the results in `when`.

use super::dependency::{Declaration, Tree};
use super::load::{Loader, Request, load};
use super::reader::Table;
use super::*;
use crate::error::Result;
use crate::resolve::{self, CmakeTree, Found};
use crate::text;
use std::collections::HashSet;
use std::sync::Arc;
use toml::de::DeTable;

/// Reads the entries at `positions`. Those that cannot be read yet stay there.
fn read_ready<T>(
    root: &Table<'_>,
    key: &'static str,
    positions: &mut Vec<usize>,
    first_error: &mut Option<Error>,
    read: impl Fn(&Table<'_>) -> Result<T>,
) -> Result<Vec<(T, bool)>> {
    let (entries, mut ready) = (root.list(key, Ok)?, Vec::new());
    positions.retain(|position| {
        let mut members = Vec::new();
        let outcome = each::for_each(entries[*position], key, |mut table, _| {
            let active = table.apply_when()?;
            read(&table).map(|member| members.push((member, active)))
        });
        match outcome {
            Ok(_) => ready.extend(members),
            Err(error) => {
                first_error.get_or_insert(error);
                return true;
            }
        }
        false
    });
    Ok(ready)
}

impl Loader<'_> {
    /// An entry may use another's result, so they are read in rounds. A round's probes run in parallel.
    pub(super) fn survey(&mut self, source: &Arc<Source>, document: &DeTable<'_>) -> Result {
        let all = |key| -> Result<Vec<usize>> {
            Ok((0..self.root(source, document).list(key, Ok)?.len()).collect())
        };
        let (mut dependencies, mut probes) = (all("dependency")?, all("probe")?);
        while let waiting @ 1.. = dependencies.len() + probes.len() {
            let (root, mut error) = (self.root(source, document), None);
            let declared =
                read_ready(&root, "dependency", &mut dependencies, &mut error, Declaration::read)?;
            for (declaration, active) in declared {
                self.settle_dependency(declaration, active)?;
            }
            let root = self.root(source, document);
            let asked = read_ready(&root, "probe", &mut probes, &mut error, |table| {
                probe::read(table, &self.entries.dependencies)
            })?;
            self.settle_probes(asked)?;
            if let Some(error) = error.filter(|_| dependencies.len() + probes.len() == waiting) {
                return Err(error);
            }
        }
        Ok(())
    }

    fn settle_probes(&mut self, asked: Vec<((Name, resolve::Probe), bool)>) -> Result {
        let defines = self.request.defines;
        let is_open = |name: &Name, active: bool| active && defines.get(&name.text).is_none();
        let open = asked.iter().filter(|((name, _), active)| is_open(name, *active));
        let open: Vec<_> = open.map(|((_, probe), _)| probe).collect();
        let mut answers = self.request.resolver.probe(&open)?.into_iter();
        for ((name, _), active) in &asked {
            let answer = match is_open(name, *active) {
                true => answers.next().unwrap_or(false),
                false => defines.get(&name.text).is_some_and(is_true),
            };
            self.variables.options.record(name, answer, *active, "the result of a probe")?;
        }
        Ok(())
    }

    fn settle_dependency(&mut self, declaration: Declaration, active: bool) -> Result {
        const HELP: &str = "whether the dependency was found";
        let name = declaration.name.clone();
        if !active {
            self.entries.switched_off.push(name.clone());
            return self.variables.options.record(&name, false, false, HELP);
        }
        let wanted = self.request.defines.get(&name.text).is_none_or(is_true);
        let dependency = declaration.locate(wanted, self.request.resolver)?;
        let tree = match &dependency.provision {
            Provision::Tree(tree) => Ok(tree.directory.clone()),
            Provision::Missing(cause) => Err(cause.clone()),
            _ => Err("it is a system package, which has no source tree".into()),
        };
        self.variables.trees.insert(name.text.clone(), tree);
        let is_found = !matches!(dependency.provision, Provision::Missing(_));
        self.entries.dependencies.push(dependency);
        self.variables.options.record(&name, is_found, true, HELP)
    }

    /// Makes each dependency that a target names an interface library, and opens its source tree.
    pub(super) fn add_dependency_targets(&mut self) -> Result {
        let targets = &self.entries.targets;
        let used: Vec<Name> = targets.iter().flat_map(Target::libraries).cloned().collect();
        let declared = self.entries.dependencies.iter().map(|dependency| &dependency.name);
        let mut known: HashSet<_> =
            declared.chain(targets.iter().map(|target| &target.name)).map(Name::key).collect();
        let platform = &self.request.toolchain.platform;
        for name in &used {
            if let Some(module) = resolve::built_in(&name.text, platform)
                && known.insert(name.key())
            {
                let provision = Provision::Package(Found::plain(module));
                let name = name.clone();
                self.entries.dependencies.push(Dependency { name, is_optional: false, provision });
            }
        }
        let used: HashSet<_> = used.iter().map(Name::key).collect();
        let mut dependencies = std::mem::take(&mut self.entries.dependencies);
        for dependency in dependencies.iter_mut().filter(|it| used.contains(&it.name.text)) {
            if let Provision::Tree(tree) = &dependency.provision {
                dependency.provision = self.open_tree(&dependency.name, tree.clone())?;
            }
            self.entries.targets.push(Target::for_dependency(&dependency.name));
        }
        self.entries.dependencies = dependencies;
        Ok(())
    }

    fn open_tree(&self, name: &Name, tree: Tree) -> Result<Provision> {
        let (request, directory) = (self.request, &tree.directory);
        let (path, lists) = (directory.join(FILE_NAME), directory.join("CMakeLists.txt"));
        if path.is_file() {
            return self.open_project(name, tree, &path);
        }
        if lists.is_file() {
            let Tree { directory, is_pinned, targets, options } = tree;
            let targets = targets.into_iter().map(|target| target.text).collect();
            let tree = CmakeTree { directory, is_pinned, targets, options };
            return Ok(match request.resolver.configure(&name.text, &tree)? {
                Ok(Some(build)) => Provision::Cmake(build),
                Ok(None) => Provision::Package(Found::default()),
                Err(cause) => Provision::Missing(cause),
            });
        }
        if directory.is_dir() && crate::files::entries(directory).is_empty() {
            let cause =
                format!("{directory} is empty; is it a git submodule that was not fetched?");
            return Ok(Provision::Missing(cause));
        }
        // A tree with no build file is a library of headers.
        let headers = Some(directory.join("include")).filter(|path| path.is_dir());
        let compile = vec![format!("-I{}", headers.as_ref().unwrap_or(directory))];
        Ok(Provision::Package(Found::plain(crate::host::Module { compile, ..Default::default() })))
    }

    fn open_project(&self, name: &Name, tree: Tree, path: &camino::Utf8Path) -> Result<Provision> {
        let real = path.canonicalize_utf8().unwrap_or_default();
        if self.request.dependents.contains(&real) {
            return Err(name.at.error(format_args!("{path} depends on itself through this")));
        }
        let flags: Vec<_> =
            tree.options.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let label = real.parent().and_then(|directory| directory.file_name()).unwrap_or_default();
        let build_dir = self.request.resolver.directory_for(label, text::hash((&real, &flags)));
        let manifest = load(&Request {
            path: Some(path),
            build_dir: &build_dir,
            link: Some(self.variables.link),
            defines: &self.request.defines.for_dependency(&flags)?,
            dependents: &[self.request.dependents, &[real]].concat(),
            ..*self.request
        })?;
        let mut libraries = tree.targets;
        if libraries.is_empty() {
            let own = manifest.entries.targets.iter().filter(|target| {
                target.kind != TargetKind::Executable && target.public.dependency.is_none()
            });
            let installs_any = own.clone().any(|target| target.settings.installation.install);
            let offered = own.filter(|it| it.settings.installation.install == installs_any);
            libraries = offered.map(|target| target.name.clone()).collect();
        }
        Ok(Provision::Project { manifest: Box::new(manifest), libraries, build_dir })
    }
}

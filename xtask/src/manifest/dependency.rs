//! `[[dependency]]`: a system package or a source tree that targets name in `libraries`.

use super::reader::{Table, Value};
use super::{Manifest, Name};
use crate::error::Result;
use crate::files;
use crate::host::{Module, Platform};
use crate::resolve::{self, CmakeBuild, CmakePackage, Found, Resolver};
use camino::Utf8PathBuf;

pub struct Dependency {
    pub name: Name,
    pub is_optional: bool,
    pub provision: Provision,
}

/// What a dependency turned out to be on this machine.
pub enum Provision {
    /// It was not found, for this reason.
    Missing(String),
    Package(Found),
    /// A source tree that no target links to, or that has not been looked into yet.
    Tree(Tree),
    Project {
        manifest: Box<Manifest>,
        libraries: Vec<Name>,
        build_dir: Utf8PathBuf,
    },
    Cmake(CmakeBuild),
}

#[derive(Clone)]
pub struct Tree {
    pub directory: Utf8PathBuf,
    /// A git commit never changes, so its files need no watching.
    pub is_pinned: bool,
    pub targets: Vec<Name>,
    pub options: Vec<(String, String)>,
}

/// An entry as it is written.
pub struct Declaration {
    pub name: Name,
    pub is_optional: bool,
    origin: Origin,
}

enum Origin {
    System {
        module: Option<String>,
        package: Option<CmakePackage>,
    },
    /// With `git`, the tree's directory is relative to the checkout.
    Source {
        git: Option<(String, String)>,
        tree: Tree,
    },
}

fn commit(text: &str) -> Result<String, &'static str> {
    match matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(text.to_ascii_lowercase()),
        false => Err("give a commit's full hash, as `git ls-remote URL TAG` prints it; \
                      a branch or a tag could move"),
    }
}

fn options(value: Value<'_>) -> Result<Vec<(String, String)>> {
    let mut options = Vec::new();
    for (name, value) in value.table()?.pairs() {
        options.extend(value.chosen()?.map(Value::text).transpose()?.map(|text| (name.text, text)));
    }
    Ok(options)
}

impl Declaration {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        let name = table.required("name")?.file_name()?;
        let is_optional = table.optional("optional", Value::boolean)?.unwrap_or(false);
        let module = table.optional("pkg-config", Value::text)?;
        let package = table.optional("cmake", Value::text)?;
        let version = table.optional("version", Value::text)?;
        let components = table.list("components", Value::text)?;
        let targets = table.list("targets", Value::name)?;
        let mut options = table.optional("options", options)?.unwrap_or_default();
        let (path, git) = (table.optional("path", Ok)?, table.optional("git", Value::text)?);
        let pinned = table.optional("commit", |value| value.parsed(commit))?;
        table.finish()?;

        let is_tree = path.is_some() || git.is_some();
        let misplaced: &[_] = match (&git, is_tree) {
            (Some(_), _) => &["pkg-config", "cmake", "version", "components"],
            (None, true) => &["pkg-config", "cmake", "version", "components", "commit"],
            (None, false) if module.is_some() && package.is_none() => {
                &["commit", "components", "targets", "options"]
            }
            (None, false) => &["commit"],
        };
        if let Some((key, value)) = misplaced.iter().find_map(|key| Some((key, table.get(key)?))) {
            let error = value.at().error(format_args!("`{key}` has no meaning here"));
            return Err(error.help(
                "a dependency has `pkg-config`, `cmake` or both, or else `path`, or `git` with `commit`"
                    .to_owned(),
            ));
        }
        if is_tree {
            let here = name.at.directory();
            let directory = match (path, &git) {
                (Some(path), Some(_)) => path.inner_path()?,
                (Some(path), None) => files::join(here, path.text()?.replace('\\', "/")),
                (None, _) => Utf8PathBuf::new(),
            };
            let git = match (git, pinned) {
                (Some(url), Some(commit)) if url.contains(':') => Some((url, commit)),
                (Some(path), Some(commit)) => Some((files::join(here, path).into_string(), commit)),
                (Some(_), None) => return Err(name.at.error("`git` needs a `commit`")),
                (None, _) => None,
            };
            let tree = Tree { directory, is_pinned: git.is_some(), targets, options };
            return Ok(Declaration { name, is_optional, origin: Origin::Source { git, tree } });
        }

        // A bare name is looked up both with pkg-config and with CMake.
        let is_bare = module.is_none() && package.is_none();
        let needs_cmake = !components.is_empty() || !targets.is_empty();
        let module = module.or((is_bare && !needs_cmake).then(|| name.text.clone()));
        let module = module.map(|module| match &version {
            Some(version) => resolve::with_version(&module, version),
            None => module,
        });
        let package = package.or(is_bare.then(|| name.text.clone())).map(|name| {
            let hints = ["CMAKE_PREFIX_PATH".into(), format!("{name}_DIR"), format!("{name}_ROOT")];
            let variables = table.scope.variables;
            options.splice(0..0, hints.into_iter().filter_map(|hint| variables.search_hint(hint)));
            let targets = targets.into_iter().map(|target| target.text).collect();
            CmakePackage { name, version, components, targets, options }
        });
        Ok(Declaration { name, is_optional, origin: Origin::System { module, package } })
    }

    /// Finds a package, or fetches a tree. `wanted` is false when `-D` switched it off.
    pub fn locate(self, wanted: bool, resolver: &Resolver<'_>) -> Result<Dependency> {
        let Declaration { name, is_optional, origin } = self;
        let outcome = match origin {
            _ if !wanted => Err(format!("-D{}=OFF switches it off", name.text)),
            Origin::System { module, package } => resolver
                .find(&name.text, module.as_deref(), package.as_ref(), is_optional)?
                .map(Provision::Package),
            Origin::Source { git: Some((url, commit)), mut tree } => {
                resolver.checkout(&url, &commit).map(|checkout| {
                    tree.directory = files::join(&checkout, &tree.directory);
                    Provision::Tree(tree)
                })
            }
            Origin::Source { tree, .. } if tree.directory.is_dir() => Ok(Provision::Tree(tree)),
            Origin::Source { tree, .. } => Err(format!("there is no directory {}", tree.directory)),
        };
        Ok(Dependency { name, is_optional, provision: outcome.unwrap_or_else(Provision::Missing) })
    }
}

/// The flags of a system package, for a probe. One that is missing has none.
pub fn flags_of(name: &Name, dependencies: &[Dependency], platform: &Platform) -> Result<Module> {
    let declared = dependencies.iter().find(|dependency| dependency.name.text == name.text);
    match declared.map(|dependency| &dependency.provision) {
        Some(Provision::Package(found)) => Ok(found.module.clone()),
        Some(Provision::Missing(_)) => Ok(Module::default()),
        Some(_) => Err(name.at.error("a probe runs before any source tree is built")),
        None => resolve::built_in(&name.text, platform).ok_or_else(|| {
            name.at.error(format_args!("there is no dependency named `{}`", name.text))
        }),
    }
}

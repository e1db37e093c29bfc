//! Turns `find_package`, `pkg_check_modules` and fetched sources into dependencies by name.

use super::Import;
use super::document::{Fields, named};
use super::graph::Node;
use super::settings::Settings;
use super::spelling::{is_system, literal};
use super::trace::{Call, Sections};
use crate::error::Result;
use crate::resolve::{CmakePackage, Resolver};
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Command;
use toml::Table;

/// Packages that are tools, or that cacl provides in its own way.
const NOT_LIBRARIES: &str =
    "opencl openclheaders openclicdloader threads openmp pkgconfig git doxygen pythoninterp";
const FIND_KEYWORDS: &str = "EXACT QUIET MODULE CONFIG NO_MODULE REQUIRED COMPONENTS OPTIONAL_COMPONENTS GLOBAL \
    NO_POLICY_SCOPE NAMES CONFIGS HINTS PATHS PATH_SUFFIXES NO_DEFAULT_PATH";

struct Package {
    name: String,
    /// The imported target that stands for it in CMake.
    target: Option<String>,
    settings: Settings,
    entry: Table,
}

/// Whether `own` has what a package is known by: its libraries or, failing those, its directories.
fn shows(own: &Settings, package: &Settings) -> bool {
    let mut libraries = package
        .link
        .iter()
        .filter(|flag| !flag[0].starts_with('-') || flag[0].starts_with("-l"))
        .peekable();
    let has_libraries = libraries.peek().is_some() && libraries.all(|it| own.link.contains(it));
    has_libraries
        || !package.includes.is_empty()
            && package.includes.iter().all(|it| own.includes.contains(it))
}

/// Takes threads and OpenMP out of `settings`, and returns their names.
fn take_built_in(settings: &mut Settings) -> Vec<&'static str> {
    let mut take = |words: &[&str]| {
        let lists = settings.flags.iter_mut().chain([&mut settings.link]);
        let is_listed = |flag: &mut Vec<String>| words.iter().any(|word| flag[0] == *word);
        lists.map(|list| list.extract_if(.., is_listed).count()).sum::<usize>() > 0
    };
    let found = [
        ("threads", take(&["-pthread", "-lpthread"])),
        ("openmp", take(&["-fopenmp", "-fopenmp=libomp", "-lgomp"])),
    ];
    found.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect()
}

impl Import<'_> {
    /// Gives a placeholder to each fetched tree and to each outside path that a `-D` argument named.
    pub(super) fn name_outside_paths(&mut self) {
        let cmake = self.cmake;
        for call in cmake.trace.calls_of("fetchcontent_declare") {
            let sections = Sections::new(
                call.words(),
                "GIT_REPOSITORY URL PATCH_COMMAND GIT_TAG UPDATE_COMMAND SOURCE_DIR",
            );
            let (name, upper) = (call.first().to_lowercase(), call.first().to_uppercase());
            let local = Some(cmake.cached(&format!("FETCHCONTENT_SOURCE_DIR_{upper}")))
                .filter(|it| !it.is_empty());
            let fetched =
                Utf8Path::new(cmake.cached("FETCHCONTENT_BASE_DIR")).join(format!("{name}-src"));
            let directory = local.map_or(fetched, |local| files::join(&cmake.source, local));
            if !directory.is_dir() || self.spelling.path(&directory).starts_with("{dependency:") {
                continue;
            }
            let name = if self.is_taken(&name) { format!("{name}-source") } else { name };
            let mut entry = named(&name);
            let head = Command::new("git")
                .args(["--git-dir", directory.join(".git").as_str(), "rev-parse", "HEAD"])
                .output();
            let head = head
                .ok()
                .filter(|it| it.status.success())
                .map(|it| String::from_utf8_lossy(&it.stdout).trim().to_owned());
            match (local, sections.one("GIT_REPOSITORY").zip(head)) {
                (Some(_), _) => entry.set("path", self.spelling.path(&directory)),
                (None, Some((url, commit))) => {
                    let url = if url.starts_with('/') {
                        self.spelling.path(url.as_ref())
                    } else {
                        literal(&url)
                    };
                    entry.extend([("git".into(), url.into()), ("commit".into(), commit.into())]);
                }
                (None, None) => {
                    entry.set("path", format!("third-party/{name}"));
                    self.note(
                        &call.place,
                        format!("`{name}` does not come from git: unpack it in third-party/{name}"),
                    );
                }
            }
            if local.is_none() && sections.one("PATCH_COMMAND").is_some() {
                self.note(&call.place, format!("the patch to `{name}` is not applied"));
            }
            self.spelling.add_root(&directory, format!("{{dependency:{name}}}"));
            self.trees.push((name, entry));
        }
        for (name, value) in &cmake.given {
            let path = files::absolute(value.as_ref()).unwrap_or_default();
            let is_setting = name.starts_with("FETCHCONTENT_")
                || name.starts_with("CMAKE_") && name != "CMAKE_PREFIX_PATH";
            let is_path = value.contains('/')
                && path.exists()
                && (!is_system(&path)
                    || path.starts_with("/opt")
                    || path.starts_with("/usr/local"));
            if is_setting || !is_path || text::c_identifier(name) != *name {
                continue;
            }
            let is_inside = self.spelling.has_root(&path);
            let default = match is_inside || self.spelling.is_near(&path) {
                true => self.spelling.via_base(&path),
                false => literal(path.as_str()),
            };
            if !is_inside {
                self.spelling.add_root(&path, format!("{{option:{name}}}"));
            }
            self.path_options.push((name.clone(), default));
        }
    }

    /// A name for a dependency that nothing else has.
    fn free_name(&self, wanted: &str, packages: &[Package]) -> String {
        let mut name = wanted
            .to_lowercase()
            .replace("::", "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        while self.is_taken(&name) || packages.iter().any(|it| it.name == name) {
            name += "-package";
        }
        name
    }

    fn pkg_config_package(
        &self,
        call: &Call,
        resolver: &Resolver<'_>,
        known: &[Package],
    ) -> Result<Option<Package>> {
        let keywords =
            "REQUIRED QUIET NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH IMPORTED_TARGET GLOBAL";
        let words = call
            .words()
            .into_iter()
            .skip(1)
            .filter(|word| !keywords.split(' ').any(|it| it == word));
        // pkg-config wants spaces around a comparison.
        let spaced =
            |word: String| match word.find(['<', '>', '=']).zip(word.rfind(['<', '>', '='])) {
                Some((start, end)) => {
                    format!("{} {} {}", &word[..start], &word[start..=end], &word[end + 1..])
                }
                None => word,
            };
        let modules: Vec<_> = words.map(spaced).collect();
        let requests =
            if call.command == "pkg_search_module" { modules } else { vec![modules.join(", ")] };
        for request in requests.iter().filter(|request| *request != "OpenCL") {
            if let Ok(found) = resolver.find("", Some(request), None, false)? {
                let name = self.free_name(call.first(), known);
                let mut entry = named(&name);
                entry.set("pkg-config", request.as_str());
                let (target, settings) = (
                    Some(format!("PkgConfig::{}", call.first())),
                    self.settings_of_module(&found.module),
                );
                return Ok(Some(Package { name, target, settings, entry }));
            }
        }
        Ok(None)
    }

    /// One dependency for each of the package's imported targets that is used, or one for the whole.
    fn cmake_packages(
        &self,
        call: &Call,
        nodes: &[Node<'_>],
        resolver: &Resolver<'_>,
        packages: &mut Vec<Package>,
    ) -> Result {
        let (cmake, package) = (self.cmake, call.first());
        let sections = Sections::new(call.words(), FIND_KEYWORDS);
        let version = sections
            .all("")
            .into_iter()
            .nth(1)
            .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let components = [sections.all("REQUIRED"), sections.all("COMPONENTS")].concat();
        let inner = || cmake.trace.calls.iter().filter(|inner| inner.package() == Some(package));
        let module =
            inner().find(|it| it.is_own && it.place.file.ends_with(format!("Find{package}.cmake")));
        let module_dir = module.map(|call| files::parent(&call.place.file).to_owned());
        let hints =
            ["CMAKE_PREFIX_PATH".to_owned(), format!("{package}_DIR"), format!("{package}_ROOT")];
        let given = cmake.given.iter().filter(|(name, _)| hints.contains(name));
        let given = given.map(|(name, value)| {
            (name.clone(), files::absolute(value.as_ref()).map_or(value.clone(), Into::into))
        });
        // The project itself may have said where to look.
        let own_dir = Some(Utf8PathBuf::from(cmake.cached(&hints[1])))
            .filter(|it| it.starts_with(&cmake.source));
        let own: Vec<_> =
            [("CMAKE_MODULE_PATH".to_owned(), module_dir), (hints[1].clone(), own_dir)]
                .into_iter()
                .filter_map(|(name, path)| Some((name, path?.into_string())))
                .collect();
        let options: Vec<_> = given.chain(own.clone()).collect();

        let is_used = |target: &String| {
            nodes.iter().flat_map(|it| &it.libraries).any(|(name, _)| name == target)
        };
        let imported =
            inner().filter(|it| it.command == "add_library").map(|it| it.first().to_owned());
        let mut targets: Vec<_> = imported.filter(is_used).map(Some).collect();
        targets.retain(|target| packages.iter().all(|known| known.target != *target));
        if targets.is_empty()
            && packages.iter().all(|known| known.entry.get("cmake") != Some(&package.into()))
        {
            targets.push(None);
        }
        let is_only = targets.len() == 1;
        for target in targets {
            let (name, version, components, options) =
                (package.to_owned(), version.clone(), components.clone(), options.clone());
            let request = CmakePackage {
                name,
                version,
                components,
                targets: Vec::from_iter(target.clone()),
                options,
            };
            let Ok(found) = resolver.find("", None, Some(&request), false)? else {
                continue;
            };
            let name =
                self.free_name(target.as_deref().filter(|_| !is_only).unwrap_or(package), packages);
            let mut entry = named(&name);
            entry.set("cmake", package);
            entry.set_some("version", request.version);
            entry.set_list("components", request.components);
            entry.set_list(
                "targets",
                request.targets.into_iter().filter(|it| *it != format!("{package}::{package}")),
            );
            let spelled = own.iter().map(|(name, path)| (name.as_str(), self.spelling.text(path)));
            entry.set_some("options", (!own.is_empty()).then(|| super::document::table(spelled)));
            packages.push(Package {
                name,
                target,
                settings: self.settings_of_module(&found.module),
                entry,
            });
        }
        Ok(())
    }

    /// Puts packages in place of their flags, and returns the entries of those that are used.
    pub(super) fn use_packages(
        &self,
        nodes: &mut [Node<'_>],
        resolver: &Resolver<'_>,
    ) -> Result<Vec<Table>> {
        let mut packages = Vec::new();
        for call in self.cmake.trace.calls_of("find_package pkg_check_modules pkg_search_module") {
            match call.command.as_str() {
                _ if call.package().is_some() || !call.is_own => {}
                "find_package"
                    if NOT_LIBRARIES.split(' ').any(|it| it.eq_ignore_ascii_case(call.first())) => {
                }
                "find_package" => self.cmake_packages(call, nodes, resolver, &mut packages)?,
                _ => packages.extend(self.pkg_config_package(call, resolver, &packages)?),
            }
        }
        let own_names: Vec<_> = nodes.iter().map(|node| node.name.clone()).collect();
        for node in nodes.iter_mut() {
            for (name, is_public) in std::mem::take(&mut node.libraries) {
                let package =
                    packages.iter().find(|package| package.target.as_ref() == Some(&name));
                match package {
                    _ if own_names.contains(&name) => node.use_library(&name, is_public),
                    Some(package) => node.use_library(&package.name, is_public),
                    None if name == "Threads::Threads" => node.use_library("threads", is_public),
                    // Anything else is on the command lines.
                    None => {}
                }
            }
            for package in &packages {
                let (is_public, is_private) = (
                    shows(&node.public, &package.settings),
                    shows(&node.private, &package.settings),
                );
                let is_named = |name: &str| node.libraries.iter().any(|(known, _)| known == name);
                if is_named(&package.name)
                    || package.target.is_none() && (is_public || is_private)
                    || package.entry.contains_key("pkg-config") && (is_public || is_private)
                {
                    node.use_library(&package.name, is_public);
                    node.public.subtract(&package.settings);
                    node.private.subtract(&package.settings);
                }
            }
            for (names, is_public) in
                [(take_built_in(&mut node.public), true), (take_built_in(&mut node.private), false)]
            {
                names.into_iter().for_each(|name| node.use_library(name, is_public));
            }
        }
        let is_used = |package: &Package| {
            nodes.iter().flat_map(|it| &it.libraries).any(|(name, _)| *name == package.name)
        };
        Ok(packages.into_iter().filter(is_used).map(|package| package.entry).collect())
    }
}

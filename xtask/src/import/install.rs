//! CMake's install rules.

use super::Import;
use super::copies::Copy;
use super::trace::{Call, Place, Sections};
use crate::cmake::file_api::{Directory, InstalledPath, Installer};
use crate::{files, os};
use camino::{Utf8Path, Utf8PathBuf};
use regex_automata::hybrid::regex::Regex;
use std::collections::HashMap;

const DIRECTORY_KEYWORDS: &str = "DIRECTORY DESTINATION TYPE COMPONENT FILES_MATCHING PATTERN REGEX EXCLUDE \
PERMISSIONS FILE_PERMISSIONS DIRECTORY_PERMISSIONS USE_SOURCE_PERMISSIONS CONFIGURATIONS OPTIONAL MESSAGE_NEVER";

pub struct InstalledTarget {
    pub component: String,
    /// Of a program that does not go in `bin`.
    pub directory: Option<Utf8PathBuf>,
}

fn component(installer: &Installer) -> String {
    if installer.component == "Unspecified" {
        "project".into()
    } else {
        installer.component.clone()
    }
}

impl Import<'_> {
    fn installers(&self) -> impl Iterator<Item = (&Installer, Place)> {
        // A bundled loader is not installed, so nor are the files that describe it.
        let loaders: Vec<_> = self
            .cmake
            .model
            .targets
            .iter()
            .filter(|it| self.is_opencl(&it.name) && it.name != "CL" && it.name != "CL-static")
            .collect();
        let is_kept = move |directory: &&Directory| {
            loaders.iter().all(|it| it.paths.source != directory.paths.source)
        };
        self.cmake.model.directories.iter().filter(is_kept).flat_map(|directory| {
            directory
                .installers
                .iter()
                .map(|it| (it, self.cmake.place_of(&directory.backtrace_graph, it.backtrace)))
        })
    }

    /// Each source, with its path below the destination.
    fn installed_paths(&self, installer: &Installer) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
        let pair = |path: &InstalledPath| match path {
            InstalledPath::Plain(from) => {
                (files::join(&self.cmake.source, from), from.file_name().unwrap_or_default().into())
            }
            InstalledPath::Renamed { from, to } => {
                (files::join(&self.cmake.source, from), to.clone())
            }
        };
        // `install(DIRECTORY DESTINATION …)` has one empty path.
        let is_given = |path: &&InstalledPath| match path {
            InstalledPath::Plain(from) | InstalledPath::Renamed { from, .. } => from != "",
        };
        installer.paths.iter().filter(is_given).map(pair).collect()
    }

    fn install_call(&self, place: &Place) -> Option<&Call> {
        self.cmake.trace.calls_of("install").find(|call| call.place == *place)
    }

    pub(super) fn is_installed_directory(&self, path: &Utf8Path) -> bool {
        let installers = self.cmake.model.directories.iter().flat_map(|it| &it.installers);
        let mut installed =
            installers.filter(|it| it.kind == "directory").flat_map(|it| self.installed_paths(it));
        path.starts_with(&self.cmake.build) && installed.any(|(from, _)| from == path)
    }

    /// Relative to the prefix. None if it lies outside.
    fn destination(&self, installer: &Installer) -> Option<Utf8PathBuf> {
        let prefixes =
            [self.cmake.prefix.as_path(), self.cmake.cached("CMAKE_INSTALL_PREFIX").into()];
        let path = Utf8Path::new(&installer.destination);
        let inner =
            prefixes.iter().find_map(|prefix| path.strip_prefix(prefix).ok()).unwrap_or(path);
        let inner = files::join("".into(), inner);
        // cacl has one directory for libraries.
        let inner = inner
            .strip_prefix("lib64")
            .map_or(inner.clone(), |rest| files::join("lib".into(), rest));
        files::stays_inside(&inner).then_some(inner)
    }

    /// By name.
    pub(super) fn installed_targets(&self) -> HashMap<String, InstalledTarget> {
        let mut components = HashMap::new();
        for (installer, place) in self.installers().filter(|(it, _)| it.kind == "target") {
            let Some(target) =
                self.cmake.model.targets.iter().find(|it| it.id == installer.target_id)
            else {
                continue;
            };
            let usual = if target.kind == "EXECUTABLE" { "bin" } else { "lib" };
            let destination = self.destination(installer);
            let directory = destination.clone().filter(|it| usual == "bin" && it != usual);
            if destination.is_none_or(|it| it != usual)
                && directory.is_none()
                && !self.is_opencl(&target.name)
            {
                self.note(
                    &place,
                    format!(
                        "what this installs goes in {usual}, not in {}",
                        self.shown(installer.destination.as_ref())
                    ),
                );
            }
            let installed = InstalledTarget { component: component(installer), directory };
            components.entry(target.name.clone()).or_insert(installed);
        }
        // The File API leaves out interface libraries, which have no file.
        for call in self.cmake.trace.calls_of("install").filter(|call| call.first() == "TARGETS") {
            let is_interface =
                |name: &String| self.cmake.trace.property(name, "TYPE") == "INTERFACE_LIBRARY";
            components.extend(call.words().into_iter().filter(is_interface).map(|name| {
                (name, InstalledTarget { component: "project".into(), directory: None })
            }));
        }
        components
    }

    /// Applies the `PATTERN`s and `REGEX`es of the `install(DIRECTORY)` at `place`, which only the trace has.
    fn filtered(&self, place: &Place, from: &Utf8Path) -> Option<Vec<Utf8PathBuf>> {
        let sections = Sections::new(self.install_call(place)?.words(), DIRECTORY_KEYWORDS);
        let matches = |keyword: &str, pattern: &str, path: &Utf8Path| match keyword {
            "PATTERN" => glob::Pattern::new(&format!("*/{pattern}"))
                .is_ok_and(|it| it.matches(path.as_str())),
            _ => {
                let regex = Regex::new(&super::regex::translate(pattern));
                regex.is_ok_and(|it| it.is_match(&mut it.create_cache(), path.as_str()))
            }
        };
        let any_rule = |excludes: bool, path: &Utf8Path| {
            sections.0.iter().enumerate().any(|(at, (keyword, words))| {
                let is_exclusion =
                    sections.0.get(at + 1).is_some_and(|(next, _)| *next == "EXCLUDE");
                matches!(*keyword, "PATTERN" | "REGEX")
                    && is_exclusion == excludes
                    && words.iter().any(|it| matches(keyword, it, path))
            })
        };
        let all = files::below(from, &|_| true);
        let mut chosen = files::below(from, &|directory| !any_rule(true, directory));
        chosen.retain(|file| {
            !any_rule(true, file) && (!sections.has("FILES_MATCHING") || any_rule(false, file))
        });
        (chosen != all).then_some(chosen)
    }

    /// `will_exist` tells whether the build makes a file or a directory.
    pub(super) fn installed_files(&self, will_exist: &dyn Fn(&Utf8Path) -> bool) -> Vec<Copy> {
        let mut copies = Vec::new();
        let package = format!(
            "cacl writes the CMake package `{}` in place of the project's own",
            self.name()
        );
        for (installer, place) in self.installers() {
            match (installer.kind.as_str(), self.destination(installer)) {
                ("target", _) => {}
                _ if installer.is_exclude_from_all => {
                    self.note(&place, "this rule is left out, as a default install skips it")
                }
                ("export", _) => self.note_once(&place, &package),
                ("file" | "directory" | "fileSet", Some(destination)) => {
                    let paths = self.installed_paths(installer);
                    if paths.is_empty() {
                        self.note(
                            &place,
                            format!("the empty directory {destination} is not installed"),
                        );
                    }
                    let is_program =
                        self.install_call(&place).is_some_and(|it| it.first() == "PROGRAMS");
                    for (from, name) in paths {
                        let to = files::join(&self.cmake.build.join(&destination), name);
                        let is_package = from.starts_with(&self.cmake.build)
                            && from.extension() == Some("cmake");
                        let mut found = match self.filtered(&place, &from).filter(|_| from.is_dir())
                        {
                            _ if is_package => {
                                self.note_once(&place, &package);
                                continue;
                            }
                            _ if !will_exist(&from) => {
                                if !installer.is_optional {
                                    self.note(&place, format!("{} is not installed, as nothing in the manifest makes it", self.shown(&from)));
                                }
                                continue;
                            }
                            Some(chosen) => chosen
                                .iter()
                                .flat_map(|file| {
                                    Copy::of(file, &to.join(files::relative(file, &from)))
                                })
                                .collect(),
                            None => Copy::of(&from, &to),
                        };
                        for copy in &mut found {
                            copy.component = Some(component(installer));
                            copy.is_executable =
                                is_program && !os::is_executable(from.as_std_path());
                        }
                        copies.extend(found);
                    }
                }
                ("file" | "directory" | "fileSet", None) => self.note(
                    &place,
                    format!(
                        "nothing is installed in {}, which is outside the prefix",
                        installer.destination
                    ),
                ),
                (kind, _) => self
                    .note(&place, format!("this install rule, of the kind `{kind}`, is left out")),
            }
        }
        copies
    }
}

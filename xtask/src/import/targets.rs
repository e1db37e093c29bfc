//! The entries of libraries and executables, and the defaults that they share.

use super::Import;
use super::commands::Trigger;
use super::document::{Fields, named, table};
use super::graph::Node;
use super::install::InstalledTarget;
use super::patterns::shorten;
use super::products::Products;
use super::settings::{Flag, Include, Settings, clash};
use super::spelling::literal;
use super::written::is_code;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::HashMap;
use toml::{Table, Value};

const VERSION_DEFINE: &str = "CL_TARGET_OPENCL_VERSION=";
const STANDARD_KEYS: [(&str, &str); 2] = [("c-standard", "11"), ("cxx-standard", "17")];

/// What `[target-defaults]` holds.
#[derive(Default)]
pub struct Shared {
    settings: Settings,
    libraries: Vec<String>,
    languages: [bool; 2],
}

/// The text of `NAME="text"`, if it needs no escapes.
fn string_define(define: &str) -> Option<(&str, &str)> {
    let (name, value) = define.split_once('=')?;
    let text = value.strip_prefix('"')?.strip_suffix('"')?;
    (crate::text::c_identifier(name) == name && !text.contains(['"', '\\'])).then_some((name, text))
}

/// Decides which targets use OpenCL, and takes out their `CL_TARGET_OPENCL_VERSION` if they agree on
/// it. Returns the value of `target-version`.
pub fn settle_opencl(nodes: &mut [Node<'_>]) -> Value {
    let version = |node: &Node<'_>| {
        node.private.defines.iter().rev().find(|it| it.starts_with(VERSION_DEFINE)).cloned()
    };
    // An archive goes with its users, although it may not name OpenCL itself.
    for at in (0..nodes.len()).filter(|at| !nodes[*at].is_linked()).collect::<Vec<_>>() {
        let uses =
            |node: &&Node<'_>| node.libraries.iter().any(|(name, _)| *name == nodes[at].name);
        let mut users = nodes.iter().filter(uses).peekable();
        let agrees =
            version(&nodes[at]).is_some() || nodes.iter().all(|node| version(node).is_none());
        nodes[at].has_opencl |=
            agrees && users.peek().is_some() && users.all(|user| user.has_opencl);
    }
    let versions: Vec<_> =
        nodes.iter().filter(|node| node.has_opencl && node.is_compiled()).map(version).collect();
    let Some(Some(first)) = versions.first().filter(|_| versions.iter().all(Option::is_some))
    else {
        return if versions.is_empty() { 300.into() } else { "none".into() };
    };
    let count = |wanted: &&String| versions.iter().flatten().filter(|it| it == wanted).count();
    let usual = versions.iter().flatten().max_by_key(count).unwrap_or(first);
    match usual[VERSION_DEFINE.len()..].parse::<i64>() {
        Ok(number @ (100 | 110 | 120 | 200 | 210 | 220 | 300)) => {
            for node in nodes.iter_mut().filter(|node| node.has_opencl) {
                node.private.defines.retain(|define| define != usual);
                node.public.defines.retain(|define| define != usual);
            }
            number.into()
        }
        _ => "none".into(),
    }
}

/// Whether the order of two flags may matter, as it does for `-O0` and `-O2`, or `-Wall` and `-Wno-unused`.
fn interact(first: &Flag, second: &Flag) -> bool {
    let family =
        |flag: &Flag| match flag[0].split('=').next().unwrap_or_default().replace("no-", "") {
            word if word == "-Werror" || word.starts_with("-f") => word,
            word => word.chars().take(2).collect(),
        };
    family(first) == family(second)
}

/// The items of all the lists that can go in front without overtaking one that they interact with.
fn leading<T: Clone + PartialEq>(lists: &[&[T]], interact: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let mut moved: Vec<T> = Vec::new();
    for item in lists.first().copied().unwrap_or_default() {
        let may_move = |list: &&[T]| {
            let mut earlier = list.iter().take_while(|earlier| *earlier != item);
            list.contains(item)
                && earlier.all(|earlier| moved.contains(earlier) || !interact(earlier, item))
        };
        if lists.iter().all(may_move) {
            moved.push(item.clone());
        }
    }
    moved
}

/// Moves what all the compiled targets have out of them.
pub fn take_shared(nodes: &mut [Node<'_>]) -> Shared {
    let is_leaf = |name: &String| {
        nodes
            .iter()
            .filter(|it| it.name == *name)
            .flat_map(|it| &it.libraries)
            .all(|(used, _)| nodes.iter().all(|it| it.name != *used))
    };
    let compiled: Vec<_> = nodes.iter().filter(|node| node.is_compiled()).collect();
    let Some(last) = compiled.last().filter(|_| compiled.len() > 1) else {
        return Shared::default();
    };
    let mut shared = Shared { settings: last.private.clone(), ..Shared::default() };
    let all = |test: &dyn Fn(&Settings) -> bool| compiled.iter().all(|node| test(&node.private));
    // The defaults come first on a command line, so nothing may overtake what it could override.
    let includes: Vec<_> = compiled.iter().map(|node| &node.private.includes[..]).collect();
    shared.settings.includes =
        leading(&includes, |earlier, later| clash(&earlier.path, &later.path));
    shared.settings.defines.retain(|it| all(&|own| own.defines.contains(it)));
    for language in 0..2 {
        let users = compiled.iter().filter(|node| node.languages[language].is_some());
        let lists: Vec<_> = users.map(|node| &node.private.flags[language][..]).collect();
        shared.languages[language] = !lists.is_empty();
        shared.settings.flags[language] = leading(&lists, interact);
    }
    let is_ordered = |flag: &Flag| {
        flag[0].starts_with("-Wl,") && flag[0].contains("archive") || !flag[0].starts_with('-')
    };
    shared.settings.link.retain(|it| !is_ordered(it) && all(&|own| own.link.contains(it)));
    // A library that is among the defaults inherits none of them, and so need not have them.
    let names = last.libraries.iter().map(|(name, _)| name.clone());
    let mut names: Vec<_> = names.filter(|name| compiled.len() > 2 && is_leaf(name)).collect();
    while let Some(position) = names.iter().position(|name| {
        let others = compiled.iter().filter(|node| !names.contains(&node.name));
        !{ others }.all(|node| node.libraries.contains(&(name.clone(), false)))
    }) {
        names.remove(position);
    }
    shared.libraries = names;
    for node in nodes.iter_mut().filter(|node| node.is_compiled()) {
        node.private.includes.retain(|it| !shared.settings.includes.contains(it));
        node.private.subtract(&Settings { includes: Vec::new(), ..shared.settings.clone() });
        if !shared.libraries.contains(&node.name) {
            node.libraries.retain(|(name, _)| !shared.libraries.contains(name));
        }
    }
    shared
}

/// Writes targets as entries.
pub struct Writer<'w> {
    pub import: &'w Import<'w>,
    pub products: &'w Products,
    pub shared: &'w Shared,
    pub installed: HashMap<String, InstalledTarget>,
}

impl Writer<'_> {
    /// The directories that stand for one of CMake's. One that will hold nothing is dropped.
    fn include_directories(&self, include: &Include) -> Option<String> {
        let (import, path) = (self.import, &include.path);
        if import.is_source(path) {
            // OpenCL's headers come from the system, wherever CMake found them on this machine.
            let is_opencl = path.join("CL/cl.h").exists()
                && !import.spelling.has_root(path)
                && !import.spelling.is_near(path);
            return (!is_opencl).then(|| import.spelling.path(path));
        }
        self.products.below(path).next().filter(|_| path.starts_with(&import.cmake.build))?;
        match files::relative(path, &import.cmake.build).as_str() {
            _ if !self.products.uses_generated_dir => Some(import.spelling.path(path)),
            _ if !self.products.below(path).any(|file| is_code(file)) => {
                Some(import.spelling.path(path))
                    .filter(|_| self.products.below(path).any(|it| it.extension() == Some("cl")))
            }
            "." => None,
            inner => Some(format!("{{build-dir}}/generated/{}", literal(inner))),
        }
    }

    /// `prefix` is `public-` or empty. `languages` are those that the settings apply to.
    fn write_settings(
        &self,
        entry: &mut Table,
        settings: &Settings,
        prefix: &str,
        languages: [bool; 2],
    ) {
        let (import, key) = (self.import, |name: &str| format!("{prefix}{name}"));
        for (name, is_system) in [("includes", false), ("system-includes", true)] {
            let chosen = settings.includes.iter().filter(|include| include.is_system == is_system);
            entry.set_list(
                &key(name),
                chosen.filter_map(|include| self.include_directories(include)),
            );
        }
        let plain = settings.defines.iter().filter(|define| string_define(define).is_none());
        entry.set_list(&key("defines"), plain.map(|define| import.guarded(define, false)));
        let strings = settings.defines.iter().filter_map(|define| string_define(define));
        let strings = table(strings.map(|(name, text)| (name, import.spelling.text(text))));
        entry.set_some(&key("string-defines"), Some(strings).filter(|it| !it.is_empty()));

        let words = |language: usize| {
            settings.flags[language]
                .iter()
                .flatten()
                .map(move |it| import.guarded(it, language == 1))
        };
        // `flags` come before the defaults' `c-flags` and `cxx-flags`, which they may have to override.
        let [shared_c, shared_cxx] = &self.shared.settings.flags;
        let may_merge = shared_c == shared_cxx || self.shared.languages != [true, true];
        match languages {
            [true, true] if may_merge && settings.flags[0] == settings.flags[1] => {
                entry.set_list(&key("flags"), words(1))
            }
            [true, false] | [false, true] if may_merge => {
                entry.set_list(&key("flags"), words(usize::from(languages[1])))
            }
            _ => {
                entry.set_list(&key("c-flags"), words(0));
                entry.set_list(&key("cxx-flags"), words(1));
            }
        }
        let is_ordered = settings.link.iter().any(|flag| {
            flag[0].contains("-Bstatic")
                || flag[0].contains("-group")
                || flag[0].contains("whole-archive")
        });
        let (named, others): (Vec<_>, Vec<_>) =
            settings.link.iter().partition(|flag| flag[0].starts_with("-l") && !is_ordered);
        entry.set_list(&key("system-libraries"), named.iter().map(|flag| literal(&flag[0][2..])));
        entry.set_list(
            &key("link-flags"),
            others.into_iter().flatten().map(|word| import.spelling.text(word)),
        );
    }

    pub fn defaults(&self) -> Table {
        let mut entry = Table::new();
        self.write_settings(&mut entry, &self.shared.settings, "", self.shared.languages);
        entry.set_list("libraries", self.shared.libraries.clone());
        entry
    }

    fn sources(&self, node: &Node<'_>) -> Vec<Value> {
        let import = self.import;
        // A pattern may cover the special sources too, as their own items only add settings.
        let all = [
            node.sources.clone(),
            node.special_sources.iter().flat_map(|it| it.files.clone()).collect(),
        ]
        .concat();
        let [plain, wide] = [&node.sources, &all]
            .map(|paths| shorten(paths, &import.spelling, &import.cmake.build));
        let mut items: Vec<Value> = if wide.len() < plain.len() { wide } else { plain }
            .into_iter()
            .map(Into::into)
            .collect();
        for special in &node.special_sources {
            let (mut item, (language, is_stated)) = (Table::new(), special.language);
            item.set("files", shorten(&special.files, &import.spelling, &import.cmake.build));
            item.set_some("language", is_stated.then_some(["c", "c++"][language]));
            let mut compiling = special.settings.clone();
            let flags = std::mem::take(&mut compiling.flags[language]);
            self.write_settings(&mut item, &compiling, "", [false, false]);
            item.set_list(
                "flags",
                flags.iter().flatten().map(|it| import.guarded(it, language == 1)),
            );
            items.push(item.into());
        }
        items
    }

    /// CMake's directory for a program that may look for files beside itself, or whose name is taken.
    fn output_dir(&self, node: &Node<'_>, file: &Utf8Path) -> Option<Utf8PathBuf> {
        let (cmake, directory) = (self.import.cmake, files::parent(file));
        let is_near = |path: &&Utf8PathBuf| {
            let mut between = path.ancestors().take_while(|it| *it != directory);
            !between.any(|it| cmake.model.directories.iter().any(|other| other.paths.build == it))
        };
        let is_data = |path: &Utf8PathBuf| {
            !is_code(path) && !matches!(path.extension(), Some("pc" | "log" | "cmake"))
        };
        let has_twin = self.import.built.iter().any(|(other, it)| {
            it.kind == "EXECUTABLE" && it.name != node.name && other.file_name() == file.file_name()
        });
        let is_scripted = self.import.scripts_mention(file)
            || cmake.tests.tests.iter().any(|test| {
                let names_directory = test.command.iter().any(|word| word == directory);
                let script = || self.import.script_of(&test.command, &[], &test.directory());
                names_directory || test.directory() == directory && script().is_open_ended
            });
        let inner = directory.strip_prefix(&cmake.build).ok().filter(|inner| *inner != "bin")?;
        let is_needed =
            has_twin || is_scripted || self.products.below(directory).filter(is_near).any(is_data);
        is_needed.then(|| if inner == "" { ".".into() } else { inner.into() })
    }

    fn write_file_names(&self, entry: &mut Table, node: &Node<'_>) {
        let Some(file) = self.import.artifact(&node.name).filter(|_| node.kind != "OBJECT_LIBRARY")
        else {
            return;
        };
        let name = file.file_name().unwrap_or_default();
        if node.kind == "EXECUTABLE" {
            entry.set_some("output-name", Some(literal(name)).filter(|name| *name != node.name));
            return entry.set_some(
                "output-dir",
                self.output_dir(node, file).map(|it| literal(it.as_str())),
            );
        }
        let stem = name
            .strip_prefix("lib")
            .and_then(|it| it.strip_suffix(".so").or(it.strip_suffix(".a")));
        // All libraries share one directory.
        let has_twin =
            self.import.built.keys().any(|other| *other != file && other.ends_with(name));
        let stem = stem.filter(|stem| !has_twin || *stem == node.name);
        if stem.is_none() {
            let text = format!("`{0}` is built as lib{0}, not as {name}", node.name);
            self.import.note(&node.place, text);
        }
        entry.set_some("output-name", stem.filter(|stem| *stem != node.name).map(literal));
        let number = |key| {
            Some(self.import.cmake.trace.property(&node.name, key)).filter(|it| {
                node.kind == "SHARED_LIBRARY"
                    && it.split('.').all(|part| part.parse::<u32>().is_ok())
            })
        };
        let (version, soversion) = (number("VERSION"), number("SOVERSION").or(number("VERSION")));
        entry.set_some("version", version);
        entry.set_some(
            "soversion",
            soversion
                .filter(|it| version.and_then(|version| version.split('.').next()) != Some(it)),
        );
    }

    fn depends(&self, node: &Node<'_>) -> Vec<String> {
        let (import, products) = (self.import, self.products);
        // A compiled source is waited for anyway.
        let is_compiled = |path: &&Utf8PathBuf| {
            node.sources.contains(path)
                || node.special_sources.iter().any(|it| it.files.contains(path))
        };
        let needed = import.files_needed_by(node);
        let mut names = products.making(needed.iter().filter(|path| !is_compiled(path)));
        names.extend(
            import
                .manual_dependencies(&node.name)
                .iter()
                .flat_map(|name| products.for_target(name, 0)),
        );
        // A command that needs the target's own file cannot come before it.
        let own_file = import.artifact(&node.name).map(ToString::to_string).unwrap_or_default();
        let needs_it = |name: &String| {
            products
                .generators
                .iter()
                .filter(|it| it.name == *name)
                .flat_map(|it| it.rule.commands.iter().flatten())
                .any(|word| *word == own_file)
        };
        names.extend(
            products
                .triggered(|it| *it == Trigger::Before(node.name.clone()))
                .into_iter()
                .filter(|name| !needs_it(name)),
        );
        let includes = node
            .private
            .includes
            .iter()
            .chain(&node.public.includes)
            .chain(&self.shared.settings.includes);
        names.extend(
            products.copies_of(
                includes
                    .flat_map(|it| products.below(&it.path))
                    .filter(|it| is_code(it) || it.is_dir())
                    .filter(|it| products.written.iter().all(|file| file.path != **it)),
            ),
        );
        let is_known = |name: &String| {
            import.cmake.trace.property(name, "TYPE") != "UTILITY"
                || products.generators.iter().any(|it| it.name == *name)
        };
        names.retain(|name| {
            is_known(name)
                && !import.is_opencl(name)
                && node.libraries.iter().all(|(library, _)| library != name)
        });
        super::unique(names)
    }

    /// Keys that `[target-defaults]` may give are always written, for `fold` to thin out.
    pub fn entry(&self, node: &Node<'_>) -> Table {
        let mut entry = named(&node.name);
        let kinds = [
            ("SHARED", "shared"),
            ("MODULE", "shared"),
            ("OBJECT", "object"),
            ("INTERFACE", "interface"),
        ];
        entry.set_some(
            "kind",
            kinds.iter().find(|(start, _)| node.kind.starts_with(start)).map(|(_, kind)| *kind),
        );
        self.write_file_names(&mut entry, node);
        entry.set_list("sources", self.sources(node));
        self.write_settings(
            &mut entry,
            &node.private,
            "",
            node.languages.each_ref().map(Option::is_some),
        );
        self.write_settings(&mut entry, &node.public, "public-", [true, true]);
        for (key, wanted) in [("libraries", false), ("public-libraries", true)] {
            entry.set_list(
                key,
                node.libraries
                    .iter()
                    .filter(|(_, is_public)| *is_public == wanted)
                    .map(|(name, _)| name.as_str()),
            );
        }
        for (standard, (key, usual)) in node.languages.iter().zip(STANDARD_KEYS) {
            let short = |standard: &Option<String>| {
                standard
                    .as_deref()
                    .map_or(usual, |it| it.trim_start_matches("gnu").trim_start_matches("++"))
                    .to_owned()
            };
            let value = |standard: String| {
                standard
                    .parse::<i64>()
                    .ok()
                    .filter(|_| !standard.starts_with('0'))
                    .map_or(Value::from(standard), Value::from)
            };
            entry.set_some(key, standard.as_ref().map(short).map(value));
        }
        entry.set_some("link", (node.target.is_some() && !node.has_opencl).then_some("none"));
        entry.set_list("depends", self.depends(node));
        let is_excluded = !self.import.is_built_by_default(&node.name);
        entry.set_some("default", (is_excluded && node.target.is_some()).then_some(false));
        if node.kind != "OBJECT_LIBRARY" {
            let installed = self.installed.get(&node.name);
            entry.set("install", installed.is_some());
            entry.set_some("component", installed.map(|it| it.component.clone()));
            let directory = installed.and_then(|it| it.directory.as_ref());
            let spell = |it: &Utf8PathBuf| if it == "" { ".".into() } else { literal(it.as_str()) };
            entry.set_some("install-dir", directory.map(spell));
        }
        entry
    }
}

/// Moves the usual standards and install settings to `defaults`. Copies inherit the latter too.
pub fn share_values<'t>(
    targets: &'t mut [Table],
    copies: impl Iterator<Item = &'t mut Table>,
    defaults: &mut Table,
) {
    let mut entries: Vec<_> = targets.iter_mut().collect();
    for (key, usual) in STANDARD_KEYS {
        super::fold::share(&mut entries, defaults, key, usual.parse::<i64>().ok().map(Into::into));
    }
    let is_built = |entry: &&mut &mut Table| entry.get("kind") != Some(&"interface".into());
    let mut built: Vec<_> = entries.iter_mut().filter(is_built).map(|entry| &mut **entry).collect();
    super::fold::share(&mut built, defaults, "link", None);
    entries.extend(copies);
    super::fold::share(&mut entries, defaults, "install", Some(true.into()));
    super::fold::share(&mut entries, defaults, "component", Some("project".into()));
}

impl Import<'_> {
    /// Makes an entry for each library that is linked by its path, which also gives its run path.
    pub(super) fn imported_libraries(&self, nodes: &mut [Node<'_>]) -> Vec<Table> {
        let mut found: Vec<(String, Utf8PathBuf)> = Vec::new();
        for node in nodes {
            for is_public in [true, false] {
                let settings = if is_public { &mut node.public } else { &mut node.private };
                if settings.link.iter().any(|flag| flag[0].contains("whole-archive")) {
                    continue;
                }
                let is_library = |flag: &mut Flag| {
                    flag[0].starts_with('/')
                        && self.is_source(flag[0].as_ref())
                        && (flag[0].ends_with(".a") || flag[0].contains(".so"))
                };
                let paths: Vec<_> = settings
                    .link
                    .extract_if(.., is_library)
                    .map(|flag| Utf8PathBuf::from(&flag[0]))
                    .collect();
                settings.link.retain(|flag| {
                    paths
                        .iter()
                        .all(|path| flag[0] != format!("-Wl,-rpath,{}", files::parent(path)))
                });
                for path in paths {
                    let mut name = path
                        .file_name()
                        .and_then(|it| it.trim_start_matches("lib").split('.').next())
                        .unwrap_or_default()
                        .to_owned();
                    while self.is_taken(&name)
                        || found.iter().any(|(other, known)| *other == name && *known != path)
                    {
                        name += "-prebuilt";
                    }
                    node.use_library(&name, is_public);
                    found.extend(Some((name, path)).filter(|it| !found.contains(it)));
                }
            }
        }
        found
            .iter()
            .map(|(name, path)| {
                table([("name", name.clone()), ("imported", self.spelling.path(path))])
            })
            .collect()
    }
}

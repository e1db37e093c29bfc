//! The project's targets, their libraries, and which settings are each one's own.
//!
//! CMake reports only the final command lines. A library's public settings are what an empty program
//! gets by linking to it, and a target's private ones are the rest of its own command lines.

use super::Import;
use super::settings::{LANGUAGES, Settings};
use super::trace::{Place, split_list};
use crate::cmake::file_api::Target;
use crate::graph;
use crate::plan::Language;
use camino::Utf8PathBuf;
use std::collections::HashMap;

pub struct Node<'a> {
    pub name: String,
    /// CMake's, such as `STATIC_LIBRARY`.
    pub kind: &'a str,
    /// None for an interface library.
    pub target: Option<&'a Target>,
    pub place: Place,
    pub sources: Vec<Utf8PathBuf>,
    pub special_sources: Vec<SpecialSources>,
    /// Which of `LANGUAGES` it has, each with its standard.
    pub languages: [Option<Option<String>>; 2],
    pub private: Settings,
    pub public: Settings,
    /// The project's libraries and packages by name, each with whether it is public.
    pub libraries: Vec<(String, bool)>,
    pub has_opencl: bool,
}

pub struct SpecialSources {
    pub files: Vec<Utf8PathBuf>,
    pub settings: Settings,
    /// An index into `LANGUAGES`, and whether the files' extension says otherwise.
    pub language: (usize, bool),
}

impl Node<'_> {
    pub fn is_compiled(&self) -> bool {
        self.languages.iter().any(Option::is_some)
    }

    pub fn is_linked(&self) -> bool {
        matches!(self.kind, "EXECUTABLE" | "SHARED_LIBRARY" | "MODULE_LIBRARY")
    }

    pub fn use_library(&mut self, name: &str, is_public: bool) {
        match self.libraries.iter_mut().find(|(known, _)| known == name) {
            Some((_, was_public)) => *was_public |= is_public,
            None if name != self.name => self.libraries.push((name.into(), is_public)),
            None => {}
        }
    }
}

/// What all of `groups` have. Flags count within a language.
fn common(groups: &[(usize, Settings)]) -> Settings {
    let mut shared = groups.first().map(|(_, first)| first.clone()).unwrap_or_default();
    shared.includes.retain(|it| groups.iter().all(|(_, group)| group.includes.contains(it)));
    shared.defines.retain(|it| groups.iter().all(|(_, group)| group.defines.contains(it)));
    for language in 0..LANGUAGES.len() {
        let lists =
            || groups.iter().filter(|(own, _)| *own == language).map(|(_, it)| &it.flags[language]);
        shared.flags[language] = lists().next().cloned().unwrap_or_default();
        shared.flags[language].retain(|flag| lists().all(|list| list.contains(flag)));
    }
    shared
}

impl<'a> Import<'a> {
    /// The libraries that a property names. OpenCL's own target gives way to what it passes on.
    fn libraries_in(&self, target: &str, property: &str, with_link_only: bool) -> Vec<String> {
        let mut names = Vec::new();
        for item in split_list(self.cmake.trace.property(target, property)) {
            if with_link_only || !item.starts_with("$<LINK_ONLY:") {
                // The link line shows any library that is missed here.
                for name in split_list(&self.evaluate(&item).unwrap_or_default()) {
                    match self.real_name(&name) {
                        name if self.is_opencl(name) => {
                            names.extend(self.libraries_in(name, "INTERFACE_LINK_LIBRARIES", false))
                        }
                        name => names.push(name.into()),
                    }
                }
            }
        }
        names
    }

    /// Fills in a node's sources, and gives it all its compile settings as private ones.
    fn read_sources(&self, node: &mut Node<'a>, target: &Target) {
        let mut groups = Vec::new();
        let mut members = Vec::new();
        for (index, group) in target.compile_groups.iter().enumerate() {
            let of_group = target.sources.iter().filter(|it| it.compile_group_index == Some(index));
            let is_precompiled = |path: &Utf8PathBuf| {
                path.file_name().is_some_and(|it| it.starts_with("cmake_pch."))
            };
            let files: Vec<_> =
                of_group.map(|it| it.path.clone()).filter(|it| !is_precompiled(it)).collect();
            let language = match group.language.as_str() {
                "C" | "ASM" => 0,
                "CXX" => 1,
                other => {
                    self.note(
                        &node.place,
                        format!("`{}` has {other} sources, which cacl cannot compile", node.name),
                    );
                    continue;
                }
            };
            if files.is_empty() {
                continue;
            }
            let (mut settings, standard) = self.settings_of(group, &target.paths.build);
            if *node.languages[language].get_or_insert(standard.clone()) != standard {
                settings.flags[language].extend(standard.map(|it| vec![format!("-std={it}")]));
            }
            groups.push((language, settings));
            members.push(files);
        }
        node.private = common(&groups);
        for ((language, mut settings), files) in groups.into_iter().zip(members) {
            settings.includes.retain(|it| !node.private.includes.contains(it));
            settings.subtract(&Settings { includes: Vec::new(), ..node.private.clone() });
            let usual = [&[Language::C, Language::Assembly][..], &[Language::Cxx]][language];
            let (plain, odd): (Vec<_>, Vec<_>) = files
                .into_iter()
                .partition(|it| Language::of(it).is_some_and(|it| usual.contains(&it)));
            for (files, is_odd) in [(plain, false), (odd, true)] {
                match settings == Settings::default() && !is_odd || files.is_empty() {
                    true => node.sources.extend(files),
                    false => node.special_sources.push(SpecialSources {
                        files,
                        settings: settings.clone(),
                        language: (language, is_odd),
                    }),
                }
            }
        }
        for source in
            target.sources.iter().filter(|it| Language::of(&it.path) == Some(Language::Object))
        {
            match self.built.get(source.path.as_path()) {
                Some(library) => node.use_library(&library.name, false),
                None => node.sources.push(source.path.clone()),
            }
        }
    }

    /// All that a library passes on, its own libraries' settings included.
    fn read_usage(&self, node: &mut Node<'a>) {
        let read = |user: &Target| {
            let own = user.sources.iter().filter(|source| source.path.file_stem() == Some("empty"));
            let groups =
                own.filter_map(|source| user.compile_groups.get(source.compile_group_index?));
            let groups = groups.map(|it| {
                (usize::from(it.language == "CXX"), self.settings_of(it, &user.paths.build).0)
            });
            (common(&groups.collect::<Vec<_>>()), self.link_line(user))
        };
        let users = &self.cmake.users;
        let Some(((mut usage, line), (mut plain, plain_line))) =
            users.get(&node.name).map(read).zip(users.get("").map(read))
        else {
            return;
        };
        (usage.link, plain.link) = (line.flags, plain_line.flags);
        usage.subtract(&plain);
        // The users of an archive link to all that it needs, whether that is public or not.
        if node.kind != "SHARED_LIBRARY" && node.target.is_some() {
            node.private.link = std::mem::take(&mut usage.link);
            node.has_opencl = line.has_opencl;
        }
        node.public = usage;
    }

    fn read_node(&self, name: &str, place: &Place) -> Node<'a> {
        let kind = self.cmake.trace.property(name, "TYPE");
        let mut node = Node {
            name: name.into(),
            kind,
            target: self.targets.get(name).copied().filter(|_| kind != "INTERFACE_LIBRARY"),
            place: place.clone(),
            sources: Vec::new(),
            special_sources: Vec::new(),
            languages: [None, None],
            private: Settings::default(),
            public: Settings::default(),
            libraries: Vec::new(),
            has_opencl: false,
        };
        let public = self.libraries_in(name, "INTERFACE_LINK_LIBRARIES", false);
        let all = [
            self.libraries_in(name, "LINK_LIBRARIES", true),
            self.libraries_in(name, "INTERFACE_LINK_LIBRARIES", true),
        ];
        for library in all.concat() {
            node.use_library(&library, kind != "EXECUTABLE" && public.contains(&library));
        }
        if let Some(target) = node.target {
            self.read_sources(&mut node, target);
            let line = self.link_line(target);
            (node.private.link, node.has_opencl) = (line.flags, line.has_opencl);
            line.libraries.iter().for_each(|library| node.use_library(library, false));
        }
        self.read_usage(&mut node);
        node
    }

    /// In the order of the CMake files. Settings still include the inherited ones.
    pub(super) fn read_nodes(&self) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for call in
            self.cmake.trace.calls_of("add_library add_executable _add_library _add_executable")
        {
            let name = call.words().into_iter().next().unwrap_or_default();
            let is_target = !self.cmake.trace.property(&name, "TYPE").is_empty();
            if !is_target || nodes.iter().rev().take(1).any(|last: &Node<'_>| last.name == name) {
                continue;
            }
            match self.is_opencl(&name) {
                true => self.note(
                    &call.place,
                    format!(
                        "`{name}` is not built, and nothing of its directory is installed: \
                         targets reach OpenCL through `link` under [cl]"
                    ),
                ),
                false => nodes.push(self.read_node(&name, &call.place)),
            }
        }
        nodes
    }

    /// Leaves each node only its own settings, and only the libraries that no other brings along.
    pub(super) fn separate(&self, nodes: &mut [Node<'a>]) {
        let positions: HashMap<_, _> =
            nodes.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
        let edges = |node: &Node<'_>, public_only: bool| -> Vec<usize> {
            let chosen = node.libraries.iter().filter(|(_, is_public)| *is_public || !public_only);
            chosen.filter_map(|(name, _)| positions.get(name).copied()).collect()
        };
        let mut repeats = Vec::new();
        let order = loop {
            let all: Vec<_> = nodes.iter().map(|node| edges(node, false)).collect();
            match graph::order(nodes.len(), 0..nodes.len(), |at| &all[at]) {
                Ok(order) => break order,
                Err(cycle) => {
                    // Archives that need each other go on the link line a second time.
                    let archives = cycle[1..].iter().map(|at| &nodes[*at]);
                    let archives = archives.filter(|node| node.kind == "STATIC_LIBRARY");
                    let files = archives.filter_map(|node| self.artifact(&node.name));
                    let mut again: Vec<_> = files.map(|file| vec![file.to_string()]).collect();
                    again.rotate_right(1);
                    let (first, last) = (nodes[cycle[0]].name.clone(), cycle[cycle.len() - 2]);
                    nodes[last].libraries.retain(|(name, _)| *name != first);
                    repeats.push((last, again));
                }
            }
        };
        let public: Vec<_> = nodes.iter().map(|node| edges(node, true)).collect();
        let passed_on: Vec<_> = nodes.iter().map(|node| edges(node, node.is_linked())).collect();
        let reach = |roots: Vec<usize>, edges: &[Vec<usize>]| {
            graph::order(edges.len(), roots, |at| &edges[at]).unwrap_or_default()
        };

        // A library may offer only what each target that sees it really gets, and that includes itself.
        let compiled = (0..nodes.len()).filter(|at| nodes[*at].is_compiled()).collect::<Vec<_>>();
        for at in compiled {
            let (actual, languages) = (nodes[at].private.clone(), nodes[at].languages.clone());
            for seen in reach([edges(&nodes[at], false), vec![at]].concat(), &public) {
                let offered = &mut nodes[seen].public;
                offered.defines.retain(|it| actual.defines.contains(it));
                offered.includes.retain(|it| seen == at || actual.includes.contains(it));
                for language in
                    (0..LANGUAGES.len()).filter(|language| languages[*language].is_some())
                {
                    offered.flags[language].retain(|it| actual.flags[language].contains(it));
                }
            }
        }
        for at in order {
            let direct = edges(&nodes[at], false);
            let sum = |reached: Vec<usize>| {
                reached.iter().fold(Settings::default(), |mut sum, at| {
                    sum.add(&nodes[*at].public);
                    sum
                })
            };
            let (inherited_publicly, mut inherited) =
                (sum(reach(public[at].clone(), &public)), sum(reach(direct.clone(), &public)));
            for library in reach(direct.clone(), &passed_on).into_iter().map(|at| &nodes[at]) {
                inherited.link.extend(library.public.link.iter().cloned());
                inherited
                    .link
                    .extend(library.private.link.iter().filter(|_| !library.is_linked()).cloned());
            }
            let implied = |roots: &[usize]| {
                reach(roots.iter().flat_map(|at| public[*at].clone()).collect(), &public)
            };
            let (implied, implied_publicly) = (implied(&direct), implied(&public[at]));
            let linked =
                reach(direct.iter().flat_map(|at| passed_on[*at].clone()).collect(), &passed_on);
            let written = self.libraries_in(&nodes[at].name, "LINK_LIBRARIES", true);
            let is_object: Vec<_> =
                direct.iter().filter(|at| nodes[**at].kind == "OBJECT_LIBRARY").collect();
            let node = &mut nodes[at];
            node.public.subtract(&inherited_publicly);
            inherited.add(&node.public);
            node.private.subtract(&inherited);
            node.libraries.retain(|(name, is_public)| match positions.get(name) {
                Some(at) if is_object.contains(&at) => true,
                Some(at) if *is_public => !implied_publicly.contains(at),
                Some(at) => {
                    !implied.contains(at) && (written.contains(name) || !linked.contains(at))
                }
                None => true,
            });
        }
        repeats.into_iter().for_each(|(at, again)| nodes[at].private.link.extend(again));
    }
}

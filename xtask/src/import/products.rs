//! All the files that the build makes besides targets, and which entry makes each.

use super::Import;
use super::commands::Trigger;
use super::copies::Copy;
use super::generators::Generator;
use super::graph::Node;
use super::written::{Written, is_code};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use std::cell::LazyCell;
use std::collections::BTreeSet;
use toml::Table;

pub struct Products {
    pub generators: Vec<Generator>,
    pub written: Vec<Written>,
    /// Each with the files that it writes.
    pub copies: Vec<(Table, Vec<Utf8PathBuf>)>,
    /// What a build with CMake has in its build directory.
    made: BTreeSet<Utf8PathBuf>,
    /// Whether configured code goes in `generated/`. If not, it keeps CMake's paths, which commands rely on.
    pub uses_generated_dir: bool,
}

impl Products {
    /// The files in or below a directory.
    pub fn below<'p>(&'p self, directory: &'p Utf8Path) -> impl Iterator<Item = &'p Utf8PathBuf> {
        self.made.range(directory.to_owned()..).take_while(move |path| path.starts_with(directory))
    }

    pub fn makes(&self, path: &Utf8Path) -> bool {
        self.made.contains(path)
    }

    /// The entries that copy a target's file within the build directory. No check waits for these
    /// unless it says so.
    pub fn copies_of_targets(&self) -> Vec<String> {
        let is_of_target = |entry: &Table| entry["files"].to_string().contains("\"{target:");
        let chosen = self.copies.iter().filter(|(entry, _)| is_of_target(entry));
        self.copies_of(chosen.flat_map(|(_, outputs)| outputs).filter(|it| self.makes(it)))
    }

    /// The entries that stand for a rule: itself or, if it has no command, what it waits for.
    fn names_of(&self, generator: &Generator, depth: usize) -> Vec<String> {
        match generator.rule.commands.is_empty() {
            true => self.needs_of(generator, depth),
            false => vec![generator.name.clone()],
        }
    }

    fn needs_of(&self, generator: &Generator, depth: usize) -> Vec<String> {
        // Rules can need each other only in a project that CMake could not build.
        if depth > self.generators.len() {
            return Vec::new();
        }
        let rule = &generator.rule;
        let inputs = rule.inputs.iter().filter(|_| rule.commands.is_empty());
        let mut names: Vec<_> =
            rule.targets.iter().flat_map(|name| self.for_target(name, depth + 1)).collect();
        for maker in self.makers(inputs) {
            names.extend(self.names_of(maker, depth + 1));
        }
        // Checks wait for all copies anyway, so only code and a command's inputs need naming.
        let matters = |file: &&Utf8PathBuf| is_code(file) || !rule.commands.is_empty();
        names.extend(self.copies_of(generator.copied.iter().filter(matters)));
        names
    }

    fn makers<'p>(&self, files: impl Iterator<Item = &'p Utf8PathBuf>) -> Vec<&Generator> {
        let files: BTreeSet<_> = files.collect();
        let makes = |it: &&Generator| {
            it.rule.outputs.iter().chain(&it.copied).any(|output| files.contains(output))
        };
        self.generators.iter().filter(makes).collect()
    }

    pub fn copies_of<'p>(&self, files: impl Iterator<Item = &'p Utf8PathBuf>) -> Vec<String> {
        let files: BTreeSet<_> = files.collect();
        let chosen =
            self.copies.iter().filter(|(_, outputs)| outputs.iter().any(|it| files.contains(it)));
        chosen.filter_map(|(entry, _)| Some(entry.get("name")?.as_str()?.into())).collect()
    }

    /// The entries that stand for a CMake target.
    pub fn for_target(&self, name: &str, depth: usize) -> Vec<String> {
        if !self.generators.iter().any(|it| it.rule.is_custom_target(name)) {
            return vec![name.into()];
        }
        let belongs = |it: &&Generator| {
            it.rule.is_custom_target(name)
                || matches!(&it.rule.trigger, Trigger::Before(own) | Trigger::After(own) if own == name)
        };
        self.generators.iter().filter(belongs).flat_map(|it| self.names_of(it, depth)).collect()
    }

    pub fn triggered(&self, wanted: impl Fn(&Trigger) -> bool) -> Vec<String> {
        self.generators
            .iter()
            .filter(|it| wanted(&it.rule.trigger))
            .flat_map(|it| self.names_of(it, 0))
            .collect()
    }

    pub fn making<'p>(&self, files: impl Iterator<Item = &'p Utf8PathBuf>) -> Vec<String> {
        self.makers(files).into_iter().flat_map(|maker| self.names_of(maker, 0)).collect()
    }
}

impl Import<'_> {
    pub(super) fn read_products(&mut self, nodes: &[Node<'_>]) -> Products {
        let (cmake, mut copies) = (self.cmake, Vec::new());
        let generators = self.generators_of(self.read_rules(nodes), &mut copies);
        let groups =
            || nodes.iter().filter_map(|node| node.target).flat_map(|it| &it.compile_groups);
        let includes: BTreeSet<_> = groups()
            .flat_map(|it| &it.includes)
            .map(|it| files::join("".into(), &it.path))
            .collect();
        let sources: BTreeSet<_> = nodes
            .iter()
            .filter_map(|node| node.target)
            .flat_map(|it| &it.sources)
            .map(|it| &it.path)
            .collect();
        let installed = self.installed_files(&|_| true);
        let mut words: Vec<&str> = generators
            .iter()
            .flat_map(|it| it.rule.commands.iter().flatten())
            .map(String::as_str)
            .collect();
        words.extend(cmake.tests.tests.iter().flat_map(|test| &test.command).map(String::as_str));
        words.extend(groups().flat_map(|it| &it.defines).map(|it| it.define.as_str()));
        words.extend(
            nodes
                .iter()
                .filter_map(|node| node.target)
                .flat_map(|it| &it.link.command_fragments)
                .map(|it| it.fragment.as_str()),
        );
        words.extend(
            groups().flat_map(|it| &it.compile_command_fragments).map(|it| it.fragment.as_str()),
        );
        let texts = LazyCell::new(|| Vec::from_iter(sources.iter().map(files::read_output)));
        let is_opened = |path: &Utf8Path| {
            let quoted = format!("{}\"", path.file_name().unwrap_or_default());
            texts.iter().any(|text| text.contains(&quoted))
        };
        let is_used = |path: &Utf8Path| {
            let is_header = is_code(path) && path.ancestors().any(|it| includes.contains(it));
            let is_named =
                words.iter().any(|word| word.contains(path.file_name().unwrap_or_default()));
            is_header
                || is_named
                || sources.contains(&path.to_owned())
                || installed.iter().any(|it| it.from == path)
                || !matches!(path.extension(), Some("cmake" | "pc"))
                    && (self.scripts_mention(path) || is_opened(path))
        };
        let mut written = self.written_files(&is_used, &mut copies);

        // A plug-in that is loaded by name is also needed where CMake puts it.
        for node in nodes.iter().filter(|node| node.kind == "MODULE_LIBRARY") {
            let usual = cmake.build.join(format!("lib/lib{}.so", node.name));
            let file = self.artifact(&node.name).filter(|file| *file != usual);
            let file = file.filter(|file| self.scripts_mention(file) || is_opened(file));
            copies.extend(file.into_iter().flat_map(|file| Copy::of(file, file)));
        }

        let running = || generators.iter().filter(|it| !it.rule.commands.is_empty());
        let mut made: BTreeSet<_> = running()
            .flat_map(|it| it.rule.outputs.iter().chain(&it.directories))
            .cloned()
            .collect();
        made.extend(
            copies
                .iter()
                .map(|copy| copy.to.clone())
                .chain(written.iter().map(|it| it.path.clone())),
        );
        let mut directories = self.empty_directories();
        directories.retain(|it| made.iter().all(|file| !file.starts_with(files::parent(&it.path))));
        written.extend(directories);
        let uses_generated_dir = running().next().is_none()
            && !copies.iter().any(|copy| is_code(&copy.to) || copy.from.is_dir());
        for file in written.iter().filter(|file| uses_generated_dir && is_code(&file.path)) {
            let spelled = format!("{{generated:{}}}", files::relative(&file.path, &cmake.build));
            self.spelling.files.insert(file.path.clone(), spelled);
        }
        let will_exist = |path: &Utf8Path| {
            self.is_source(path) || made.contains(path) || self.built.contains_key(path)
        };
        copies.extend(self.installed_files(&will_exist));
        Products {
            copies: self.copy_entries(copies),
            generators,
            written,
            made,
            uses_generated_dir,
        }
    }

    pub(super) fn generator_entries(&self, products: &Products) -> Vec<Table> {
        let entry = |generator: &Generator| {
            let mut depends = products.needs_of(generator, 0);
            depends.extend(if let Trigger::After(target) = &generator.rule.trigger {
                self.targets
                    .get(target.as_str())
                    .filter(|it| it.kind != "UTILITY")
                    .map(|it| it.name.clone())
            } else {
                None
            });
            depends.retain(|name| *name != generator.name && !self.is_opencl(name));
            self.generator_entry(generator, super::unique(depends))
        };
        products.generators.iter().filter(|it| !it.rule.commands.is_empty()).map(entry).collect()
    }
}

//! Reads custom commands and custom targets, and finds those that a default build runs.

use super::graph::Node;
use super::trace::{Call, Place, Sections, split_list};
use super::{Import, quoting};
use crate::files;
use camino::Utf8PathBuf;
use std::collections::HashSet;

const KEYWORDS: &str = "OUTPUT TARGET ALL PRE_BUILD PRE_LINK POST_BUILD COMMAND MAIN_DEPENDENCY DEPENDS BYPRODUCTS \
IMPLICIT_DEPENDS WORKING_DIRECTORY COMMENT DEPFILE JOB_POOL JOB_SERVER_AWARE VERBATIM APPEND USES_TERMINAL \
COMMAND_EXPAND_LISTS DEPENDS_EXPLICIT_ONLY CODEGEN SOURCES";
/// The custom commands inside these are carried over in other ways.
const UNDERSTOOD: [&str; 9] = [
    "add_ca_check",
    "add_ca_cl_check",
    "add_ca_check_group",
    "add_ca_cl_icd_file",
    "add_ca_configure_file",
    "gtest_discover_tests",
    "catch_discover_tests",
    "doctest_discover_tests",
    "externalproject_add",
];

#[derive(PartialEq)]
pub enum Trigger {
    /// Something needs its outputs.
    Outputs,
    CustomTarget {
        name: String,
        is_default: bool,
    },
    Before(String),
    After(String),
}

pub struct Rule {
    pub trigger: Trigger,
    pub place: Place,
    pub commands: Vec<Vec<String>>,
    pub outputs: Vec<Utf8PathBuf>,
    pub inputs: Vec<Utf8PathBuf>,
    /// The targets that it waits for.
    pub targets: Vec<String>,
    pub directory: Utf8PathBuf,
    pub depfile: Option<Utf8PathBuf>,
}

impl Rule {
    pub fn is_custom_target(&self, wanted: &str) -> bool {
        matches!(&self.trigger, Trigger::CustomTarget { name, .. } if name == wanted)
    }
}

impl Import<'_> {
    fn read_rule(&self, call: &Call) -> Result<(Rule, bool), String> {
        let (sections, binary_dir) = (
            Sections::new(quoting::words(call, KEYWORDS), KEYWORDS),
            self.cmake.binary_dir(&call.directory),
        );
        let section = |keyword| self.evaluate_all(&sections.all(keyword));
        let trigger = match sections.one("TARGET") {
            _ if call.command == "add_custom_target" => Trigger::CustomTarget {
                name: sections.one("").unwrap_or_default(),
                is_default: sections.has("ALL"),
            },
            Some(target) if sections.has("PRE_BUILD") || sections.has("PRE_LINK") => {
                Trigger::Before(target)
            }
            Some(target) => Trigger::After(target),
            None => Trigger::Outputs,
        };
        // A custom target's first command needs no keyword.
        let bare = sections.all("").into_iter().skip(1).chain(sections.all("ALL")).collect();
        let written =
            sections.0.iter().filter(|(keyword, _)| *keyword == "COMMAND").map(|(_, words)| words);
        let directory = files::join(binary_dir, section("WORKING_DIRECTORY")?.concat());
        let mut commands = Vec::new();
        for words in [&bare].into_iter().chain(written) {
            let mut words = self.evaluate_all(words)?;
            words.retain(|word| word != "ARGS");
            if !sections.has("VERBATIM") {
                words = words
                    .into_iter()
                    .flat_map(|it| quoting::through_shell(it, &directory))
                    .collect();
                let is_left = |word: &&String| word.contains(['*', '`']) || word.contains("$$");
                if let Some(word) = words.iter().find(is_left) {
                    let word = self.shown(word.as_ref());
                    self.note(&call.place, format!("no shell expands `{word}` any more"));
                }
            }
            if let Some(program) = words.first_mut() {
                *program = self.artifact(program).map_or(program.clone(), ToString::to_string);
                commands.extend(words.split(|word| word == "&&").map(<[_]>::to_vec));
            }
        }
        let outputs = [section("OUTPUT")?, section("BYPRODUCTS")?].concat();
        let mut needs =
            [section("DEPENDS")?, section("MAIN_DEPENDENCY")?, section("SOURCES")?].concat();
        if let Trigger::CustomTarget { name, .. } = &trigger {
            needs.extend(self.manual_dependencies(name));
        }
        let is_target =
            |name: &String| !self.cmake.trace.property(self.real_name(name), "TYPE").is_empty();
        let (targets, inputs): (Vec<_>, Vec<_>) = needs.into_iter().partition(is_target);
        let locate = |name: &String| {
            Some(files::join(&call.directory, name))
                .filter(|it| it.exists())
                .unwrap_or(files::join(binary_dir, name))
        };
        let rule = Rule {
            trigger,
            place: call.place.clone(),
            commands,
            outputs: outputs.iter().map(|name| files::join(binary_dir, name)).collect(),
            inputs: inputs.iter().map(locate).collect(),
            targets: targets.iter().map(|name| self.real_name(name).into()).collect(),
            directory,
            depfile: section("DEPFILE")?.first().map(|name| files::join(binary_dir, name)),
        };
        if let [_, scanned, ..] = &section("IMPLICIT_DEPENDS")?[..] {
            let shown = self.shown(&locate(scanned));
            self.note(
                &call.place,
                format!("what {shown} includes is not tracked; list it in `inputs`"),
            );
        }
        Ok((rule, sections.has("APPEND")))
    }

    pub(super) fn manual_dependencies(&self, target: &str) -> Vec<String> {
        split_list(self.cmake.trace.property(target, "MANUALLY_ADDED_DEPENDENCIES"))
    }

    /// The files that a node needs before it compiles: its sources, and their `OBJECT_DEPENDS`.
    pub(super) fn files_needed_by(&self, node: &Node<'_>) -> Vec<Utf8PathBuf> {
        let sources = node.target.into_iter().flat_map(|it| &it.sources);
        let with_needs = |source: &crate::cmake::file_api::Source| {
            let needs = self.object_depends.get(&source.path).into_iter().flatten();
            needs.chain([&source.path]).cloned().collect::<Vec<_>>()
        };
        sources.flat_map(with_needs).collect()
    }

    /// Each source's `OBJECT_DEPENDS`, which the File API lacks.
    pub(super) fn read_object_depends(&mut self) {
        let keywords = "SOURCE PROPERTIES PROPERTY APPEND DIRECTORY TARGET_DIRECTORY";
        for call in self.cmake.trace.calls_of("set_source_files_properties set_property") {
            let Some(at) = call.args.iter().position(|arg| arg == "OBJECT_DEPENDS") else {
                continue;
            };
            let count = if call.command == "set_property" { usize::MAX } else { 1 };
            let needs = call.args[at + 1..].iter().take(count).flat_map(|arg| split_list(arg));
            let binary_dir = self.cmake.binary_dir(&call.directory);
            let needs: Vec<_> = needs.map(|name| files::join(binary_dir, name)).collect();
            let sections = Sections::new(call.words(), keywords);
            for name in [sections.all(""), sections.all("SOURCE")].concat() {
                for directory in [&call.directory, binary_dir] {
                    let source = files::join(directory, &name);
                    self.object_depends.entry(source).or_default().extend_from_slice(&needs);
                }
            }
        }
    }

    /// The rules that `nodes` and the default custom targets need.
    pub(super) fn read_rules(&self, nodes: &[Node<'_>]) -> Vec<Rule> {
        let mut rules: Vec<Rule> = Vec::new();
        for call in self.cmake.trace.calls_of("add_custom_command add_custom_target") {
            // CMake's own modules add targets for dashboards and the like.
            if call.is_inside(&UNDERSTOOD) || !call.is_own && call.command == "add_custom_target" {
                continue;
            }
            match self.read_rule(call) {
                Ok((more, true)) => {
                    if let Some(rule) =
                        rules.iter_mut().find(|rule| rule.outputs.first() == more.outputs.first())
                    {
                        rule.commands.extend(more.commands);
                        rule.inputs.extend(more.inputs);
                        rule.targets.extend(more.targets);
                    }
                }
                Ok((rule, false)) => rules.push(rule),
                Err(expression) => self.note(
                    &call.place,
                    format!("this command is left out, as cacl cannot evaluate {expression}"),
                ),
            }
        }
        let mut files: HashSet<_> = nodes.iter().flat_map(|it| self.files_needed_by(it)).collect();
        let mut targets: Vec<_> = nodes
            .iter()
            .flat_map(|node| self.manual_dependencies(&node.name))
            .chain(nodes.iter().map(|node| node.name.clone()))
            .collect();
        targets.extend(
            self.cmake.trace.calls_of("add_ca_check add_ca_cl_check").flat_map(Call::words),
        );
        let mut is_needed = vec![false; rules.len()];
        loop {
            let is_wanted = |rule: &Rule| match &rule.trigger {
                Trigger::Outputs => rule.outputs.iter().any(|it| files.contains(it.as_path())),
                Trigger::CustomTarget { name, is_default } => *is_default || targets.contains(name),
                Trigger::Before(name) | Trigger::After(name) => targets.contains(name),
            };
            let found: Vec<_> =
                (0..rules.len()).filter(|at| !is_needed[*at] && is_wanted(&rules[*at])).collect();
            if found.is_empty() {
                break;
            }
            for at in found {
                is_needed[at] = true;
                files.extend(rules[at].inputs.iter().cloned());
                targets.extend_from_slice(&rules[at].targets);
                if let Trigger::CustomTarget { name, .. } = &rules[at].trigger {
                    targets.push(name.clone());
                }
            }
        }
        let mut is_needed = is_needed.into_iter();
        rules.retain(|rule| {
            let is_needed = is_needed.next().unwrap_or(false);
            if let (Trigger::CustomTarget { name, .. }, false) = (&rule.trigger, is_needed) {
                self.note(
                    &rule.place,
                    format!(
                        "the custom target `{name}` is left out, as a default build does not run it"
                    ),
                );
            }
            is_needed
        });
        rules
    }
}

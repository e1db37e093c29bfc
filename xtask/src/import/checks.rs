//! Turns ctest's tests, and AddCACL's checks, into checks and groups.

use super::Import;
use super::commands::Trigger;
use super::configured::Test;
use super::document::{Fields, named, table};
use super::generators::take_environment;
use super::graph::Node;
use super::products::Products;
use super::spelling::literal;
use super::trace::{Call, Place, Sections};
use crate::{files, text};
use camino::Utf8Path;
use serde_json::Value as Json;
use toml::{Table, Value};

const CHECK_KEYWORDS: &str =
    "NOEMULATE NOGLOBAL NOGLOBALCL GTEST USES_TERMINAL CLEAN COMMAND DEPENDS ENVIRONMENT";
const DISCOVERY_KEYWORDS: &str = "EXTRA_ARGS WORKING_DIRECTORY PROPERTIES TEST_PREFIX TEST_SUFFIX TEST_FILTER TEST_SPEC TEST_LIST \
NO_PRETTY_TYPES NO_PRETTY_VALUES DISCOVERY_TIMEOUT DISCOVERY_MODE XML_OUTPUT_DIR";

/// One of CMake's regular expressions, in which `.` matches a newline, `^` and `$` match only at the
/// ends, and braces and escaped letters are plain text.
pub fn regex(pattern: &str) -> String {
    let (mut translated, mut characters, mut needs_flags) = (String::new(), pattern.chars(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                translated += &characters
                    .next()
                    .map(|it| regex_syntax::escape(&it.to_string()))
                    .unwrap_or_default()
            }
            '{' | '}' => translated.extend(['\\', character]),
            '[' => {
                // A `]` that comes first is a member of the class, and a backslash always is.
                let rest = characters.as_str();
                let start = usize::from(rest.starts_with('^'));
                let end = rest
                    .char_indices()
                    .skip(start + 1)
                    .find(|(_, it)| *it == ']')
                    .map_or(rest.len(), |(at, _)| at);
                let members = rest[..end]
                    .chars()
                    .flat_map(|it| r"\[]&~".contains(it).then_some('\\').into_iter().chain([it]));
                translated.extend(['['].into_iter().chain(members).chain([']']));
                characters = rest.get(end + 1..).unwrap_or_default().chars();
            }
            _ => {
                needs_flags |= ".^$".contains(character);
                translated.push(character);
            }
        }
    }
    if needs_flags { format!("(?s-m){translated}") } else { translated }
}

fn texts(value: &Json) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(|item| Some(item.as_str()?.to_owned())).collect()
}

fn listed(test: &Test, property: &str) -> Vec<String> {
    test.properties
        .iter()
        .filter(|it| it.name == property)
        .flat_map(|it| texts(&it.value))
        .collect()
}

pub struct Checks<'c> {
    pub import: &'c Import<'c>,
    pub products: &'c Products,
    pub nodes: &'c [Node<'c>],
}

impl Checks<'_> {
    /// Sets `command` and `env`, and returns the entries that the command needs but does not name.
    fn write_command(
        &self,
        entry: &mut Table,
        mut command: Vec<String>,
        environment: &[String],
        place: &Place,
    ) -> Vec<String> {
        let import = self.import;
        let mut env = take_environment(&mut command);
        env.splice(
            0..0,
            environment
                .iter()
                .filter_map(|it| it.split_once('='))
                .map(|(name, value)| (name.into(), value.into())),
        );
        for (name, _) in
            env.extract_if(.., |(name, _)| name.is_empty() || text::c_identifier(name) != *name)
        {
            import.note(
                place,
                format!("the variable `{name}` is left out, as its name is not an identifier"),
            );
        }
        let program = command
            .first()
            .and_then(|program| import.built.get(Utf8Path::new(program)))
            .map(|it| it.name.clone());
        let words = command.iter().enumerate().map(|(at, word)| {
            program.clone().filter(|_| at == 0).unwrap_or_else(|| import.spelling.word(word))
        });
        let words: Vec<_> = words.collect();
        if matches!(words.first().map(String::as_str), Some("cmake" | "ctest")) {
            import.note(place, "this check still runs CMake");
        }
        entry.set("command", words);
        entry.set_some(
            "env",
            (!env.is_empty()).then(|| {
                table(env.iter().map(|(name, value)| (name, import.spelling.text(value))))
            }),
        );

        // ctest runs after a whole build, so a test may rely on anything that is built by default.
        let is_relied_on = |trigger: &Trigger| match trigger {
            Trigger::CustomTarget { is_default, .. } => *is_default,
            Trigger::After(target) | Trigger::Before(target) => {
                program.as_ref().is_none_or(|program| program == target)
            }
            Trigger::Outputs => false,
        };
        let directory = files::parent(&place.file);
        let may_run = |node: &&Node<'_>| match node.kind {
            "MODULE_LIBRARY" => true,
            "EXECUTABLE" => {
                program.is_none()
                    && node.place.file.starts_with(directory)
                    && !command
                        .iter()
                        .any(|word| import.built.keys().any(|file| word.contains(file.as_str())))
            }
            _ => false,
        };
        [
            self.products.triggered(is_relied_on),
            self.nodes.iter().filter(may_run).map(|node| node.name.clone()).collect(),
        ]
        .concat()
    }

    fn of_test(&self, test: &Test, place: &Place) -> Table {
        let (import, all) = (self.import, &self.import.cmake.tests.tests);
        let mut entry = named(&literal(&test.name));
        let modifications = listed(test, "ENVIRONMENT_MODIFICATION");
        let (plain, others): (Vec<_>, Vec<_>) =
            modifications.into_iter().partition(|it| it.contains("=set:"));
        let environment = [
            listed(test, "ENVIRONMENT"),
            plain.iter().map(|it| it.replacen("=set:", "=", 1)).collect(),
        ]
        .concat();
        let mut depends = self.write_command(&mut entry, test.command.clone(), &environment, place);
        let with_fixture = |property: &str| -> Vec<String> {
            let required = listed(test, "FIXTURES_REQUIRED");
            let provides =
                |other: &&Test| listed(other, property).iter().any(|it| required.contains(it));
            all.iter()
                .filter(|_| !required.is_empty())
                .filter(provides)
                .map(|other| literal(&other.name))
                .collect()
        };
        let is_cleanup = !listed(test, "FIXTURES_CLEANUP").is_empty();
        for property in &test.properties {
            let (value, is_on) = (&property.value, property.value.as_bool().unwrap_or(true));
            let patterns = || texts(value).iter().map(|it| regex(it)).collect::<Vec<_>>();
            match property.name.as_str() {
                "WORKING_DIRECTORY" => entry.set(
                    "working-dir",
                    import.spelling.path(&files::join("".into(), texts(value).concat())),
                ),
                "TIMEOUT" => entry.set_some(
                    "timeout",
                    value.as_f64().filter(|it| *it > 0.0).map(|it| {
                        if it.fract() == 0.0 { Value::from(it as i64) } else { it.into() }
                    }),
                ),
                "WILL_FAIL" => entry.set_some("expect-fail", is_on.then_some(true)),
                "DISABLED" => entry.set_some("default", is_on.then_some(false)),
                "RUN_SERIAL" | "RESOURCE_LOCK" => {
                    entry.set_some("exclusive", is_on.then_some(true))
                }
                "SKIP_RETURN_CODE" => entry.set_some("skip-code", value.as_i64()),
                // Any one of them may match, and the exit status then does not count.
                "PASS_REGULAR_EXPRESSION" => entry.extend(table([
                    ("pass-pattern", patterns().join("|")),
                    ("exit-code", "any".into()),
                ])),
                "FAIL_REGULAR_EXPRESSION" => entry.set("fail-pattern", patterns()),
                "SKIP_REGULAR_EXPRESSION" => entry.set("skip-pattern", patterns()),
                "LABELS" => {
                    let group = |label: String| {
                        if label == "cl" || all.iter().any(|it| it.name == label) {
                            label + "-tests"
                        } else {
                            label
                        }
                    };
                    entry.set_list(
                        "groups",
                        texts(value).into_iter().map(group).map(|it| literal(&it)),
                    );
                }
                "DEPENDS" if !is_cleanup => depends.extend(
                    texts(value)
                        .iter()
                        .filter(|name| all.iter().any(|it| it.name == **name))
                        .map(|it| literal(it)),
                ),
                "FIXTURES_REQUIRED" => {
                    depends.extend(with_fixture("FIXTURES_SETUP"));
                    entry.set_list("cleanup", with_fixture("FIXTURES_CLEANUP"));
                }
                "ENVIRONMENT_MODIFICATION" if others.is_empty() => {}
                // The rest of these only guide ctest's scheduler.
                "ENVIRONMENT" | "DEPENDS" | "FIXTURES_SETUP" | "FIXTURES_CLEANUP" | "COST"
                | "PROCESSORS" | "PROCESSOR_AFFINITY" => {}
                other => import.note(place, format!("the test property {other} is left out")),
            }
        }
        if entry.contains_key("expect-fail")
            && ["pass-pattern", "fail-pattern"].iter().any(|key| entry.contains_key(*key))
        {
            import.note(
                place,
                format!("`{}` has WILL_FAIL with a pattern, which cacl does not invert", test.name),
            );
        }
        entry.set_list("depends", super::unique(depends));
        entry
    }

    /// `gtest_discover_tests` and its like.
    fn of_discovery(&self, call: &Call) -> Option<Table> {
        let (import, sections) = (self.import, Sections::new(call.words(), DISCOVERY_KEYWORDS));
        let mut entry = named(import.real_name(call.first()));
        let arguments = import.evaluate_all(&sections.all("EXTRA_ARGS")).unwrap_or_default();
        let command = [vec![import.artifact(call.first())?.to_string()], arguments].concat();
        let depends = self.write_command(&mut entry, command, &[], &call.place);
        entry.set(
            "discover",
            call.command.replace("_discover_tests", "").replace("catch", "catch2"),
        );
        let directory =
            import.evaluate_all(&sections.all("WORKING_DIRECTORY")).unwrap_or_default().concat();
        entry.set(
            "working-dir",
            import.spelling.path(&files::join(import.cmake.binary_dir(&call.directory), directory)),
        );
        entry.set_list("depends", depends);
        for keyword in
            ["PROPERTIES", "TEST_FILTER", "TEST_SPEC"].into_iter().filter(|it| sections.has(it))
        {
            import.note(&call.place, format!("{keyword} is left out of this check"));
        }
        Some(entry)
    }

    /// The checks, groups and entries behind names that AddCA's `DEPENDS` gives.
    fn ca_dependencies(&self, names: Vec<String>) -> Vec<String> {
        let (import, calls) = (self.import, || {
            self.import.cmake.trace.calls_of("add_ca_check add_ca_cl_check add_ca_check_group")
        });
        let resolve = |name: String| {
            let check =
                name.strip_prefix("check-").map(|rest| rest.strip_prefix("ock-").unwrap_or(rest));
            match check.filter(|check| calls().any(|call| call.first() == *check)) {
                Some(check) => vec![check.to_owned()],
                None if import.is_taken(&name) && !import.is_opencl(&name) => {
                    self.products.for_target(&name, 0)
                }
                None => self.products.making([name.into()].iter()),
            }
        };
        names.into_iter().flat_map(resolve).collect()
    }

    fn of_ca_check(&self, call: &Call) -> Result<Table, String> {
        let (import, sections) = (self.import, Sections::new(call.words(), CHECK_KEYWORDS));
        let (mut entry, mut command) =
            (named(&literal(call.first())), import.evaluate_all(&sections.all("COMMAND"))?);
        let program = command.first().cloned().unwrap_or_default();
        command.iter_mut().take(1).for_each(|word| {
            *word = import.artifact(word).map_or(word.clone(), ToString::to_string)
        });
        self.write_command(
            &mut entry,
            command,
            &import.evaluate_all(&sections.all("ENVIRONMENT"))?,
            &call.place,
        );
        entry.set("working-dir", import.spelling.path(&import.cmake.source));
        let mut depends = self.ca_dependencies(sections.all("DEPENDS"));
        depends.retain(|name| *name != program);
        entry.set_list("depends", depends);
        entry.set_list(
            "clean",
            sections
                .all("CLEAN")
                .iter()
                .map(|it| import.spelling.path(&files::join(&import.cmake.source, it))),
        );
        let switches = [
            ("GTEST", "gtest", true),
            ("NOEMULATE", "emulate", false),
            ("NOGLOBAL", "default", false),
            ("USES_TERMINAL", "terminal", true),
        ];
        switches
            .iter()
            .filter(|(keyword, ..)| sections.has(keyword))
            .for_each(|(_, key, value)| entry.set(key, *value));
        entry.set_some(
            "cl",
            (sections.has("NOGLOBALCL") || call.command == "add_ca_check").then_some(false),
        );
        Ok(entry)
    }

    pub fn entries(&self) -> Vec<Table> {
        let (import, cmake, mut entries) = (self.import, self.import.cmake, Vec::new());
        // Those that discover their cases leave such a name until they are built.
        for test in cmake.tests.tests.iter().filter(|test| !test.name.contains("_NOT_BUILT")) {
            let place = cmake.place_of(&cmake.tests.backtrace_graph, test.backtrace);
            match test.command.is_empty() {
                true => import.note(
                    &place,
                    format!(
                        "the test `{}` is left out, as ctest cannot find its program",
                        test.name
                    ),
                ),
                false => entries.push(self.of_test(test, &place)),
            }
        }
        entries.extend(
            cmake
                .trace
                .calls_of("gtest_discover_tests catch_discover_tests doctest_discover_tests")
                .filter_map(|call| self.of_discovery(call)),
        );
        for call in cmake
            .trace
            .calls_of("add_ca_check add_ca_cl_check")
            .filter(|call| !call.is_inside(&["add_ca_cl_check"]))
        {
            match self.of_ca_check(call) {
                Ok(entry) => entries.push(entry),
                Err(expression) => import.note(
                    &call.place,
                    format!("this check is left out, as cacl cannot evaluate {expression}"),
                ),
            }
        }
        // ctest allows one name in several directories.
        let mut seen = std::collections::HashSet::new();
        for entry in &mut entries {
            let name = entry.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
            let numbered =
                [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
            entry.set_some(
                "name",
                { numbered }.find(|name| name != "cl" && seen.insert(name.clone())),
            );
        }
        entries
    }

    pub fn groups(&self) -> Vec<Table> {
        let trace = &self.import.cmake.trace;
        let group = |call: &Call| {
            let (mut entry, sections) =
                (named(&literal(call.first())), Sections::new(call.words(), CHECK_KEYWORDS));
            let is_own = |target: &&str| {
                target
                    .strip_suffix(call.first())
                    .is_some_and(|it| matches!(it, "check-" | "check-ock-"))
            };
            let added = trace
                .calls_of("add_dependencies")
                .filter(|it| is_own(&it.first()))
                .flat_map(|it| it.words().into_iter().skip(1));
            let members = sections
                .all("DEPENDS")
                .into_iter()
                .chain(added)
                .filter(|name| name.starts_with("check-"));
            entry.set("members", self.ca_dependencies(members.collect()));
            entry.set_some("default", (!sections.has("NOGLOBAL")).then_some(true));
            entry
        };
        trace
            .calls_of("add_ca_check_group")
            .filter(|call| call.first() != "cl")
            .map(group)
            .collect()
    }
}

//! Turns ctest's tests into checks.

use super::commands::Trigger;
use super::configured::{Property, Test, texts};
use super::document::{Fields, named, table};
use super::generators::take_environment;
use super::graph::Node;
use super::products::Products;
use super::spelling::literal;
use super::trace::{Call, Place, Sections, split_list};
use super::{Import, regex};
use crate::manifest::is_true;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value as Json;
use std::collections::{HashMap, HashSet};
use toml::{Table, Value};

const DISCOVERY_KEYWORDS: &str = "EXTRA_ARGS WORKING_DIRECTORY PROPERTIES TEST_PREFIX TEST_SUFFIX TEST_FILTER TEST_SPEC TEST_LIST \
NO_PRETTY_TYPES NO_PRETTY_VALUES DISCOVERY_TIMEOUT DISCOVERY_MODE XML_OUTPUT_DIR";

/// A test's variables, and whether all of its `ENVIRONMENT_MODIFICATION` could be applied to them.
fn environment_of(test: &Test) -> (Vec<String>, bool) {
    let (mut environment, mut is_whole) = (test.listed("ENVIRONMENT"), true);
    for change in test.listed("ENVIRONMENT_MODIFICATION") {
        let (name, rest) = change.split_once('=').unwrap_or_default();
        let (operation, value) = rest.split_once(':').unwrap_or_default();
        let start = format!("{name}=");
        let given = environment.iter().rev().find_map(|it| it.strip_prefix(&start));
        // A variable that is not set here is taken to be the test's own.
        let old = given.or(std::env::var_os(name).is_none().then_some(""));
        let (kind, side) = operation.rsplit_once('_').unwrap_or_default();
        let glue = match kind {
            "path_list" if old != Some("") => ":",
            "cmake_list" if old != Some("") => ";",
            _ => "",
        };
        let new = match (side, old) {
            _ if operation == "set" => Some(value.into()),
            ("append", Some(old)) => Some(format!("{old}{glue}{value}")),
            ("prepend", Some(old)) => Some(format!("{value}{glue}{old}")),
            _ => None,
        };
        is_whole &= new.is_some();
        environment.extend(new.map(|new| start + &new));
    }
    (environment, is_whole)
}

pub struct Checks<'c> {
    pub import: &'c Import<'c>,
    pub products: &'c Products,
    pub nodes: &'c [Node<'c>],
}

impl Checks<'_> {
    /// Sets `command` and `env`, and returns the entries that the command needs but does not name.
    pub(super) fn write_command(
        &self,
        entry: &mut Table,
        mut command: Vec<String>,
        environment: &[String],
        working_dir: &Utf8Path,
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
        let names_target =
            command.iter().any(|word| import.built.keys().any(|file| word.contains(file.as_str())));
        let script = import.script_of(&command, environment, working_dir);
        let may_run = |node: &&Node<'_>| match node.kind {
            _ if !import.is_built_by_default(&node.name) => false,
            "MODULE_LIBRARY" => true,
            "EXECUTABLE" if program.as_ref() == Some(&node.name) => false,
            "EXECUTABLE" => {
                !names_target && node.place.file.starts_with(directory) && script.is_open_ended
                    || import.artifact(&node.name).is_some_and(|file| script.mentions(file))
            }
            _ => false,
        };
        [
            self.products.triggered(is_relied_on),
            self.products.copies_of_targets(),
            self.nodes.iter().filter(may_run).map(|node| node.name.clone()).collect(),
        ]
        .concat()
    }

    fn of_test(&self, test: &Test, place: &Place) -> Table {
        let (import, all) = (self.import, &self.import.cmake.tests.tests);
        let mut entry = named(&literal(&test.name));
        let (environment, is_whole) = environment_of(test);
        let command = test.command.clone();
        let mut depends =
            self.write_command(&mut entry, command, &environment, &test.directory(), place);
        let with_fixture = |property: &str| -> Vec<String> {
            let required = test.listed("FIXTURES_REQUIRED");
            let provides =
                |other: &&Test| other.listed(property).iter().any(|it| required.contains(it));
            all.iter()
                .filter(|_| !required.is_empty())
                .filter(provides)
                .map(|other| literal(&other.name))
                .collect()
        };
        let is_cleanup = !test.listed("FIXTURES_CLEANUP").is_empty();
        for property in &test.properties {
            let (value, is_on) = (&property.value, property.value.as_bool().unwrap_or(true));
            let patterns =
                || texts(value).iter().map(|it| regex::translate(it)).collect::<Vec<_>>();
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
                "DEPENDS" if !is_cleanup => {
                    let is_test = |name: &&String| all.iter().any(|it| it.name == **name);
                    entry.set_list(
                        "after",
                        texts(value).iter().filter(is_test).map(|it| literal(it)),
                    );
                }
                "FIXTURES_REQUIRED" => {
                    depends.extend(with_fixture("FIXTURES_SETUP"));
                    entry.set_list("cleanup", with_fixture("FIXTURES_CLEANUP"));
                }
                "ENVIRONMENT_MODIFICATION" if is_whole => {}
                "ENVIRONMENT_MODIFICATION" => import.note(
                    place,
                    format!("`{}` changes an inherited variable, which is left out", test.name),
                ),
                // The rest of these only guide ctest's scheduler.
                "ENVIRONMENT" | "DEPENDS" | "FIXTURES_SETUP" | "FIXTURES_CLEANUP" | "COST"
                | "PROCESSORS" | "PROCESSOR_AFFINITY" => {}
                other => import.note(place, format!("the test property {other} is left out")),
            }
        }
        let has = |entry: &Table, key| entry.contains_key(key);
        if has(&entry, "expect-fail") && has(&entry, "pass-pattern") && !has(&entry, "fail-pattern")
        {
            // Such a test passes unless the pattern matches.
            entry.remove("expect-fail");
            let pattern = entry.remove("pass-pattern");
            entry.set_some("fail-pattern", pattern);
        } else if has(&entry, "expect-fail") && has(&entry, "fail-pattern") {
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
        let section = |keyword| import.evaluate_all(&sections.all(keyword)).unwrap_or_default();
        let binary_dir = import.cmake.binary_dir(&call.directory);
        let directory = files::join(binary_dir, section("WORKING_DIRECTORY").concat());
        let mut pairs = section("PROPERTIES");
        pairs.truncate(pairs.len() / 2 * 2);
        pairs.extend(["WORKING_DIRECTORY".into(), directory.into_string()]);
        let property = |pair: &[String]| Property {
            name: pair[0].clone(),
            // These are the types that ctest would list them with.
            value: match pair[0].as_str() {
                "TIMEOUT" | "SKIP_RETURN_CODE" => pair[1].parse().unwrap_or_default(),
                "WILL_FAIL" | "DISABLED" | "RUN_SERIAL" => is_true(&pair[1]).into(),
                _ => Json::from(split_list(&pair[1])),
            },
        };
        let test = Test {
            name: import.real_name(call.first()).into(),
            command: [vec![import.artifact(call.first())?.to_string()], section("EXTRA_ARGS")]
                .concat(),
            properties: pairs.chunks(2).map(property).collect(),
            backtrace: None,
        };
        let mut entry = self.of_test(&test, &call.place);
        entry.set(
            "discover",
            call.command.replace("_discover_tests", "").replace("catch", "catch2"),
        );
        for keyword in ["TEST_FILTER", "TEST_SPEC"].into_iter().filter(|it| sections.has(it)) {
            import.note(&call.place, format!("{keyword} is left out of this check"));
        }
        Some(entry)
    }

    /// ctest lists no command for a program that is not there yet, but the trace has it.
    fn command_of_made_program(&self, test: &Test, place: &Place) -> Option<Vec<String>> {
        let keywords = "NAME COMMAND CONFIGURATIONS WORKING_DIRECTORY COMMAND_EXPAND_LISTS";
        let calls = self.import.cmake.trace.calls_of("add_test").filter(|it| it.place == *place);
        let mut commands = calls.filter_map(|call| {
            let words = match call.first() {
                "NAME" => {
                    let sections = Sections::new(call.words(), keywords);
                    [sections.all("NAME"), sections.all("COMMAND")].concat()
                }
                _ => call.words(),
            };
            let (name, command) = words.split_first()?;
            self.import.evaluate_all(command).ok().filter(|_| *name == test.name)
        });
        let mut command = commands.next()?;
        let (import, first) = (self.import, command.first()?);
        let program =
            import.artifact(first).map_or(files::join(&test.directory(), first), Into::into);
        command[0] = program.to_string();
        (self.products.makes(&program) || import.built.contains_key(&*program)).then_some(command)
    }

    pub fn entries(&self) -> Vec<Table> {
        let (import, cmake, mut entries) = (self.import, self.import.cmake, Vec::new());
        let mut places = Vec::new();
        // Those that discover their cases leave such a name until they are built.
        for test in cmake.tests.tests.iter().filter(|test| !test.name.contains("_NOT_BUILT")) {
            let place = cmake.place_of(&cmake.tests.backtrace_graph, test.backtrace);
            let listed = Some(test.command.clone()).filter(|command| !command.is_empty());
            let Some(command) = listed.or_else(|| self.command_of_made_program(test, &place))
            else {
                let name = &test.name;
                import.note(
                    &place,
                    format!("the test `{name}` is left out, as ctest cannot find its program"),
                );
                continue;
            };
            entries.push(self.of_test(&Test { command, ..test.clone() }, &place));
            places.push((test, place));
        }
        entries.extend(
            cmake
                .trace
                .calls_of("gtest_discover_tests catch_discover_tests doctest_discover_tests")
                .filter_map(|call| self.of_discovery(call)),
        );
        entries.extend(self.ca_checks());
        // ctest allows one name in several directories, and `cl` is a group here.
        let mut seen = HashSet::new();
        for (position, entry) in entries.iter_mut().enumerate() {
            let name = entry.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
            let numbered = (2..).map(|number| format!("{name}-{number}"));
            let mut choices = [name.clone()].into_iter().chain(numbered);
            let free = choices.find(|name| name != "cl" && seen.insert(name.clone()));
            if let Some(free) = free.filter(|free| *free != name) {
                let place = places.get(position).map_or(cmake.top(), |(_, place)| place.clone());
                import.note(
                    &place,
                    format!("the name `{name}` is taken, so this is the check `{free}`"),
                );
                entry.set("name", free);
            }
        }
        self.order_by_files(places.iter().map(|(test, _)| *test), &mut entries);
        entries
    }

    /// ctest runs one test at a time, so one may read what another wrote without saying so. Tests
    /// that name the same file, which nothing else makes, keep their order.
    fn order_by_files<'t>(&self, tests: impl Iterator<Item = &'t Test>, entries: &mut [Table]) {
        let (import, mut last_users) = (self.import, HashMap::new());
        // A project that states an order needs no guess, which might contradict it.
        let mut properties = import.cmake.tests.tests.iter().flat_map(|test| &test.properties);
        if properties.any(|it| it.name == "DEPENDS" || it.name.starts_with("FIXTURES_")) {
            return;
        }
        for (test, entry) in tests.zip(entries) {
            let words =
                test.command.iter().skip(1).flat_map(|word| word.split([' ', '=', '>', '<']));
            let is_file_name = |word: &&str| {
                let extension = Utf8Path::new(word).extension().unwrap_or_default();
                extension.starts_with(char::is_lowercase)
                    && extension.chars().all(char::is_alphanumeric)
            };
            let directory = test.directory();
            let paths = words.filter(is_file_name).map(|word| files::join(&directory, word));
            let is_new = |path: &Utf8PathBuf| {
                !path.exists()
                    && !self.products.makes(path)
                    && !import.built.contains_key(path.as_path())
            };
            let name = entry["name"].clone();
            let mut earlier: Vec<_> = paths
                .filter(is_new)
                .filter_map(|path| last_users.insert(path, name.clone()))
                .collect();
            earlier.retain(|other| *other != name);
            earlier.dedup();
            entry.set_list("after", earlier);
        }
    }
}

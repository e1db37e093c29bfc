//! Turns AddCACL's checks and groups into the manifest's.

use super::checks::Checks;
use super::document::{Fields, named};
use super::spelling::literal;
use super::trace::{Call, Sections};
use crate::files;
use toml::Table;

const CHECK_KEYWORDS: &str =
    "NOEMULATE NOGLOBAL NOGLOBALCL GTEST USES_TERMINAL CLEAN COMMAND DEPENDS ENVIRONMENT";

impl Checks<'_> {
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
            &import.cmake.source,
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

    pub(super) fn ca_checks(&self) -> Vec<Table> {
        let (import, cmake, mut entries) = (self.import, self.import.cmake, Vec::new());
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

//! Turns CMake's `check_*` commands into probes, where it is clear what their results control.

use super::Import;
use super::document::{Fields, named, table};
use super::spelling::literal;
use super::trace::{Call, Place, split_list};
use crate::manifest::is_true;
use crate::text;
use std::cell::Cell;
use std::collections::HashMap;
use toml::{Table, Value};

pub struct Probe {
    pub name: String,
    /// What CMake found.
    pub result: bool,
    /// The flag that it tests, and whether for C++.
    flag: Option<(String, bool)>,
    entry: Table,
    place: Place,
    is_used: Cell<bool>,
}

/// The result's variable, whether the language is C++, and the keys that ask the question.
fn question(call: &Call) -> Option<(&str, bool, Table)> {
    let args: Vec<_> = call.args.iter().map(String::as_str).collect();
    let name = call.command.strip_prefix("check_")?;
    let (name, mut is_cxx) = (name.replace("cxx_", "").replace("_cxx", ""), name.contains("cxx"));
    let (name, args) = match (name.strip_prefix("c_").unwrap_or(&name), &args[..]) {
        (name, [language @ ("C" | "CXX"), rest @ ..]) => {
            is_cxx = *language == "CXX";
            (name, rest)
        }
        other => other,
    };
    let word = |key: &'static str, text: &str| (key, Value::from(literal(text)));
    let list = |key, text: &str| match &split_list(text)[..] {
        [one] => word(key, one),
        all => (key, all.to_vec().into()),
    };
    let (variable, fields) = match (name, args) {
        ("include_file" | "include_files", [headers, variable, ..]) => {
            (variable, vec![list("header", headers)])
        }
        ("symbol_exists", [symbol, headers, variable]) => {
            (variable, vec![word("symbol", symbol), list("header", headers)])
        }
        ("function_exists", [symbol, variable]) => (variable, vec![word("symbol", symbol)]),
        ("library_exists", [library, symbol, _, variable]) => {
            (variable, vec![word("symbol", symbol), list("system-libraries", library)])
        }
        ("compiler_flag", [flag, variable]) => {
            (variable, vec![list("flag", &flag.trim().replace(' ', ";"))])
        }
        ("source_compiles", [source, variable, ..]) => (variable, vec![word("links", source)]),
        _ => return None,
    };
    Some((variable, is_cxx, table(fields)))
}

impl Import<'_> {
    /// `distrusted` are the probes that turned out to disagree with CMake.
    pub(super) fn read_probes(&mut self, distrusted: &[String]) {
        let mut required: HashMap<&str, Vec<String>> = HashMap::new();
        for call in
            self.cmake.trace.calls.iter().filter(|call| call.is_own && call.package().is_none())
        {
            if let Some(name) = call.first().strip_prefix("CMAKE_REQUIRED_") {
                let words = call
                    .words()
                    .into_iter()
                    .skip(1)
                    .flat_map(|it| shlex::split(&it).unwrap_or_default());
                required.insert(name, words.collect());
            }
            let is_trial = call.command.starts_with("try_")
                || call.command.starts_with("check_")
                    && self
                        .cmake
                        .model
                        .cache
                        .contains_key(call.args.last().map_or("", String::as_str));
            let Some((variable, is_cxx, fields)) = question(call) else {
                if is_trial {
                    self.note(
                        &call.place,
                        format!(
                            "the result of {} is fixed at what it is on this machine",
                            call.command
                        ),
                    );
                }
                continue;
            };
            let flag = fields.get("flag").and_then(Value::as_str).filter(|it| it.starts_with('-'));
            let prefix = if is_cxx { "CXX_HAS" } else { "C_HAS" };
            let name =
                flag.map_or(variable.into(), |flag| prefix.to_owned() + &text::c_identifier(flag));
            if self.probes.iter().any(|probe| probe.name == name) {
                continue;
            }
            let (flag, mut entry) = (flag.map(|flag| (flag.to_owned(), is_cxx)), named(&name));
            entry.extend(fields);
            entry.set_some("language", is_cxx.then_some("c++"));
            let given = |name| required.get(name).into_iter().flatten().filter(|_| flag.is_none());
            entry.set_list(
                "flags",
                given("FLAGS").chain(given("DEFINITIONS")).map(|it| self.spelling.text(it)),
            );
            entry.set_list("includes", given("INCLUDES").map(|it| self.spelling.path(it.as_ref())));
            if entry.contains_key("symbol") || entry.contains_key("links") {
                entry.set_list(
                    "system-libraries",
                    given("LIBRARIES")
                        .filter(|it| !it.contains(['/', ':']))
                        .map(|it| it.trim_start_matches("-l")),
                );
            }
            let result = is_true(self.cmake.cached(variable));
            match distrusted.contains(&name) || text::c_identifier(&name) != name {
                true => self.note(
                    &call.place,
                    format!("{variable} is fixed at what it is on this machine"),
                ),
                false => self.probes.push(Probe {
                    name,
                    result,
                    flag,
                    entry,
                    place: call.place.clone(),
                    is_used: Cell::new(false),
                }),
            }
        }
    }

    /// Whether a probe gives this variable, which then counts as used.
    pub(super) fn use_probe(&self, name: &str) -> bool {
        self.probes
            .iter()
            .find(|probe| probe.name == name)
            .inspect(|probe| probe.is_used.set(true))
            .is_some()
    }

    /// A flag or a definition, as a conditional item if a probe decided it.
    pub(super) fn guarded(&self, item: &str, is_cxx: bool) -> Value {
        let decides = |probe: &&Probe| match &probe.flag {
            Some((flag, for_cxx)) => {
                (flag == item || *flag == item.replace("-Wno-", "-W")) && *for_cxx == is_cxx
            }
            None => item.strip_suffix("=1").unwrap_or(item) == probe.name,
        };
        let spelled = self.spelling.text(item);
        match self.probes.iter().filter(|probe| probe.result).find(decides) {
            Some(probe) if self.use_probe(&probe.name) => {
                table([("when", probe.name.clone()), ("then", spelled)]).into()
            }
            _ => spelled.into(),
        }
    }

    /// Call this last, as it leaves out the probes that nothing used.
    pub(super) fn probe_entries(&self) -> Vec<Table> {
        let (used, unused): (Vec<_>, Vec<_>) =
            self.probes.iter().partition(|probe| probe.is_used.get());
        for probe in unused {
            let outcome = if probe.result { "succeeded" } else { "failed" };
            self.note(
                &probe.place,
                format!(
                    "the manifest assumes that the test for {} {outcome}, as it did here",
                    probe.name
                ),
            );
        }
        let mut entries: Vec<_> =
            used.iter().filter(|it| it.flag.is_none()).map(|it| it.entry.clone()).collect();
        for (prefix, for_cxx) in [("C", false), ("CXX", true)] {
            let flags = used
                .iter()
                .filter_map(|it| it.flag.clone())
                .filter(|(_, is_cxx)| *is_cxx == for_cxx);
            let mut entry = named(&format!("{prefix}_HAS{{each:identifier}}"));
            entry.set_list("for-each", flags.map(|(flag, _)| flag));
            entry.set("flag", "{each}");
            entry.set_some("language", for_cxx.then_some("c++"));
            entries.extend(entry.contains_key("for-each").then_some(entry));
        }
        entries
    }
}

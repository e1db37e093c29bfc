//! The commands that CMake ran, from `--trace-format=json-v1`, each with its place in the project.

use crate::error::{Cannot, Result};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use std::collections::HashMap;
use std::io::{BufRead, BufReader};

/// Commands that only compute, and are most of any trace.
const IGNORED: [&str; 22] = [
    "if",
    "elseif",
    "else",
    "endif",
    "foreach",
    "endforeach",
    "while",
    "endwhile",
    "function",
    "macro",
    "return",
    "string",
    "list",
    "math",
    "message",
    "cmake_policy",
    "get_property",
    "get_target_property",
    "get_filename_component",
    "mark_as_advanced",
    "cmake_parse_arguments",
    "break",
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Utf8PathBuf,
    pub line: usize,
}

pub struct Call {
    /// In lower case.
    pub command: String,
    /// With variables replaced. A list is still one argument.
    pub args: Vec<String>,
    /// The innermost line of the project's own files that led here.
    pub place: Place,
    /// Whether the command stands in one of those files.
    pub is_own: bool,
    /// CMAKE_CURRENT_SOURCE_DIR.
    pub directory: Utf8PathBuf,
    /// The commands that it runs inside, outermost first, each with its first argument.
    pub callers: Vec<(String, String)>,
}

impl Call {
    /// The arguments with lists split, as the command sees them if they were not quoted.
    pub fn words(&self) -> Vec<String> {
        self.args.iter().flat_map(|arg| split_list(arg)).collect()
    }

    pub fn first(&self) -> &str {
        self.args.first().map_or("", String::as_str)
    }

    pub fn is_inside(&self, commands: &[&str]) -> bool {
        self.callers.iter().any(|(command, _)| commands.contains(&command.as_str()))
    }

    /// The package whose `find_package` it runs inside.
    pub fn package(&self) -> Option<&str> {
        let mut callers = self.callers.iter();
        callers.find(|(command, _)| command == "find_package").map(|(_, name)| name.as_str())
    }
}

/// The items of a CMake list. A generator expression stays whole.
pub fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut item, mut depth) = (Vec::new(), String::new(), 0_usize);
    for character in list.chars() {
        match character {
            ';' if item.ends_with('\\') => item.replace_range(item.len() - 1.., ";"),
            ';' if depth == 0 => items.push(std::mem::take(&mut item)),
            _ => {
                depth += usize::from(character == '<' && item.ends_with('$'));
                depth = depth.saturating_sub(usize::from(character == '>'));
                item.push(character);
            }
        }
    }
    items.into_iter().chain([item]).filter(|item| !item.is_empty()).collect()
}

/// A command's words, cut at its keywords. The first section's keyword is empty.
pub struct Sections(pub Vec<(&'static str, Vec<String>)>);

impl Sections {
    /// `keywords` are separated by spaces.
    pub fn new(words: Vec<String>, keywords: &'static str) -> Self {
        let mut sections = vec![("", Vec::new())];
        for word in words {
            match keywords.split(' ').find(|keyword| *keyword == word) {
                Some(keyword) => sections.push((keyword, Vec::new())),
                None => {
                    sections.last_mut().into_iter().for_each(|(_, words)| words.push(word.clone()))
                }
            }
        }
        Sections(sections)
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|(known, _)| *known == keyword)
    }

    /// The words of all the sections with this keyword.
    pub fn all(&self, keyword: &str) -> Vec<String> {
        let chosen = self.0.iter().filter(|(known, _)| *known == keyword);
        chosen.flat_map(|(_, words)| words.clone()).collect()
    }

    pub fn one(&self, keyword: &str) -> Option<String> {
        self.all(keyword).into_iter().next()
    }
}

pub struct Trace {
    pub calls: Vec<Call>,
    /// What `observe.cmake` noted, by target and name. Variables have no target.
    properties: HashMap<(String, String), String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    file: Utf8PathBuf,
    line: usize,
    cmd: String,
    args: Vec<String>,
    frame: usize,
    /// Older releases count frames only within a directory.
    global_frame: Option<usize>,
}

impl Trace {
    /// Files below `foreign` are not the project's. `build` is CMake's build directory.
    pub fn read(path: &Utf8Path, foreign: &[&Utf8Path], build: &Utf8Path) -> Result<Self> {
        let mut trace = Trace { calls: Vec::new(), properties: HashMap::new() };
        let is_internal =
            |file: &Utf8Path| file.starts_with(build) && file.as_str().contains("/CMakeFiles/");
        let is_own =
            |file: &Utf8Path| !foreign.iter().any(|it| file.starts_with(it)) && !is_internal(file);
        let (mut stack, mut is_in_trial): (Vec<Line>, _) = (Vec::new(), false);
        for bytes in BufReader::new(std::fs::File::open(path).cannot("read", path)?).split(b'\n') {
            let text = String::from_utf8_lossy(&bytes.cannot("read", path)?).into_owned();
            let Ok(mut line @ Line { frame: 1.., .. }) = serde_json::from_str(&text) else {
                continue;
            };
            // Newer releases also trace the projects that try_compile makes.
            is_in_trial &= stack.iter().all(|outer| outer.file != line.file);
            is_in_trial |= is_internal(&line.file) && line.file.ends_with("CMakeLists.txt");
            if is_in_trial {
                continue;
            }
            line.cmd.make_ascii_lowercase();
            stack.truncate(line.global_frame.unwrap_or(line.frame) - 1);
            stack.push(line);
            trace.add(&stack, &is_own);
        }
        Ok(trace)
    }

    fn add(&mut self, stack: &[Line], is_own: &dyn Fn(&Utf8Path) -> bool) {
        let Some((line, callers)) = stack.split_last() else {
            return;
        };
        let (command, is_own_line) = (line.cmd.as_str(), is_own(&line.file));
        if let ("cacl_note", [kind, target, name, value]) = (command, &line.args[..])
            && kind == "property"
        {
            self.properties.insert((target.clone(), name.clone()), value.clone());
            return;
        }
        if IGNORED.contains(&command) || matches!(command, "set" | "unset") && !is_own_line {
            return;
        }
        let own = stack.iter().rev().find(|frame| is_own(&frame.file)).unwrap_or(line);
        let entered = callers.iter().rposition(|frame| frame.cmd == "add_subdirectory");
        let first = |frame: &Line| frame.args.first().cloned().unwrap_or_default();
        self.calls.push(Call {
            command: command.into(),
            args: line.args.clone(),
            place: Place { file: files::join("".into(), &own.file), line: own.line },
            is_own: is_own_line,
            directory: files::join(
                "".into(),
                files::parent(&stack[entered.map_or(0, |at| at + 1)].file),
            ),
            callers: callers.iter().map(|frame| (frame.cmd.clone(), first(frame))).collect(),
        });
    }

    pub fn property(&self, target: &str, name: &str) -> &str {
        self.properties.get(&(target.into(), name.into())).map_or("", String::as_str)
    }

    pub fn variable(&self, name: &str) -> &str {
        self.property("", name)
    }

    /// `commands` are separated by spaces.
    pub fn calls_of(&self, commands: &'static str) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| commands.split(' ').any(|it| it == call.command))
    }

    /// The first of the project's commands that has `text` in an argument.
    pub fn mention_of(&self, text: &str) -> Option<&Place> {
        let mentions = |call: &&Call| call.args.iter().any(|arg| arg.contains(text));
        self.calls.iter().find(mentions).map(|call| &call.place)
    }
}

//! The files that CMake writes while it configures: templates that it fills in, copies, and the rest.

use super::Import;
use super::copies::Copy;
use super::document::{Fields, table};
use super::trace::{Call, Place, Sections};
use crate::manifest::{install_dirs, is_true};
use crate::plan::Language;
use crate::{build, files, os};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeSet, HashMap};
use toml::Table;

/// A longer text would drown the manifest.
const MAX_TEXT: usize = 64 << 10;

pub enum Origin {
    Template {
        input: Utf8PathBuf,
        values: Vec<(String, String)>,
        /// The values that are the whole text of a file.
        file_values: Vec<(String, Utf8PathBuf)>,
    },
    /// Nothing says how it was made, so its text is kept.
    Text(String),
}

pub struct Written {
    pub path: Utf8PathBuf,
    pub origin: Origin,
}

/// One `configure_file`, with each variable that its template uses: how, the name and the value.
struct Filling<'c> {
    call: &'c Call,
    uses: Vec<&'c [String]>,
}

pub fn is_code(path: &Utf8Path) -> bool {
    Language::of(path).is_some()
}

/// The macros that a header from `generate_export_header` ends up defining, without its conditions.
fn export_macros(header: &str) -> String {
    let live = header.split("#if 0").next().unwrap_or_default();
    let definitions =
        live.lines().filter_map(|line| line.strip_prefix('#')?.trim().strip_prefix("define "));
    let mut last: Vec<&str> = Vec::new();
    // The first is the include guard.
    for definition in definitions.skip(1) {
        last.retain(|earlier| earlier.split(' ').next() != definition.split(' ').next());
        last.push(definition);
    }
    last.iter().map(|definition| format!("#define {definition}\n")).collect()
}

impl Import<'_> {
    /// By output.
    fn fillings(&self) -> HashMap<Utf8PathBuf, Filling<'_>> {
        let mut all: Vec<Filling<'_>> = Vec::new();
        for call in self.cmake.trace.calls_of("cacl_note") {
            match (call.first(), all.last_mut()) {
                ("configured", _) => all.push(Filling { call, uses: Vec::new() }),
                ("value", Some(last)) => last.uses.push(&call.args[1..]),
                _ => {}
            }
        }
        all.into_iter().map(|filling| (filling.call.args[2].as_str().into(), filling)).collect()
    }

    /// The values that cacl gives every template, as CMake had them.
    fn built_in_values(&self) -> Vec<(String, String)> {
        let names = ["NAME", "VERSION", "VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH"];
        let value = |name: &str| {
            Some((
                format!("PROJECT_{name}"),
                self.cmake.cached(&format!("CMAKE_PROJECT_{name}")).to_owned(),
            ))
        };
        let project = names.into_iter().filter_map(value).filter(|(_, value)| !value.is_empty());
        project.chain(install_dirs(&self.cmake.prefix, self.name())).collect()
    }

    /// None unless cacl would fill the template in to the same text.
    fn template(&self, filling: &Filling<'_>, output: &Utf8Path) -> Option<Origin> {
        let (input, only_at) = (
            Utf8PathBuf::from(&filling.call.args[1]),
            filling.call.words().contains(&"@ONLY".into()),
        );
        if input.starts_with(self.cmake.cached("CMAKE_ROOT")) || !self.is_source(&input) {
            return None;
        }
        let (built_in, mut values) = (self.built_in_values(), Vec::new());
        for used in &filling.uses {
            let [spelling, name, value] = used else {
                continue;
            };
            let is_needed = if spelling.starts_with("cmakedefine") {
                is_true(value) || self.probes.iter().any(|it| it.name == *name)
            } else {
                !only_at || spelling.starts_with('@')
            };
            let pair = (name.clone(), value.clone());
            if is_needed && !values.contains(&pair) {
                values.push(pair);
            }
        }
        let ours = build::fill_template(&input, output, &[&built_in[..], &values].concat()).ok()?;
        if !ours.split_whitespace().eq(files::read_output(output).split_whitespace()) {
            return None;
        }
        let is_directory = |name: &str| {
            name.starts_with("CMAKE_INSTALL_") && built_in.iter().any(|(known, _)| known == name)
        };
        values.retain(|pair| {
            !built_in.contains(pair) && !is_directory(&pair.0) && !self.use_probe(&pair.0)
        });
        let mut file_values = Vec::new();
        values.retain(|(name, value)| {
            let file = self.file_read_as(value);
            file_values.extend(file.clone().map(|file| (name.clone(), file)));
            file.is_none()
        });
        for (name, _) in values.iter().filter(|(_, value)| value.contains('\n')) {
            self.note(
                &filling.call.place,
                format!(
                    "the text of {name} is fixed, and no longer follows what CMake made it from"
                ),
            );
        }
        Some(Origin::Template { input, values, file_values })
    }

    /// The source file that `file(READ)` got this text from.
    fn file_read_as(&self, text: &str) -> Option<Utf8PathBuf> {
        let reads =
            self.cmake.trace.calls_of("file").filter(|it| it.is_own && it.first() == "READ");
        let mut read = reads.filter_map(|it| Some(files::join(&it.directory, it.args.get(1)?)));
        // CMake reads CRLF as LF.
        let has_text = |path: &Utf8Path| files::read_output(path).replace("\r\n", "\n") == text;
        read.find(|path| !text.is_empty() && self.is_source(path) && has_text(path))
    }

    /// The directories that the project makes and leaves empty, each as a file that keeps it there.
    pub(super) fn empty_directories(&self) -> Vec<Written> {
        let calls = self.cmake.trace.calls_of("file make_directory").filter(|call| {
            call.is_own && (call.command != "file" || call.first() == "MAKE_DIRECTORY")
        });
        let named =
            calls.flat_map(|call| call.words().into_iter().map(|it| files::join("".into(), it)));
        let is_empty = |path: &Utf8PathBuf| {
            path.starts_with(&self.cmake.build) && path.is_dir() && files::entries(path).is_empty()
        };
        let keep = |path: Utf8PathBuf| Written {
            path: path.join(".keep"),
            origin: Origin::Text(String::new()),
        };
        named.filter(is_empty).collect::<BTreeSet<_>>().into_iter().map(keep).collect()
    }

    /// The source files and directories that commands may have copied, by name.
    fn possible_originals(&self) -> HashMap<String, Vec<Utf8PathBuf>> {
        let mut originals: HashMap<_, Vec<_>> = HashMap::new();
        let calls = self
            .cmake
            .trace
            .calls_of("file execute_process configure_file")
            .filter(|call| call.is_own);
        let copying = calls.filter(|call| {
            call.command != "file" || ["COPY", "COPY_FILE", "INSTALL"].contains(&call.first())
        });
        for call in copying {
            let named = call.words().into_iter().map(|word| files::join(&call.directory, word));
            for path in named.filter(|path| {
                self.is_source(path)
                    && !self.cmake.build.starts_with(path)
                    && (call.command != "execute_process" || *path != call.directory)
            }) {
                for file in if path.is_dir() { files::below(&path, &|_| true) } else { vec![path] }
                {
                    originals
                        .entry(file.file_name().unwrap_or_default().to_owned())
                        .or_default()
                        .push(file);
                }
            }
        }
        originals
    }

    /// `is_used` tells whether anything compiles, runs or installs a file.
    pub(super) fn written_files(
        &self,
        is_used: &dyn Fn(&Utf8Path) -> bool,
        copies: &mut Vec<Copy>,
    ) -> Vec<Written> {
        let (fillings, originals, mut written) =
            (self.fillings(), self.possible_originals(), Vec::new());
        for path in &self.cmake.written {
            let (filling, name) = (fillings.get(path), path.file_name().unwrap_or_default());
            let bytes = files::read(path).unwrap_or_default();
            let copied = filling
                .filter(|it| it.call.words().contains(&"COPYONLY".into()))
                .map(|it| Utf8PathBuf::from(&it.call.args[1]));
            let linked =
                path.canonicalize_utf8().ok().filter(|_| path.is_symlink() && filling.is_none());
            let same = originals
                .get(name)
                .into_iter()
                .flatten()
                .filter(|it| files::read(it).is_ok_and(|it| it == bytes));
            if let Some(original) =
                copied.into_iter().chain(linked).chain(same.cloned()).find(|it| self.is_source(it))
            {
                copies.extend(Copy::of(&original, path));
                continue;
            }
            // These are for CMake, or for the package that cacl writes in its own way.
            let is_trial = || {
                self.cmake
                    .trace
                    .calls_of("try_compile try_run")
                    .any(|call| call.args.iter().any(|arg| arg.contains(path.as_str())))
            };
            if (matches!(path.extension(), Some("cmake" | "pc")) || is_trial()) && !is_used(path) {
                continue;
            }
            let place =
                filling.map(|it| &it.call.place).or_else(|| self.cmake.trace.mention_of(name));
            let place = place.cloned().unwrap_or_else(|| self.cmake.top());
            let origin = filling.and_then(|filling| self.template(filling, path));
            let is_export_header =
                filling.is_some_and(|it| it.call.is_inside(&["generate_export_header"]));
            let origin = origin.or_else(|| {
                is_export_header.then(|| Origin::Text(export_macros(&files::read_output(path))))
            });
            let origin = origin.or_else(|| self.kept_text(path, bytes, &place, is_used(path)));
            written.extend(origin.map(|origin| Written { path: path.clone(), origin }));
        }
        for (path, filling) in fillings.iter().filter(|(path, _)| self.is_source(path)) {
            self.note(&filling.call.place, self.written_among_sources(path));
        }
        // CMake keeps precompiled headers among its own files.
        for target in self.cmake.model.targets.iter().filter(|it| !it.compile_groups.is_empty()) {
            for path in
                target.sources.iter().map(|it| &it.path).filter(|it| {
                    it.as_str().contains("/CMakeFiles/") && is_code(it) && it.is_file()
                })
            {
                if path.file_name().is_some_and(|name| name.matches('.').count() == 1) {
                    written.push(Written {
                        path: path.clone(),
                        origin: Origin::Text(files::read_output(path)),
                    });
                }
            }
        }
        for call in self.cmake.trace.calls_of("add_ca_configure_file") {
            let sections = Sections::new(call.args.clone(), "DEFINED DEPENDS");
            let defined = self.evaluate_all(&sections.all("DEFINED")).unwrap_or_default();
            let values = defined
                .iter()
                .filter_map(|it| it.split_once('='))
                .map(|(name, value)| (name.into(), value.into()));
            if let ([input, output], false) =
                (&sections.all("")[..], call.is_inside(&["add_ca_cl_icd_file"]))
            {
                let origin = Origin::Template {
                    input: files::join(&call.directory, input),
                    values: values.collect(),
                    file_values: Vec::new(),
                };
                written.push(Written {
                    path: files::join(self.cmake.binary_dir(&call.directory), output),
                    origin,
                });
            }
        }
        written
    }

    fn kept_text(
        &self,
        path: &Utf8Path,
        bytes: Vec<u8>,
        place: &Place,
        is_used: bool,
    ) -> Option<Origin> {
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= MAX_TEXT && !text.contains('\0'));
        let (shown, is_wanted) = (self.shown(path), is_used || path.extension() == Some("cl"));
        match text {
            Some(_) if is_wanted => self.note(place, format!("{shown} is fixed at the text that CMake wrote, and no longer follows its inputs")),
            None if is_wanted => self.note(place, format!("{shown} is left out, as it is too large or not text; it needs a [[generate]]")),
            _ => self.note(place, format!("{shown} is left out, as nothing seems to use it")),
        }
        text.filter(|_| is_wanted).map(Origin::Text)
    }

    pub(super) fn configure_entry(&self, written: &Written) -> Table {
        let (mut entry, spelled) = (Table::new(), self.spelling.path(&written.path));
        let output = spelled
            .strip_prefix("{generated:")
            .and_then(|it| it.strip_suffix('}'))
            .unwrap_or(&spelled);
        // A relative path from CMake's scratch directory to the sources would lead nowhere.
        let source = &self.cmake.source;
        let detour = format!("{}/", files::relative(source, files::parent(&written.path)));
        let spell_text =
            |text: &str| self.spelling.text(&text.replace(&detour, &format!("{source}/")));
        match &written.origin {
            Origin::Template { input, values, file_values } => {
                entry.set("input", self.spelling.path(input));
                entry.set("output", output);
                let version = self.cmake.cached("CMAKE_PROJECT_VERSION");
                let spell = |value: &str| {
                    if value == version && !value.is_empty() {
                        "{project:version}".into()
                    } else {
                        spell_text(value)
                    }
                };
                entry.set_some(
                    "values",
                    (!values.is_empty())
                        .then(|| table(values.iter().map(|(name, value)| (name, spell(value))))),
                );
                let files =
                    table(file_values.iter().map(|(name, it)| (name, self.spelling.path(it))));
                entry.set_some("file-values", Some(files).filter(|files| !files.is_empty()));
            }
            Origin::Text(text) => {
                entry.set("output", output);
                entry.set("text", spell_text(text));
            }
        }
        let is_executable = |path: &Utf8Path| os::is_executable(path.as_std_path());
        let inherits_mode =
            matches!(&written.origin, Origin::Template { input, .. } if is_executable(input));
        entry.set_some(
            "executable",
            (is_executable(&written.path) && !inherits_mode).then_some(true),
        );
        entry
    }
}

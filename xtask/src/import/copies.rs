//! Files that are copied into the build directory or installed, as `[[copy]]` entries.

use super::Import;
use super::document::{Fields, named};
use super::patterns::shorten;
use super::spelling::literal;
use crate::{files, os};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::{BTreeMap, HashMap};
use toml::Table;

pub struct Copy {
    /// A file or, if `to` has the same name, a directory.
    pub from: Utf8PathBuf,
    /// In CMake's build directory, which also stands for the prefix.
    pub to: Utf8PathBuf,
    /// Its component, if it is installed.
    pub component: Option<String>,
    /// The copy is a program, although the original is not.
    pub is_executable: bool,
}

impl Copy {
    /// A directory that changes its name is copied file by file.
    pub fn of(from: &Utf8Path, to: &Utf8Path) -> Vec<Copy> {
        let copy = |from: &Utf8Path, to: Utf8PathBuf| {
            let [was_program, is_program] =
                [from, &to].map(|it| os::is_executable(it.as_std_path()));
            let is_executable = is_program && !was_program && from.is_file();
            Copy { from: from.into(), to, component: None, is_executable }
        };
        if !from.is_dir() || from.file_name() == to.file_name() {
            return vec![copy(from, to.into())];
        }
        files::entries(from)
            .iter()
            .map(|inner| copy(inner, to.join(files::relative(inner, from))))
            .collect()
    }

    fn files(&self) -> Vec<Copy> {
        let of = |file: Utf8PathBuf| Copy {
            to: self.to.join(files::relative(&file, &self.from)),
            from: file,
            component: self.component.clone(),
            is_executable: false,
        };
        files::below(&self.from, &|_| true).into_iter().map(of).collect()
    }
}

impl Import<'_> {
    /// One copy for each destination. A directory that overlaps another copy is split into files.
    fn without_overlaps(&self, copies: Vec<Copy>) -> Vec<Copy> {
        let destinations: Vec<_> =
            copies.iter().map(|copy| (copy.from.clone(), copy.to.clone())).collect();
        let overlaps = |copy: &Copy| {
            destinations.iter().any(|(from, to)| {
                to.starts_with(&copy.to) && (to != &copy.to || from != &copy.from)
            })
        };
        let split = |copy: Copy| {
            if copy.from.is_dir() && overlaps(&copy) { copy.files() } else { vec![copy] }
        };
        let (mut unique, mut positions): (Vec<Copy>, HashMap<_, usize>) = Default::default();
        for copy in copies.into_iter().flat_map(split) {
            match positions.get(&copy.to).map(|position| &mut unique[*position]) {
                // Generated directories can be merged.
                Some(first)
                    if first.from != copy.from
                        && [&first.from, &copy.from]
                            .iter()
                            .all(|it| self.is_installed_directory(it) && !it.exists()) =>
                {
                    unique.push(copy)
                }
                Some(first) => {
                    let is_same = copy.from == first.from
                        || copy.from == copy.to
                        || files::read(&copy.from)
                            .is_ok_and(|bytes| files::read(&first.from).ok() == Some(bytes));
                    if !is_same {
                        let place =
                            self.cmake.trace.mention_of(copy.from.file_name().unwrap_or_default());
                        let (from, to) = (self.shown(&copy.from), self.shown(&copy.to));
                        self.note(
                            place.unwrap_or(&self.cmake.top()),
                            format!("{from} is not copied to {to}, where another file goes"),
                        );
                    }
                    first.is_executable |= copy.is_executable;
                    first.component = first.component.take().or(copy.component);
                }
                None => {
                    positions.insert(copy.to.clone(), unique.len());
                    unique.push(copy);
                }
            }
        }
        unique
    }

    /// Each entry with the files that it writes.
    pub(super) fn copy_entries(&self, copies: Vec<Copy>) -> Vec<(Table, Vec<Utf8PathBuf>)> {
        let mut groups: BTreeMap<_, Vec<Copy>> = BTreeMap::new();
        for copy in self.without_overlaps(copies) {
            // cacl puts `lib` before the name of every library.
            let is_renamed = |name: &str| {
                let is_library =
                    self.built.get(&*copy.from).is_some_and(|it| it.kind != "EXECUTABLE");
                Some(name) != copy.from.file_name() || is_library && !name.starts_with("lib")
            };
            let new_name = copy.to.file_name().filter(|name| is_renamed(name)).map(str::to_owned);
            // Checks wait only for entries without a built file in them.
            let is_built = self.spelling.files.contains_key(&copy.from)
                || copy.from.starts_with(&self.cmake.build)
                    && !self.spelling.path(&copy.from).starts_with("{dependency:");
            groups
                .entry((
                    files::parent(&copy.to).to_owned(),
                    new_name,
                    copy.component.clone(),
                    (is_built, copy.is_executable),
                ))
                .or_default()
                .push(copy);
        }
        let (mut entries, mut names) = (Vec::new(), Vec::new());
        for ((directory, new_name, component, (_, is_executable)), copies) in groups {
            let to = files::relative(&directory, &self.cmake.build);
            let first = format!("{}-files", to.file_name().unwrap_or("data"));
            let mut numbered =
                [first.clone()].into_iter().chain((2..).map(|number| format!("{first}-{number}")));
            let name = numbered
                .find(|name| !names.contains(name) && !self.is_taken(name))
                .unwrap_or(first.clone());
            let (sources, outputs): (Vec<_>, Vec<_>) =
                copies.into_iter().map(|copy| (copy.from, copy.to)).unzip();
            let mut entry = named(&literal(&name));
            entry.set("files", shorten(&sources, &self.spelling, &self.cmake.build));
            entry.set("to", literal(to.as_str()));
            entry.set_some("output-name", new_name.as_deref().map(literal));
            entry.set_some("executable", is_executable.then_some(true));
            entry.set("install", component.is_some());
            entry.set_some("component", component);
            entries.push((entry, outputs));
            names.push(name);
        }
        entries
    }
}

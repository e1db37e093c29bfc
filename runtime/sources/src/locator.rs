//! Rewrites the places in findings and coverage to the files that a user can open.

use crate::index::Index;
use crate::source_map::line_directive;
use crate::{Hints, Search, SourceMap, Spot, lines, read_text};
use cacl_protocol::{HasPlaces, Place};
use std::path::{Path, PathBuf};
use std::{fs, sync::OnceLock};

/// How many other places with the same text a finding names.
const MAX_TWINS: usize = 3;

pub struct Locator {
    pub search: Search,
    /// Made at first use, since most runs have no finding.
    index: OnceLock<Index>,
}

/// What a name in line information stands for.
pub enum Traced<'a> {
    /// One of the project's own files.
    File(PathBuf),
    /// Text that may hold pieces of the project's files. `copy` is the file that it was read from,
    /// such as a header in a build tree.
    Text {
        text: String,
        map: SourceMap<'a>,
        copy: Option<PathBuf>,
    },
    Unknown,
}

impl Locator {
    pub fn new(search: Search) -> Self {
        Locator { search, index: OnceLock::new() }
    }

    /// `texts` are the sources that the host passed in memory, by name.
    pub fn trace(&self, name: &str, texts: &[(String, String)], hints: &Hints<'_>) -> Traced<'_> {
        let index = self.index.get_or_init(|| Index::new(&self.search));
        let of_text = |text: String, alias, copy| Traced::Text {
            map: index.trace(&text, alias, hints),
            text,
            copy,
        };
        if let Some((_, text)) = texts.iter().rfind(|(known, _)| known == name) {
            return of_text(text.clone(), None, None);
        }
        if let Some(path) = self.search.stand_ins.get(name) {
            return Traced::File(path.clone());
        }
        let bases = self.search.roots.iter().take(1).map(PathBuf::as_path).chain([hints.directory]);
        let has_alias =
            |text: &str| lines(text).filter_map(line_directive).any(|(_, file)| file == Some(name));
        match bases.map(|base| normalised(&base.join(name))).find(|path| path.is_file()) {
            Some(path) if index.has_file(&path) => Traced::File(path),
            Some(path) => {
                read_text(&path).map_or(Traced::Unknown, |text| of_text(text, None, Some(path)))
            }
            None => {
                let aliased = texts.iter().rfind(|(_, text)| has_alias(text));
                aliased.map_or(Traced::Unknown, |(_, text)| of_text(text.clone(), Some(name), None))
            }
        }
    }

    pub fn locate(
        &self,
        report: &mut impl HasPlaces,
        texts: &[(String, String)],
        hints: &Hints<'_>,
    ) {
        let mut twins = Vec::new();
        report.edit_places(|place| {
            let Some(name) = place.file.clone().filter(|_| !place.is_in_host()) else { return };
            let (line, column) = (place.line, place.column);
            match self.trace(&name, texts, hints) {
                Traced::File(path) => move_to(place, Spot { file: &path, line, column }),
                Traced::Text { text, map, copy } => match &map.spots(line, column)[..] {
                    [spot, others @ ..] => {
                        move_to(place, *spot);
                        if twins.is_empty() {
                            twins.extend(others.iter().take(MAX_TWINS).map(|it| twin(place, *it)));
                        }
                    }
                    [] => {
                        if let Some(path) = copy.or_else(|| self.save(&name, &text)) {
                            move_to(place, Spot { file: &path, line: map.real_line(line), column });
                        }
                    }
                },
                Traced::Unknown => {}
            }
        });
        report.add_twins(twins);
    }

    /// Writes a program that is in no file to one, under a name such as `blur-5c1e09aa.cl`.
    pub fn save(&self, name: &str, text: &str) -> Option<PathBuf> {
        let text = text.trim_end_matches('\0');
        let hash = format!("-{:08x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32);
        let stem = Path::new(name).file_stem()?.to_str()?;
        let path = self.search.saved.join(format!("{:.80}{hash}.cl", stem.trim_end_matches(&hash)));
        if read_text(&path).as_deref() != Some(text) {
            // Several processes may save the same program at once.
            let draft = path.with_extension(std::process::id().to_string());
            fs::create_dir_all(&self.search.saved).ok()?;
            let saved = fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path));
            saved.inspect_err(|_| drop(fs::remove_file(&draft))).ok()?;
        }
        Some(path)
    }
}

/// One file must have one name, however an `#include` reached it.
fn normalised(path: &Path) -> PathBuf {
    let goes_up = path.components().any(|part| part == std::path::Component::ParentDir);
    let real = goes_up.then(|| dunce::canonicalize(path).ok()).flatten();
    real.unwrap_or_else(|| path.components().collect())
}

fn move_to(place: &mut Place, Spot { file, line, column }: Spot<'_>) {
    let quote = |text: String| Some(lines(&text).nth(line.checked_sub(1)? as usize)?.to_owned());
    place.text = read_text(file).and_then(quote).or(place.text.take());
    (place.file, place.line, place.column) = (Some(file.display().to_string()), line, column);
}

fn twin(place: &Place, Spot { file, line, column }: Spot<'_>) -> Place {
    Place { file: Some(file.display().to_string()), line, column, text: None, ..place.clone() }
}

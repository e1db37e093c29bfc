//! Finds the file and line that each place in one program came from, for coverage and costs.

use cacl_sources::{Hints, Locator, Traced};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

pub struct SourceLine {
    pub file: PathBuf,
    pub line: u32,
    /// The code is in no file of the project, and `file` is a saved copy of its program.
    pub is_generated: bool,
}

pub struct Tracer<'a> {
    locator: &'a Locator,
    texts: &'a [(String, String)],
    hints: &'a Hints<'a>,
    /// By the name in line information, with the copy once it is saved.
    traces: HashMap<&'a str, (Traced<'a>, OnceCell<Option<PathBuf>>)>,
    /// A file that was chosen, and another one with the same text.
    pub twins: BTreeSet<(PathBuf, PathBuf)>,
}

impl<'a> Tracer<'a> {
    /// `texts` has the sources that came from memory, by name.
    pub fn new(locator: &'a Locator, texts: &'a [(String, String)], hints: &'a Hints<'a>) -> Self {
        Tracer { locator, texts, hints, traces: HashMap::new(), twins: BTreeSet::new() }
    }

    /// `None` if the name leads to no text.
    pub fn find(&mut self, name: &'a str, line: u32, column: u32) -> Option<SourceLine> {
        let trace = || (self.locator.trace(name, self.texts, self.hints), OnceCell::new());
        let (traced, saved) = &*self.traces.entry(name).or_insert_with(trace);
        let (file, line, is_generated) = match traced {
            Traced::File(path) => (path.clone(), line, false),
            Traced::Text { text, map, copy } => match (&map.spots(line, column)[..], copy) {
                ([spot, twins @ ..], _) => {
                    self.twins.extend(twins.iter().map(|it| (spot.file.into(), it.file.into())));
                    (spot.file.into(), spot.line, false)
                }
                ([], Some(copy)) => (copy.clone(), map.real_line(line), false),
                ([], None) => {
                    let saved = saved.get_or_init(|| self.locator.save(name, text));
                    (saved.clone()?, map.real_line(line), true)
                }
            },
            Traced::Unknown => return None,
        };
        Some(SourceLine { file, line, is_generated })
    }
}

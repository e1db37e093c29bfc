//! The pieces of all the project's files, and the search for them in a program.

use crate::piece::{ANCHOR_BYTES, Piece, pieces_of};
use crate::source_map::{SourceMap, Span, renumbered};
use crate::text::{Squeezed, placed, read_text};
use crate::twins::{self, Hints};
use crate::{Search, is_kernel_file};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Host files are indexed until they add up to this.
const MAX_HOST_BYTES: usize = 64 << 20;

pub struct Entry {
    pub file: PathBuf,
    pub is_named: bool,
    pub piece: Piece,
}

#[derive(Default)]
pub struct Index {
    files: FxHashSet<PathBuf>,
    entries: Vec<Entry>,
    by_anchor: FxHashMap<[u8; ANCHOR_BYTES], Vec<usize>>,
}

/// The start and the length of each of a piece's fragments in a program.
type Extent = Vec<(usize, usize)>;

impl Index {
    pub fn new(search: &Search) -> Index {
        let (mut index, mut host_bytes) = (Index::default(), 0);
        for file in search.files() {
            let is_named = search.named.contains(&file);
            let is_kernel = is_named || is_kernel_file(&file);
            let text = (is_kernel || host_bytes < MAX_HOST_BYTES).then(|| read_text(&file));
            let mentions_opencl = |text: &String| {
                ["kernel", "global", "local"].iter().any(|word| text.contains(word))
            };
            if let Some(text) = text.flatten().filter(|text| is_kernel || mentions_opencl(text)) {
                host_bytes += if is_kernel { 0 } else { text.len() };
                for piece in pieces_of(&file, &text, is_kernel) {
                    index.add(Entry { file: file.clone(), is_named, piece });
                }
            }
            index.files.insert(file);
        }
        index
    }

    fn add(&mut self, entry: Entry) {
        let longest = &entry.piece.fragments[entry.piece.longest].bytes;
        if let Some(anchor) = longest[entry.piece.anchor_offset()..].first_chunk() {
            self.by_anchor.entry(*anchor).or_default().push(self.entries.len());
            self.entries.push(entry);
        }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.contains(path)
    }

    /// Gives each part of a program to the largest piece that covers it. The map is for the places
    /// that `#line` directives put in the file `alias`, or else for the rest.
    pub fn trace(&self, text: &str, alias: Option<&str>, hints: &Hints<'_>) -> SourceMap<'_> {
        let program = Squeezed::new(&placed(text));
        let mut found = Vec::from_iter(self.find_in(&program.bytes));
        found.sort_by_key(|(_, entries)| Reverse(entries[0].piece.size()));
        let mut spans = BTreeMap::<usize, Span<'_>>::new();
        for (extent, entries) in found {
            let is_free = |&(start, length): &(usize, usize)| {
                let before = spans.range(..start + length).next_back();
                before.is_none_or(|(other, span)| other + span.length() <= start)
            };
            if extent.iter().all(is_free) {
                let (last, length) = extent[extent.len() - 1];
                let line_breaks = program.line_breaks(extent[0].0, last + length - extent[0].0);
                let entries = twins::rank(entries, line_breaks, hints);
                for (fragment, (start, _)) in extent.into_iter().enumerate() {
                    spans.insert(start, Span { entries: entries.clone(), fragment });
                }
            }
        }
        SourceMap::new(program, spans, renumbered(text, alias))
    }

    fn find_in(&self, program: &[u8]) -> BTreeMap<Extent, Vec<&Entry>> {
        let mut found = BTreeMap::<Extent, Vec<&Entry>>::new();
        for (at, window) in program.array_windows::<ANCHOR_BYTES>().enumerate() {
            for entry in
                self.by_anchor.get(window).into_iter().flatten().map(|it| &self.entries[*it])
            {
                let start = at.checked_sub(entry.piece.anchor_offset());
                if let Some(starts) =
                    start.and_then(|start| entry.piece.find_around(program, start))
                {
                    let lengths = entry.piece.fragments.iter().map(|it| it.bytes.len());
                    found.entry(starts.into_iter().zip(lengths).collect()).or_default().push(entry);
                }
            }
        }
        found
    }
}

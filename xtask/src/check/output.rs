//! Reads a check's log, which may be far larger than the memory: excerpts, lines and patterns.

use crate::error::{Cannot, Error, Result};
use crate::manifest::Pattern;
use camino::Utf8Path;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{Compiler, Config, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::literal::Extractor;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

/// How much of a log's end goes into reports.
const EXCERPT_BYTES: u64 = 64 << 10;
const CHUNK_BYTES: u64 = 1 << 20;

/// A part of a log. A log that does not exist is empty.
#[derive(Clone)]
pub struct Output<'a> {
    pub log: &'a Utf8Path,
    pub range: Range<u64>,
}

impl<'a> Output<'a> {
    pub fn whole(log: &'a Utf8Path) -> Self {
        Output { log, range: 0..log.metadata().map_or(0, |it| it.len()) }
    }

    fn open(&self) -> io::Result<impl BufRead + use<>> {
        let mut file = File::open(self.log)?;
        file.seek(SeekFrom::Start(self.range.start))?;
        Ok(BufReader::new(file.take(self.range.end - self.range.start)))
    }

    pub fn excerpt(&self) -> String {
        let start = self.range.end.saturating_sub(EXCERPT_BYTES).max(self.range.start);
        let (end, mut bytes) = (Output { range: start..self.range.end, ..*self }, Vec::new());
        end.open().and_then(|mut reader| reader.read_to_end(&mut bytes)).ok();
        let notice = (start > self.range.start)
            .then(|| format!("[the log has {start} bytes before this]\n"));
        notice.unwrap_or_default() + &String::from_utf8_lossy(&bytes)
    }

    /// Each line, with the offset of its end. An enormous one comes in parts.
    pub fn lines(&self) -> impl Iterator<Item = (String, u64)> + use<> {
        let (mut reader, mut offset) = (self.open().ok(), self.range.start);
        std::iter::from_fn(move || {
            let mut line = Vec::new();
            let length = reader.as_mut()?.take(CHUNK_BYTES).read_until(b'\n', &mut line).ok()?;
            offset += length as u64;
            let text = String::from_utf8_lossy(&line);
            (length > 0).then(|| (text.trim_end_matches(['\r', '\n']).into(), offset))
        })
    }

    /// For each pattern that matches, the line on which its first match ends.
    pub fn find(&self, patterns: &[Pattern]) -> Result<Vec<Option<String>>> {
        let mut searches = patterns.iter().map(Search::new).collect::<Result<Vec<_>>>()?;
        if !searches.is_empty() {
            let (mut reader, mut chunk) = (self.open().cannot("read", self.log)?, Vec::new());
            while searches.iter().any(|search| search.found.is_none()) {
                read_chunk(&mut reader, &mut chunk).cannot("read", self.log)?;
                let text = String::from_utf8_lossy(&chunk);
                for search in searches.iter_mut().filter(|search| search.found.is_none()) {
                    search.feed(text.as_bytes())?;
                }
                if chunk.is_empty() {
                    break;
                }
            }
        }
        Ok(searches.into_iter().map(|search| search.found).collect())
    }
}

/// It never ends inside a UTF-8 character, and is empty only at the end.
fn read_chunk(reader: &mut impl BufRead, chunk: &mut Vec<u8>) -> io::Result<()> {
    chunk.clear();
    reader.take(CHUNK_BYTES).read_to_end(chunk)?;
    for _ in 0..3 {
        if let Some(byte @ 0x80..0xc0) = reader.fill_buf()?.first().copied() {
            chunk.push(byte);
            reader.consume(1);
        }
    }
    Ok(())
}

/// One pattern's automaton, which keeps its state from chunk to chunk.
struct Search {
    automaton: DFA,
    cache: Cache,
    state: LazyStateID,
    /// Every match starts with this, so the search can skip to it.
    prefix: Vec<u8>,
    /// The last line of the chunk before.
    last_line: String,
    found: Option<String>,
}

impl Search {
    fn new(pattern: &Pattern) -> Result<Self> {
        let nfa = Compiler::new()
            .configure(Config::new().which_captures(WhichCaptures::None))
            .build_from_hir(&pattern.syntax)
            .cannot("use the pattern", pattern)?;
        let config = DFA::config().specialize_start_states(true).skip_cache_capacity_check(true);
        let automaton = DFA::builder().configure(config).build_from_nfa(nfa);
        let automaton = automaton.cannot("use the pattern", pattern)?;
        let mut cache = automaton.create_cache();
        let state =
            automaton.start_state(&mut cache, &start::Config::new()).map_err(Error::failed)?;
        let prefixes = Extractor::new().extract(&pattern.syntax);
        let prefix = prefixes.longest_common_prefix().unwrap_or_default().into();
        Ok(Search { automaton, cache, state, prefix, last_line: String::new(), found: None })
    }

    /// An empty chunk is the end of the text.
    fn feed(&mut self, chunk: &[u8]) -> Result {
        let Search { automaton, cache, state, prefix, .. } = self;
        if chunk.is_empty() {
            *state = automaton.next_eoi_state(cache, *state).map_err(Error::failed)?;
            self.found = state.is_match().then(|| self.last_line.clone());
            return Ok(());
        }
        let (finder, mut at) = (memchr::memmem::Finder::new(prefix), 0);
        while at < chunk.len() {
            if state.is_start() && !prefix.is_empty() {
                // The prefix may also begin in the chunk's last bytes, and end in the next.
                let tail = (chunk.len() - at).saturating_sub(prefix.len());
                if let skipped @ 1.. = finder.find(&chunk[at..]).unwrap_or(tail) {
                    at += skipped;
                    let context = start::Config::new().look_behind(Some(chunk[at - 1]));
                    *state = automaton.start_state(cache, &context).map_err(Error::failed)?;
                }
            }
            *state = automaton.next_state(cache, *state, chunk[at]).map_err(Error::failed)?;
            // The automaton sees a match one byte after its end.
            if state.is_match() {
                self.found = Some(line_around(chunk, at.saturating_sub(1)));
                return Ok(());
            }
            if state.is_dead() {
                return Ok(());
            }
            at += 1;
        }
        self.last_line = line_around(chunk, chunk.len() - 1);
        Ok(())
    }
}

fn line_around(text: &[u8], at: usize) -> String {
    const REACH: usize = 100;
    let is_inside = |byte: &&u8| **byte != b'\n';
    let start = at - text[..at].iter().rev().take(REACH).take_while(is_inside).count();
    let end = at + text[at..].iter().take(REACH).take_while(is_inside).count();
    String::from_utf8_lossy(&text[start..end]).trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_the_same_wherever_the_chunks_end() {
        let cases = [
            ("done", "not yet\ndo done\n", true),
            ("^done$", "undone\r\ndone\r\nmore", true),
            ("^done", "undone", false),
            ("done$", "done", true),
            ("abab c", "ababab c", true),
            (r"\bok\b", "token éok", true),
            (r"(?s)first.*last\z", "first\n\nlast", true),
            (r"\Aa", "b\na", false),
            (r"(?i)^err\w+ [\d.]+\s.$", "ERROR 1.5 é", true),
            (r"\w", "é", false),
            (r"\\d", r"\d", true),
            ("x*", "", true),
        ];
        for (pattern, text, expected) in cases {
            for size in 1..=text.len().max(1) {
                let mut search = Search::new(&pattern.parse().unwrap()).unwrap();
                for chunk in text.as_bytes().chunks(size).chain([&[][..]]) {
                    if search.found.is_none() {
                        search.feed(chunk).unwrap();
                    }
                }
                assert_eq!(search.found.is_some(), expected, "{pattern} in chunks of {size}");
            }
        }
    }
}

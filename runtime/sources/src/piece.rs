//! Pieces: the texts in a file that a host may put into a program.
//!
//! A piece is a whole kernel file or a string in host code. A template is a piece too: it is cut into
//! fragments at its placeholders, and a program contains it if it has all the fragments in order.

use crate::literals::{Joint, Language, Literal, literals, macro_arguments};
use crate::text::{Placed, Squeezed, placed};
use memchr::memmem;
use std::path::Path;

/// The index looks pieces up by this many of their bytes.
pub const ANCHOR_BYTES: usize = 12;
/// Shorter literals and templates, without white space, would be found in programs by chance.
const MIN_LITERAL_BYTES: usize = 24;
const MIN_TEMPLATE_BYTES: usize = 40;

pub struct Piece {
    /// None is empty.
    pub fragments: Vec<Squeezed>,
    pub longest: usize,
}

impl Piece {
    fn new(fragments: &[Vec<Placed>]) -> Option<Piece> {
        let squeezed = fragments.iter().map(|fragment| Squeezed::new(fragment));
        let fragments: Vec<_> = squeezed.filter(|it| !it.bytes.is_empty()).collect();
        let longest = (0..fragments.len()).max_by_key(|index| fragments[*index].bytes.len())?;
        let piece = Piece { fragments, longest };
        let is_distinctive = piece.fragments.len() == 1 || piece.size() >= MIN_TEMPLATE_BYTES;
        (is_distinctive && piece.fragments[longest].bytes.len() >= ANCHOR_BYTES).then_some(piece)
    }

    pub fn size(&self) -> usize {
        self.fragments.iter().map(|fragment| fragment.bytes.len()).sum()
    }

    pub fn first_line(&self) -> u32 {
        self.fragments[0].position_of(0).line
    }

    /// Where the anchor starts in the longest fragment: in its middle, as many kernels start alike.
    pub fn anchor_offset(&self) -> usize {
        (self.fragments[self.longest].bytes.len() - ANCHOR_BYTES) / 2
    }

    /// Where each fragment starts in `program`, if the longest starts at `start`.
    pub fn find_around(&self, program: &[u8], start: usize) -> Option<Vec<usize>> {
        let (before, [longest, after @ ..]) = self.fragments.split_at(self.longest) else {
            return None;
        };
        program[start..].starts_with(&longest.bytes).then_some(())?;
        let mut starts = vec![start];
        for fragment in before.iter().rev() {
            starts.push(memmem::rfind(&program[..*starts.last()?], &fragment.bytes)?);
        }
        starts.reverse();
        let mut end = start + longest.bytes.len();
        for fragment in after {
            starts.push(end + memmem::find(&program[end..], &fragment.bytes)?);
            end = starts.last()? + fragment.bytes.len();
        }
        Some(starts)
    }

    /// One line of code, such as `int i = get_global_id(0);`, is in too many programs to tell.
    fn looks_like_code(&self) -> bool {
        let has =
            |word: &[u8]| self.fragments.iter().any(|it| memmem::find(&it.bytes, word).is_some());
        let last = &self.fragments[self.fragments.len() - 1];
        let has_lines = last.position_of(last.bytes.len() - 1).line > self.first_line();
        self.size() >= MIN_LITERAL_BYTES && has(b";") && (has_lines || has(b"kernel"))
    }
}

pub fn pieces_of(path: &Path, text: &str, is_kernel_file: bool) -> Vec<Piece> {
    let (source, language) = (placed(text), Language::of(path));
    let found = language.map(|language| literals(language, &source)).unwrap_or_default();
    let mut pieces: Vec<_> = strings(&found).iter().flat_map(|parts| readings(parts)).collect();
    let arguments = language.into_iter().flat_map(|language| macro_arguments(language, &source));
    pieces.extend(arguments.filter_map(|argument| Piece::new(&[argument])));
    // Headers are shared between host and kernels, and some projects keep kernels in `.c` files.
    let may_be_kernel = path
        .extension()
        .is_some_and(|it| ["h", "c", "inc", "in", "txt"].iter().any(|known| it == *known));
    let whole = if is_kernel_file || may_be_kernel { readings(&[source]) } else { Vec::new() };
    pieces.retain(Piece::looks_like_code);
    pieces.extend(whole.into_iter().filter(|piece| is_kernel_file || piece.looks_like_code()));
    pieces
}

/// The strings that literals may make: alone, with their neighbours, and with their expression.
/// Other text may come between the parts of a string.
fn strings(literals: &[Literal]) -> Vec<Vec<Vec<Placed>>> {
    let joined = |run: &[Literal]| run.iter().flat_map(|it| it.bytes.iter().copied()).collect();
    let mut strings = Vec::new();
    for expression in literals.chunk_by(|_, next| next.joint <= Joint::Expression) {
        if !expression.iter().flat_map(|it| &it.bytes).any(|(byte, _)| *byte == b';') {
            continue;
        }
        let runs: Vec<_> = expression.chunk_by(|_, next| next.joint == Joint::Adjacent).collect();
        strings.extend(expression.iter().map(|literal| vec![literal.bytes.clone()]));
        strings.extend(runs.iter().filter(|run| run.len() > 1).map(|run| vec![joined(run)]));
        if runs.len() > 1 {
            strings.push(runs.iter().map(|run| joined(run)).collect());
        }
    }
    strings
}

/// A text as it stands and, if it has placeholders, as a template.
fn readings(parts: &[Vec<Placed>]) -> Vec<Piece> {
    let cut: Vec<_> = parts.iter().flat_map(|part| cut_at_placeholders(part)).collect();
    let template = (cut != parts).then(|| Piece::new(&cut)).flatten();
    Piece::new(parts).into_iter().chain(template).collect()
}

/// Also turns `{{`, `}}` and `%%` into the single characters that formatting makes of them.
fn cut_at_placeholders(source: &[Placed]) -> Vec<Vec<Placed>> {
    let text: Vec<u8> = source.iter().map(|(byte, _)| *byte).collect();
    let doubles_braces = memmem::find(&text, b"{{").is_some();
    let (mut fragments, mut current, mut at) = (Vec::new(), Vec::new(), 0);
    while at < text.len() {
        let is_doubled = match text[at..] {
            [b'{', b'{', ..] | [b'}', b'}', ..] => doubles_braces,
            [b'%', b'%', ..] => true,
            _ => false,
        };
        match placeholder_length(&text[at..], doubles_braces).filter(|_| !is_doubled) {
            Some(length) => {
                fragments.push(std::mem::take(&mut current));
                at += length;
            }
            None => {
                current.push(source[at]);
                at += 1 + usize::from(is_doubled);
            }
        }
    }
    fragments.push(current);
    fragments
}

/// Knows `%s`, `%(name)s`, `{name}`, `${name}`, `$name` and `@NAME@`, and `#include` lines, which
/// some hosts replace themselves. Taking code for a placeholder does no harm, as it matches itself.
fn placeholder_length(text: &[u8], doubles_braces: bool) -> Option<usize> {
    const LONGEST: usize = 200;
    let through = |last: u8| Some(text.iter().take(LONGEST).position(|it| *it == last)? + 1);
    let name =
        || text[1..].iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
    let length = match text {
        [b'%', b'(', ..] => through(b')')? + 1,
        [b'%', b's' | b'd' | b'i' | b'u' | b'f' | b'g' | b'z' | b'l', ..] => 1 + name(),
        [b'$', b'{', ..] => through(b'}')?,
        [b'$', ..] => 1 + name(),
        [b'@', ..] if text.get(1 + name()) == Some(&b'@') => 2 + name(),
        [b'{', ..] if doubles_braces => through(b'}')?,
        [b'#', ..] if text.starts_with(b"#include") => through(b'\n')?,
        _ => return None,
    };
    Some(length.min(text.len()))
}

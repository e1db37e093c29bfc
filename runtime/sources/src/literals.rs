//! Finds the strings in a host program's source: literals, which it decodes, and macro arguments.

use crate::text::Placed;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// C, C++ and the languages that quote as they do.
    C,
    Python,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "py" | "pyx" | "jl" => Some(Language::Python),
            "rs" => Some(Language::Rust),
            "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" | "inc" | "inl" | "ipp"
            | "in" | "m" | "mm" | "cu" | "java" | "cs" => Some(Language::C),
            // Some projects wrap each kernel file in a raw string, to `#include` it.
            _ => crate::is_kernel_file(path).then_some(Language::C),
        }
    }
}

/// What stands between a literal and the one before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Joint {
    /// Only white space and comments, so the compiler joins them.
    Adjacent,
    /// Part of one expression, such as `+ name +`, or the comma in a list of lines.
    Expression,
    None,
}

pub struct Literal {
    pub joint: Joint,
    pub bytes: Vec<Placed>,
}

struct Lexer<'a> {
    language: Language,
    source: &'a [Placed],
    text: Vec<u8>,
    at: usize,
}

pub fn literals(language: Language, source: &[Placed]) -> Vec<Literal> {
    let mut lexer = Lexer::new(language, source);
    let (mut found, mut between) = (Vec::<Literal>::new(), Vec::new());
    while lexer.at < source.len() {
        if lexer.skip_comment() {
            continue;
        }
        match lexer.literal() {
            Some(bytes) => {
                let joint = found.last().map_or(Joint::None, |last| joint(last, &between));
                found.push(Literal { joint, bytes });
                between.clear();
            }
            None => between.extend(lexer.token().iter().filter(|it| **it > b' ' && **it != b'\\')),
        }
    }
    found
}

/// The texts that a macro may turn into strings, as in `STRINGIFY(kernel void f() {})`.
pub fn macro_arguments(language: Language, source: &[Placed]) -> Vec<Vec<Placed>> {
    let (mut lexer, mut found) = (Lexer::new(language, source), Vec::new());
    while language != Language::Python && lexer.at < source.len() {
        if lexer.skip_comment() || lexer.literal().is_some() {
            continue;
        }
        let token = lexer.token();
        let is_macro = match language {
            Language::Rust => token == b"stringify",
            _ => token[0].is_ascii_uppercase() && !token.iter().any(u8::is_ascii_lowercase),
        };
        if is_macro {
            found.extend(lexer.argument());
        }
    }
    found
}

fn joint(before: &Literal, between: &[u8]) -> Joint {
    let ends_line = before.bytes.last().is_some_and(|(byte, _)| *byte == b'\n');
    let ends_expression =
        between.starts_with(b")") || between.iter().any(|it| b";,={}".contains(it));
    match between {
        [] => Joint::Adjacent,
        b"," if ends_line => Joint::Expression,
        _ if ends_expression => Joint::None,
        _ => Joint::Expression,
    }
}

impl<'a> Lexer<'a> {
    fn new(language: Language, source: &'a [Placed]) -> Self {
        Lexer { language, source, text: source.iter().map(|(byte, _)| *byte).collect(), at: 0 }
    }

    fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    /// Moves past the next `end`, and returns where that starts.
    fn skip_past(&mut self, end: &[u8]) -> usize {
        let found = memchr::memmem::find(self.rest(), end);
        let start = found.map_or(self.text.len(), |offset| self.at + offset);
        self.at = (start + end.len()).min(self.text.len());
        start
    }

    fn skip_comment(&mut self) -> bool {
        let end: &[u8] = match (self.language, self.rest()) {
            (Language::Python, [b'#', ..]) => b"\n",
            (Language::C | Language::Rust, [b'/', b'/', ..]) => b"\n",
            (Language::C | Language::Rust, [b'/', b'*', ..]) => b"*/",
            _ => return false,
        };
        self.at += end.len();
        self.skip_past(end);
        true
    }

    fn word_length(&self) -> usize {
        self.rest().iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count()
    }

    /// A word, a character literal that holds a quote, or one byte.
    fn token(&mut self) -> &[u8] {
        let length = match self.rest() {
            [b'\'', b'"', b'\'', ..] => 3,
            [b'\'', b'\\', _, b'\'', ..] => 4,
            _ => self.word_length().max(1),
        };
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    /// What the parentheses after a macro's name hold, without its comments.
    fn argument(&mut self) -> Option<Vec<Placed>> {
        let gap = self.rest().iter().position(|it| *it > b' ' && *it != b'!')?;
        (self.rest()[gap] == b'(').then_some(())?;
        self.at += gap + 1;
        let (mut bytes, mut depth) = (Vec::new(), 0_usize);
        while self.at < self.text.len() {
            let start = self.at;
            if self.skip_comment() {
                continue;
            }
            if self.literal().is_none() {
                match self.token() {
                    b")" if depth == 0 => return Some(bytes),
                    b")" => depth -= 1,
                    b"(" => depth += 1,
                    // It continues a line.
                    b"\\" => continue,
                    _ => {}
                }
            }
            bytes.extend_from_slice(&self.source[start..self.at]);
        }
        None
    }

    /// The literal that starts here, with its prefix.
    fn literal(&mut self) -> Option<Vec<Placed>> {
        let (prefix, rest) = self.rest().split_at(self.word_length());
        if prefix.len() > 3 || !prefix.iter().all(|letter| b"rRbBfFuULc8".contains(letter)) {
            return None;
        }
        let is_raw = prefix.iter().any(|letter| letter.eq_ignore_ascii_case(&b'r'));
        let (opening, closing) = match (self.language, rest) {
            (Language::C, [b'"', inner @ ..]) if is_raw => {
                let tag = &inner[..inner.iter().take(17).position(|it| *it == b'(')?];
                (tag.len() + 2, [b")", tag, b"\""].concat())
            }
            (Language::Rust, _) if is_raw => {
                let hashes = &rest[..rest.iter().position(|it| *it != b'#')?];
                rest.get(hashes.len()).filter(|it| **it == b'"')?;
                (hashes.len() + 1, [b"\"", hashes].concat())
            }
            (Language::Python | Language::C, [b'"', b'"', b'"', ..])
            | (Language::Python, [b'\'', b'\'', b'\'', ..]) => (3, rest[..3].to_vec()),
            (_, [b'"', ..]) | (Language::Python, [b'\'', ..]) => (1, rest[..1].to_vec()),
            _ => return None,
        };
        self.at += prefix.len() + opening;
        if is_raw && self.language != Language::Python {
            let start = self.at;
            return Some(self.source[start..self.skip_past(&closing)].to_vec());
        }
        Some(self.decode(&closing, is_raw))
    }

    /// In Python's raw strings a backslash stays, but still keeps a quote from ending the string.
    fn decode(&mut self, closing: &[u8], keeps_escapes: bool) -> Vec<Placed> {
        let ends_at_line = closing.len() == 1 && self.language != Language::Rust;
        let mut bytes = Vec::new();
        while !self.rest().starts_with(closing) {
            match self.source[self.at..] {
                [] => return bytes,
                [(b'\n', _), ..] if ends_at_line => return bytes,
                [slash @ (b'\\', _), next, ..] => {
                    match next.0 {
                        _ if keeps_escapes => bytes.extend([slash, next]),
                        b'\n' => {}
                        b'n' => bytes.push((b'\n', next.1)),
                        b't' | b'r' | b'0' => bytes.push((b' ', next.1)),
                        b'\\' | b'"' | b'\'' | b'?' => bytes.push(next),
                        _ => bytes.extend([slash, next]),
                    }
                    self.at += 1;
                }
                [byte, ..] => bytes.push(byte),
            }
            self.at += 1;
        }
        self.at += closing.len();
        bytes
    }
}

//! Splits LLVM IR into tokens.
//!
//! Line ends are tokens. LLVM prints one thing a line, so the parser can skip what it doesn't
//! need, including whatever a later clang adds to a line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a number or a label.
    Word(&'a str),
    /// `%name`, without the sign or quotes.
    Local(&'a str),
    /// `@name`, without the sign or quotes.
    Global(&'a str),
    /// What is between double quotes, with its escapes still in it.
    Quoted(&'a str),
    Mark(char),
    LineEnd,
    End,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0 }
    }

    pub fn next(&mut self) -> Token<'a> {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
            let rest = &self.text[self.at..];
            let Some(first) = rest.chars().next() else {
                return Token::End;
            };
            match first {
                ';' => drop(self.take_while(|byte| byte != b'\n')),
                '/' if rest.starts_with("/*") => {
                    self.at += rest.find("*/").map_or(rest.len(), |end| end + 2);
                }
                '"' => return Token::Quoted(self.name()),
                _ if is_in_word(rest.as_bytes()[0]) => return Token::Word(self.name()),
                _ => {
                    self.at += first.len_utf8();
                    return match first {
                        '%' => Token::Local(self.name()),
                        '@' => Token::Global(self.name()),
                        '\n' => Token::LineEnd,
                        _ => Token::Mark(first),
                    };
                }
            }
        }
    }

    /// A word, or any text in quotes.
    fn name(&mut self) -> &'a str {
        if !self.text[self.at..].starts_with('"') {
            return self.take_while(is_in_word);
        }
        self.at += 1;
        let name = self.take_while(|byte| byte != b'"');
        self.at = self.text.len().min(self.at + 1);
        name
    }

    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let (start, bytes) = (self.at, self.text.as_bytes());
        while self.at < bytes.len() && accepts(bytes[self.at]) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'A'..=b'Z' | b'_' | b'.' | b'$' | b'-' | b'+')
}

/// Decodes `\\` and escapes such as `\0A`.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let code = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = match code {
            Some(_) => &escaped[2..],
            None => escaped.strip_prefix('\\').unwrap_or(escaped),
        };
    }
    bytes.extend(rest.as_bytes());
    bytes
}

pub fn unescape_name(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}

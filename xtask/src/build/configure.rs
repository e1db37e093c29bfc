//! Fills in a template in the syntax of CMake's `configure_file`.

use crate::error::{Error, Result};
use crate::manifest::is_true;
use crate::plan::Language;
use crate::{files, text};
use camino::Utf8Path;

/// The last value of a name wins.
type Values = [(String, String)];

pub fn fill(input: &Utf8Path, output: &Utf8Path, values: &Values) -> Result<String> {
    let is_code = Language::of(output).is_some() || output.extension() == Some("cl");
    let mut quoting = Quoting::None;
    let fill_line =
        |(index, line): (usize, &str)| {
            let quoting = is_code.then_some(&mut quoting);
            substitute(&define(line, values), values, quoting).map_err(|name| {
                let advice = text::suggest(&name, values.iter().map(|(name, _)| name.as_str()));
                let error = Error::failed(format_args!(
                    "{input}:{}: error: `@{name}@` has no value",
                    index + 1
                ));
                error.help(advice.unwrap_or_else(|| {
                    "give it one in `values`, or declare it under [options]".into()
                }))
            })
        };
    files::read_text(input)?.split_inclusive('\n').enumerate().map(fill_line).collect()
}

/// The kind of literal that a place in C or C++ code is in.
#[derive(PartialEq)]
enum Quoting {
    None,
    String,
    /// A raw string, with the text that ends it.
    Raw(String),
}

impl Quoting {
    /// Moves past the start of `rest`, which follows `before`. Returns how many bytes that was.
    fn advance(&mut self, before: &str, rest: &str) -> usize {
        match self {
            Quoting::Raw(end) if rest.starts_with(&*end) => {
                let length = end.len();
                *self = Quoting::None;
                return length;
            }
            Quoting::String if rest.starts_with("\\\"") || rest.starts_with("\\\\") => return 2,
            Quoting::String if rest.starts_with(['"', '\n']) => *self = Quoting::None,
            Quoting::None if rest.starts_with("'\"'") => return 3,
            Quoting::None if rest.starts_with("\\\"") => return 2,
            Quoting::None if rest.starts_with('"') => {
                let word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
                let is_raw = matches!(word, Some("R" | "LR" | "uR" | "UR" | "u8R"));
                *self = match rest[1..].split_once('(').filter(|_| is_raw) {
                    Some((delimiter, _)) => Quoting::Raw(format!("){delimiter}\"")),
                    None => Quoting::String,
                };
            }
            _ => {}
        }
        rest.chars().next().map_or(0, char::len_utf8)
    }
}

fn lookup<'a>(values: &'a Values, name: &str) -> Option<&'a str> {
    values.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
}

/// Turns a `#cmakedefine` or `#cmakedefine01` line into C.
fn define(line: &str, values: &Values) -> String {
    let directive = line.split_once("cmakedefine").filter(|(before, _)| before.trim() == "#");
    let Some((hash, rest)) = directive else {
        return line.into();
    };
    let (is_number, rest) = rest.strip_prefix("01").map_or((false, rest), |rest| (true, rest));
    let name = rest.split_whitespace().next().unwrap_or_default();
    match (is_number, lookup(values, name).is_some_and(is_true)) {
        (true, is_on) => format!("{hash}define {name} {}\n", u8::from(is_on)),
        (false, true) => format!("{hash}define{rest}"),
        (false, false) => format!("/* #undef {name} */\n"),
    }
}

/// Replaces `@NAME@` and `${NAME}`. In code, which has a `quoting`, a value inside an ordinary
/// string literal is escaped, so that it stays text. The error is a name that has no value.
fn substitute(
    line: &str,
    values: &Values,
    mut quoting: Option<&mut Quoting>,
) -> Result<String, String> {
    let (mut filled, mut rest) = (String::new(), line);
    while let Some(character) = rest.chars().next() {
        let between = |open: &str, close: char| {
            let (name, tail) = rest.strip_prefix(open)?.split_once(close)?;
            (!name.is_empty() && text::c_identifier(name) == name).then_some((name, tail))
        };
        let known_in_braces =
            || between("${", '}').filter(|(name, _)| lookup(values, name).is_some());
        if let Some((name, tail)) = between("@", '@').or_else(known_in_braces) {
            let value = lookup(values, name).ok_or(name)?;
            let in_string = quoting.as_deref() == Some(&Quoting::String);
            filled += &if in_string { text::c_escape(value.as_bytes()) } else { value.into() };
            rest = tail;
            continue;
        }
        let length = quoting.as_mut().map_or(character.len_utf8(), |it| it.advance(&filled, rest));
        filled += &rest[..length];
        rest = &rest[length..];
    }
    Ok(filled)
}

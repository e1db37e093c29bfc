//! The regular expressions of `pass-pattern` and its like.

use regex_syntax::{ParserBuilder, hir::Hir};
use std::{fmt, str::FromStr, sync::Arc};

/// `^` and `$` match at each line, which may end in CRLF.
#[derive(Clone)]
pub struct Pattern {
    written: String,
    pub syntax: Arc<Hir>,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let mut parser = ParserBuilder::new().multi_line(true).crlf(true).build();
        let syntax = parser.parse(&with_ascii_classes(written)).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;
        Ok(Pattern { written: written.into(), syntax: syntax.into() })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

/// Makes `\d`, `\s`, `\w` and word boundaries know only ASCII, while `.` still takes a whole
/// character. A search that never looks back cannot find Unicode's word boundaries.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut result, mut rest) = (String::new(), pattern);
    while let Some((before, escape)) = rest.split_once('\\') {
        let is_named_boundary = escape.starts_with("b{s") || escape.starts_with("b{e");
        let named = escape.find('}').filter(|_| is_named_boundary).map(|end| end + 1);
        let length = named.unwrap_or(escape.chars().next().map_or(0, char::len_utf8));
        result += before;
        result += &match &escape[..length] {
            "d" => "[[:digit:]]".into(),
            "D" => "[[:^digit:]]".into(),
            "s" => "[[:space:]]".into(),
            "S" => "[[:^space:]]".into(),
            "w" => "[[:word:]]".into(),
            "W" => "[[:^word:]]".into(),
            boundary if boundary.starts_with(['b', 'B', '<', '>']) => format!("(?-u:\\{boundary})"),
            other => format!("\\{other}"),
        };
        rest = &escape[length..];
    }
    result + rest
}

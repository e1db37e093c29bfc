//! Source text, and the name under which messages and findings show it.

use crate::Error;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Shown under the name that [`name_for`] gives it.
    Text(&'a [u8]),
    /// Shown under its absolute path.
    File(&'a Path),
}

/// A header that is passed in memory, as to `clCompileProgram`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// A name such as `blur-5c1e09aa.cl`: the first kernel, and a hash that tells programs apart.
pub fn name_for(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let text = text.trim_end_matches('\0');
    let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32;
    format!("{:.64}-{hash:08x}.cl", first_kernel(text).unwrap_or("program"))
}

/// The word after `kernel` and `void`, which may come in either order, outside comments and
/// directives. Generators often spell the first as a macro, `KERNEL`.
fn first_kernel(text: &str) -> Option<&str> {
    let mut parts = text.split("/*");
    let first = parts.next();
    let code = first.into_iter().chain(parts.filter_map(|part| Some(part.split_once("*/")?.1)));
    let lines = code.flat_map(str::lines).filter(|line| !line.trim_start().starts_with('#'));
    let words = lines
        .flat_map(|line| line.split("//").next())
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty());
    let (mut previous, mut is_kernel) = ("", false);
    for word in words {
        if word.trim_start_matches('_').eq_ignore_ascii_case("kernel") {
            is_kernel = true;
            continue;
        }
        if is_kernel && previous == "void" {
            return Some(word);
        }
        previous = word;
    }
    None
}

/// The text behind a `#line` directive, so that clang calls it `name` wherever it reads it from.
pub fn named(name: &str, text: &[u8]) -> Result<Vec<u8>, Error> {
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        let why = "error: the text is UTF-16; save it as UTF-8";
        return Err(Error::Failed(format!("{name}: {why}\n")));
    }
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    // Hosts often count the terminating NUL in the length.
    let end = text.iter().rposition(|&byte| byte != 0);
    let text = &text[..end.map_or(0, |last| last + 1)];
    let name = name.replace('\\', r"\\").replace('"', "\\\"");
    let name = name.replace('\n', r"\n").replace('?', r"\?");
    Ok([format!("#line 1 \"{name}\"\n").as_bytes(), text].concat())
}

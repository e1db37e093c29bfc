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
/// It depends on the text alone, so a tool can recognise the file that a host program read.
pub fn name_for(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let text = text.trim_end_matches('\0');
    let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32;
    let mut words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let first_kernel = words
        .find(|word| matches!(*word, "kernel" | "__kernel"))
        .and_then(|_| words.find(|word| *word == "void"))
        .and_then(|_| words.next());
    format!("{:.64}-{hash:08x}.cl", first_kernel.unwrap_or("program"))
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

//! Response files, from which compilers, linkers and archivers read a long command line.

use crate::error::Result;
use crate::plan::{PRIVATE_DIR, ResponseFile, Step};
use crate::{files, text};
use camino::Utf8Path;

/// For GNU tools and clang, in which a backslash protects any character.
fn gnu(word: &str) -> String {
    format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\""))
}

/// An option and its argument must be on one line, but the linker limits a line's length.
fn msvc(word: &str) -> String {
    let end = if word.starts_with(['-', '/']) { " " } else { "\r\n" };
    format!("{}{end}", text::quote_for_windows(word))
}

/// Returns the argument that stands for `words`.
pub fn write(
    step: &Step,
    words: &[String],
    form: ResponseFile,
    build_dir: &Utf8Path,
) -> Result<String> {
    let name = format!("responses/{:x}.rsp", text::hash(&step.outputs[0]));
    let path = build_dir.join(PRIVATE_DIR).join(name);
    let quote = if form.is_msvc { msvc } else { gnu };
    let lines: String = words.iter().map(|word| quote(word)).collect();
    files::write(&path, if form.is_msvc { text::utf16(&lines) } else { lines.into() })?;
    Ok(format!("@{path}"))
}

//! Response files, from which compilers, linkers and archivers read a long command line.

use crate::error::Result;
use crate::plan::{PRIVATE_DIR, ResponseFile, Step};
use crate::{files, text};
use camino::Utf8Path;

/// For GNU tools and clang, in which a backslash protects any character.
fn gnu(word: &str) -> String {
    format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\""))
}

fn msvc(word: &str) -> String {
    format!("{}\r\n", text::quote_for_windows(word))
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
    // Without a byte-order mark, Microsoft's tools would read the file in the local code page.
    let (start, quote): (_, fn(&str) -> String) =
        if form.is_msvc { ("\u{feff}", msvc) } else { ("", gnu) };
    files::write(&path, words.iter().fold(start.to_owned(), |text, word| text + &quote(word)))?;
    Ok(format!("@{path}"))
}

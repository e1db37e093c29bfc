//! Finds the built files that a test reaches by name, through its arguments or a script. These must
//! be built first, and stay where CMake puts them.

use super::Import;
use crate::files;
use camino::Utf8Path;

/// A larger file is data, and not a script.
const MAX_SCRIPT: u64 = 256 << 10;

/// A test's words and variables, and the text of the project's files that they name.
pub struct Script {
    text: String,
    /// It runs one of the project's files or a shell's command, which may start any program.
    pub is_open_ended: bool,
}

/// Whether the file's name is in the text as a whole word.
fn mentions(text: &str, file: &Utf8Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let is_part = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(is_part) && !text[start + name.len()..].starts_with(is_part)
    })
}

impl Script {
    pub fn mentions(&self, file: &Utf8Path) -> bool {
        mentions(&self.text, file)
    }
}

impl Import<'_> {
    pub(super) fn script_of(
        &self,
        command: &[String],
        environment: &[String],
        directory: &Utf8Path,
    ) -> Script {
        let mut script = Script { text: String::new(), is_open_ended: false };
        // The arguments of the project's own programs are data, unless they are paths.
        let is_own = command.first().is_some_and(|it| self.built.contains_key(Utf8Path::new(it)));
        script.is_open_ended = !is_own && command.get(1).is_some_and(|flag| flag == "-c");
        for word in command.iter().chain(environment) {
            // A whole path becomes a placeholder, which is right wherever the file is.
            if self.spelling.text(word).contains("{target:") || is_own && !word.contains('/') {
                continue;
            }
            let path = files::join(directory, word);
            let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCRIPT);
            if !is_own && is_small && self.spelling.has_root(&path) {
                script.text += &files::read_output(&path);
                script.is_open_ended = true;
            }
            if path.is_file() && !self.spelling.has_root(&path) {
                continue;
            }
            script.text += &format!("\n{word}\n");
        }
        script
    }

    pub(super) fn read_scripts(&mut self) {
        let scripts = self.cmake.tests.tests.iter().map(|test| {
            self.script_of(&test.command, &test.listed("ENVIRONMENT"), &test.directory()).text
        });
        self.scripts = super::unique(scripts.collect()).concat();
    }

    pub(super) fn scripts_mention(&self, file: &Utf8Path) -> bool {
        mentions(&self.scripts, file)
    }
}

//! The headers that a compilation read, and those that would take their place if they appeared.

use super::action::Done;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};

const MSVC_PREFIX: &str = "Note: including file:";

/// The prerequisites of the first rule in a makefile that gcc, clang or Cargo wrote.
pub fn prerequisites(rule: &str) -> Vec<Utf8PathBuf> {
    let mut characters = rule.split_once(": ").map_or("", |(_, rest)| rest).chars().peekable();
    let (mut paths, mut path) = (Vec::new(), String::new());
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\\', Some(' ' | '\t' | '#' | ':')) | ('$', Some('$')) => {
                path.extend(characters.next())
            }
            ('\\', Some('\n')) => drop(characters.next()),
            ('\n', _) => break,
            (' ' | '\t' | '\r', _) => paths.push(std::mem::take(&mut path)),
            _ => path.push(character),
        }
    }
    paths.into_iter().chain([path]).filter(|path| !path.is_empty()).map(Into::into).collect()
}

pub fn discover(
    source: &Utf8Path,
    depfile: Option<&Utf8Path>,
    search: &[Utf8PathBuf],
    mut output: String,
    build_dir: &Utf8Path,
) -> Done {
    let listed = match depfile {
        // Assembly that is not preprocessed leaves no list.
        Some(depfile) => prerequisites(&files::read_output(depfile)),
        None => {
            let listed = output
                .lines()
                .filter_map(|line| Some(line.strip_prefix(MSVC_PREFIX)?.trim().into()))
                .collect();
            output = output
                .lines()
                .filter(|line| !line.starts_with(MSVC_PREFIX))
                .collect::<Vec<_>>()
                .join("\n");
            listed
        }
    };
    let mut discovered: Vec<_> =
        listed.iter().filter(|path| *path != source).map(|path| build_dir.join(path)).collect();
    let mut shadows = Vec::new();
    for header in &discovered {
        for (position, directory) in search.iter().enumerate() {
            if let Some(name) = header
                .as_str()
                .strip_prefix(directory.as_str())
                .and_then(|rest| rest.strip_prefix('/'))
            {
                let earlier =
                    search[..position].iter().map(AsRef::as_ref).chain([files::parent(source)]);
                shadows.extend(earlier.map(|directory: &Utf8Path| directory.join(name)));
            }
        }
    }
    discovered.extend(shadows);
    Done { output, discovered }
}

//! The headers that a compilation read, and those that would take their place if they appeared.

use super::action::Done;
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};

const MSVC_PREFIX: &str = "Note: including file:";

/// Whether the text after a newline is no part of the rule before it. Compilers do not escape a
/// newline in a file's name, so only what follows tells: nothing, or the empty rules of `-MP`.
fn ends_rule(rest: &str) -> bool {
    let next = rest.lines().map(str::trim_end).find(|line| !line.is_empty());
    next.is_none_or(|line| line.ends_with(':') || line.starts_with("# env-dep:"))
}

/// The prerequisites of the first rule in a makefile that gcc, clang or Cargo wrote.
pub fn prerequisites(rule: &str) -> Vec<Utf8PathBuf> {
    let mut rest = rule.split_once(": ").map_or("", |(_, rest)| rest);
    let (mut paths, mut path) = (Vec::new(), String::new());
    loop {
        let (plain, special) =
            rest.split_at(rest.find(['\\', '$', ' ', '\t', '\r', '\n']).unwrap_or(rest.len()));
        path += plain;
        let after = special.trim_start_matches('\\');
        let backslashes = &special[..special.len() - after.len()];
        let Some(next) = after.chars().next() else {
            path += backslashes;
            break;
        };
        rest = &after[next.len_utf8()..];
        let mut finish = |path: &mut String| paths.push(std::mem::take(path));
        match (backslashes.len(), next) {
            // Backslashes are doubled before a blank, and one more makes it part of the name.
            (count, ' ' | '\t') => {
                path += &backslashes[..count / 2];
                if count % 2 == 1 { path.push(next) } else { finish(&mut path) }
            }
            (1, '\r' | '\n') if path.is_empty() => rest = rest.strip_prefix('\n').unwrap_or(rest),
            (1.., '#' | ':') => path.extend(backslashes[1..].chars().chain([next])),
            (_, '\r' | '\n') if ends_rule(rest) => {
                path += backslashes;
                break;
            }
            _ => {
                path.extend(backslashes.chars().chain([next]));
                rest = rest.strip_prefix('$').filter(|_| next == '$').unwrap_or(rest);
            }
        }
    }
    paths.into_iter().chain([path]).filter(|path| !path.is_empty()).map(Into::into).collect()
}

/// The file that a compiler meant by `listed`. clang writes each backslash in a name as `/`.
fn locate(directory: &Utf8Path, listed: &str) -> Option<Utf8PathBuf> {
    let whole = directory.join(listed.replace('/', "\\"));
    let mut splits = listed.match_indices('/').map(|(end, _)| (&listed[..end], &listed[end + 1..]));
    let found = splits.find_map(|(first, rest)| {
        let inner =
            if first.is_empty() { "/".into() } else { directory.join(first.replace('/', "\\")) };
        inner.is_dir().then(|| locate(&inner, rest)).flatten()
    });
    found.or_else(|| whole.is_file().then_some(whole))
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
    let (mut discovered, mut is_untracked) = (Vec::new(), false);
    for path in listed.iter().filter(|path| *path != source) {
        let exact = Some(build_dir.join(path)).filter(|path| path.exists());
        let found = exact.or_else(|| locate(build_dir, path.as_str()));
        is_untracked |= found.is_none();
        discovered.extend(found);
    }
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
    Done { output, discovered, is_untracked }
}

//! Headers: putting embedded ones where clang finds them, and learning which files it read.

use crate::{Error, Header, source};
use std::{
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};
use tempfile::TempDir;

/// Embedded headers as files, for as long as this lives.
pub struct Embedded {
    pub root: TempDir,
    pub search_dir: PathBuf,
}

impl Embedded {
    pub fn write(headers: &[Header<'_>]) -> Result<Self, Error> {
        let root = tempfile::tempdir()?;
        // Deep enough that a name such as `../x.h` stays inside.
        let climbs = headers.iter().map(|h| h.name.matches("..").count()).max();
        let search_dir = root.path().join("_/".repeat(climbs.unwrap_or(0)));
        // Of headers with one name the first counts, so it is written last.
        for Header { name, text } in headers.iter().rev() {
            let is_rooted = |part| matches!(part, Component::RootDir | Component::Prefix(_));
            if Path::new(name).components().any(is_rooted) {
                let why = "error: an embedded header's name must be a relative path";
                return Err(Error::Failed(format!("{name}: {why}\n")));
            }
            let (path, text) = (search_dir.join(name), source::named(name, text)?);
            fs::create_dir_all(path.parent().unwrap_or(&search_dir))
                .and_then(|()| fs::write(&path, text))
                .map_err(|error| Error::Failed(format!("{name}: error: {error}\n")))?;
        }
        Ok(Embedded { root, search_dir })
    }
}

/// Separates clang's messages from the headers that `-H` lists among them. Such a line has a dot
/// for each level of inclusion, a space and a path.
pub fn split_log(messages: &str) -> (String, Vec<PathBuf>) {
    let mut log = String::new();
    let mut files = BTreeSet::new();
    for line in messages.lines() {
        let path = line.strip_prefix('.').map(|rest| rest.trim_start_matches('.'));
        let path = path.and_then(|rest| rest.strip_prefix(' '));
        let path = path.map(|p| PathBuf::from(unescape(p)));
        match path.filter(|path| path.is_absolute()) {
            Some(path) => drop(files.insert(path)),
            None => log.extend([line, "\n"]),
        }
    }
    (log, files.into_iter().collect())
}

/// clang writes a backslash, a quote or a line end in a path as it would in a C string.
fn unescape(path: &str) -> String {
    let mut chars = path.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

/// Paths with no file today, where a new one might be found ahead of one of `files`.
pub fn shadows(files: &[PathBuf], search_dirs: &[PathBuf]) -> Vec<PathBuf> {
    let beside_includers = files.iter().filter_map(|file| file.parent());
    let searched = search_dirs.iter().map(PathBuf::as_path);
    let dirs: BTreeSet<&Path> = searched.chain(beside_includers).collect();
    let spellings: BTreeSet<&Path> = files
        .iter()
        .flat_map(|file| dirs.iter().filter_map(|dir| file.strip_prefix(dir).ok()))
        .collect();
    let candidates = dirs.iter().flat_map(|dir| spellings.iter().map(|name| dir.join(name)));
    candidates.filter(|path| !path.exists()).collect()
}

//! File operations that name their file when they fail, and never leave half of one behind.

use crate::error::{Cannot, Error, Result};
use crate::os;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use std::{borrow::Cow, fs, io, path::PathBuf};

pub fn utf8(path: PathBuf) -> Result<Utf8PathBuf> {
    Utf8PathBuf::from_path_buf(path)
        .map_err(|path| Error::usage(format_args!("the path {} is not UTF-8", path.display())))
}

pub fn current_dir() -> Result<Utf8PathBuf> {
    utf8(std::env::current_dir().cannot("find", "the current directory")?)
}

pub fn current_exe() -> Result<Utf8PathBuf> {
    utf8(std::env::current_exe().cannot("find", "this program")?)
}

/// `path` as seen from `base`, with `.` and `..` folded away.
pub fn join(base: &Utf8Path, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
    let mut joined = base.to_owned();
    for component in path.as_ref().components() {
        match component {
            Utf8Component::CurDir => {}
            // Above a symbolic link lies the parent of its target.
            Utf8Component::ParentDir if joined.is_symlink() || joined.ends_with("..") => {
                joined.push("..")
            }
            Utf8Component::ParentDir => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

pub fn absolute(path: &Utf8Path) -> Result<Utf8PathBuf> {
    Ok(join(&current_dir()?, path))
}

/// `path` as seen from the directory `base`. Both are absolute.
pub fn relative(path: &Utf8Path, base: &Utf8Path) -> Utf8PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Utf8Component::ParentDir);
    let relative: Utf8PathBuf = up.chain(path.components().skip(shared)).collect();
    if relative == "" { ".".into() } else { relative }
}

/// With links followed. On Windows it is spelled as other paths are, without `\\?\`.
pub fn real(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    dunce::canonicalize(path)?.try_into().map_err(camino::FromPathBufError::into_io_error)
}

/// Whether a word names a file by its path, and not by a name to look up.
pub fn has_separator(word: &str) -> bool {
    word.contains(std::path::is_separator)
}

/// As files that are read on any system spell it.
pub fn with_slashes(path: &Utf8Path) -> String {
    path.as_str().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Text that is the same for all spellings of a path: Windows has two separators, and ignores case.
pub fn key(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { path.replace('\\', "/").to_lowercase().into() } else { path.into() }
}

/// The part of `path` below `directory`. It is quicker than `strip_prefix`, and compares [`key`]s.
pub fn part_below<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let (start, rest) = path.split_at_checked(directory.len())?;
    rest.strip_prefix(std::path::is_separator).filter(|_| key(start) == key(directory))
}

pub fn parent(path: &Utf8Path) -> &Utf8Path {
    path.parent().unwrap_or(path)
}

/// Whether joining `path` to a directory stays inside that directory.
pub fn stays_inside(path: &Utf8Path) -> bool {
    path.components().all(|part| matches!(part, Utf8Component::Normal(_) | Utf8Component::CurDir))
}

pub fn read(path: &Utf8Path) -> Result<Vec<u8>> {
    fs::read(path).cannot("read", path)
}

/// Reads UTF-8, or what a byte-order mark announces.
pub fn read_text(path: &Utf8Path) -> Result<String> {
    let bytes = read(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        return Err(Error::usage(format_args!(
            "{path}:{line}: this is not UTF-8; save the file as UTF-8"
        )));
    }
    Ok(text.into_owned())
}

/// What another program wrote, which may be any bytes. A file that it never made is empty.
pub fn read_output(path: impl AsRef<std::path::Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

pub fn create_dir(path: &Utf8Path) -> Result {
    fs::create_dir_all(path).cannot("create the directory", path)
}

pub fn empty_dir(path: &Utf8Path) -> Result {
    remove_dir(path)?;
    create_dir(path)
}

/// Lets `make` create a file beside `path`, then moves it into place. Programs that are running
/// from the old file go on undisturbed.
fn replace(path: &Utf8Path, make: impl FnOnce(&Utf8Path) -> io::Result<()>) -> io::Result<()> {
    let unique = crate::text::hash((path, std::process::id(), std::thread::current().id()));
    let draft = parent(path).join(format!(".cacl-{unique:x}"));
    fs::create_dir_all(parent(path))?;
    make(&draft)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

pub fn write(path: &Utf8Path, contents: impl AsRef<[u8]>) -> Result {
    replace(path, |draft| fs::write(draft, contents)).cannot("write", path)
}

/// Writes to a path that the user chose, which may be a pipe or a device such as `/dev/stdout`.
pub fn write_report(path: &Utf8Path, contents: impl AsRef<[u8]>) -> Result {
    create_dir(parent(path))?;
    fs::write(path, contents).cannot("write", path)
}

pub fn copy(from: &Utf8Path, to: &Utf8Path) -> Result {
    replace(to, |draft| fs::copy(from, draft).map(drop))
        .cannot("copy", format_args!("{from} to {to}"))
}

pub fn symlink(target: &str, link: &Utf8Path) -> Result {
    replace(link, |draft| os::symlink(target, draft)).cannot("create the link", link)
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(
        |error| {
            if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
        },
    )
}

pub fn remove(path: &Utf8Path) -> Result {
    unless_absent(fs::remove_file(path)).cannot("remove", path)
}

pub fn remove_dir(path: &Utf8Path) -> Result {
    unless_absent(fs::remove_dir_all(path)).cannot("remove", path)
}

/// Whether the directory that holds `path` really lies in `root`, once links are followed.
pub fn lies_in(path: &Utf8Path, root: &Utf8Path) -> bool {
    match (parent(path).canonicalize(), root.canonicalize()) {
        (Ok(directory), Ok(root)) => directory.starts_with(root),
        _ => false,
    }
}

/// The entries of a directory in order; none if it cannot be read.
pub fn entries(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    let listing = directory.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.into_path()).collect();
    paths.sort();
    paths
}

/// The files below a directory, without entering links or directories that `enter` refuses.
pub fn below(directory: &Utf8Path, enter: &dyn Fn(&Utf8Path) -> bool) -> Vec<Utf8PathBuf> {
    let visit = |path: Utf8PathBuf| match path.is_dir() {
        false => vec![path],
        true if !path.is_symlink() && enter(&path) => below(&path, enter),
        true => Vec::new(),
    };
    entries(directory).into_iter().flat_map(visit).collect()
}

/// Holds an exclusive lock until it is dropped or the process ends, however it ends.
pub fn lock(path: &Utf8Path, what: impl std::fmt::Display) -> Result<fs::File> {
    loop {
        create_dir(parent(path))?;
        // Truncating it would cost a write to the disk on every run. Windows locks no file that
        // is open only for appending.
        let file = fs::File::options().create(true).read(true).append(true).open(path);
        let file = file.cannot("create", path)?;
        if file.try_lock().is_err() {
            eprintln!("waiting for another cacl that is using {what}");
            file.lock().cannot("lock", path)?;
        }
        // The holder may have been `clean`, which takes the file with it.
        if os::is_same_file(&file, path.as_std_path()).cannot("examine", path)? {
            return Ok(file);
        }
    }
}

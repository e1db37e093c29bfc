//! Spells CMake's absolute paths, wherever they stand in a text, as the manifest's relative paths
//! and placeholders.

use crate::{files, host};
use camino::{Utf8Path, Utf8PathBuf};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

const SOURCE_DIR: &str = "{source-dir}";
const SYSTEM_DIRS: [&str; 9] =
    ["/usr", "/opt", "/lib", "/lib64", "/bin", "/etc", "/dev", "/proc", "/sys"];

pub struct Spelling {
    /// The directory of the manifest.
    pub base: Utf8PathBuf,
    /// Directories with what stands for them, longest first.
    roots: Vec<(String, String)>,
    /// Files that have a placeholder of their own.
    pub files: HashMap<Utf8PathBuf, String>,
    /// The paths of this machine for which nothing could stand.
    pub foreign: RefCell<BTreeSet<Utf8PathBuf>>,
}

pub fn is_system(path: &Utf8Path) -> bool {
    SYSTEM_DIRS.iter().any(|directory| path.starts_with(directory))
}

/// Protects the braces that would read as a placeholder, or as a slip for one.
pub fn literal(text: &str) -> String {
    let mut pieces = text.split('{');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let inside = piece.split_once('}').map_or("", |(inside, _)| inside);
        let word = inside.split(':').next().unwrap_or_default();
        let is_word = !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || c == '-');
        let is_special =
            inside.contains([':', '-']) || matches!(inside, "runtime" | "brace" | "each");
        escaped += if is_word && is_special && !escaped.ends_with('$') { "{brace}" } else { "{" };
        escaped += piece;
    }
    escaped
}

impl Spelling {
    pub fn new(base: &Utf8Path) -> Self {
        let roots = Vec::new();
        Spelling { base: base.into(), roots, files: HashMap::new(), foreign: RefCell::default() }
    }

    pub fn add_root(&mut self, directory: &Utf8Path, spelled: String) {
        self.roots.push((directory.to_string(), spelled));
        self.roots.sort_by_key(|(root, _)| std::cmp::Reverse(root.len()));
    }

    /// `path` by way of the manifest's directory.
    pub fn via_base(&self, path: &Utf8Path) -> String {
        match files::relative(path, &self.base).as_str() {
            "." => SOURCE_DIR.into(),
            relative => format!("{SOURCE_DIR}/{}", literal(relative)),
        }
    }

    /// Whether `path` is near enough to the manifest to move with it.
    pub fn is_near(&self, path: &Utf8Path) -> bool {
        let shared = path.components().zip(self.base.components()).take_while(|(a, b)| a == b);
        shared.count() > 2 && !is_system(path)
    }

    pub fn has_root(&self, path: &Utf8Path) -> bool {
        self.roots.iter().any(|(root, _)| path.starts_with(root))
    }

    /// The spelling of the path at the start of `text`, and the rest of the text.
    fn leading_path<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let is_end = |c: char| c.is_whitespace() || "\"',;:=\\".contains(c);
        let below = |(root, _): &&(String, String)| {
            text.strip_prefix(root.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(|c| c == '/' || is_end(c)))
        };
        let root = self.roots.iter().find(below);
        let start = root.map_or(0, |(root, _)| root.len());
        let end = start + text[start..].find(is_end).unwrap_or(text.len() - start);
        let ((written, rest), path) = (text.split_at(end), files::join("".into(), &text[..end]));
        if let Some(spelled) = self.files.get(&path) {
            return Some((spelled.clone(), rest));
        }
        let slash = if written.ends_with('/') { "/" } else { "" };
        let spelled = match self.roots.iter().find(|(root, _)| path.starts_with(root)) {
            Some((root, spelled)) => format!("{spelled}{}", literal(&path.as_str()[root.len()..])),
            None if root.is_some() || self.is_near(&path) && path.exists() => self.via_base(&path),
            None => {
                let is_portable = ["/dev", "/bin", "/tmp", "/usr/bin", "/etc", "/proc"]
                    .iter()
                    .any(|it| path.starts_with(it));
                if !is_portable && path.components().count() > 2 && path.exists() {
                    self.foreign.borrow_mut().insert(path);
                }
                return None;
            }
        };
        Some((spelled + slash, rest))
    }

    /// Any text, such as a flag, a definition or a word of a command.
    pub fn text(&self, text: &str) -> String {
        let (mut spelled, mut plain, mut rest) = (String::new(), String::new(), text);
        while let Some(start) = rest.find('/') {
            plain += &rest[..start];
            // A path follows a separator or a short flag such as -I, and not part of another path.
            let word = plain
                .rsplit(|c: char| c.is_whitespace() || "\"',;:=@(<".contains(c))
                .next()
                .unwrap_or_default();
            let may_start = word.is_empty() || word.starts_with('-') && !word.contains('/');
            match may_start.then(|| self.leading_path(&rest[start..])).flatten() {
                Some((path, tail)) => {
                    spelled += &(literal(&std::mem::take(&mut plain)) + &path);
                    rest = tail;
                }
                None => {
                    plain.push('/');
                    rest = &rest[start + 1..];
                }
            }
        }
        spelled + &literal(&(plain + rest))
    }

    /// The value of a key that takes a path.
    pub fn path(&self, path: &Utf8Path) -> String {
        let spelled = self.files.get(path).cloned().unwrap_or_else(|| self.text(path.as_str()));
        match spelled.strip_prefix(SOURCE_DIR).map(|rest| rest.trim_start_matches('/')) {
            Some("") => ".".into(),
            Some(relative) if relative.starts_with('!') => format!("./{relative}"),
            Some(relative) => relative.into(),
            None => spelled,
        }
    }

    /// A generator's output, for which a relative path would mean one in `generated/`.
    pub fn output(&self, path: &Utf8Path) -> String {
        if path.starts_with(&self.base) && !self.path(path).starts_with('{') {
            return self.via_base(path);
        }
        self.path(path)
    }

    /// A word of a command, in which a tool that CMake found goes by its name.
    pub fn word(&self, word: &str) -> String {
        let path = Utf8Path::new(word);
        let is_tool = path.is_absolute() && path.is_file() && !self.has_root(path);
        let name = path.file_name().filter(|_| is_tool).unwrap_or_default();
        let name = if name.starts_with("python3") { "python3" } else { name };
        match host::find_program(name) {
            Some(_) => name.into(),
            None => self.text(word),
        }
    }
}

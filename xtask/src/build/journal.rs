//! The journal records each step's command and file stamps from when it last ran, like Ninja's
//! build log. An entry is appended only after its step succeeds, so a build that is killed at any
//! moment leaves at most a partial last entry, which is dropped.

use crate::error::{Cannot, Result};
use crate::stamp::Stamp;
use crate::{files, plan};
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::{fs, io::Write};

/// The file's first bytes. A journal that starts otherwise is from another release, and is
/// discarded.
const HEADER: &[u8] = concat!("cacl journal 2 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

pub type FileId = u32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub command: u64,
    pub environment: u64,
    /// Files with their stamps. The first output is the record's key.
    pub outputs: Vec<(FileId, u64)>,
    #[serde(with = "fixed_width")]
    pub inputs: Vec<(FileId, u64)>,
}

/// Stores ids and stamps as rows of 12 bytes. A step lists hundreds of headers, and these load
/// several times as fast as integers of varying length.
mod fixed_width {
    use super::FileId;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(files: &[(FileId, u64)], to: S) -> Result<S::Ok, S::Error> {
        let row =
            |(id, stamp): &(FileId, u64)| id.to_le_bytes().into_iter().chain(stamp.to_le_bytes());
        to.serialize_bytes(&Vec::from_iter(files.iter().flat_map(row)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<(FileId, u64)>, D::Error> {
        let row = |&[a, b, c, d, stamp @ ..]: &[u8; 12]| {
            (FileId::from_le_bytes([a, b, c, d]), u64::from_le_bytes(stamp))
        };
        Ok(<&[u8]>::deserialize(from)?.as_chunks().0.iter().map(row).collect())
    }
}

#[derive(Serialize, Deserialize)]
enum Entry<P, R> {
    /// Takes the next id.
    Path(P),
    Step(R),
}

pub struct Journal {
    location: Utf8PathBuf,
    paths: Vec<Arc<str>>,
    ids: FxHashMap<Arc<str>, FileId>,
    records: FxHashMap<FileId, Record>,
    saved_paths: usize,
    /// False if the file must be rewritten: it is cut short, from another release, or mostly out of
    /// date.
    is_appendable: bool,
    file: Option<fs::File>,
}

impl Journal {
    pub fn location(build_dir: &Utf8Path) -> Utf8PathBuf {
        build_dir.join(plan::PRIVATE_DIR).join("journal")
    }

    pub fn load(build_dir: &Utf8Path) -> Self {
        let location = Journal::location(build_dir);
        let bytes = fs::read(&location).unwrap_or_default();
        let mut journal = Journal {
            location,
            paths: Vec::new(),
            ids: FxHashMap::default(),
            records: FxHashMap::default(),
            saved_paths: 0,
            is_appendable: false,
            file: None,
        };
        let Some(mut rest) = bytes.strip_prefix(HEADER) else {
            return journal;
        };
        let mut steps = 0;
        while let Ok((entry, tail)) = postcard::take_from_bytes::<Entry<&str, Record>>(rest) {
            match entry {
                Entry::Path(path) => drop(journal.add_path(path)),
                Entry::Step(record) if journal.is_whole(&record) => {
                    journal.records.insert(record.outputs[0].0, record);
                    steps += 1;
                }
                Entry::Step(_) => break,
            }
            rest = tail;
        }
        journal.saved_paths = journal.paths.len();
        journal.is_appendable = rest.is_empty() && steps <= 2 * journal.records.len() + 100;
        journal
    }

    fn is_whole(&self, record: &Record) -> bool {
        !record.outputs.is_empty()
            && record
                .outputs
                .iter()
                .chain(&record.inputs)
                .all(|(id, _)| (*id as usize) < self.paths.len())
    }

    pub fn id(&mut self, path: &Utf8Path) -> FileId {
        self.find(path).unwrap_or_else(|| self.add_path(path.as_str()))
    }

    fn add_path(&mut self, path: &str) -> FileId {
        let (id, path) = (self.paths.len() as FileId, Arc::<str>::from(path));
        self.ids.insert(path.clone(), id);
        self.paths.push(path);
        id
    }

    fn find(&self, path: &Utf8Path) -> Option<FileId> {
        self.ids.get(path.as_str()).copied()
    }

    pub fn file_count(&self) -> usize {
        self.paths.len()
    }

    pub fn path(&self, id: FileId) -> &Utf8Path {
        Utf8Path::new(&*self.paths[id as usize])
    }

    pub fn record(&self, first_output: &Utf8Path) -> Option<&Record> {
        self.records.get(&self.find(first_output)?)
    }

    /// Every file that any step has written.
    pub fn outputs(&self) -> impl Iterator<Item = &Utf8Path> {
        self.records.values().flat_map(|record| &record.outputs).map(|(id, _)| self.path(*id))
    }

    /// The files that steps wrote but that are no longer planned, except those that something else
    /// has changed since.
    pub fn leftovers(&self, is_planned: impl Fn(&Utf8Path) -> bool) -> Vec<Utf8PathBuf> {
        let outputs = self
            .records
            .values()
            .flat_map(|record| &record.outputs)
            .map(|(id, stamp)| (self.path(*id), *stamp));
        let is_ours =
            |(path, stamp): &(&Utf8Path, u64)| path.is_symlink() || Stamp::of(path).value == *stamp;
        outputs
            .filter(|(path, _)| !is_planned(path))
            .filter(is_ours)
            .map(|(path, _)| path.into())
            .collect()
    }

    pub fn append(&mut self, record: Record) -> Result {
        if !self.is_appendable {
            self.saved_paths = 0;
            files::write(&self.location, [HEADER, &self.encode(self.records.values())?].concat())?;
            (self.saved_paths, self.is_appendable) = (self.paths.len(), true);
        }
        let bytes = self.encode([&record])?;
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(
                fs::File::options()
                    .append(true)
                    .open(&self.location)
                    .cannot("open", &self.location)?,
            ),
        };
        file.write_all(&bytes).cannot("write", &self.location)?;
        self.saved_paths = self.paths.len();
        self.records.insert(record.outputs[0].0, record);
        Ok(())
    }

    /// The paths that are not yet saved, then the records.
    fn encode<'a>(&'a self, records: impl IntoIterator<Item = &'a Record>) -> Result<Vec<u8>> {
        let paths = self.paths[self.saved_paths..].iter().map(|path| Entry::Path(&**path));
        let mut entries = paths.chain(records.into_iter().map(Entry::Step));
        entries
            .try_fold(Vec::new(), |bytes, entry| postcard::to_extend(&entry, bytes))
            .cannot("write", &self.location)
    }
}

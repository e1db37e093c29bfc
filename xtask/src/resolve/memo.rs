//! A cache of probe results and package look-ups. Each entry holds until one of the files that it
//! depends on changes.

use crate::error::Result;
use crate::files;
use crate::plan::PRIVATE_DIR;
use crate::stamp::Stamp;
use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::Mutex;

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    answer: T,
    stamps: Vec<(Utf8PathBuf, u64)>,
}

pub struct Memo {
    directory: Utf8PathBuf,
    /// Only a build may write to the build directory, so new answers wait for one.
    unsaved: Mutex<Vec<(Utf8PathBuf, Vec<u8>)>>,
}

impl Memo {
    pub fn new(top_dir: &Utf8Path) -> Self {
        Memo { directory: top_dir.join(PRIVATE_DIR).join("answers"), unsaved: Mutex::default() }
    }

    fn path(&self, question: u64) -> Utf8PathBuf {
        self.directory.join(format!("{question:x}"))
    }

    pub fn recall<T: DeserializeOwned>(&self, question: u64) -> Option<T> {
        let entry: Entry<T> =
            postcard::from_bytes(&std::fs::read(self.path(question)).ok()?).ok()?;
        let holds = entry.stamps.iter().all(|(path, stamp)| Stamp::of(path).value == *stamp);
        holds.then_some(entry.answer)
    }

    /// `watched` may name files that do not exist, and whose arrival would change the answer.
    pub fn keep<T: Serialize>(&self, question: u64, answer: &T, watched: Vec<Utf8PathBuf>) {
        let stamp = |path: Utf8PathBuf| (path.clone(), Stamp::of(&path).value);
        let entry = Entry { answer, stamps: watched.into_iter().map(stamp).collect() };
        if let (Ok(bytes), Ok(mut unsaved)) = (postcard::to_stdvec(&entry), self.unsaved.lock()) {
            unsaved.push((self.path(question), bytes));
        }
    }

    pub fn save(&self) -> Result {
        let unsaved = self.unsaved.lock().map(|mut all| std::mem::take(&mut *all));
        unsaved.into_iter().flatten().try_for_each(|(path, bytes)| files::write(&path, bytes))
    }
}

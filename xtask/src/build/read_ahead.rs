//! Reads the journal, and examines the sources and system headers that it names, on a thread of its
//! own while the manifest is planned. That is much of the work in a build with little to do.

use super::journal::{FileId, Journal};
use crate::stamp::Stamp;
use camino::{Utf8Path, Utf8PathBuf};
use std::sync::Mutex;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Older stamps are dropped. The run has waited for the lock, a download or CMake, and files may have
/// changed meanwhile.
const MAX_AGE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct ReadAhead(Mutex<Option<JoinHandle<Read>>>);

struct Read {
    started: Instant,
    /// The journal's own stamp. It is read without the lock, so another run may add to it.
    journal_stamp: u64,
    journal: Journal,
    stamps: Vec<Option<Stamp>>,
}

impl ReadAhead {
    /// It leaves out the files in `top_dir`, which planning may write.
    pub fn start(build_dir: Utf8PathBuf, top_dir: Utf8PathBuf) -> Self {
        let read = move || {
            let started = Instant::now();
            let journal_stamp = Stamp::of(&Journal::location(&build_dir)).value;
            let journal = Journal::load(&build_dir);
            let paths = (0..journal.file_count()).map(|id| journal.path(id as FileId));
            let examine = |path: &Utf8Path| (!path.starts_with(&top_dir)).then(|| Stamp::of(path));
            Read { started, journal_stamp, stamps: paths.map(examine).collect(), journal }
        };
        ReadAhead(Mutex::new(std::thread::Builder::new().spawn(read).ok()))
    }

    /// The journal and its files' stamps, once, if they still hold. The caller has the lock. The
    /// runtime in `store` may have been built since, so its files get no stamps.
    pub fn take(
        &self,
        build_dir: &Utf8Path,
        store: &Utf8Path,
    ) -> Option<(Journal, Vec<Option<Stamp>>)> {
        let thread = self.0.lock().ok()?.take()?;
        let Read { started, journal_stamp, journal, mut stamps } = thread.join().ok()?;
        if Stamp::of(&Journal::location(build_dir)).value != journal_stamp {
            return None;
        }
        if started.elapsed() > MAX_AGE {
            stamps.clear();
        }
        for (id, stamp) in (0..).zip(&mut stamps) {
            stamp.take_if(|_| journal.path(id).as_str().starts_with(store.as_str()));
        }
        Some((journal, stamps))
    }
}

//! What a file's metadata says of its contents.

use camino::Utf8Path;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy)]
pub struct Stamp {
    /// Compared only for equality, so a clock that goes back or an older file put back counts too.
    pub value: u64,
    pub changed: SystemTime,
}

impl Stamp {
    pub const ABSENT: u64 = 0;
    /// Equal to no file's stamp.
    pub const UNKNOWN: u64 = 1;

    pub fn of(path: &Utf8Path) -> Self {
        let Ok(file) = path.metadata() else {
            return Stamp { value: Stamp::ABSENT, changed: SystemTime::UNIX_EPOCH };
        };
        // The change time catches an edit that keeps both the size and the modification time.
        let fields = [
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
            file.size() as i64,
            file.ino() as i64,
        ];
        let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Stamp {
            value: crate::text::hash(fields) | 2,
            changed: SystemTime::UNIX_EPOCH + since_epoch,
        }
    }
}

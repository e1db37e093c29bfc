//! Tells from a file's metadata whether it has changed.

use crate::os;
use camino::Utf8Path;
use std::time::SystemTime;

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
        let change = os::Change::of(&file);
        Stamp { value: crate::text::hash(change.evidence) | 2, changed: change.time }
    }
}

//! The record that `install` leaves in a prefix for `uninstall`.

use crate::error::{Cannot, Error, Result};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const RECORDS_DIR: &str = "share/cacl/installed";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// Paths below the prefix, each with its components.
    pub files: BTreeMap<Utf8PathBuf, Vec<String>>,
    /// Those that installing created.
    pub directories: BTreeSet<Utf8PathBuf>,
}

impl Record {
    pub fn empty() -> Self {
        Record { format: FORMAT, files: BTreeMap::new(), directories: BTreeSet::new() }
    }

    pub fn path(root: &Utf8Path, project: &str) -> Utf8PathBuf {
        root.join(RECORDS_DIR).join(format!("{project}.json"))
    }

    pub fn read(path: &Utf8Path) -> Result<Self> {
        let record: Record = serde_json::from_slice(&files::read(path)?).cannot("read", path)?;
        if record.format > FORMAT {
            return Err(Error::failed(format_args!("{path} was written by a newer cacl")));
        }
        match record
            .files
            .keys()
            .chain(&record.directories)
            .find(|entry| !files::stays_inside(entry))
        {
            Some(entry) => Err(Error::failed(format_args!(
                "{path} names {entry}, which is outside the prefix"
            ))),
            None => Ok(record),
        }
    }

    pub fn write(&self, path: &Utf8Path) -> Result {
        files::write(path, format!("{:#}\n", serde_json::json!(self)))
    }
}

//! File operations that `std` has only for Unix.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

/// Tells one file from another, whatever their names and descriptors.
#[derive(Clone, Copy, PartialEq)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// Fails if the file has been deleted.
    pub fn of(file: &File) -> io::Result<Self> {
        let status = file.metadata()?;
        let id = FileId { device: status.dev(), inode: status.ino() };
        if status.nlink() > 0 { Ok(id) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

/// Overwrites the start of a file, with one system call.
pub fn write_at_start(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)
}

//! File operations that `std` has for each system apart.

use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsRawHandle, RawHandle};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle,
};

/// Tells one file from another, whatever their names and handles.
#[derive(Clone, Copy, PartialEq)]
pub struct FileId {
    volume: u32,
    index: [u32; 2],
}

impl FileId {
    /// Fails if the file has been deleted.
    pub fn of(file: &File) -> io::Result<Self> {
        FileId::of_handle(file.as_raw_handle())
    }

    pub(super) fn of_handle(handle: RawHandle) -> io::Result<Self> {
        let mut status = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the system checks the handle, and writes only `status`.
        if unsafe { GetFileInformationByHandle(handle, &mut status) } == 0 {
            return Err(io::Error::last_os_error());
        }
        let index = [status.nFileIndexHigh, status.nFileIndexLow];
        let id = FileId { volume: status.dwVolumeSerialNumber, index };
        if status.nNumberOfLinks > 0 { Ok(id) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

/// Overwrites the start of a file, with one system call.
pub fn write_at_start(file: &File, bytes: &[u8]) -> io::Result<()> {
    let is_whole = file.seek_write(bytes, 0)? == bytes.len();
    if is_whole { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
}

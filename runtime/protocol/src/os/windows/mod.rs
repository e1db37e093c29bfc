//! Windows, through `windows-sys`.

mod pipe;
mod segment;

pub use pipe::{LocalListener, LocalStream, is_same_user};
pub use segment::{Segment, SegmentId};

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::{env, io, path::PathBuf};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

/// Where cacl keeps this user's runtimes and compiled kernels. It may not exist yet.
pub fn user_cache_dir() -> Option<PathBuf> {
    let named = |name| env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(named("XDG_CACHE_HOME").or_else(|| named("LOCALAPPDATA"))?.join("cacl"))
}

/// Text as the system takes it: UTF-16, with a final NUL.
fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// Takes what a call that opens something has returned.
///
/// # Safety
/// Nothing else owns the handle.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller vouches for the rest.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// The outcome of a call that returns zero when it fails.
pub fn checked(succeeded: windows_sys::core::BOOL) -> io::Result<()> {
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

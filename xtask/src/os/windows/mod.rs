//! Windows, through `windows-sys`.

mod console;
mod files;
mod jobs;
mod processes;
mod signals;

pub use console::{Foreground, has_terminal, replace_output};
pub use files::{
    Change, is_executable, is_same_file, make_executable, private_dir, private_temp_dir,
    share_with_all_users, symlink, touch_directory,
};
pub use jobs::{ProcessGroup, spawn};
pub use processes::{adopt_orphans, ended_child, is_root, kill, living_processes, reap};
pub use signals::{INTERRUPT, catch_stop_signals, ending_signal, send_signal, signal_name};

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

/// Call this once, before starting any child.
pub fn prepare_process() {
    adopt_orphans();
    signals::show_no_error_dialogs();
    console::end_quietly_on_closed_pipe();
}

/// Takes what a call that opens something has returned.
///
/// # Safety
/// Nothing else owns the handle.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller vouches for the rest.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn checked(succeeded: windows_sys::core::BOOL) -> io::Result<()> {
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

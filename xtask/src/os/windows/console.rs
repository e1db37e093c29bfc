//! The standard streams, and the console.

use super::{ProcessGroup, checked};
use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, IntoRawHandle};
use windows_sys::Win32::Foundation::{ERROR_BROKEN_PIPE, ERROR_NO_DATA};
use windows_sys::Win32::System::Console::{
    GetConsoleCP, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

/// Sends standard output and standard error to these files, also for later children. Returns where
/// they went before.
pub fn replace_output([output, errors]: [&File; 2]) -> io::Result<[File; 2]> {
    let before = [
        io::stdout().as_handle().try_clone_to_owned()?.into(),
        io::stderr().as_handle().try_clone_to_owned()?.into(),
    ];
    for (stream, file) in [(STD_OUTPUT_HANDLE, output), (STD_ERROR_HANDLE, errors)] {
        // SAFETY: the handle is never closed.
        checked(unsafe { SetStdHandle(stream, file.try_clone()?.into_raw_handle()) })?;
    }
    Ok(before)
}

/// Whether this process has a console, which sends Ctrl-C to its children too.
pub fn has_terminal() -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { GetConsoleCP() != 0 }
}

/// A console has no foreground: every process that has it may read it.
pub enum Foreground {}

impl Foreground {
    pub fn give_to(_group: &ProcessGroup) -> Option<Self> {
        None
    }
}

/// `println!` panics when its reader has gone, as in `cacl list | more`. The status is the one that
/// a Unix shell gives for SIGPIPE.
pub(super) fn end_quietly_on_closed_pipe() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let text = panic.payload_as_str().unwrap_or_default();
        let is_cause = |code: u32| text.ends_with(&format!("(os error {code})"));
        if text.starts_with("failed printing")
            && [ERROR_BROKEN_PIPE, ERROR_NO_DATA].into_iter().any(is_cause)
        {
            std::process::exit(141);
        }
        report(panic)
    }));
}

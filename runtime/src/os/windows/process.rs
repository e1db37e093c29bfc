//! The application's process: its arguments, its threads, its standard streams and its end.

use super::FileId;
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetThreadDescription, TerminateProcess,
};

/// The command line, from the operating system: test frameworks take their flags out of `argv`.
pub fn arguments() -> Vec<String> {
    std::env::args_os().map(|word| word.to_string_lossy().into()).collect()
}

/// `None` for a thread that has no name. Rust gives the system the whole of one.
pub fn thread_name() -> Option<String> {
    let mut text = std::ptr::null_mut();
    // SAFETY: when the call succeeds, `text` ends in NUL and is ours to free.
    let name = unsafe {
        (GetThreadDescription(GetCurrentThread(), &mut text) >= 0).then_some(())?;
        let name = String::from_utf16_lossy(std::slice::from_raw_parts(text, libc::wcslen(text)));
        LocalFree(text.cast());
        name
    };
    Some(name).filter(|name| !name.is_empty())
}

/// Writes to standard output, after what the application has printed through C's buffer.
pub fn write_stdout(bytes: &[u8]) {
    unsafe extern "C" {
        /// What the macro `stdout` calls, with 1.
        fn __acrt_iob_func(index: u32) -> *mut libc::FILE;
    }
    // SAFETY: C's streams are thread-safe, and `bytes` is readable.
    unsafe {
        let stdout = __acrt_iob_func(1);
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}

/// How much has gone to standard output, if that is the file `log`.
pub fn stdout_length(log: &std::path::Path) -> Option<u64> {
    write_stdout(&[]);
    let (output, log) = (FileId::of_handle(io::stdout().as_raw_handle()), File::open(log).ok()?);
    (output.ok()? == FileId::of(&log).ok()?).then_some(log.metadata().ok()?.len())
}

/// Ignores failure.
pub fn write_stderr(bytes: &[u8]) {
    let mut stream = io::stderr();
    // A killed thread may hold the stream's lock.
    let _ = if super::has_killed_other_threads() {
        // SAFETY: the system checks the handle, and it is not closed.
        ManuallyDrop::new(unsafe { File::from_raw_handle(stream.as_raw_handle()) }).write_all(bytes)
    } else {
        stream.write_all(bytes)
    };
}

/// Flushes C's streams and ends the process with status 1. It runs no exit handlers, as it may be
/// called from one.
pub fn exit_as_failure() -> ! {
    // SAFETY: a null stream means all of them, and a process may end itself.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        TerminateProcess(GetCurrentProcess(), 1);
    }
    std::process::abort()
}

//! The application's process: its standard streams and its end.

use rustix::stdio;

/// Writes to standard output, after what the application has printed through C's buffer.
pub fn write_stdout(bytes: &[u8]) {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: C's streams are thread-safe, and `bytes` is readable.
    unsafe {
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}

/// How much has gone to standard output, if that is the file `log`.
pub fn stdout_length(log: &std::path::Path) -> Option<u64> {
    write_stdout(&[]);
    let (output, log) = (rustix::fs::fstat(stdio::stdout()).ok()?, rustix::fs::stat(log).ok()?);
    ((output.st_dev, output.st_ino) == (log.st_dev, log.st_ino)).then_some(output.st_size as u64)
}

/// Writes in one piece, and ignores failure. Rust's own handle has a lock, which a `fork` could
/// leave held.
pub fn write_stderr(bytes: &[u8]) {
    let _ = rustix::io::write(stdio::stderr(), bytes);
}

/// Flushes C's streams and ends the process with status 1. It runs no exit handlers, as it may be
/// called from one.
pub fn exit_as_failure() -> ! {
    // SAFETY: a null stream means all of them, and `_exit` has no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}

//! The whole name that a Rust application gave the calling thread, on Linux.
//!
//! Linux keeps only 15 bytes of a name. The whole name is in the application's own copy of Rust's
//! standard library, which has no interface for us: a thread-local variable of the program points
//! to a record that holds the name's address and length. So this searches for that shape, and
//! accepts only a string that starts with the 15 bytes. Every read is a system call, and so cannot
//! fault.

use rustix::{process::getpid, thread};
use std::ffi::{CStr, c_int, c_void};

const WORD: usize = size_of::<usize>();
const RECORD_BYTES: usize = 8 * WORD;
const MAX_NAME_BYTES: usize = 1024;
const MAX_THREAD_LOCAL_BYTES: usize = 16 << 10;

/// `None` for the main thread, and for one that Rust did not name.
pub fn thread_name() -> Option<String> {
    let short = thread::name().ok().filter(|_| thread::gettid() != getpid())?;
    let short = short.to_bytes();
    let name_at = |address: usize, length: usize| {
        let bytes = (length <= MAX_NAME_BYTES).then(|| read(address, length))??;
        let name = CStr::from_bytes_with_nul(&bytes).ok()?.to_bytes();
        (name[..name.len().min(15)] == *short).then(|| String::from_utf8_lossy(name).into())
    };
    let (start, length) = thread_locals();
    let pointers = words(start, length.min(MAX_THREAD_LOCAL_BYTES));
    pointers.into_iter().find_map(|record| {
        let fields = words(record, RECORD_BYTES);
        fields.windows(2).find_map(|pair| name_at(pair[0], pair[1]))
    })
}

fn words(address: usize, length: usize) -> Vec<usize> {
    let bytes = read(address, length).unwrap_or_default();
    bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect()
}

fn read(address: usize, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0u8; Some(length).filter(|_| address != 0)?];
    super::try_read(address, &mut bytes).then_some(bytes)
}

/// The address and size of this thread's copy of the program's thread-local variables.
fn thread_locals() -> (usize, usize) {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the C library passes a whole description, and `found` is the pair below.
        unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let size =
                headers.iter().find(|it| it.p_type == libc::PT_TLS).map_or(0, |it| it.p_memsz);
            *found.cast() = (info.dlpi_tls_data as usize, size as usize);
        }
        // The program comes first, so stop.
        1
    }
    let mut found = (0usize, 0usize);
    // SAFETY: `visit` writes only to `found`.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

//! The name of the Rust test that the calling thread runs.
//!
//! libtest names each test's thread after it, but Linux keeps only 15 bytes of a name, which rarely
//! tell tests apart. The whole name is with the host's own copy of Rust's standard library, which
//! has no interface for us: a thread-local variable of the program points to a record that holds
//! the name's address and length. So this searches for that shape, and accepts only a string that
//! starts with the 15 bytes. Every read goes through the kernel, and so cannot fault.

use std::sync::Arc;

thread_local! {
    static NAME: Option<Arc<str>> = thread_name().filter(|name| is_test(name)).map(Into::into);
}

pub fn name() -> Option<Arc<str>> {
    NAME.try_with(Clone::clone).ok().flatten()
}

/// A test at the root of its crate has a plain name, so then the program must be one that Cargo
/// built as a test: `NAME-HASH`.
fn is_test(thread: &str) -> bool {
    let is_cargo_test = || {
        let program = std::env::current_exe().unwrap_or_default();
        let hash = program.to_str().and_then(|path| path.rsplit_once('-')).map_or("", |it| it.1);
        hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let is_identifier = thread.chars().all(|c| c.is_alphanumeric() || c == '_');
    thread.contains("::") || is_identifier && thread != "main" && is_cargo_test()
}

#[cfg(not(target_os = "linux"))]
fn thread_name() -> Option<String> {
    None
}

#[cfg(target_os = "linux")]
use linux::thread_name;

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::{CStr, c_int, c_void};

    const WORD: usize = size_of::<usize>();
    const RECORD_BYTES: usize = 8 * WORD;
    const MAX_NAME_BYTES: usize = 1024;
    const MAX_THREAD_LOCAL_BYTES: usize = 16 << 10;

    pub fn thread_name() -> Option<String> {
        let mut short = [0u8; 16];
        // SAFETY: the first two have no preconditions, and the name fits in 16 bytes.
        let is_named = unsafe {
            libc::gettid() != libc::getpid() && libc::prctl(libc::PR_GET_NAME, &raw mut short) == 0
        };
        let short = CStr::from_bytes_until_nul(&short).ok().filter(|_| is_named)?.to_bytes();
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
        let to = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let from = libc::iovec { iov_base: address as _, iov_len: length };
        // SAFETY: `bytes` has room, and the kernel checks the other address.
        let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
        (count == length as isize).then_some(bytes)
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
}

//! Reads the application's memory without trusting that it is still there.

/// Copies the bytes at an address. Returns false if they are unmapped, or the system will not say.
#[cfg(target_os = "linux")]
pub fn try_read(address: usize, into: &mut [u8]) -> bool {
    let to = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let from = libc::iovec { iov_base: address as _, iov_len: into.len() };
    // SAFETY: `into` is writable, and the system checks the other address.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    count == into.len() as isize
}

#[cfg(not(target_os = "linux"))]
pub fn try_read(_address: usize, _into: &mut [u8]) -> bool {
    false
}

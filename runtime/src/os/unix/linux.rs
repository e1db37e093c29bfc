//! What Linux answers through `/proc` and calls of its own.

use std::io::{self, Read};
use std::os::fd::AsRawFd;

/// The first number after a name in `/proc/cpuinfo`; 0 where the system gives none.
fn cpu_figure(name: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = text.lines().find(|line| line.starts_with(name));
    let mut numbers = line.into_iter().flat_map(|line| line.split([' ', '.']));
    numbers.find_map(|word| word.parse().ok()).unwrap_or(0)
}

pub fn clock_megahertz() -> u32 {
    static CLOCK: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| cpu_figure("cpu MHz"));
    *CLOCK as u32
}

pub fn cache_size() -> u64 {
    cpu_figure("cache size") << 10
}

/// The command line, from the operating system: test frameworks take their flags out of `argv`.
pub fn arguments() -> Vec<String> {
    let bytes = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(Into::into).collect()
}

/// Copies the bytes at an address. Returns false if they are unmapped, or the system will not say.
pub fn try_read(address: usize, into: &mut [u8]) -> bool {
    let to = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let from = libc::iovec { iov_base: address as _, iov_len: into.len() };
    // SAFETY: `into` is writable, and the system checks the other address.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    // qemu-user lacks the call, and a sandbox may forbid it.
    if count < 0 && io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT) {
        return read_through_pipe(address, into);
    }
    count == into.len() as isize
}

fn read_through_pipe(address: usize, into: &mut [u8]) -> bool {
    let Ok((mut reader, writer)) = io::pipe() else { return false };
    // An empty pipe takes this much without blocking.
    into.chunks_mut(libc::PIPE_BUF).enumerate().all(|(index, part)| {
        let from = address.wrapping_add(index * libc::PIPE_BUF);
        // SAFETY: the system checks the address.
        let count = unsafe { libc::write(writer.as_raw_fd(), from as _, part.len()) };
        count == part.len() as isize && reader.read_exact(part).is_ok()
    })
}

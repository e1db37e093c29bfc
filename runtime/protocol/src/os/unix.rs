//! The user's cache directory, local sockets, and shared memory.

#[cfg(any(test, not(target_os = "linux")))]
mod mapped_file;
#[cfg(target_os = "linux")]
mod system_v;

use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::{env, io};

#[cfg(not(target_os = "linux"))]
pub use mapped_file::Segment;
pub use std::os::unix::net::{UnixListener as LocalListener, UnixStream as LocalStream};
#[cfg(target_os = "linux")]
pub use system_v::Segment;

/// Where cacl keeps this user's runtimes and compiled kernels. It may not exist yet.
pub fn user_cache_dir() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("cacl"))
}

/// Whether the process at the other end belongs to the same user as this one.
pub fn is_same_user(stream: &LocalStream) -> io::Result<bool> {
    let socket = stream.as_raw_fd();
    #[cfg(target_os = "linux")]
    // SAFETY: the call writes at most `size` bytes.
    let (status, user) = unsafe {
        let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
        let (address, mut size) = ((&raw mut peer).cast(), size_of_val(&peer) as libc::socklen_t);
        let status =
            libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, address, &mut size);
        (status, peer.uid)
    };
    #[cfg(not(target_os = "linux"))]
    // SAFETY: the call writes the two numbers.
    let (status, user) = unsafe {
        let (mut user, mut group) = (0, 0);
        (libc::getpeereid(socket, &mut user, &mut group), user)
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: geteuid has no preconditions.
    Ok(user == unsafe { libc::geteuid() })
}

pub type SegmentId = i32;

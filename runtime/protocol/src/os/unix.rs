//! The user's cache directory, local sockets, and System V shared memory, which `rustix` does not cover.

use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::ptr::NonNull;
use std::{env, io};

pub use std::os::unix::net::{UnixListener as LocalListener, UnixStream as LocalStream};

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

/// Shared memory, mapped at a page boundary until this is dropped.
pub struct Segment {
    id: SegmentId,
    address: NonNull<u8>,
}

impl Segment {
    /// Zeroed memory that goes away with the last process that has it attached. Only Linux lets
    /// others attach a segment that is marked for removal, as this one is.
    pub fn create(size: usize) -> io::Result<Self> {
        // SAFETY: geteuid has no preconditions.
        let is_root = unsafe { libc::geteuid() } == 0;
        // Root's children may become any other user.
        let mode = if is_root { 0o666 } else { 0o600 };
        // SAFETY: shmget takes only integers.
        let id = unsafe { libc::shmget(libc::IPC_PRIVATE, size, mode) };
        if id < 0 {
            return Err(io::Error::last_os_error());
        }
        let segment = Segment::attach(id, size);
        // SAFETY: this command takes no buffer.
        unsafe { libc::shmctl(id, libc::IPC_RMID, std::ptr::null_mut()) };
        segment
    }

    /// Fails unless the segment has exactly this size.
    pub fn attach(id: SegmentId, size: usize) -> io::Result<Self> {
        if status(id).shm_segsz != size {
            return Err(io::ErrorKind::NotFound.into());
        }
        // SAFETY: a null address maps the segment where nothing else is.
        let address = unsafe { libc::shmat(id, std::ptr::null(), 0) };
        let address = NonNull::new(address.cast()).filter(|_| address as isize != -1);
        Ok(Segment { id, address: address.ok_or_else(io::Error::last_os_error)? })
    }

    pub fn id(&self) -> SegmentId {
        self.id
    }

    pub fn address(&self) -> NonNull<u8> {
        self.address
    }

    /// Whether it is mapped anywhere else too.
    pub fn is_shared(&self) -> bool {
        status(self.id).shm_nattch > 1
    }
}

/// All zeros if there is no such segment.
fn status(id: SegmentId) -> libc::shmid_ds {
    // SAFETY: all zeros is a valid `shmid_ds`, which the call fills in.
    unsafe {
        let mut status = std::mem::zeroed();
        libc::shmctl(id, libc::IPC_STAT, &mut status);
        status
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: `shmat` returned this address, and no reference into it outlives `self`.
        unsafe { libc::shmdt(self.address.as_ptr().cast()) };
    }
}

//! Shared memory on Linux: a System V segment, which `rustix` does not cover.

use super::SegmentId;
use std::io;
use std::ptr::NonNull;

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

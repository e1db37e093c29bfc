//! Shared memory on macOS: a sparse file that each process maps. System V's segments will not do
//! there, as they are limited to 4 MiB, and cannot be attached once they are marked for removal.

use super::SegmentId;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::NonNull;

/// Shared memory, mapped at a page boundary until this is dropped.
pub struct Segment {
    id: SegmentId,
    address: NonNull<u8>,
    size: usize,
    /// Each process but the creator holds a shared lock on it, which ends when the process does.
    file: File,
    is_creator: bool,
}

/// Not below `TMPDIR`, which a check may change.
fn path(id: SegmentId) -> String {
    format!("/tmp/cacl-memory-{id:08x}")
}

impl Segment {
    /// Zeroed memory that others can attach until this is dropped.
    pub fn create(size: usize) -> io::Result<Self> {
        let id = RandomState::new().hash_one(size) as SegmentId;
        let mut options = File::options();
        let file = options.read(true).write(true).create_new(true).mode(0o600).open(path(id))?;
        let segment = file.set_len(size as u64).and_then(|()| Segment::map(id, file, size, true));
        segment.inspect_err(|_| drop(fs::remove_file(path(id))))
    }

    /// Fails unless the segment has exactly this size.
    pub fn attach(id: SegmentId, size: usize) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path(id))?;
        if file.metadata()?.len() != size as u64 {
            return Err(io::ErrorKind::NotFound.into());
        }
        file.lock_shared()?;
        Segment::map(id, file, size, false)
    }

    fn map(id: SegmentId, file: File, size: usize, is_creator: bool) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a null address maps the file where nothing else is.
        let address = unsafe {
            libc::mmap(std::ptr::null_mut(), size, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        let address = NonNull::new(address.cast()).filter(|_| address != libc::MAP_FAILED);
        let address = address.ok_or_else(io::Error::last_os_error)?;
        Ok(Segment { id, address, size, file, is_creator })
    }

    pub fn id(&self) -> SegmentId {
        self.id
    }

    pub fn address(&self) -> NonNull<u8> {
        self.address
    }

    /// For the creator: whether it is mapped anywhere else too.
    pub fn is_shared(&self) -> bool {
        let outcome = self.file.try_lock().map(|()| self.file.unlock());
        matches!(outcome, Err(TryLockError::WouldBlock))
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: `map` mapped these bytes, and no reference into them outlives `self`.
        unsafe { libc::munmap(self.address.as_ptr().cast(), self.size) };
        if self.is_creator {
            fs::remove_file(path(self.id)).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attachments_share_the_bytes_and_the_file_goes_with_its_creator() {
        const SIZE: usize = 128 << 20;
        let tool = Segment::create(SIZE).unwrap();
        let id = tool.id();
        assert!(Segment::attach(id, SIZE - 1).is_err() && !tool.is_shared());
        let runtime = Segment::attach(id, SIZE).unwrap();
        assert!(tool.is_shared());
        // SAFETY: both mappings have this byte.
        unsafe {
            runtime.address().add(SIZE - 1).write_volatile(7);
            assert_eq!(tool.address().add(SIZE - 1).read_volatile(), 7);
        }
        drop(runtime);
        assert!(!tool.is_shared());
        drop(tool);
        assert!(Segment::attach(id, SIZE).is_err());
    }
}

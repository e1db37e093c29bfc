//! Memory that the tool shares with all the processes of one check.
//!
//! It is a System V segment, because attaching one needs no descriptor, no disk and no path. So it
//! still works where a report file cannot be written, and what it holds outlives a crash. It has:
//!
//! - the number of findings that were reported, to compare with the number that arrived;
//! - counters for coverage and launches;
//! - the report lines that could not go to a file.

use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// The number of counters. It can be large, because pages cost nothing until they are touched.
const SLOTS: usize = 14 << 20;
const LINE_BYTES: usize = 16 << 20;

#[repr(C)]
struct Contents {
    key: AtomicU64,
    findings: AtomicU64,
    slots_used: AtomicU64,
    bytes_used: AtomicU64,
    slots: [AtomicU64; SLOTS],
    lines: [AtomicU8; LINE_BYTES],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SharedMemoryId {
    segment: i32,
    /// A random number that is also stored in the segment. It proves that the segment is ours: in a
    /// container the same segment number may mean another program's memory.
    key: u64,
}

pub struct SharedMemory {
    contents: NonNull<Contents>,
    id: SharedMemoryId,
}

// SAFETY: the contents are all atomics, and stay mapped until this is dropped.
unsafe impl Send for SharedMemory {}
// SAFETY: as above.
unsafe impl Sync for SharedMemory {}

/// Takes `length` of the `capacity` items that `used` counts, and returns the first.
fn reserve(used: &AtomicU64, length: usize, capacity: usize) -> Option<usize> {
    let grown = |used: u64| used.checked_add(length as u64).filter(|end| *end <= capacity as u64);
    used.fetch_update(Relaxed, Relaxed, grown).ok().map(|start| start as usize)
}

impl SharedMemory {
    /// The segment goes away with the last process that has it attached. Only Linux lets others
    /// attach a segment that is so marked.
    pub fn create() -> io::Result<Self> {
        // SAFETY: geteuid has no preconditions.
        let is_root = unsafe { libc::geteuid() } == 0;
        // Root's children may become any other user.
        let mode = if is_root { 0o666 } else { 0o600 };
        // SAFETY: shmget takes only integers.
        let segment = unsafe { libc::shmget(libc::IPC_PRIVATE, size_of::<Contents>(), mode) };
        if segment < 0 {
            return Err(io::Error::last_os_error());
        }
        let id = SharedMemoryId { segment, key: RandomState::new().hash_one(segment) };
        let memory = SharedMemory::map(id);
        // SAFETY: this command takes no buffer.
        unsafe { libc::shmctl(segment, libc::IPC_RMID, std::ptr::null_mut()) };
        memory.inspect(|memory| memory.contents().key.store(id.key, Relaxed))
    }

    pub fn attach(id: SharedMemoryId) -> Option<Self> {
        let memory = SharedMemory::map(id).ok()?;
        (memory.contents().key.load(Relaxed) == id.key).then_some(memory)
    }

    fn map(id: SharedMemoryId) -> io::Result<Self> {
        // SAFETY: all zeros is a valid `shmid_ds`, which the first call fills in. The second maps
        // the segment where nothing else is.
        let address = unsafe {
            let mut status: libc::shmid_ds = std::mem::zeroed();
            libc::shmctl(id.segment, libc::IPC_STAT, &mut status);
            if status.shm_segsz != size_of::<Contents>() {
                return Err(io::ErrorKind::NotFound.into());
            }
            libc::shmat(id.segment, std::ptr::null(), 0)
        };
        let contents = NonNull::new(address.cast()).filter(|_| address as isize != -1);
        Ok(SharedMemory { contents: contents.ok_or_else(io::Error::last_os_error)?, id })
    }

    fn contents(&self) -> &Contents {
        // SAFETY: the mapping has this size and is aligned to a page, and any bytes are valid atomics.
        unsafe { self.contents.as_ref() }
    }

    pub fn id(&self) -> SharedMemoryId {
        self.id
    }

    /// How many finding records the processes have tried to write.
    pub fn findings(&self) -> &AtomicU64 {
        &self.contents().findings
    }

    /// Returns the first of `count` new counters, unless there is no room.
    pub fn reserve_slots(&self, count: usize) -> Option<usize> {
        reserve(&self.contents().slots_used, count, SLOTS)
    }

    /// The counters from `first` on.
    pub fn slots(&self, first: usize) -> &[AtomicU64] {
        self.contents().slots.get(first..).unwrap_or_default()
    }

    /// Returns whether there was room.
    pub fn append_line(&self, line: &[u8]) -> bool {
        let Contents { bytes_used, lines, .. } = self.contents();
        // The break in front keeps this line apart from one whose writer was killed.
        let bytes = [b"\n", line].concat();
        let Some(start) = reserve(bytes_used, bytes.len(), LINE_BYTES) else { return false };
        lines[start..].iter().zip(bytes).for_each(|(place, byte)| place.store(byte, Relaxed));
        true
    }

    pub fn lines(&self) -> Vec<u8> {
        let Contents { bytes_used, lines, .. } = self.contents();
        let used = lines.iter().take(bytes_used.load(Relaxed) as usize);
        used.map(|byte| byte.load(Relaxed)).collect()
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: `shmat` returned this address, and no reference into it outlives `self`.
        unsafe { libc::shmdt(self.contents.as_ptr().cast()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_attachment_shares_everything_and_a_wrong_key_gets_nothing() {
        let tool = SharedMemory::create().unwrap();
        assert!(SharedMemory::attach(SharedMemoryId { key: !tool.id.key, ..tool.id }).is_none());
        let runtime = SharedMemory::attach(tool.id()).unwrap();
        assert_eq!([3, SLOTS, 1].map(|n| runtime.reserve_slots(n)), [Some(0), None, Some(3)]);
        runtime.slots(3)[0].store(7, Relaxed);
        assert!(runtime.append_line(b"a\n") && !runtime.append_line(&vec![0; LINE_BYTES]));
        drop(runtime);
        assert_eq!((tool.slots(0)[3].load(Relaxed), &tool.lines()[..]), (7, &b"\na\n"[..]));
    }
}

//! Memory that the tool shares with all the processes of one check.
//!
//! It is a System V segment, because attaching one needs no descriptor, no disk and no path. So it
//! still works where a report file cannot be written, and what it holds outlives a crash. It has:
//!
//! - the number of findings that were reported, to compare with the number that arrived;
//! - counters for coverage and launches;
//! - the report lines that could not go to a file;
//! - a flag by which the tool stops the running kernels at a time-out.

use crate::os::{Segment, SegmentId};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

/// The number of counters. It can be large, because pages cost nothing until they are touched.
const SLOTS: usize = 14 << 20;
const LINE_BYTES: usize = 16 << 20;

#[repr(C)]
struct Contents {
    key: AtomicU64,
    findings: AtomicU64,
    is_abandoned: AtomicU64,
    stop: AtomicBool,
    slots_used: AtomicU64,
    bytes_used: AtomicU64,
    slots: [AtomicU64; SLOTS],
    lines: [AtomicU8; LINE_BYTES],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SharedMemoryId {
    segment: SegmentId,
    /// A random number that is also stored in the segment. It proves that the segment is ours: in a
    /// container the same segment number may mean another program's memory.
    key: u64,
}

pub struct SharedMemory {
    segment: Segment,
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
    pub fn create() -> io::Result<Self> {
        let segment = Segment::create(size_of::<Contents>())?;
        let key = RandomState::new().hash_one(segment.id());
        let memory = SharedMemory { id: SharedMemoryId { segment: segment.id(), key }, segment };
        memory.contents().key.store(key, Relaxed);
        Ok(memory)
    }

    pub fn attach(id: SharedMemoryId) -> Option<Self> {
        let segment = Segment::attach(id.segment, size_of::<Contents>()).ok()?;
        let memory = SharedMemory { segment, id };
        (memory.contents().key.load(Relaxed) == id.key).then_some(memory)
    }

    fn contents(&self) -> &Contents {
        // SAFETY: the mapping has this size and is aligned to a page. It starts as zeros, which are
        // valid atomics, and is only written through them.
        unsafe { self.segment.address().cast().as_ref() }
    }

    pub fn id(&self) -> SharedMemoryId {
        self.id
    }

    /// How many finding records the processes have tried to write.
    pub fn findings(&self) -> &AtomicU64 {
        &self.contents().findings
    }

    /// For the tool: whether a process that has loaded the runtime is still alive.
    pub fn is_in_use(&self) -> bool {
        self.segment.is_shared()
    }

    /// Says that the tool will read no more.
    pub fn abandon(&self) {
        self.contents().is_abandoned.store(1, Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.contents().is_abandoned.load(Relaxed) != 0
    }

    /// Once the tool sets this, each running kernel stops and says where its work-items are.
    pub fn stop(&self) -> &AtomicBool {
        &self.contents().stop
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

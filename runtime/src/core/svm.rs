//! A context's shared virtual memory. Here that includes Intel's unified shared memory (USM), which
//! is made by other calls and is otherwise the same.

use super::device::Device;
use super::lock;
use super::report::{CallSite, REPORTS};
use super::settings::detects;
use super::storage::Storage;
use cacl_protocol::Kind;
use opencl_sys::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The most freed allocations to keep, and the most bytes, though the latest is always kept.
const QUARANTINE_COUNT: usize = 256;
const QUARANTINE_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Allocation {
    pub storage: Arc<Storage>,
    pub flags: cl_svm_mem_flags,
    /// `None` if it came from `clSVMAlloc`.
    pub usm: Option<Usm>,
}

#[derive(Clone)]
pub struct Usm {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
}

#[derive(Default)]
pub struct SvmAllocations {
    by_address: Mutex<BTreeMap<usize, Allocation>>,
    /// While uses of released memory are detected: the latest allocations that were freed. They
    /// keep their addresses, so a pointer into one cannot mean anything else.
    quarantine: Mutex<VecDeque<Allocation>>,
    /// Of all the allocations so far.
    flags: AtomicU64,
}

impl SvmAllocations {
    /// Whether the context has ever had an allocation with this flag.
    pub fn has_any(&self, flag: cl_svm_mem_flags) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    pub fn add(&self, allocation: Allocation) {
        // Allocations have no handles, and one that outlives its context's release is a leak too.
        if detects(Kind::Leak) {
            let noun = if allocation.usm.is_some() { "a USM" } else { "an SVM" };
            let description = format!("{noun} allocation of {} bytes", allocation.storage.size);
            let record = (description, CallSite::current_if(true));
            lock(&REPORTS).unfreed_svm.insert(allocation.storage.address, record);
        }
        self.flags.fetch_or(allocation.flags, Relaxed);
        lock(&self.by_address).insert(allocation.storage.address, allocation);
    }

    /// Frees the allocation that starts at an address, if there is one.
    pub fn remove(&self, address: usize) {
        let Some(removed) = lock(&self.by_address).remove(&address) else { return };
        if detects(Kind::Leak) {
            lock(&REPORTS).unfreed_svm.remove(&address);
        }
        if detects(Kind::Released) {
            removed.storage.refund();
            let freed = &mut *lock(&self.quarantine);
            freed.push_back(removed);
            let mut bytes: usize = freed.iter().map(|it| it.storage.size).sum();
            while freed.len() > QUARANTINE_COUNT || freed.len() > 1 && bytes > QUARANTINE_BYTES {
                bytes -= freed.pop_front().map_or(0, |it| it.storage.size);
            }
        }
    }

    /// Whether this is the storage of an allocation that has not been freed.
    pub fn holds(&self, storage: &Storage) -> bool {
        self.find(storage.address).is_some_and(|it| std::ptr::eq(&*it.storage, storage))
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.by_address).is_empty()
    }

    /// The allocation that an address points into, or just past.
    pub fn find(&self, address: usize) -> Option<Allocation> {
        let all = lock(&self.by_address);
        let (_, allocation) = all.range(..=address).next_back()?;
        (address <= allocation.storage.addresses().end).then(|| allocation.clone())
    }

    pub fn starting_at(&self, address: usize) -> Option<Allocation> {
        lock(&self.by_address).get(&address).cloned()
    }

    /// The freed allocation that an address points into, if that is still known.
    pub fn find_freed(&self, address: usize) -> Option<Allocation> {
        lock(&self.quarantine).iter().find(|it| it.storage.addresses().contains(&address)).cloned()
    }
}

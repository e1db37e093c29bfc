//! A context's shared virtual memory.

use super::lock;
use super::report::{CallSite, REPORTS};
use super::settings::detects;
use super::storage::Storage;
use cacl_protocol::Kind;
use opencl_sys::cl_svm_mem_flags;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Allocation {
    pub storage: Arc<Storage>,
    pub flags: cl_svm_mem_flags,
}

#[derive(Default)]
pub struct SvmAllocations {
    by_address: Mutex<BTreeMap<usize, Allocation>>,
    /// Of all the allocations so far.
    flags: AtomicU64,
}

/// Lets one launch follow pointers into any allocation, and keeps those that it finds alive.
pub struct Reachable<'a> {
    all: &'a SvmAllocations,
    found: Mutex<Vec<Arc<Storage>>>,
}

impl cacl_engine::Reachable for Reachable<'_> {
    fn find(&self, address: usize) -> Option<cacl_engine::Memory> {
        let Allocation { storage, flags } = self.all.find(address)?;
        let memory = storage.for_kernel(storage.addresses(), flags);
        lock(&self.found).push(storage);
        Some(memory)
    }
}

impl Reachable<'_> {
    pub fn into_found(self) -> Vec<Arc<Storage>> {
        std::mem::take(&mut *lock(&self.found))
    }
}

impl SvmAllocations {
    /// Whether the context has ever had an allocation with this flag.
    pub fn has_any(&self, flag: cl_svm_mem_flags) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    pub fn add(&self, allocation: Allocation) {
        // Allocations have no handles, and one that outlives its context's release is a leak too.
        if detects(Kind::Leak) {
            let record = (allocation.storage.size, CallSite::current_if(true));
            lock(&REPORTS).unfreed_svm.insert(allocation.storage.address, record);
        }
        self.flags.fetch_or(allocation.flags, Relaxed);
        lock(&self.by_address).insert(allocation.storage.address, allocation);
    }

    pub fn remove(&self, address: usize) -> Option<Allocation> {
        let removed = lock(&self.by_address).remove(&address)?;
        if detects(Kind::Leak) {
            lock(&REPORTS).unfreed_svm.remove(&address);
        }
        Some(removed)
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

    pub fn reachable(&self) -> Reachable<'_> {
        Reachable { all: self, found: Mutex::default() }
    }
}

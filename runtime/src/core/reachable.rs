//! The memory that one launch can reach through pointers that its kernel loads.

use super::context::Context;
use super::lock;
use super::memory::Memory;
use super::record::Capture;
use super::storage::Storage;
use super::svm::Allocation;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Any SVM allocation of the context, and some of its buffers. It keeps those that it finds alive.
pub struct Reachable<'a> {
    context: &'a Context,
    /// Sorted by address.
    buffers: &'a [Arc<Memory>],
    /// Present if the launch is recorded. It gets each allocation before the kernel does.
    pub capture: Option<Capture>,
    found: Mutex<Vec<Arc<Storage>>>,
    met_unlisted: AtomicBool,
    met_freed: AtomicBool,
}

impl<'a> Reachable<'a> {
    pub fn new(context: &'a Context, buffers: &'a [Arc<Memory>], capture: Option<Capture>) -> Self {
        let [met_unlisted, met_freed] = Default::default();
        Reachable { context, buffers, capture, found: Mutex::default(), met_unlisted, met_freed }
    }

    fn buffer_at(&self, address: usize) -> Option<&Memory> {
        let buffer =
            self.buffers[..self.buffers.partition_point(|it| it.address <= address)].last()?;
        (address <= buffer.addresses().end).then_some(buffer)
    }

    /// What is known of the pointers that led nowhere.
    pub fn explanations(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (&self.met_freed, "the kernel followed a pointer into an allocation that was freed"),
            (
                &self.met_unlisted,
                "the kernel followed a pointer into a buffer that is not in its CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT",
            ),
        ];
        all.into_iter().filter(|(was_met, _)| was_met.load(Relaxed)).map(|(_, words)| words)
    }

    pub fn found(&self) -> Vec<Arc<Storage>> {
        lock(&self.found).clone()
    }
}

impl cacl_engine::Reachable for Reachable<'_> {
    fn find(&self, address: usize) -> Option<cacl_engine::Memory> {
        let Context { svm, device_addresses, .. } = self.context;
        let (memory, storage) = if let Some(Allocation { storage, flags, .. }) = svm.find(address) {
            self.capture.iter().for_each(|capture| capture.reach(&storage));
            (storage.for_kernel(storage.addresses(), flags), storage)
        } else if let Some(buffer) = self.buffer_at(address) {
            (buffer.storage.for_kernel(buffer.addresses(), buffer.flags), buffer.storage.clone())
        } else {
            self.met_unlisted.fetch_or(device_addresses.find(address).is_some(), Relaxed);
            self.met_freed.fetch_or(svm.find_freed(address).is_some(), Relaxed);
            return None;
        };
        lock(&self.found).push(storage);
        Some(memory)
    }
}

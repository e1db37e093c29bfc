//! A context's buffers that have a *device address*, by which kernels can reach them.

use super::lock;
use super::memory::Memory;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// By address, with each one's size.
#[derive(Default)]
pub struct DeviceAddresses(Mutex<BTreeMap<usize, (usize, Weak<Memory>)>>);

impl DeviceAddresses {
    pub fn add(&self, buffer: &Arc<Memory>) {
        lock(&self.0).insert(buffer.address, (buffer.size, Arc::downgrade(buffer)));
    }

    pub fn remove(&self, buffer: &Memory) {
        let mut all = lock(&self.0);
        // A later buffer may have been made on the same host memory.
        if all.get(&buffer.address).is_some_and(|(_, it)| std::ptr::eq(it.as_ptr(), buffer)) {
            all.remove(&buffer.address);
        }
    }

    /// The buffer that an address points into or just past, and the offset in it.
    pub fn find(&self, address: usize) -> Option<(Weak<Memory>, usize)> {
        let all = lock(&self.0);
        let (start, (size, buffer)) = all.range(..=address).next_back()?;
        (address - start <= *size).then(|| (buffer.clone(), address - start))
    }
}

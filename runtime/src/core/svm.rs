//! A context's shared virtual memory.

use super::lock;
use super::report::REPORTS;
use super::settings::detects;
use super::storage::Storage;
use cacl_protocol::Kind;
use opencl_sys::cl_svm_mem_flags;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Allocation {
    pub storage: Arc<Storage>,
    pub flags: cl_svm_mem_flags,
}

/// Every allocation, as a kernel may reach any of them through a stored pointer.
pub struct Reachable {
    pub memory: Vec<cacl_engine::Memory>,
    _alive: Vec<Allocation>,
}

#[derive(Default)]
pub struct SvmAllocations(Mutex<State>);

#[derive(Default)]
struct State {
    by_address: BTreeMap<usize, Allocation>,
    /// Kept between launches, so that a launch costs the same however many allocations there are.
    reachable: Option<Arc<Reachable>>,
}

impl SvmAllocations {
    pub fn add(&self, allocation: Allocation) {
        tally(&allocation, 1);
        let mut state = lock(&self.0);
        state.reachable = None;
        state.by_address.insert(allocation.storage.address, allocation);
    }

    pub fn remove(&self, address: usize) -> Option<Allocation> {
        let mut state = lock(&self.0);
        state.reachable = None;
        state.by_address.remove(&address).inspect(|it| tally(it, -1))
    }

    /// The allocation that an address points into, or just past.
    pub fn find(&self, address: usize) -> Option<Allocation> {
        let state = lock(&self.0);
        let (_, allocation) = state.by_address.range(..=address).next_back()?;
        (address <= allocation.storage.addresses().end).then(|| allocation.clone())
    }

    pub fn reachable(&self) -> Arc<Reachable> {
        let State { by_address, reachable } = &mut *lock(&self.0);
        let describe = |it: &Allocation| it.storage.for_kernel(it.storage.addresses(), it.flags);
        let collect = || Reachable {
            memory: by_address.values().map(describe).collect(),
            _alive: by_address.values().cloned().collect(),
        };
        reachable.get_or_insert_with(|| Arc::new(collect())).clone()
    }
}

/// Allocations have no handles, and one that outlives its context's release is a leak too.
fn tally(allocation: &Allocation, change: i64) {
    if detects(Kind::Leak) {
        let mut reports = lock(&REPORTS);
        let count = reports.unfreed_svm.entry(allocation.storage.size).or_default();
        *count = count.saturating_add_signed(change);
    }
}

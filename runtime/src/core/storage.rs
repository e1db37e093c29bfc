//! The bytes behind buffers, images and SVM allocations, and the device's budget for them.

use super::command_races;
use super::intervals::Intervals;
use super::limits::{BASE_ALIGNMENT, Limits};
use super::lock;
use super::record::recorder;
use super::report::CallSite;
use super::settings::{detects, settings};
use crate::error::{Error, Result};
use crate::os;
use cacl_engine::Shadow;
use cacl_protocol::{Kind, Note};
use opencl_sys::*;
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

static IN_USE: AtomicU64 = AtomicU64::new(0);

pub struct Storage {
    pub address: usize,
    pub size: usize,
    /// Present while uninitialised values are being detected, or launches recorded.
    pub shadow: Option<Arc<Shadow>>,
    /// The mappings that are in effect (the map command has run and the unmap has not), and whether
    /// each is for writing.
    mapped: Mutex<Intervals<bool>>,
    /// `None` if the memory is the application's own (`CL_MEM_USE_HOST_PTR`).
    heap: Option<Heap>,
    is_write_protected: OnceLock<bool>,
    pub(super) races: command_races::StorageState,
    charge: Charge,
}

/// What a command does to some memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Reads,
    Writes,
    /// It may read, write or both, as a kernel or the host chooses.
    MayWrite,
}

/// What new memory holds, with the call that makes it, for the detector of uninitialised values.
#[derive(Clone, Copy)]
pub enum Contents {
    Unset(&'static str),
    FromHost(&'static str),
    /// The host may write it unseen, so it always counts as initialised.
    Untracked,
}

pub struct Mapped {
    pub addresses: Range<usize>,
    pub for_writing: bool,
}

/// Counts an allocation against the device's global memory, until this is dropped.
struct Charge(AtomicU64);

impl Charge {
    fn new(limits: &Limits, size: usize) -> Result<Charge> {
        let (size, total) = (size as u64, limits.global_memory);
        let add = |used: u64| used.checked_add(size).filter(|sum| *sum <= total);
        match IN_USE.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Charge(size.into())),
            Err(used) => fail!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "{size} more bytes do not fit: {used} of the device's {total} are in use"
            ),
        }
    }

    fn refund(&self) {
        IN_USE.fetch_sub(self.0.swap(0, Relaxed), Relaxed);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.refund();
    }
}

struct Heap {
    address: usize,
    layout: Layout,
}

impl Heap {
    /// Asks for no alignment, because only then do zeroed pages come untouched from the system.
    fn zeroed(size: usize) -> Option<Heap> {
        let layout = Layout::array::<u8>(size.max(1)).ok()?;
        // SAFETY: the layout's size is not zero.
        let address = unsafe { alloc_zeroed(layout) } as usize;
        (address != 0).then(|| Heap { address, layout })
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `zeroed` allocated this address with this layout.
        unsafe { dealloc(self.address as *mut u8, self.layout) }
    }
}

/// Each allocation gets other bytes. They are counted by thread, so that what one thread gets does
/// not depend on the timing of the others.
fn fill_with_garbage(bytes: &mut [u8], seed: u64) {
    thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });
    let number = ALLOCATIONS.replace(ALLOCATIONS.get() + 1);
    let seed = xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), seed);
    fastrand::Rng::with_seed(seed).fill(bytes);
}

fn refused(size: usize) -> Error {
    error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refuses {size} bytes")
}

fn new_shadow(contents: Contents, size: usize) -> Result<Option<Arc<Shadow>>> {
    let (call, history) = match contents {
        _ if !detects(Kind::Uninitialised) && recorder().is_none() => return Ok(None),
        Contents::Untracked => return Ok(None),
        Contents::Unset(call) => (call, ", and gave them no value"),
        Contents::FromHost(call) => {
            (call, " from host memory, but a command has copied unset bytes over them")
        }
    };
    let site = CallSite::current_if(detects(Kind::Uninitialised));
    let creation = move || {
        let message = format!("{call} made these {size} bytes{history}");
        Some(Note { message, place: site.place(), work_item: None })
    };
    let shadow = Shadow::uninitialised(size, Box::new(creation)).ok_or_else(|| refused(size))?;
    if matches!(contents, Contents::FromHost(_)) {
        shadow.initialise(0..size);
    }
    Ok(Some(Arc::new(shadow)))
}

impl Storage {
    /// Zeroed memory, or garbage under a schedule.
    pub fn allocate(
        limits: &Limits,
        size: usize,
        alignment: usize,
        contents: Contents,
    ) -> Result<Arc<Storage>> {
        let charge = Charge::new(limits, size)?;
        let alignment = alignment.max(BASE_ALIGNMENT);
        let heap =
            size.checked_add(alignment).and_then(Heap::zeroed).ok_or_else(|| refused(size))?;
        let address = heap.address.next_multiple_of(alignment);
        os::prefer_huge_pages(address..address + size);
        if let Some(seed) = settings().schedule {
            // SAFETY: the bytes lie in `heap`, which nothing else has yet.
            let bytes = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, size) };
            fill_with_garbage(bytes, seed);
        }
        Ok(Arc::new(Storage {
            address,
            size,
            shadow: new_shadow(contents, size)?,
            mapped: Mutex::default(),
            heap: Some(heap),
            is_write_protected: OnceLock::from(false),
            races: Default::default(),
            charge,
        }))
    }

    /// # Safety
    /// The bytes must stay valid for as long as the storage lives.
    pub unsafe fn borrow(
        limits: &Limits,
        address: usize,
        size: usize,
        contents: Contents,
    ) -> Result<Arc<Storage>> {
        let charge = Charge::new(limits, size)?;
        Ok(Arc::new(Storage {
            address,
            size,
            shadow: new_shadow(contents, size)?,
            mapped: Mutex::default(),
            heap: None,
            is_write_protected: OnceLock::new(),
            races: Default::default(),
            charge,
        }))
    }

    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// Stops counting it against the device's global memory.
    pub fn refund(&self) {
        self.charge.refund();
    }

    /// Whether it is the application's own memory.
    pub fn is_borrowed(&self) -> bool {
        self.heap.is_none()
    }

    pub fn offsets(&self, addresses: Range<usize>) -> Range<usize> {
        addresses.start - self.address..addresses.end - self.address
    }

    /// The shadow for the engine to follow, and where an address lies in it.
    pub fn shadow_at(&self, address: usize) -> Option<(Arc<Shadow>, usize)> {
        let shadow = self.shadow.clone().filter(|_| detects(Kind::Uninitialised));
        shadow.map(|it| (it, address - self.address))
    }

    pub fn mark_initialised(&self, addresses: Range<usize>) {
        if let Some(shadow) = &self.shadow {
            shadow.initialise(self.offsets(addresses));
        }
    }

    /// Whether the application's own memory is read-only, as a `const` array is. The system is
    /// asked once.
    pub fn is_write_protected(&self) -> bool {
        *self.is_write_protected.get_or_init(|| {
            let pages = region::query_range(self.address as *const u8, self.size);
            pages.is_ok_and(|pages| pages.flatten().any(|part| !part.is_writable()))
        })
    }

    pub fn begin_map(&self, addresses: Range<usize>, for_writing: bool) {
        if for_writing {
            self.mark_initialised(addresses.clone());
        }
        lock(&self.mapped).insert(addresses, for_writing);
    }

    /// Ends a map of these addresses, if there is one. An empty range means any with that start.
    pub fn end_map(&self, addresses: Range<usize>) {
        let is_its_end = |end| end == addresses.end || addresses.is_empty();
        lock(&self.mapped).remove_latest(addresses.start, is_its_end);
    }

    /// A map that `end_map` would accept for these addresses.
    pub fn map_at(&self, addresses: Range<usize>) -> Option<Mapped> {
        let (start, maps) = (addresses.start, lock(&self.mapped));
        let is_it =
            |map: &Range<usize>| *map == addresses || addresses.is_empty() && map.start == start;
        let found = maps.overlapping(start..start + 1).filter(|(map, _)| is_it(map)).last();
        found.map(|(addresses, &for_writing)| Mapped { addresses, for_writing })
    }

    /// The parts of the maps that lie within some addresses.
    pub fn maps_within(&self, within: Range<usize>) -> Vec<Mapped> {
        let clip = |(map, &for_writing): (Range<usize>, &bool)| Mapped {
            addresses: map.start.max(within.start)..map.end.min(within.end),
            for_writing,
        };
        lock(&self.mapped).overlapping(within.clone()).map(clip).collect()
    }

    /// Describes a part of the storage to the engine. `flags` are those of a memory object or of an
    /// SVM allocation.
    pub fn for_kernel(&self, addresses: Range<usize>, flags: cl_mem_flags) -> cacl_engine::Memory {
        let is_shared_with_host = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_USE_HOST_PTR) != 0;
        cacl_engine::Memory {
            start: addresses.start as *mut u8,
            size: addresses.len(),
            readable: flags & CL_MEM_WRITE_ONLY == 0,
            writable: flags & CL_MEM_READ_ONLY == 0,
            is_write_protected: self.is_write_protected(),
            is_seen_by_host: is_shared_with_host || self.is_borrowed(),
            shadow: self.shadow_at(addresses.start),
        }
    }
}

//! Aligned, zeroed memory whose allocation may fail.

use crate::launch::OutOfResources;
use std::alloc::{Layout, alloc_zeroed, dealloc};

pub struct Zeroed {
    allocation: *mut u8,
    layout: Layout,
    start: *mut u8,
}

// SAFETY: it owns its bytes, and hands out only raw pointers to them.
unsafe impl Send for Zeroed {}
// SAFETY: as for `Send`.
unsafe impl Sync for Zeroed {}

impl Zeroed {
    /// `align` is a power of two.
    pub fn new(size: usize, align: usize) -> Result<Self, OutOfResources> {
        let refusal = || OutOfResources(format!("cannot allocate {size} bytes"));
        // Aligned by hand: only then does the allocator leave untouched pages to the system.
        let layout =
            Layout::from_size_align(size.saturating_add(align), 1).map_err(|_| refusal())?;
        // SAFETY: the size is not zero.
        let allocation = unsafe { alloc_zeroed(layout) };
        let start = allocation.map_addr(|address| address.next_multiple_of(align));
        if allocation.is_null() { Err(refusal()) } else { Ok(Zeroed { allocation, layout, start }) }
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Zeroed {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.allocation, self.layout) }
    }
}

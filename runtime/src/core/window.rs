//! A *window* is a box of memory (see `rect`) that is known to be valid. Copies and fills work on
//! windows.

use super::memory::Memory;
use super::rect::Rect;
use super::storage::Storage;
use crate::error::Result;
use std::ops::Range;
use std::sync::Arc;

/// A box of addresses that can be accessed for as long as this lives.
#[derive(Clone)]
pub struct Window {
    rect: Rect,
    storage: Option<Arc<Storage>>,
    /// Holds back the object's destructor callbacks, which may free its host memory.
    object: Option<Arc<Memory>>,
}

impl Window {
    pub fn of(object: &Arc<Memory>, rect: Rect) -> Result<Window> {
        let (span, size) = (rect.span(), object.size);
        ensure!(
            span.end <= size,
            CL_INVALID_VALUE,
            "bytes {span:?} lie outside the {size} of the memory object"
        );
        Ok(Window::part_of(object.clone(), rect.shifted(object.address)?))
    }

    pub fn whole(object: &Arc<Memory>) -> Window {
        Window::part_of(object.clone(), Rect::spanning(object.addresses()))
    }

    /// `rect` is in addresses, and came from a window of the object.
    pub fn part_of(object: Arc<Memory>, rect: Rect) -> Window {
        assert!(object.address <= rect.span().start && rect.span().end <= object.addresses().end);
        Window { rect, storage: Some(object.storage.clone()), object: Some(object) }
    }

    pub fn whole_storage(storage: Arc<Storage>) -> Window {
        Window { rect: Rect::spanning(storage.addresses()), storage: Some(storage), object: None }
    }

    /// `rect` is in addresses.
    pub fn within(storage: Arc<Storage>, rect: Rect) -> Result<Window> {
        let (span, whole) = (rect.span(), storage.addresses());
        let inside = whole.start <= span.start && span.end <= whole.end;
        ensure!(
            inside,
            CL_INVALID_VALUE,
            "{} bytes reach past the end of the allocation",
            span.len()
        );
        Ok(Window { rect, storage: Some(storage), object: None })
    }

    /// # Safety
    /// The box at `address` must be valid whenever the window is copied or filled.
    pub unsafe fn host(address: usize, rect: Rect) -> Result<Window> {
        ensure!(address != 0, CL_INVALID_VALUE, "the host pointer is null");
        let rect = rect.shifted(address)?;
        Ok(Window { rect, storage: None, object: None })
    }

    pub fn rect(&self) -> &Rect {
        &self.rect
    }

    /// `None` for the application's own memory.
    pub fn storage(&self) -> Option<&Storage> {
        self.storage.as_deref()
    }

    /// The storage, if the window came from a pointer and not from a memory object.
    pub fn svm_storage(&self) -> Option<&Storage> {
        self.storage().filter(|_| self.object.is_none())
    }

    pub fn shared_storage(&self) -> Option<&Arc<Storage>> {
        self.storage.as_ref()
    }

    /// The windows must have the same extent.
    pub fn copy_from(&self, source: &Window) {
        self.each_run(source, |to, from| self.copy_run(to, source, from));
    }

    /// As `copy_from`, but it returns the bytes that belong below an address, and does not store them.
    pub fn copy_from_except_below(&self, source: &Window, limit: usize) -> Vec<u8> {
        let mut kept = Vec::new();
        self.each_run(source, |to, from| {
            let size = limit.saturating_sub(to.start).min(to.len());
            // SAFETY: the bytes lie in a run of the source.
            kept.extend(unsafe { std::slice::from_raw_parts(from.start as *const u8, size) });
            self.copy_run(to.start + size..to.end, source, from.start + size..from.end);
        });
        kept
    }

    /// Visits the pairs of unbroken ranges that a copy has, this window's first.
    fn each_run(&self, source: &Window, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        assert_eq!(self.rect.extent(), source.rect.extent());
        if self.rect.has_gaps() || source.rect.has_gaps() {
            self.rect.rows().zip(source.rect.rows()).for_each(|(to, from)| visit(to, from));
        } else {
            visit(self.rect.span(), source.rect.span());
        }
    }

    fn copy_run(&self, to: Range<usize>, source: &Window, from: Range<usize>) {
        if to != from {
            // SAFETY: both runs lie in their windows. They may overlap, as when a buffer is read
            // into its own host memory.
            unsafe { std::ptr::copy(from.start as *const u8, to.start as *mut u8, to.len()) };
        }
        match (self.tracked(), source.tracked()) {
            (Some((storage, shadow)), Some((origin, origin_shadow))) => {
                shadow.copy(storage.offsets(to).start, origin_shadow, origin.offsets(from));
            }
            (Some((storage, _)), None) => storage.mark_initialised(to),
            (None, _) => {}
        }
    }

    fn tracked(&self) -> Option<(&Storage, &cacl_engine::Shadow)> {
        let storage = self.storage()?;
        Some((storage, storage.shadow.as_deref()?))
    }

    /// Each row must be a whole number of patterns.
    pub fn fill(&self, pattern: &[u8]) {
        // Long enough for the copy to run at full speed, and short enough to stay in the cache.
        let block = pattern.repeat(self.rect.span().len().clamp(1, 4096).div_ceil(pattern.len()));
        for row in self.rect.rows() {
            for start in row.clone().step_by(block.len()) {
                let size = block.len().min(row.end - start);
                // SAFETY: the bytes lie in a row of the window, and `block` is our own.
                unsafe { std::ptr::copy_nonoverlapping(block.as_ptr(), start as *mut u8, size) };
            }
            self.storage.iter().for_each(|storage| storage.mark_initialised(row.clone()));
        }
    }
}

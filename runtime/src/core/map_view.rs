//! A *view* is a copy of a mapped region, in pages of its own.
//!
//! While command races are detected, a non-blocking map returns a view. Its pages stay untouched
//! until the host has waited for the map, so the system can tell whether the host looked too early.

use super::rect::Rect;
use super::window::Window;
use crate::os::FreshPages;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The view starts at the same offset in such a block as its region, to be as well aligned.
const BLOCK: usize = 4096;

pub struct MapView {
    pages: FreshPages,
    copy: Window,
    pub region: Window,
    pub for_writing: bool,
    is_filled: AtomicBool,
}

impl MapView {
    /// `None` if the system gives no such pages.
    pub fn new(region: &Window, for_writing: bool) -> Option<Arc<MapView>> {
        let storage = region.shared_storage()?;
        let (rect, span) = (*region.rect(), region.rect().span());
        let pages = FreshPages::new(span.start % BLOCK + span.len())?;
        // SAFETY: the box lies in `pages`, which live as long as this window.
        let copy = unsafe { Window::host(pages.address() + span.start % BLOCK, rect.at_zero()) };
        Some(Arc::new(MapView {
            pages,
            copy: copy.ok()?,
            // The memory object holds its views, so they must not hold it.
            region: Window::within(storage.clone(), rect).ok()?,
            for_writing,
            is_filled: AtomicBool::new(false),
        }))
    }

    /// Where the host sees the region.
    pub fn rect(&self) -> &Rect {
        self.copy.rect()
    }

    /// Whether anything has read or written it.
    pub fn was_touched(&self) -> bool {
        self.pages.were_touched()
    }

    pub fn fill(&self) {
        self.copy.copy_from(&self.region);
        self.is_filled.store(true, SeqCst);
    }

    /// At the unmap. The view of a map that failed has no data.
    pub fn write_back(&self) {
        if self.for_writing && self.is_filled.load(SeqCst) {
            self.region.copy_from(&self.copy);
        }
    }
}

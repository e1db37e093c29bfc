//! Memory objects: buffers, sub-buffers and images, each a view of some storage.

use super::callbacks::Destructors;
use super::context::Context;
use super::handle::{Id, object};
use super::image::ImageLayout;
use super::intervals::Intervals;
use super::lock;
use super::map_view::MapView;
use super::rect::Rect;
use super::storage::Storage;
use crate::error::Result;
use opencl_sys::*;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub struct Memory {
    id: Id,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
    pub storage: Arc<Storage>,
    pub address: usize,
    pub size: usize,
    pub image: Option<ImageLayout>,
    maps: Mutex<Maps>,
    /// A sub-buffer or an image has been made from it.
    is_parent: AtomicBool,
    // Fields drop in order: the callbacks run while the parent and the context still live.
    pub destructors: Destructors,
    /// The object that a sub-buffer or an image was made from.
    pub parent: Option<Arc<Memory>>,
    pub context: Arc<Context>,
}

/// The maps that the application has yet to unmap, in addresses.
#[derive(Default)]
struct Maps {
    /// Every mapping, by the addresses that the host was given.
    all: Intervals<Mapping>,
    /// A second index, of the regions mapped for writing. No two of them overlap.
    writing: Intervals<Rect>,
    /// The view that was unmapped last. It stays, as some programs still read it.
    retired: Option<Arc<MapView>>,
}

pub struct Mapping {
    pub rect: Rect,
    /// No other map for writing may overlap it.
    pub is_exclusive: bool,
    pub view: Option<Arc<MapView>>,
}

/// Where a new object's bytes are.
pub enum Backing {
    /// At an address within the storage.
    Storage(Arc<Storage>, usize),
    /// At an offset within another object.
    Parent(Arc<Memory>, usize),
}

impl Memory {
    pub fn new(
        context: Arc<Context>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        backing: Backing,
        size: usize,
        image: Option<ImageLayout>,
    ) -> Result<Arc<Memory>> {
        let (storage, address, parent) = match backing {
            Backing::Storage(storage, address) => (storage, address, None),
            Backing::Parent(parent, offset) => {
                parent.is_parent.store(true, Relaxed);
                (parent.storage.clone(), parent.address + offset, Some(parent))
            }
        };
        // Every later bounds check is against `size`.
        assert!(storage.address <= address && size <= storage.addresses().end - address);
        Ok(Arc::new(Memory {
            id: Id::new()?,
            flags,
            properties,
            storage,
            address,
            size,
            image,
            maps: Mutex::default(),
            is_parent: AtomicBool::new(false),
            destructors: Destructors::default(),
            parent,
            context,
        }))
    }

    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// The buffer that gives this one a device address: itself or its parent.
    pub fn addressed(self: &Arc<Self>) -> Option<&Arc<Memory>> {
        let whole = self.parent.as_ref().unwrap_or(self);
        (self.image.is_none() && whole.has_device_address()).then_some(whole)
    }

    pub fn has_device_address(&self) -> bool {
        self.properties.as_chunks().0.contains(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into()])
    }

    /// Whether the application has released it, so that only pending commands keep it alive. A
    /// parent of sub-buffers or images does not count, as they may still hold it.
    pub fn is_released(&self) -> bool {
        !self.is_parent.load(Relaxed) && !self.id.is_held()
    }

    pub fn map_count(&self) -> usize {
        lock(&self.maps).all.len()
    }

    /// Returns the address that the host gets.
    pub fn add_map(&self, mapping: Mapping) -> Result<usize> {
        let (mut maps, rect) = (lock(&self.maps), mapping.rect);
        if mapping.is_exclusive {
            let clash =
                maps.writing.overlapping(rect.span()).any(|(_, other)| other.overlaps(&rect));
            ensure!(
                !clash,
                CL_INVALID_OPERATION,
                "part of the region is already mapped for writing"
            );
            maps.writing.insert(rect.span(), rect);
        }
        let given = mapping.view.as_ref().map_or(&rect, |view| view.rect()).span();
        maps.all.insert(given.clone(), mapping);
        Ok(given.start)
    }

    /// Removes the latest mapping that starts at an address.
    pub fn remove_map(&self, address: usize) -> Result<Mapping> {
        let mut maps = lock(&self.maps);
        let Some(mapping) = maps.all.remove_latest(address, |_| true) else {
            fail!(CL_INVALID_VALUE, "the pointer is not a map of this memory object");
        };
        if mapping.is_exclusive {
            let span = mapping.rect.span();
            maps.writing.remove_latest(span.start, |end| end == span.end);
        }
        if mapping.view.is_some() {
            maps.retired = mapping.view.clone();
        }
        Ok(mapping)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.has_device_address() {
            self.context.device_addresses.remove(self);
        }
    }
}

object!(Memory, CL_INVALID_MEM_OBJECT, "memory object", |it| Some(&it.context), |it| {
    let noun = match (&it.image, &it.parent) {
        (Some(_), _) => "an image",
        (None, Some(_)) => "a sub-buffer",
        (None, None) => "a buffer",
    };
    Some(format!("{noun} of {} bytes", it.size))
});

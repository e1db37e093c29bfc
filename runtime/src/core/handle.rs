//! The table from handles to objects, and the application's reference counts.
//!
//! An ICD loader reads a dispatch pointer through any handle that it is given, so handles are
//! slots that are never freed. A freed slot waits behind many others before it is reused, which
//! lets a stale handle be told from a live one.

use super::{context::Context, lock, report::CallSite, settings::detects};
use crate::error::{Error, Result};
use cacl_protocol::Kind;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// How many other objects must be destroyed before a freed handle is used again.
const QUARANTINE: usize = 4096;
const SLOT: usize = size_of::<usize>();

/// The address of the dispatch table, set before the first object is made.
pub static DISPATCH: OnceLock<usize> = OnceLock::new();

pub(super) static TABLE: Mutex<Table> =
    Mutex::new(Table { chunks: Vec::new(), free: VecDeque::new() });

/// Something that the application holds a handle to.
pub trait Object: Any + Send + Sync {
    fn id(&self) -> &Id;
    fn context(&self) -> Option<&Context>;
    /// Names the object in a leak report; `None` for those that need no release.
    fn describe(&self) -> Option<String>;
}

/// A type of object, with the error that a bad handle to it gets.
pub trait Typed: Object {
    fn invalid(why: &str) -> Error;
}

/// Implements [`Object`] and [`Typed`] for a struct with an `id`. Takes the error code and the noun
/// for a bad handle, then functions for `context` and `describe`.
macro_rules! object {
    ($type:ty, $code:ident, $noun:literal, $context:expr, $describe:expr) => {
        impl $crate::core::handle::Object for $type {
            fn id(&self) -> &Id {
                &self.id
            }

            fn context(&self) -> Option<&$crate::core::context::Context> {
                let context: fn(&Self) -> Option<&$crate::core::context::Context> = $context;
                context(self)
            }

            fn describe(&self) -> Option<String> {
                let describe: fn(&Self) -> Option<String> = $describe;
                describe(self)
            }
        }

        impl $crate::core::handle::Typed for $type {
            fn invalid(why: &str) -> $crate::error::Error {
                error!($code, "the {} {why}", $noun)
            }
        }
    };
}
pub(super) use object;

#[derive(Default)]
struct Entry {
    /// Keeps the handle valid after the application's last release, for as long as other objects
    /// refer to this one: a query on those can return the handle.
    object: Option<Weak<dyn Object>>,
    held: Option<Arc<dyn Object>>,
    references: u32,
    /// Recorded while leaks are detected.
    made_at: CallSite,
}

struct Chunk {
    slots: &'static [usize],
    entries: Vec<Entry>,
}

pub(super) struct Table {
    chunks: Vec<Chunk>,
    free: VecDeque<usize>,
}

impl Table {
    fn entry(&mut self, address: usize) -> Option<&mut Entry> {
        self.chunks.iter_mut().find_map(|chunk| {
            let offset = address.checked_sub(chunk.slots.as_ptr() as usize)?;
            let entry = chunk.entries.get_mut(offset / SLOT)?;
            offset.is_multiple_of(SLOT).then_some(entry)
        })
    }

    fn grow(&mut self) -> Option<()> {
        let size = 1 << (self.chunks.len() + 8);
        let (mut slots, mut entries) = (Vec::new(), Vec::new());
        slots.try_reserve_exact(size).ok()?;
        entries.try_reserve_exact(size).ok()?;
        // Room for every slot, so that freeing one never allocates.
        self.free.try_reserve(2 * size - self.free.len()).ok()?;
        slots.resize(size, *DISPATCH.get()?);
        entries.resize_with(size, Entry::default);
        let slots = &*slots.leak();
        for slot in slots.iter().rev() {
            self.free.push_front(std::ptr::from_ref(slot) as usize);
        }
        self.chunks.push(Chunk { slots, entries });
        Some(())
    }

    fn allocate(&mut self) -> Option<usize> {
        let next = self.free.front().copied();
        let next = next.and_then(|next| self.entry(next));
        let is_fresh = next.is_some_and(|entry| entry.references != RETIRED);
        if !is_fresh && self.free.len() <= QUARANTINE {
            self.grow()?;
        }
        self.free.pop_front()
    }
}

/// The count that marks a slot whose object has died.
const RETIRED: u32 = u32::MAX;

/// An object's slot, which is given up when the object dies.
pub struct Id(usize);

impl Id {
    pub fn new() -> Result<Id> {
        let address = lock(&TABLE).allocate();
        let full = || error!(CL_OUT_OF_HOST_MEMORY, "there is no memory for a handle");
        address.map(Id).ok_or_else(full)
    }

    pub fn address(&self) -> usize {
        self.0
    }

    /// Whether the application has a reference that it has yet to release.
    pub fn is_held(&self) -> bool {
        lock(&TABLE).entry(self.0).is_some_and(|it| it.held.is_some())
    }

    /// The reference count that queries report: the application's references, or 1 if only other
    /// objects keep this one alive.
    pub fn references(&self) -> u32 {
        let mut table = lock(&TABLE);
        table.entry(self.0).map_or(1, |it| it.references.max(1))
    }
}

impl Drop for Id {
    fn drop(&mut self) {
        let mut table = lock(&TABLE);
        if let Some(entry) = table.entry(self.0) {
            (entry.object, entry.references) = (None, RETIRED);
        }
        table.free.push_back(self.0);
    }
}

/// Gives the application its first reference to an object, and returns the handle.
pub fn publish<T: Object>(object: &Arc<T>) -> usize {
    let address = object.id().0;
    let object: Arc<dyn Object> = object.clone();
    let made_at = CallSite::current_if(detects(Kind::Leak));
    if let Some(entry) = lock(&TABLE).entry(address) {
        let weak = Some(Arc::downgrade(&object));
        *entry = Entry { object: weak, held: Some(object), references: 1, made_at };
    }
    address
}

/// Makes the handle valid for as long as the object lives, and gives the application no reference.
pub fn lend<T: Object>(object: &Arc<T>) {
    let weak = Arc::downgrade(object);
    if let Some(entry) = lock(&TABLE).entry(object.id().0) {
        *entry = Entry { object: Some(weak), ..Entry::default() };
    }
}

/// Finds the object of any type behind a handle, or says what is wrong with the handle.
pub fn find(address: usize) -> std::result::Result<Arc<dyn Object>, &'static str> {
    if address == 0 {
        return Err("is null");
    }
    let mut table = lock(&TABLE);
    let entry = table.entry(address).ok_or("is not a cacl handle")?;
    let object = entry.object.as_ref().and_then(Weak::upgrade);
    object.ok_or("has been released")
}

pub fn resolve<T: Typed>(address: usize) -> Result<Arc<T>> {
    let object: Arc<dyn Any + Send + Sync> = find(address).map_err(T::invalid)?;
    let other = |_| T::invalid("is a handle to another type of object");
    object.downcast().map_err(other)
}

pub fn retain<T: Typed>(object: &Arc<T>) {
    if let Some(entry) = lock(&TABLE).entry(object.id().0) {
        entry.references = entry.references.saturating_add(1);
        entry.held.get_or_insert_with(|| object.clone());
    }
}

/// The caller's `Arc` keeps the object from dying while the table is locked.
pub fn release<T: Typed>(object: &Arc<T>) -> Result<()> {
    let mut table = lock(&TABLE);
    let entry = table.entry(object.id().0).filter(|it| it.references > 0);
    let entry = entry.ok_or_else(|| T::invalid("has been released"))?;
    entry.references -= 1;
    if entry.references == 0 {
        entry.held = None;
    }
    Ok(())
}

/// The objects that the application still holds, and the calls that made them.
pub fn held() -> Vec<(Arc<dyn Object>, CallSite)> {
    let table = lock(&TABLE);
    let entries = table.chunks.iter().flat_map(|chunk| &chunk.entries);
    entries.filter_map(|entry| Some((entry.held.clone()?, entry.made_at.clone()))).collect()
}

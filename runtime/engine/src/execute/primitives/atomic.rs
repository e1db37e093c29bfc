//! Atomic operations on one word of memory. A thread runs whole work-groups, so only global memory
//! needs the CPU's atomics. Those are all sequentially consistent, which serves every order and scope.
//!
//! Nothing here relies on x86's strong ordering. A kernel's plain accesses are plain on the CPU too,
//! and are ordered between threads by these atomics, which acquire and release, or by a fence, which
//! is always a full one (`steps/calls.rs`). So an update that is reduced to a load stays behind an
//! earlier fence. `run/pool/queue.rs` orders the start and the end of a launch.

use super::elements::{read, write};
use crate::code::Semantics;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

/// The methods return the old value, and need the word's bytes to be valid.
#[derive(Clone, Copy)]
pub struct Word {
    pub address: *mut u8,
    pub bytes: usize,
    /// Whether other threads can see it.
    pub is_shared: bool,
}

impl Word {
    /// The size to use a CPU atomic for. There are none for misaligned addresses.
    #[inline(always)]
    fn native_size(self) -> Option<usize> {
        (self.is_shared && self.address.addr() & (self.bytes - 1) == 0).then_some(self.bytes)
    }

    #[inline(always)]
    pub unsafe fn add(self, amount: u64) -> u64 {
        // SAFETY: the bytes are valid, and aligned if they have a native size.
        unsafe {
            match self.native_size() {
                Some(4) => {
                    AtomicU32::from_ptr(self.address.cast()).fetch_add(amount as u32, SeqCst).into()
                }
                Some(8) => AtomicU64::from_ptr(self.address.cast()).fetch_add(amount, SeqCst),
                _ => {
                    let old = read(self.address, self.bytes);
                    write(self.address, self.bytes, old.wrapping_add(amount));
                    old
                }
            }
        }
    }

    /// Stores `next(old)`, or only loads if that is `None`.
    ///
    /// A relaxed update that changes nothing is only a load too, which lets the threads that seek a
    /// minimum share its cache line. Any other must write, because the write is what orders.
    #[inline(always)]
    pub unsafe fn update(
        self,
        semantics: Semantics,
        mut next: impl FnMut(u64) -> Option<u64>,
    ) -> u64 {
        let mut stored = |old: u64| next(old).filter(|&new| new != old || !semantics.is_relaxed());
        // SAFETY: the bytes are valid, and aligned if they have a native size.
        unsafe {
            match self.native_size() {
                Some(2) => {
                    let stored = |old: u16| stored(old.into()).map(|new| new as u16);
                    let (Ok(old) | Err(old)) = AtomicU16::from_ptr(self.address.cast())
                        .fetch_update(SeqCst, SeqCst, stored);
                    old.into()
                }
                Some(4) => {
                    let stored = |old: u32| stored(old.into()).map(|new| new as u32);
                    let (Ok(old) | Err(old)) = AtomicU32::from_ptr(self.address.cast())
                        .fetch_update(SeqCst, SeqCst, stored);
                    old.into()
                }
                Some(8) => {
                    let (Ok(old) | Err(old)) = AtomicU64::from_ptr(self.address.cast())
                        .fetch_update(SeqCst, SeqCst, stored);
                    old
                }
                _ => {
                    let old = read(self.address, self.bytes);
                    stored(old).inspect(|&new| write(self.address, self.bytes, new));
                    old
                }
            }
        }
    }
}

//! A region: the bytes of one object during a launch, as one thread sees them.

use super::regions::MARGIN;
use crate::code::{Copies, Sharing, Space};
use crate::launch::Memory;

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: *mut u8,
    /// Of one copy.
    pub size: u64,
    /// How far into the region the kernel's pointer argument points.
    pub shift: u64,
    /// Offset `n` of copy `c` is at `start + n * spread + c * stride`.
    pub spread: u64,
    pub stride: u64,
    /// The size of all copies together.
    pub extent: u64,
    pub copies: Copies,
    /// Whether other threads use the same bytes.
    pub is_shared: bool,
    /// A write would fault, so it is dropped like one that is out of bounds.
    pub is_write_protected: bool,
    /// What the application allowed kernels to do.
    pub readable: bool,
    pub writable: bool,
    pub space: Space,
    pub sharing: Sharing,
    /// The uninitialised bits, laid out like the memory; null if they are not tracked.
    pub shadow: *mut u8,
}

impl Region {
    /// Global or constant memory with one copy.
    pub fn shared(start: *mut u8, size: u64, space: Space, sharing: Sharing) -> Self {
        Region {
            start,
            size,
            shift: 0,
            spread: 1,
            stride: 0,
            extent: size,
            copies: Copies::One,
            is_shared: true,
            is_write_protected: false,
            readable: true,
            writable: space != Space::Constant,
            space,
            sharing,
            shadow: std::ptr::null_mut(),
        }
    }

    pub fn of(memory: &Memory, space: Space, sharing: Sharing) -> Self {
        let shadow =
            memory.shadow.as_ref().filter(|(shadow, _)| shadow.matters(sharing.is_written));
        let shadow = shadow.and_then(|(shadow, at)| shadow.part(*at, memory.size));
        Region {
            is_write_protected: memory.is_write_protected,
            readable: memory.readable,
            writable: memory.writable && space != Space::Constant,
            shadow: shadow.unwrap_or_default(),
            ..Region::shared(memory.start, memory.size as u64, space, sharing)
        }
    }

    /// Whether the bytes are in bounds.
    #[inline(always)]
    pub fn holds(&self, offset: u64, bytes: u64) -> bool {
        offset <= self.size && bytes <= self.size - offset
    }

    /// Whether an access to the bytes may go ahead.
    #[inline(always)]
    pub fn admits(&self, offset: u64, bytes: u64, writes: bool) -> bool {
        self.holds(offset, bytes) && !(self.is_write_protected && writes)
    }

    /// Whether a load of this size is safe anywhere within `distance` of an offset that is in bounds.
    pub fn has_margin_for(&self, distance: u64, bytes: u64) -> bool {
        !self.is_shared && distance * self.spread + bytes <= MARGIN
    }

    /// Whether the address is in one of the copies, or just past the last.
    #[inline(always)]
    pub fn reaches(&self, address: u64) -> bool {
        address.wrapping_sub(self.start as u64) <= self.extent
    }

    pub fn end(&self) -> u64 {
        self.start as u64 + self.extent
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        (self.start as u64) < other.end() && (other.start as u64) < self.end()
    }
}

//! Which bits of a buffer were never given a value.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// One byte for each byte of the buffer, with a bit set where that bit is uninitialised.
pub struct Shadow(Box<[AtomicU8]>);

impl Shadow {
    /// The shadow of a buffer that nothing has written yet; `None` if memory runs out.
    pub fn uninitialised(size: usize) -> Option<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize_with(size, || AtomicU8::new(u8::MAX));
        Some(Shadow(bytes.into()))
    }

    pub fn initialise(&self, range: Range<usize>) {
        self.0[range].iter().for_each(|byte| byte.store(0, Relaxed));
    }

    /// Follows a copy of `from` in the source to this buffer at `to`.
    pub fn copy(&self, to: usize, source: &Shadow, from: Range<usize>) {
        for (target, byte) in self.0[to..].iter().zip(&source.0[from]) {
            target.store(byte.load(Relaxed), Relaxed);
        }
    }

    pub(crate) fn part(&self, start: usize, size: usize) -> Option<*mut u8> {
        Some(self.0.get(start..)?.get(..size)?.as_ptr().cast_mut().cast())
    }
}

impl std::fmt::Debug for Shadow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Shadow({} bytes)", self.0.len())
    }
}

//! Which bits of a buffer were never given a value.

use cacl_protocol::Note;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

/// One byte for each byte of the buffer, with a bit set where that bit is uninitialised.
pub struct Shadow {
    bytes: Box<[AtomicU8]>,
    /// No bit is set, so a kernel that only reads the buffer need not look.
    is_clean: AtomicBool,
    /// Says which call of the host made the buffer. It runs only for a finding.
    pub(crate) creation: Creation,
}

pub type Creation = Box<dyn Fn() -> Option<Note> + Send + Sync>;

impl Shadow {
    /// The shadow of a buffer that nothing has written yet; `None` if memory runs out.
    pub fn uninitialised(size: usize, creation: Creation) -> Option<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize_with(size, || AtomicU8::new(u8::MAX));
        Some(Shadow { bytes: bytes.into(), is_clean: AtomicBool::new(false), creation })
    }

    pub fn initialise(&self, range: Range<usize>) {
        self.is_clean.fetch_or(range.len() == self.bytes.len(), Relaxed);
        self.bytes[range].iter().for_each(|byte| byte.store(0, Relaxed));
    }

    /// Follows a copy of `from` in the source to this buffer at `to`.
    pub fn copy(&self, to: usize, source: &Shadow, from: Range<usize>) {
        for (target, byte) in self.bytes[to..].iter().zip(&source.bytes[from]) {
            target.store(byte.load(Relaxed), Relaxed);
        }
        self.is_clean.fetch_and(source.is_clean.load(Relaxed), Relaxed);
    }

    /// A mask with a bit for each byte, lowest first, which is set if no bit of the byte has a value.
    /// `None` if there is no such byte.
    pub fn unset_bytes(&self, range: Range<usize>) -> Option<Vec<u8>> {
        if self.is_clean.load(Relaxed) {
            return None;
        }
        let add_bit =
            |bits: u8, byte: &AtomicU8| bits << 1 | u8::from(byte.load(Relaxed) == u8::MAX);
        let mask = self.bytes[range].chunks(8).map(|eight| eight.iter().rfold(0, add_bit));
        Some(Vec::from_iter(mask)).filter(|mask| mask.iter().any(|bits| *bits != 0))
    }

    /// Whether a launch has to follow it. One that may write the buffer may set bits.
    pub(crate) fn matters(&self, is_written: bool) -> bool {
        if is_written {
            self.is_clean.store(false, Relaxed);
        }
        !self.is_clean.load(Relaxed)
    }

    pub(crate) fn part(&self, start: usize, size: usize) -> Option<*mut u8> {
        Some(self.bytes.get(start..)?.get(..size)?.as_ptr().cast_mut().cast())
    }
}

impl std::fmt::Debug for Shadow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Shadow({} bytes)", self.bytes.len())
    }
}

//! Notices writes by the host, which the runtime cannot see as they happen.
//!
//! A *watch* is a digest of some bytes that the host must leave alone for a while. If they differ
//! at the end, and no command may have written them, the host did.

use super::command::Command;
use super::context::Context;
use super::lock;
use super::storage::Access;
use crate::os;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use xxhash_rust::xxh3::Xxh3Default;

/// The oldest watch is dropped to keep to this, as every command looks through them all.
const MAX_WATCHES: usize = 256;
/// Each range costs a system call.
pub const MAX_RANGES: usize = 4096;
const BLOCK: usize = 64 << 10;

/// `T` says what each watch is for.
pub struct Watches<T>(Mutex<VecDeque<Watch<T>>>);

struct Watch<T> {
    purpose: T,
    /// Sorted, and not empty.
    ranges: Vec<Range<usize>>,
    digest: u64,
    is_in_svm: bool,
}

impl<T> Default for Watches<T> {
    fn default() -> Self {
        Watches(Mutex::default())
    }
}

/// `None` if the memory is gone.
fn digest(ranges: &[Range<usize>]) -> Option<u64> {
    let (mut hasher, mut block) = (Xxh3Default::new(), Vec::new());
    for range in ranges {
        for start in range.clone().step_by(BLOCK) {
            block.resize(BLOCK.min(range.end - start), 0);
            os::try_read(start, &mut block).then(|| hasher.update(&block))?;
        }
    }
    Some(hasher.digest())
}

impl<T> Watch<T> {
    fn meets(&self, span: &Range<usize>) -> bool {
        self.ranges[0].start < span.end && self.ranges.last().is_some_and(|it| span.start < it.end)
    }
}

impl<T> Watches<T> {
    pub fn add(&self, context: &Context, purpose: T, mut ranges: Vec<Range<usize>>) {
        ranges.truncate(MAX_RANGES);
        let Some(first) = ranges.first() else { return };
        let is_in_svm = context.svm.find(first.start).is_some();
        // Locked first, so that a command that is writing these bytes now will find the watch.
        let mut all = lock(&self.0);
        let Some(digest) = digest(&ranges) else { return };
        if all.len() == MAX_WATCHES {
            all.pop_front();
        }
        all.push_back(Watch { purpose, ranges, digest, is_in_svm });
    }

    /// Drops the watches on bytes that a command may write. Call this before it runs, and after.
    pub fn excuse(&self, command: &Command) {
        self.excuse_others(command, |_| false);
    }

    /// The same, but a watch that `is_own` survives the command's own use of memory.
    pub fn excuse_others(&self, command: &Command, is_own: impl Fn(&T) -> bool) {
        let mut all = lock(&self.0);
        match command {
            _ if all.is_empty() => return,
            Command::Native(_) | Command::FreeSvm { .. } => return all.clear(),
            // A kernel can follow pointers into any SVM allocation.
            Command::Launch(_) => all.retain(|watch| !watch.is_in_svm),
            _ => {}
        }
        command.visit_memory(|used| {
            if used.access != Access::Reads {
                all.retain(|watch| !watch.meets(&used.rect.span()) || is_own(&watch.purpose));
            }
        });
    }

    /// Drops the watches on bytes that the runtime itself writes. Call this before, and after.
    pub fn excuse_span(&self, span: &Range<usize>) {
        lock(&self.0).retain(|watch| !watch.meets(span));
    }

    /// Ends the watches with some purposes. Gives each purpose, and whether its bytes have changed.
    pub fn end(&self, is_due: impl Fn(&T) -> bool) -> Vec<(T, bool)> {
        let (mut all, mut ended, mut index) = (lock(&self.0), Vec::new(), 0);
        while let Some(watch) = all.get(index) {
            if !is_due(&watch.purpose) {
                index += 1;
            } else if let Some(Watch { purpose, ranges, digest: before, .. }) = all.remove(index) {
                ended.push((purpose, digest(&ranges).is_some_and(|now| now != before)));
            }
        }
        ended
    }
}

//! Copies the memory that one launch can touch, before it runs and after.

use super::Data;
use crate::core::context::Context;
use crate::core::lock;
use crate::core::memory::Memory;
use crate::core::storage::Storage;
use crate::core::window::Window;
use cacl_protocol::recording::{Block, Contents};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The memory of one block. The launch keeps that of its arguments alive.
struct Span {
    addresses: Range<usize>,
    /// `None` if it spans several, as buffers on overlapping host memory do.
    storage: Option<Arc<Storage>>,
    /// Pointers in memory may lead to it.
    is_addressable: bool,
}

pub struct Capture {
    /// The spans that are known before the launch, by address.
    named: Vec<Range<usize>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The named spans, then those that the kernel found by following pointers.
    blocks: Vec<(Span, Contents)>,
    /// Where each block ends, by its start.
    ends: BTreeMap<usize, usize>,
    data: Data,
    /// How many more bytes may be copied. `None` once a block did not fit.
    room: Option<u64>,
}

impl Span {
    fn of_svm(storage: Arc<Storage>) -> Span {
        Span { addresses: storage.addresses(), storage: Some(storage), is_addressable: true }
    }

    fn copy(&self, data: &mut Data) -> Contents {
        let Range { start, end } = self.addresses;
        // SAFETY: the span lies in memory that the launch or `storage` keeps alive.
        let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, end - start) };
        let unset = self
            .storage
            .as_ref()
            .and_then(|storage| storage.shadow.as_ref()?.unset_bytes(storage.offsets(start..end)));
        Contents { data: data.add(bytes), unset: unset.map(|mask| data.add(mask)) }
    }
}

impl State {
    fn add(&mut self, span: Span) {
        self.room = self.room.and_then(|room| room.checked_sub(span.addresses.len() as u64));
        if self.room.is_some() {
            let before = span.copy(&mut self.data);
            self.ends.insert(span.addresses.start, span.addresses.end);
            self.blocks.push((span, before));
        }
    }
}

impl Capture {
    /// Copies the memory of the arguments, and of the buffers that have device addresses. `None` if
    /// that is more than `limit` bytes.
    pub fn start<'a>(
        context: &Context,
        arguments: impl Iterator<Item = &'a Window>,
        addressed: &[Arc<Memory>],
        limit: u64,
    ) -> Option<Capture> {
        let of_argument = |window: &Window| {
            let addresses = window.rect().span();
            let svm = context.svm.find(addresses.start).map(|it| it.storage);
            match svm.filter(|storage| addresses.end <= storage.addresses().end) {
                Some(storage) => Span::of_svm(storage),
                None => Span {
                    addresses,
                    storage: window.shared_storage().cloned(),
                    is_addressable: window.svm_storage().is_some(),
                },
            }
        };
        let of_buffer = |buffer: &Arc<Memory>| Span {
            addresses: buffer.addresses(),
            storage: Some(buffer.storage.clone()),
            is_addressable: true,
        };
        let spans = merge(arguments.map(of_argument).chain(addressed.iter().map(of_buffer)));
        let named: Vec<_> = spans.iter().map(|span| span.addresses.clone()).collect();
        if named.iter().map(|it| it.len() as u64).sum::<u64>() > limit {
            return None;
        }
        let mut state = State { room: Some(limit), ..State::default() };
        spans.into_iter().for_each(|span| state.add(span));
        Some(Capture { named, state: Mutex::new(state) })
    }

    /// Copies an allocation that the kernel has found a pointer to, and is yet to touch.
    pub fn reach(&self, storage: &Arc<Storage>) {
        let state = &mut *lock(&self.state);
        let earlier = state.ends.range(..=storage.address).next_back();
        if earlier.is_none_or(|(_, end)| *end <= storage.address) {
            state.add(Span::of_svm(storage.clone()));
        }
    }

    pub fn has_unset_bytes(&self) -> bool {
        lock(&self.state).blocks.iter().any(|(_, before)| before.unset.is_some())
    }

    /// The block that holds an argument which starts at this address, and the offset in it.
    pub fn locate(&self, start: usize) -> (usize, usize) {
        let block = self.named.partition_point(|it| it.start <= start) - 1;
        (block, start - self.named[block].start)
    }

    /// Copies the memory again, if the launch has ended. `None` if it is over the limit.
    pub fn finish(&self, has_ended: bool) -> Option<(Vec<Block>, Data)> {
        let State { blocks, mut data, room, .. } = std::mem::take(&mut *lock(&self.state));
        room?;
        let block = |(span, before): (Span, Contents)| Block {
            size: span.addresses.len(),
            address: span.is_addressable.then_some(span.addresses.start as u64),
            before,
            after: has_ended.then(|| span.copy(&mut data)),
        };
        Some((blocks.into_iter().map(block).collect(), data))
    }
}

/// Sorts the spans, and joins those that overlap.
fn merge(spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|span| span.addresses.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.addresses.start < earlier.addresses.end;
        if overlaps {
            earlier.addresses.end = earlier.addresses.end.max(later.addresses.end);
            earlier.is_addressable |= later.is_addressable;
            earlier
                .storage
                .take_if(|it| later.storage.as_ref().is_none_or(|own| !Arc::ptr_eq(own, it)));
        }
        overlaps
    });
    spans
}

//! The host's side of a race: it changes bytes of a command that it has not waited for. `ledger`
//! deals with its reads.
//!
//! The bytes are watched from the enqueue until the command runs, and again from then until the
//! host learns that it has ended. So a write is found on whichever side of the run it falls.

use super::Enqueued;
use super::accesses::clip;
use super::clock::Time;
use crate::core::command::Command;
use crate::core::context::Context;
use crate::core::launch::Launch;
use crate::core::watches::MAX_RANGES;
use crate::core::window::Window;
use crate::os;
use cacl_engine::Footprint;
use cacl_protocol::{Finding, Kind};
use opencl_sys::CL_MEM_SVM_FINE_GRAIN_BUFFER;
use std::ops::Range;
use std::sync::Arc;

/// Only so many of a transfer's first bytes are watched, and no SVM allocation that is larger.
const MAX_BYTES: usize = 1 << 20;

/// The purpose of a watch.
pub struct Pending {
    pub command: Arc<Enqueued>,
    /// `None` until the command runs.
    pub time: Option<Time>,
}

pub fn report(context: &Context, command: &Enqueued) {
    let name = &command.name;
    let message =
        format!("the host changed memory that {name} uses, without waiting for it to end");
    command.report(context, Finding::new(Kind::CommandRace, message));
}

/// Call this before an unmap runs. A map that is still watched then was never waited for.
pub fn check_unmap(context: &Context, region: &Window) {
    let start = Some(region.rect().span().start);
    let is_its_map = |it: &Pending| it.time.is_some() && it.command.mapped_at == start;
    for (map, _) in context.races.watches.end(is_its_map).iter().filter(|(_, changed)| *changed) {
        report(context, &map.command);
    }
}

/// What the host can reach of the memory of a transfer or a map, and whether the command only reads it.
pub fn exposed(command: &Command) -> Option<(Vec<Range<usize>>, bool)> {
    let is_hosts = |window: &Window| window.storage().is_none();
    let (window, only_reads) = match command {
        Command::Copy { to, .. } if is_hosts(to) => (to, false),
        Command::Copy { to, from } if is_hosts(from) => (from, to.rect() != from.rect()),
        Command::Map { region, view: None, .. } => (region, true),
        _ => return None,
    };
    Some((first_ranges(window), only_reads))
}

/// As much of a window as can be watched.
pub fn first_ranges(window: &Window) -> Vec<Range<usize>> {
    let start = window.rect().span().start;
    let mut ranges = clip(&window.rect().ranges(), start..start.saturating_add(MAX_BYTES));
    ranges.truncate(MAX_RANGES);
    ranges
}

/// A copy of a kernel's fine-grained SVM allocation, from when the kernel was enqueued. A digest
/// would not do, as the host may change the bytes that the kernel turns out not to touch.
pub struct Snapshot {
    pub addresses: Range<usize>,
    bytes: Vec<u8>,
    /// What had changed when the kernel began.
    early: Vec<Range<usize>>,
}

pub fn read(addresses: &Range<usize>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; addresses.len()];
    os::try_read(addresses.start, &mut bytes).then_some(bytes)
}

/// The fine-grained allocations among a kernel's arguments that are small enough to copy.
pub fn shared_arguments(context: &Context, launch: &Launch) -> Vec<Range<usize>> {
    let all = launch.memory().filter_map(|(it, _)| context.svm.find(it.storage()?.address));
    let shared = all.filter(|svm| svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
    shared.map(|svm| svm.storage.addresses()).filter(|it| it.len() <= MAX_BYTES).collect()
}

impl Snapshot {
    pub fn take(addresses: Range<usize>) -> Option<Snapshot> {
        Some(Snapshot { bytes: read(&addresses)?, addresses, early: Vec::new() })
    }

    fn changes(&self) -> Vec<Range<usize>> {
        let now = read(&self.addresses).filter(|now| *now != self.bytes).unwrap_or_default();
        let pairs = self.addresses.clone().zip(self.bytes.iter().zip(&now));
        let mut changes = Vec::<Range<usize>>::new();
        for (address, _) in pairs.filter(|(_, (old, new))| old != new) {
            match changes.last_mut().filter(|last| last.end == address) {
                Some(last) => last.end += 1,
                None => changes.push(address..address + 1),
            }
        }
        changes
    }

    pub fn kernel_begins(&mut self) {
        self.early = self.changes();
    }

    /// Whether the host changed bytes that the kernel touched. Changes during the run count only if
    /// the kernel `ran_alone`, and then only to bytes that it did not write.
    pub fn shows_race(&self, footprint: &Footprint, ran_alone: bool) -> bool {
        let meets = |list: &[Range<usize>], it: &Range<usize>| !clip(list, it.clone()).is_empty();
        let Footprint { reads, writes, atomic_writes, .. } = footprint;
        let is_only_read =
            |it: &Range<usize>| meets(reads, it) && !meets(writes, it) && !meets(atomic_writes, it);
        self.early.iter().any(|it| meets(reads, it) || meets(writes, it))
            || ran_alone && self.changes().iter().any(is_only_read)
    }
}

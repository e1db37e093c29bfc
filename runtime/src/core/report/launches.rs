//! Reports on one kernel launch: that it is running, its coverage, costs and findings.

use super::{Caller, REPORTS, Reports, findings, verdict};
use crate::core::{context::Context, executable::Executable, lock, settings::settings};
use crate::error::Result;
use cacl_engine::LastWrite;
use cacl_protocol::{Detail, Finding, Note, costs::Cost};
use std::cell::Cell;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Reporter {
    context: Arc<Context>,
    executable: Arc<Executable>,
    pub caller: Caller,
    must_fail: Cell<bool>,
}

impl Reporter {
    pub fn new(context: &Arc<Context>, executable: &Arc<Executable>, caller: Caller) -> Self {
        let (context, executable) = (context.clone(), executable.clone());
        Reporter { context, executable, caller, must_fail: Cell::new(false) }
    }

    pub fn finding(&self, mut finding: Finding) {
        finding.notes.extend(self.caller.kernel_notes());
        if findings::report(
            finding,
            &self.caller.origin,
            Some(&self.context),
            Some(&self.executable),
        ) {
            self.must_fail.set(true);
        }
    }

    pub fn costs(&self, kernel: &str, sub_group_size: u32, costs: Vec<Cost>) {
        if !costs.is_empty() {
            let Executable { cost_slots, texts, .. } = &*self.executable;
            cost_slots.publish((kernel, sub_group_size), costs, texts, &self.caller.origin);
        }
    }

    /// Tells the tool where the work-items were when it stopped the kernel.
    pub fn stalls(&self, kernel: &str, mut notes: Vec<Note>) {
        notes
            .iter_mut()
            .for_each(|it| it.message = format!("in kernel `{kernel}`, {}", it.message));
        let Reports { findings, channel, .. } = &mut *lock(&REPORTS);
        let notes = findings.locate(notes, &self.caller.origin, Some(&self.executable), channel);
        channel.detail(&Detail::Stalls { notes, test: self.caller.origin.name() });
    }

    /// Tells the tool who wrote the bytes that it asked about.
    pub fn last_write(&self, LastWrite { place, work_item, count }: LastWrite) {
        let note = Note { message: String::new(), place: Some(place), work_item: Some(work_item) };
        let Reports { findings, channel, .. } = &mut *lock(&REPORTS);
        let notes =
            findings.locate(vec![note], &self.caller.origin, Some(&self.executable), channel);
        channel.detail(&Detail::LastWrite { notes, count });
    }

    /// Counts the launch, names the kernel while `run` runs it, and then publishes its coverage.
    pub fn observe<T>(&self, kernel: &str, run: impl FnOnce() -> T) -> T {
        if settings().report_dir.is_none() {
            return run();
        }
        {
            let reports = &mut *lock(&REPORTS);
            count_launch(reports, self.caller.origin.output_offset);
            reports.running.add(kernel);
        }
        let outcome = run();
        lock(&REPORTS).running.remove(kernel);
        self.executable.counting.iter().for_each(super::Counting::publish);
        outcome
    }

    /// The outcome of the command: an error if it made a finding that must fail it.
    pub fn conclude(&self) -> Result<()> {
        match self.must_fail.get() {
            true => Err(verdict::fail_command(&self.context, &self.caller.origin)),
            false => Ok(()),
        }
    }
}

/// Where the launches after the first are counted.
pub enum Tally {
    Shared(&'static AtomicU64),
    /// Written at exit.
    Private(u64),
}

fn count_launch(reports: &mut Reports, output_offset: Option<u64>) {
    match reports.launches.entry(output_offset) {
        Entry::Occupied(tally) => match tally.into_mut() {
            Tally::Shared(slot) => drop(slot.fetch_add(1, Relaxed)),
            Tally::Private(count) => *count += 1,
        },
        Entry::Vacant(place) => {
            let memory = settings().memory.as_ref();
            let slot = memory.and_then(|memory| memory.reserve_slots(1));
            reports.channel.detail(&Detail::Launches { output_offset, count: 1, slot });
            let shared = memory.zip(slot).map(|(memory, slot)| &memory.slots(slot)[0]);
            place.insert(shared.map_or(Tally::Private(0), Tally::Shared));
        }
    }
}

pub fn write_all(reports: &mut Reports) {
    for (output_offset, tally) in std::mem::take(&mut reports.launches) {
        if let Tally::Private(count @ 1..) = tally {
            reports.channel.detail(&Detail::Launches { output_offset, count, slot: None });
        }
    }
}

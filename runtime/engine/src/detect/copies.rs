//! Follows each asynchronous copy until it is waited for. It finds a use of the copy's memory before
//! that, and a copy that is waited for twice or never.

use crate::code::{CopyStep, Fenced, Reg, Scope, Site, Space};
use crate::execute::{Accesses, FindingKey, Machine, Observer, describe_access};
use cacl_protocol::{Finding, Kind, Note};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// An access is compared with only this many of the latest copies, so that its cost has a bound.
const MAX_COMPARED: usize = 64;

#[derive(Default)]
pub struct CopyDetector {
    pending: Vec<PendingCopy>,
    /// The events and teams of the wait that is running. Its list may have an event twice.
    just_ended: FxHashSet<(u64, usize)>,
}

struct PendingCopy {
    site: Site,
    event: u64,
    /// The lanes of the work-group or the sub-group that makes it.
    team: Range<usize>,
    source: Elements,
    target: Elements,
}

/// `count` elements of `size` bytes, which start `stride` bytes apart.
struct Elements {
    start: u64,
    size: u64,
    stride: u64,
    count: u64,
}

impl Elements {
    fn hold(&self, address: u64) -> bool {
        let (offset, stride) = (address.wrapping_sub(self.start), self.stride.max(1));
        offset / stride < self.count && offset % stride < self.size
    }
}

/// Each team that has an active lane, with the first such lane.
fn teams(machine: &Machine, scope: Scope) -> impl Iterator<Item = (Range<usize>, usize)> {
    let with_first = |team: Range<usize>| {
        Some((team.clone(), team.into_iter().find(|&lane| machine.mask.has(lane))?))
    };
    machine.teams(scope.into()).filter_map(with_first)
}

impl Observer for CopyDetector {
    fn start_copy(&mut self, machine: &mut Machine, step: &CopyStep) {
        let size = u64::from(machine.job.tables.site(step.site).bytes);
        for (team, lane) in teams(machine, step.scope) {
            let [event, local, global, count, stride] =
                [step.event, step.local, step.global, step.count, step.stride]
                    .map(|it| machine.read(it, lane));
            let local = Elements { start: local, size, stride: size, count };
            let global =
                Elements { start: global, size, stride: stride.saturating_mul(size), count };
            let (source, target) =
                if step.target == Space::Local { (global, local) } else { (local, global) };
            self.pending.push(PendingCopy { site: step.site, event, team, source, target });
        }
    }

    /// Each wait starts with a barrier.
    fn barrier(&mut self, _: &mut Machine, _: Scope, _: Fenced) {
        self.just_ended.clear();
    }

    fn end_copy(&mut self, machine: &mut Machine, site: Site, scope: Scope, event: Reg) {
        for (team, lane) in teams(machine, scope).collect::<Vec<_>>() {
            let (event, before) = (machine.read(event, lane), self.pending.len());
            self.pending.retain(|copy| (copy.event, &copy.team) != (event, &team));
            let is_new = self.just_ended.insert((event, team.start));
            // What never was an event has been reported as that.
            if is_new && event != 0 && self.pending.len() == before {
                let message = "this event was waited for before, which released it";
                machine.report_plainly(Kind::AsyncCopy, site, lane, message);
            }
        }
    }

    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let step = accesses.step;
        // The copies' own accesses are the race detector's business.
        if self.pending.is_empty()
            || machine.job.tables.site(step.site).opcode == Some(spirv::Op::GroupAsyncCopy)
        {
            return;
        }
        accesses.each(|lane, address| {
            let address = address.addr() as u64;
            let mut copies = self
                .pending
                .iter()
                .rev()
                .take(MAX_COMPARED)
                .filter(|copy| copy.team.contains(&lane));
            let conflicts = |copy: &&PendingCopy| {
                copy.target.hold(address) || step.writes && copy.source.hold(address)
            };
            let Some(copy) = copies.find(conflicts) else { return };
            // The race detector may have seen it too, and then keeps the count.
            let key = FindingKey { site: step.site, kind: Kind::Race, other: Some(copy.site) };
            let location = machine.locate(step, lane);
            machine.report(key, lane, false, |machine| {
                let place = Some(machine.job.tables.place(copy.site));
                let note = Note { message: "the copy".into(), place, work_item: None };
                let fault = " races with an asynchronous copy that has not been waited for";
                Finding {
                    notes: vec![note],
                    ..describe_access(machine, Kind::Race, step, location, fault)
                }
            });
        });
    }

    fn end_batch(&mut self, machine: &mut Machine) {
        for copy in self.pending.drain(..) {
            let message = "the kernel returns without waiting for this asynchronous copy";
            machine.report_plainly(Kind::AsyncCopy, copy.site, copy.team.start, message);
        }
    }
}

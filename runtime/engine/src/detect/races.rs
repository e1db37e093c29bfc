//! Finds data races: two accesses to the same memory, one of them a write, that nothing orders.

use super::area::{Area, Conflict, Touch};
use super::happens_before::HappensBefore;
use super::history::History;
use crate::code::{Atomic, Fenced, MemoryStep, Scope, Semantics, Transfer};
use crate::execute::{Accesses, FindingKey, Machine, Observer, TexelAccesses};
use crate::execute::{describe_access, read, unflatten};
use crate::launch::{OutOfResources, Range};
use cacl_protocol::{Finding, Kind, Note, WorkItem};
use rustc_hash::FxHashMap;
use std::sync::MutexGuard;

/// It holds the launch's one history, so a launch that looks for races runs on a single thread.
/// That also makes what it finds repeatable.
pub struct RaceDetector<'a>(pub MutexGuard<'a, History>);

impl Observer for RaceDetector<'_> {
    fn start(&mut self, machine: &Machine) -> Result<(), OutOfResources> {
        self.0.attach(machine.job, &machine.regions.all)
    }

    fn start_batch(&mut self, machine: &mut Machine) {
        let (lanes, [width, height, _]) = (machine.lanes, machine.job.launch.range.groups());
        self.0.settle_local_memory();
        let id_of = |first_lane: usize| {
            let along =
                |d: usize| machine.first_group[d] + u64::from(lanes.group_distances[d][first_lane]);
            (along(2) * height + along(1)) * width + along(0)
        };
        let groups =
            (0..machine.job.plan.groups_per_batch()).map(|slot| id_of(slot * lanes.group_size));
        self.0.order.start_batch(groups, lanes.group_size);
    }

    fn barrier(&mut self, machine: &mut Machine, scope: Scope, fenced: Fenced) {
        machine.teams(scope.into()).for_each(|team| self.0.order.barrier(team, scope, fenced));
        if scope == Scope::WorkGroup && fenced.local && machine.mask == *machine.batch_mask {
            self.0.settle_local_memory();
        }
    }

    fn fence(&mut self, machine: &mut Machine, semantics: Semantics, fenced: Fenced) {
        self.0.order.fence(machine.mask.lanes(), semantics, fenced);
    }

    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let Accesses { step, region, number, .. } = accesses;
        let Some(area) = self.0.area_of_region(*number, region) else { return };
        let (area, postponed, order) = self.0.open(area);
        if !region.is_shared && postponed.offer(accesses, area, order) {
            return;
        }
        match step.op.transfer {
            Transfer::Atomic(atomic, semantics) => {
                atomics(machine, accesses, area, order, atomic, semantics)
            }
            // OpenCL 1.2 has no atomic load, and uses a volatile one.
            _ if step.op.access.is_volatile => {
                atomics(machine, accesses, area, order, Atomic::Load, Semantics::default())
            }
            _ => loads_or_stores(machine, accesses, area, order),
        }
    }

    fn texels(&mut self, machine: &mut Machine, accesses: &TexelAccesses) {
        let TexelAccesses { site, image, argument, writes, .. } = *accesses;
        let Some(area) = self.0.area_of_image(argument) else { return };
        let (area, _, order) = self.0.open(area);
        accesses.each(|lane, [x, y, z], offset| {
            let touch = Touch { lane, site, time: order.now, writes, atomic: None };
            let (address, bytes) = (image.data.addr() + offset, image.format.element_size());
            if let Some(conflict) = area.record(order, address, bytes, touch) {
                let race = Race { kind: Kind::Race, touch, conflict, counts: true };
                race.report(machine, order, |machine, fault| {
                    let (name, verb) = (
                        machine.job.argument_name(argument),
                        if writes { "write" } else { "read" },
                    );
                    let message = format!("{verb} at ({x}, {y}, {z}) of image `{name}`{fault}");
                    Finding { object: Some(name), ..Finding::new(Kind::Race, message) }
                });
            }
        });
    }

    fn finish(&mut self) -> Result<(), OutOfResources> {
        self.0.take_failure().map_or(Ok(()), Err)
    }
}

fn loads_or_stores(
    machine: &mut Machine,
    accesses: &Accesses,
    area: &mut Area,
    order: &mut HappensBefore,
) {
    let (step, mut stores) = (accesses.step, PendingStores::default());
    let (site, writes, bytes) = (step.site, step.writes, usize::from(step.op.access.bytes));
    let touch = Touch { lane: 0, site, time: order.now, writes, atomic: None };
    let rest = area.record_unshared(order, accesses, touch);
    accesses.only(rest).each(|lane, address| {
        let touch = Touch { lane, ..touch };
        if let Some(conflict) = area.record(order, address.addr(), bytes, touch) {
            let is_harmless =
                writes && conflict.wrote && stores.changes_nothing(machine, accesses, lane);
            let kind = if is_harmless { Kind::SameValueRace } else { Kind::Race };
            report_access(machine, order, step, kind, touch, conflict);
        }
    });
}

fn atomics(
    machine: &mut Machine,
    accesses: &Accesses,
    area: &mut Area,
    order: &mut HappensBefore,
    atomic: Atomic,
    semantics: Semantics,
) {
    let (step, bytes) = (accesses.step, usize::from(accesses.step.op.access.bytes));
    let observes = semantics.acquires || step.outputs[0].is_some();
    // What the earlier lanes of a compare-and-exchange are about to write.
    let mut exchanged = FxHashMap::default();
    accesses.each(|lane, address| {
        let mut writes = step.writes;
        if atomic == Atomic::CompareExchange {
            // SAFETY: an observed address can be read.
            let current =
                exchanged.get(&address).copied().unwrap_or(unsafe { read(address, bytes) });
            writes = current == machine.read_bytes(step.comparand, lane, bytes);
            exchanged
                .extend(writes.then(|| (address, machine.read_bytes(step.values[0], lane, bytes))));
        }
        if observes {
            order.observe(lane, address.addr(), semantics);
        }
        let touch =
            Touch { lane, site: step.site, time: order.now, writes, atomic: Some(semantics.scope) };
        if let Some(conflict) = area.record(order, address.addr(), bytes, touch) {
            report_access(machine, order, step, Kind::Race, touch, conflict);
        }
        if writes {
            let (replaces, is_global) = (atomic == Atomic::Store, accesses.region.is_shared);
            order.publish(lane, address.addr(), semantics, replaces, is_global);
            // A work-item that learns from a counter that it came last also acquires what it just
            // released, which it then passes on to its group at a barrier.
            if observes && !semantics.releases {
                order.observe(lane, address.addr(), semantics);
            }
        }
    });
}

#[cold]
fn report_access(
    machine: &mut Machine,
    order: &HappensBefore,
    step: &MemoryStep,
    kind: Kind,
    touch: Touch,
    conflict: Conflict,
) {
    let location = machine.locate(step, touch.lane);
    let race = Race { kind, touch, conflict, counts: step.op.access.part == 0 };
    race.report(machine, order, |machine, fault| {
        let mut step = step.clone();
        // A compare-and-exchange that failed only reads.
        if step.writes && !touch.writes {
            step.op.transfer = Transfer::Atomic(Atomic::Load, Semantics::default());
        }
        describe_access(machine, kind, &step, location, fault)
    });
}

/// For each lane of a store, whether it writes the value that it will find there. Worked out at a
/// step's first race, before any of its lanes has written.
#[derive(Default)]
struct PendingStores(Vec<bool>);

impl PendingStores {
    #[cold]
    fn changes_nothing(&mut self, machine: &Machine, accesses: &Accesses, lane: usize) -> bool {
        if self.0.is_empty() {
            self.0.resize(machine.job.registers.lanes, false);
            let bytes = usize::from(accesses.step.op.access.bytes);
            let mut written = FxHashMap::default();
            accesses.each(|lane, address| {
                let new = machine.read_bytes(accesses.step.values[0], lane, bytes);
                // SAFETY: an observed address can be read.
                let old = written.insert(address, new).unwrap_or(unsafe { read(address, bytes) });
                self.0[lane] = old == new;
            });
        }
        self.0[lane]
    }
}

struct Race {
    kind: Kind,
    touch: Touch,
    conflict: Conflict,
    /// Whether to count it. A vector's access counts once, so this is false for its other scalars.
    counts: bool,
}

impl Race {
    /// `describe` words this access, and ends with the text that it is given.
    #[cold]
    fn report(
        self,
        machine: &mut Machine,
        order: &HappensBefore,
        describe: impl FnOnce(&Machine, &str) -> Finding,
    ) {
        let Race { kind, touch, conflict: other, counts } = self;
        if !machine.job.launch.detect.contains(kind) {
            return;
        }
        let key = FindingKey { site: touch.site, kind, other: Some(other.site) };
        machine.report(key, touch.lane, counts, |machine| {
            let atomic = if other.is_atomic { "atomic " } else { "" };
            let what = format!("{atomic}{}", if other.wrote { "write" } else { "read" });
            let opcode = machine.job.tables.site(other.site).opcode;
            let who = match order.viewpoint(touch.lane, true).has_in_group(other.item) {
                true if opcode == Some(spirv::Op::GroupAsyncCopy) => "an asynchronous copy",
                true => "another work-item of its group",
                false => "a work-item of another group",
            };
            let note = Note {
                message: format!("the other {what}"),
                place: Some(machine.job.tables.place(other.site)),
                work_item: Some(work_item_of(&machine.job.launch.range, order.ids(other.item))),
            };
            Finding {
                notes: vec![note],
                ..describe(machine, &format!(" races with the {what} of {who}"))
            }
        });
    }
}

/// The work-item with this linear group id and local id.
fn work_item_of(range: &Range, (group, local): (u64, u64)) -> WorkItem {
    let group = unflatten(group, range.groups());
    let first = [0, 1, 2].map(|d| group[d] * range.local[d]);
    let size = [0, 1, 2].map(|d| range.global[d].saturating_sub(first[d]).clamp(1, range.local[d]));
    let local = unflatten(local, size);
    WorkItem { global: [0, 1, 2].map(|d| range.offset[d] + first[d] + local[d]), local, group }
}

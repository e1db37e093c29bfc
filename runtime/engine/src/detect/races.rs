//! Reports accesses to the same memory that nothing orders.

use super::history::{ATOMIC, History, Stamp, Touch};
use super::watch::Accesses;
use crate::execute::code::Call;
use crate::execute::{Machine, Seen, read, unflatten};
use crate::ir::{Action, Order, Scope, Site, Transfer};
use cacl_builtins::image::Image;
use cacl_protocol::{Finding, Kind, Note, WorkItem};

impl Machine<'_> {
    pub fn start_watching_batch(&mut self, first_group: [u64; 3]) {
        let Some(races) = &mut self.races else { return };
        let (lanes, range) = (self.lanes, &self.job.launch.range);
        let [width, height] = [0, 1].map(|d| range.global[d].div_ceil(range.local[d]));
        races.ordering.start_batch((0..lanes.slots.len()).map(|lane| {
            let [x, y, z] =
                [0, 1, 2].map(|d| first_group[d] + u64::from(lanes.group_steps[d][lane]));
            (
                (z * height + y) * width + x,
                lane.saturating_sub(lanes.slots[lane] as usize * lanes.group_size),
            )
        }));
    }

    pub fn watch_barrier(&mut self, scope: Scope, local: bool, global: bool) {
        if let Some(races) = self.races.take() {
            self.teams(scope).for_each(|team| races.ordering.barrier(team, scope, [local, global]));
            self.races = Some(races);
        }
    }

    pub fn watch_fence(&mut self, order: Order) {
        if let Some(races) = &mut self.races {
            races.ordering.fence(self.mask.lanes(), order);
        }
    }

    /// Does the accesses, lane after lane, and returns true, unless they can neither race nor order.
    ///
    /// # Safety
    /// The launch's memory is valid.
    pub unsafe fn transfer_watching_for_races(&mut self, accesses: &Accesses) -> bool {
        let Accesses { step, number, writes, .. } = *accesses;
        let Some(races) = self.races.take_if(|races| races.follows(number)) else {
            return false;
        };
        let (bytes, is_shared) = (usize::from(step.op.access.bytes), accesses.region.is_shared);
        let order = match step.op.transfer {
            Transfer::Atomic(_, order) => Some(order),
            _ => step.op.access.is_volatile.then_some(Order { acquire: false, release: false }),
        };
        let observes = order.filter(|order| order.acquire || step.outputs[0].is_some());
        accesses.each(|lane, address| {
            observes.inspect(|&order| races.ordering.observe(lane, address.addr(), order));
            let touch = Touch { lane, site: step.site, writes, is_atomic: order.is_some() };
            if let Some(race) = races.record(number, address.addr(), bytes, touch) {
                // SAFETY: the address is in bounds.
                let keeps_value = step.op.transfer == Transfer::Store
                    && unsafe { read(address, bytes) } == self.stored(step, 0, lane);
                let kind = if keeps_value && race.1 { Kind::SameValueRace } else { Kind::Race };
                self.report_race(
                    races,
                    kind,
                    touch,
                    race,
                    step.op.access.part == 0,
                    |machine, fault| machine.describe(kind, step, lane, fault),
                );
            }
            if let Some(order) = order.filter(|_| writes) {
                races.ordering.publish(lane, address.addr(), order, is_shared);
                // Whoever learns that it came last has its own fenced writes, and shares them at a barrier.
                observes
                    .filter(|order| !order.release)
                    .inspect(|&order| races.ordering.observe(lane, address.addr(), order));
            }
            // SAFETY: the address is in bounds.
            unsafe { self.transfer(step, lane, 0, address, is_shared) };
        });
        self.races = Some(races);
        true
    }

    pub fn watch_texel(
        &mut self,
        call: &Call,
        lane: usize,
        argument: usize,
        image: &Image,
        at: [i32; 3],
    ) {
        let Some(offset) = image.texel_offset(at) else {
            return;
        };
        let number = self.regions.all.len() + argument;
        let Some(races) = self.races.take_if(|races| races.follows(number)) else {
            return;
        };
        let writes = call.action == Action::ImageWrite;
        let touch = Touch { lane, site: call.site, writes, is_atomic: false };
        if let Some(race) =
            races.record(number, image.data.addr() + offset, image.format.element_size(), touch)
        {
            self.report_race(races, Kind::Race, touch, race, true, |machine, fault| {
                let (name, [x, y, z]) = (machine.job.argument_name(argument), at);
                let message = format!(
                    "{} at ({x}, {y}, {z}) of image `{name}`{fault}",
                    if writes { "write" } else { "read" }
                );
                Finding { object: Some(name), ..Finding::new(Kind::Race, message) }
            });
        }
        self.races = Some(races);
    }

    #[cold]
    fn report_race(
        &mut self,
        races: &History,
        kind: Kind,
        touch: Touch,
        (other, wrote): (Stamp, bool),
        counts: bool,
        describe: impl FnOnce(&Self, &str) -> Finding,
    ) {
        if !self.job.launch.detect.contains(kind) {
            return;
        }
        let site = Site(other.site & !ATOMIC);
        let seen = Seen { site: touch.site, kind, other: Some(site) };
        self.report(seen, touch.lane, counts, |machine| {
            let atomic = if other.site & ATOMIC != 0 { "atomic " } else { "" };
            let what = format!("{atomic}{}", if wrote { "write" } else { "read" });
            let who = match races.ordering.is_in_group(other.item, touch.lane) {
                true => "another work-item of its group",
                false => "a work-item of another group",
            };
            let note = Note {
                message: format!("the other {what}"),
                place: Some(machine.job.lowered.function[site].place()),
                work_item: Some(machine.work_item_of(races.ordering.ids(other.item))),
            };
            Finding {
                notes: vec![note],
                ..describe(machine, &format!(" races with the {what} of {who}"))
            }
        });
    }

    fn work_item_of(&self, (group, local): (u64, u64)) -> WorkItem {
        let range = &self.job.launch.range;
        let group = unflatten(group, [0, 1, 2].map(|d| range.global[d].div_ceil(range.local[d])));
        let first = [0, 1, 2].map(|d| group[d] * range.local[d]);
        let local = unflatten(
            local,
            [0, 1, 2].map(|d| range.global[d].saturating_sub(first[d]).clamp(1, range.local[d])),
        );
        WorkItem { global: [0, 1, 2].map(|d| range.offset[d] + first[d] + local[d]), local, group }
    }
}

//! Reports accesses to the same memory that nothing orders.

use super::history::{ATOMIC, Stamp, Touch};
use crate::execute::code::{Call, MemoryStep};
use crate::execute::{Machine, Seen, unflatten};
use crate::ir::{Action, Order, Scope, Site, Transfer};
use cacl_builtins::image::Image;
use cacl_protocol::{Finding, Kind, Note, WorkItem};

impl Machine<'_> {
    pub fn start_watching_batch(&mut self, first_group: [u64; 3]) {
        let Some(races) = &mut self.races else { return };
        let (lanes, range) = (self.lanes, &self.job.launch.range);
        let [width, height] = [0, 1].map(|d| range.global[d].div_ceil(range.local[d]));
        races
            .ordering
            .start_batch((0..lanes.slots.len()).map(|lane| {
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
            self.teams(scope)
                .for_each(|team| races.ordering.barrier(team, scope, [local, global]));
            self.races = Some(races);
        }
    }

    pub fn watch_fence(&mut self, order: Order) {
        if let Some(races) = &mut self.races {
            races.ordering.fence(self.mask.lanes(), order);
        }
    }

    #[inline]
    pub fn watch_for_races(
        &mut self,
        step: &MemoryStep,
        touch: Touch,
        number: usize,
        offset: u64,
        address: *mut u8,
    ) {
        let Some(races) = &mut self.races else { return };
        let order = match step.op.transfer {
            Transfer::Atomic(_, order) => Some(order),
            _ => None,
        };
        if let Some(order) = order.filter(|order| order.acquire || step.outputs[0].is_some()) {
            races.ordering.observe(touch.lane, address.addr(), order);
        }
        let race = races.record(number, address.addr(), step.op.access.bytes.into(), touch);
        if let Some(order) = order.filter(|_| touch.writes) {
            races.ordering.publish(
                touch.lane,
                address.addr(),
                order,
                self.regions.all[number].is_shared,
            );
        }
        if let Some(race) = race {
            self.report_race(
                touch,
                race,
                step.op.access.part == 0,
                |machine, kind, fault| machine.describe(kind, step, number, offset, fault),
            );
        }
    }

    pub fn watch_texel(
        &mut self,
        call: &Call,
        lane: usize,
        argument: usize,
        image: &Image,
        at: [i32; 3],
    ) {
        let (Some(races), Some(offset)) = (&mut self.races, image.texel_offset(at)) else {
            return;
        };
        let writes = call.action == Action::ImageWrite;
        let touch = Touch {
            lane,
            site: call.site,
            writes,
            is_atomic: false,
            is_same_value: false,
        };
        let number = self.regions.all.len() + argument;
        if let Some(race) = races.record(
            number,
            image.data.addr() + offset,
            image.format.element_size(),
            touch,
        ) {
            self.report_race(touch, race, true, |machine, kind, fault| {
                let (name, [x, y, z]) = (machine.job.argument_name(argument), at);
                let message = format!(
                    "{} at ({x}, {y}, {z}) of image `{name}`{fault}",
                    if writes { "write" } else { "read" }
                );
                Finding {
                    object: Some(name),
                    ..Finding::new(kind, message)
                }
            });
        }
    }

    #[cold]
    fn report_race(
        &mut self,
        touch: Touch,
        (other, wrote): (Stamp, bool),
        counts: bool,
        describe: impl FnOnce(&Self, Kind, &str) -> Finding,
    ) {
        let kind = if wrote && touch.is_same_value {
            Kind::SameValueRace
        } else {
            Kind::Race
        };
        let Some(races) = self
            .races
            .as_ref()
            .filter(|_| self.job.launch.detect.contains(kind))
        else {
            return;
        };
        let site = Site(other.site & !ATOMIC);
        let (ids, is_near) = (
            races.ordering.ids(other.item),
            races.ordering.is_in_group(other.item, touch.lane),
        );
        self.report(
            Seen {
                site: touch.site,
                kind,
                other: Some(site),
            },
            touch.lane,
            counts,
            |machine| {
                let atomic = if other.site & ATOMIC != 0 {
                    "atomic "
                } else {
                    ""
                };
                let what = format!("{atomic}{}", if wrote { "write" } else { "read" });
                let who = if is_near {
                    "another work-item of its group"
                } else {
                    "a work-item of another group"
                };
                let note = Note {
                    message: format!("the other {what}"),
                    place: Some(machine.job.lowered.function[site].place()),
                    work_item: Some(machine.work_item_of(ids)),
                };
                Finding {
                    notes: vec![note],
                    ..describe(machine, kind, &format!(" races with the {what} of {who}"))
                }
            },
        );
    }

    fn work_item_of(&self, (group, local): (u64, u64)) -> WorkItem {
        let range = &self.job.launch.range;
        let group = unflatten(
            group,
            [0, 1, 2].map(|d| range.global[d].div_ceil(range.local[d])),
        );
        let first = [0, 1, 2].map(|d| group[d] * range.local[d]);
        let local = unflatten(
            local,
            [0, 1, 2].map(|d| {
                range.global[d]
                    .saturating_sub(first[d])
                    .clamp(1, range.local[d])
            }),
        );
        WorkItem {
            global: [0, 1, 2].map(|d| range.offset[d] + first[d] + local[d]),
            local,
            group,
        }
    }
}

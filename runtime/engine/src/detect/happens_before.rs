//! The happens-before relation between accesses: by program order, by a barrier, or by a release that
//! was acquired.
//!
//! One clock ticks at each barrier, fence and release. A work-item that acquires a release counts as
//! having acquired all earlier ones too. That can hide a race, but never invents one.

use crate::code::{Fenced, MemoryScope, Scope, Semantics};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A work-item of the launch: its group's linear id times the group size, plus its own, plus one.
pub type Item = u32;
pub type Time = u32;

#[derive(Clone, Copy, Default)]
struct Lane {
    item: Item,
    first_of_group: Item,
    /// The last barriers on local and on global memory.
    group_barrier: [Time; 2],
    sub_group_barrier: [Time; 2],
    release_fence: Time,
    acquired: Time,
    /// The latest release that it has read from without acquiring it, which a fence then can.
    observed: Time,
}

/// Each pair says that the accesses before its first time were released at its second. Both times
/// grow along the list.
type Releases = Vec<(Time, Time)>;

#[derive(Default)]
pub struct HappensBefore {
    pub now: Time,
    group_size: u32,
    sub_group_size: u32,
    lanes: Vec<Lane>,
    item_releases: FxHashMap<Item, Releases>,
    group_releases: FxHashMap<Item, Releases>,
    /// The last release at each address, and whether only an acquire takes it. Kernels for
    /// OpenCL 1.2 have no acquire: they publish with a fence and a relaxed atomic.
    locations: FxHashMap<usize, (Time, bool)>,
    /// The last release at each address whose scope is only its own group, by that group.
    group_locations: FxHashMap<(usize, Item), Time>,
}

impl HappensBefore {
    pub fn new(group_size: u32, sub_group_size: u32) -> Self {
        HappensBefore { group_size, sub_group_size, ..HappensBefore::default() }
    }

    /// Takes the linear group id and local id of each lane.
    pub fn start_batch(&mut self, lanes: impl Iterator<Item = (u64, usize)>) {
        self.lanes.clear();
        self.lanes.extend(lanes.map(|(group, local)| {
            let first_of_group = (group as u32).wrapping_mul(self.group_size).wrapping_add(1);
            Lane {
                item: first_of_group.wrapping_add(local as u32),
                first_of_group,
                ..Lane::default()
            }
        }));
    }

    pub fn item(&self, lane: usize) -> Item {
        self.lanes[lane].item
    }

    /// The linear group id and local id.
    pub fn ids(&self, item: Item) -> (u64, u64) {
        (((item - 1) / self.group_size).into(), ((item - 1) % self.group_size).into())
    }

    #[inline]
    pub fn is_in_group(&self, item: Item, lane: usize) -> bool {
        item.wrapping_sub(self.lanes[lane].first_of_group) < self.group_size
    }

    /// Whether what `item` did at `time` happens before what the lane does now.
    #[inline(always)]
    pub fn precedes(&self, item: Item, time: Time, lane: usize, is_global: bool) -> bool {
        let own = &self.lanes[lane];
        let memory = usize::from(is_global);
        if item == own.item {
            return true;
        }
        if self.is_in_group(item, lane) {
            let sub_group = |item: Item| (item - own.first_of_group) / self.sub_group_size;
            if time < own.group_barrier[memory]
                || (time < own.sub_group_barrier[memory] && sub_group(item) == sub_group(own.item))
            {
                return true;
            }
        } else if !is_global {
            // The access was to another work-group's local memory, which this group now reuses.
            return true;
        }
        own.acquired > time && self.was_released(item, time, own.acquired)
    }

    #[cold]
    fn was_released(&self, item: Item, time: Time, by: Time) -> bool {
        let first_of_group = item - (item - 1) % self.group_size;
        let lists = [self.item_releases.get(&item), self.group_releases.get(&first_of_group)];
        lists.into_iter().flatten().any(|releases| {
            let first = releases.partition_point(|&(before, _)| before <= time);
            releases.get(first).is_some_and(|&(_, released)| released <= by)
        })
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn barrier(&mut self, team: Range<usize>, scope: Scope, fenced: Fenced) {
        let now = self.tick();
        let team = &mut self.lanes[team];
        let acquired = team.iter().map(|lane| lane.acquired.max(lane.observed)).max().unwrap_or(0);
        for lane in team {
            let times = if scope == Scope::WorkGroup {
                &mut lane.group_barrier
            } else {
                &mut lane.sub_group_barrier
            };
            times
                .iter_mut()
                .zip([fenced.local, fenced.global])
                .filter(|(_, is_fenced)| *is_fenced)
                .for_each(|(time, _)| *time = now);
            lane.acquired = acquired;
        }
    }

    pub fn fence(&mut self, lanes: impl Iterator<Item = usize>, semantics: Semantics) {
        let now = self.tick();
        for lane in lanes {
            let lane = &mut self.lanes[lane];
            lane.release_fence = if semantics.releases { now } else { lane.release_fence };
            lane.acquired = lane.acquired.max(if semantics.acquires { lane.observed } else { 0 });
        }
    }

    /// An atomic operation whose result the work-item looks at.
    pub fn observe(&mut self, lane: usize, address: usize, semantics: Semantics) {
        let lane = &mut self.lanes[lane];
        let in_group = self.group_locations.get(&(address, lane.first_of_group));
        let releases = [self.locations.get(&address).copied(), in_group.map(|&time| (time, true))];
        for (released, needs_acquire) in releases.into_iter().flatten() {
            let time = if semantics.acquires || !needs_acquire {
                &mut lane.acquired
            } else {
                &mut lane.observed
            };
            *time = released.max(*time);
        }
    }

    /// An atomic operation that writes.
    pub fn publish(&mut self, lane: usize, address: usize, semantics: Semantics, is_global: bool) {
        let own = self.lanes[lane];
        let group_before = if is_global { own.group_barrier[1] } else { 0 };
        if !semantics.releases && own.release_fence == 0 && group_before == 0 {
            return;
        }
        let now = self.tick();
        let item_before = if semantics.releases { now } else { own.release_fence };
        let lists = [
            (&mut self.item_releases, own.item, item_before),
            (&mut self.group_releases, own.first_of_group, group_before),
        ];
        for (lists, key, before) in lists.into_iter().filter(|list| list.2 > 0) {
            let releases = lists.entry(key).or_default();
            if releases.last().is_none_or(|last| last.0 < before) {
                releases.push((before, now));
            }
        }
        if semantics.releases && semantics.scope <= MemoryScope::WorkGroup {
            self.group_locations.insert((address, own.first_of_group), now);
        } else {
            self.locations.insert(address, (now, semantics.releases));
        }
    }
}

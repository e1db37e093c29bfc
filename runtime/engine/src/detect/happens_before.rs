//! The happens-before relation between accesses: by program order, by a barrier, or by a release that
//! was acquired. One clock ticks at each barrier, fence and release.
//!
//! Local and global memory are ordered apart, so most things here are pairs: local first.

pub use super::releases::{Item, Time};
use super::releases::{Node, Releases, Team};
use crate::code::{Fenced, MemoryScope, Scope, Semantics};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The scopes in which work-items can synchronise, narrowest first. A wider one counts as the last.
const SCOPES: [MemoryScope; 3] =
    [MemoryScope::SubGroup, MemoryScope::WorkGroup, MemoryScope::Device];

#[derive(Clone, Copy, Default)]
struct Lane {
    item: Item,
    first_of_group: Item,
    /// The times of its last barriers.
    group_barrier: [Time; 2],
    sub_group_barrier: [Time; 2],
    acquired: [Node; 2],
}

/// The part of a lane's state that only atomics and fences need, for each of `SCOPES`.
#[derive(Clone, Copy, Default)]
struct Fencing {
    /// The times of its last release fences of at least that scope.
    release_fence: [[Time; 2]; 3],
    /// What it has read from without acquiring it, which a fence then can.
    observed: [[Node; 2]; 3],
}

/// What an atomic's current value carries to the work-items of one scope.
#[derive(Clone, Copy, Default)]
struct Message {
    released: [Node; 2],
    /// An atomic's own order released it. Otherwise a fence did, as in OpenCL 1.2, whose atomics then
    /// count as acquiring because they can't say so.
    needs_acquire: bool,
}

/// What is needed to judge one lane's access to local or to global memory, copied out for speed.
pub struct Viewpoint {
    lane: usize,
    pub is_global: bool,
    pub item: Item,
    first_of_group: Item,
    group_size: u32,
    group_barrier: Time,
    /// Something other than the group's barriers may order accesses before this one.
    knows_more: bool,
}

impl Viewpoint {
    #[inline(always)]
    pub fn has_in_group(&self, item: Item) -> bool {
        item.wrapping_sub(self.first_of_group) < self.group_size
    }
}

#[derive(Default)]
pub struct HappensBefore {
    pub now: Time,
    group_size: u32,
    sub_group_size: u32,
    lanes: Vec<Lane>,
    /// Empty until the batch has a fence or an atomic that needs it.
    fencing: Vec<Fencing>,
    releases: Releases,
    /// For each of `SCOPES`, by address and by the first work-item of the team that may receive it.
    messages: [FxHashMap<(usize, Item), Message>; 3],
}

impl HappensBefore {
    pub fn new(group_size: u32, sub_group_size: u32) -> Self {
        HappensBefore { group_size, sub_group_size, ..HappensBefore::default() }
    }

    /// Takes the linear id of each group, and how many lanes each has.
    pub fn start_batch(&mut self, groups: impl Iterator<Item = u64>, lanes: usize) {
        self.lanes.clear();
        for group in groups {
            let first_of_group = (group as u32).wrapping_mul(self.group_size).wrapping_add(1);
            let lane = |local| Lane {
                item: first_of_group.wrapping_add(local),
                first_of_group,
                ..Lane::default()
            };
            self.lanes.extend((0..lanes as u32).map(lane));
        }
        self.fencing.clear();
        // No group outlives its batch.
        self.messages[..2].iter_mut().for_each(FxHashMap::clear);
    }

    #[inline]
    pub fn item(&self, lane: usize) -> Item {
        self.lanes[lane].item
    }

    /// The linear group id and local id.
    pub fn ids(&self, item: Item) -> (u64, u64) {
        (
            (item.wrapping_sub(1) / self.group_size).into(),
            (item.wrapping_sub(1) % self.group_size).into(),
        )
    }

    /// The work-item itself, its sub-group and its work-group.
    fn teams(&self, item: Item) -> [Team; 3] {
        let local = item.wrapping_sub(1) % self.group_size;
        [1, self.sub_group_size.min(self.group_size), self.group_size]
            .map(|count| Team { first: item.wrapping_sub(local % count), count })
    }

    #[inline(always)]
    pub fn viewpoint(&self, lane: usize, is_global: bool) -> Viewpoint {
        let (own, memory) = (&self.lanes[lane], usize::from(is_global));
        Viewpoint {
            lane,
            is_global,
            item: own.item,
            first_of_group: own.first_of_group,
            group_size: self.group_size,
            group_barrier: own.group_barrier[memory],
            knows_more: own.sub_group_barrier[memory] > own.group_barrier[memory]
                || !own.acquired[memory].is_empty(),
        }
    }

    pub fn share_a_sub_group(&self, a: Item, b: Item) -> bool {
        self.teams(a)[1] == self.teams(b)[1]
    }

    /// Whether what `item` did at `time` happens before what the viewpoint's lane does now. Item 0
    /// stands for no access, which does.
    #[inline(always)]
    pub fn precedes(&mut self, item: Item, time: Time, own: &Viewpoint) -> bool {
        // Another group's access to local memory was to its own, which this group now reuses.
        let is_ordered =
            if own.has_in_group(item) { time < own.group_barrier } else { !own.is_global };
        (item == own.item) | (item == 0) | is_ordered
            || own.knows_more && self.is_synchronised(item, time, own)
    }

    /// The rarer ways to be ordered: by a sub-group barrier, or by a release.
    #[inline(never)]
    fn is_synchronised(&mut self, item: Item, time: Time, own: &Viewpoint) -> bool {
        let (lane, memory, teams) =
            (&self.lanes[own.lane], usize::from(own.is_global), self.teams(item));
        time < lane.sub_group_barrier[memory] && self.share_a_sub_group(item, own.item)
            || self.releases.covers(lane.acquired[memory], &teams, time)
    }

    /// A fence does not release the atomic that follows it. Yet the last user of a counter may reset
    /// it with a plain write, so whoever acquires through an atomic also comes after that atomic.
    #[inline]
    pub fn atomic_precedes(&mut self, item: Item, time: Time, own: &Viewpoint) -> bool {
        own.knows_more && {
            let acquired = self.lanes[own.lane].acquired[usize::from(own.is_global)];
            self.releases.covers(acquired, &[Team { first: item, count: 0 }], time)
        }
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn fencing(&mut self, lane: usize) -> &mut Fencing {
        self.fencing.resize(self.lanes.len(), Fencing::default());
        &mut self.fencing[lane]
    }

    /// A barrier is an acquire fence of its own scope. It also passes on to the whole team what any
    /// of it has acquired, whatever its flags. That is how a kernel tells a group what its first
    /// work-item has learnt.
    pub fn barrier(&mut self, team: Range<usize>, scope: Scope, fenced: Fenced) {
        let now = self.tick();
        if !fenced.global {
            self.share_fences(team.clone());
        }
        let reach = if scope == Scope::WorkGroup { 2 } else { 1 };
        let acquired = [(0, fenced.local), (1, fenced.global)].map(|(memory, is_fenced)| {
            if self.releases.is_empty() {
                return Node::default();
            }
            let acquired = self.lanes[team.clone()].iter().map(|lane| lane.acquired[memory]);
            let fencing = self.fencing.get_mut(team.clone()).filter(|_| is_fenced);
            let observed = fencing.into_iter().flatten().flat_map(|it| &mut it.observed[..reach]);
            let observed = observed.map(|pair| std::mem::take(&mut pair[memory]));
            let mut nodes: Vec<Node> =
                acquired.chain(observed).filter(|it| !it.is_empty()).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes.into_iter().fold(Node::default(), |all, node| self.releases.join(all, node))
        });
        for lane in &mut self.lanes[team] {
            let times = if scope == Scope::WorkGroup {
                &mut lane.group_barrier
            } else {
                &mut lane.sub_group_barrier
            };
            memories(fenced).for_each(|memory| times[memory] = now);
            lane.acquired = acquired;
        }
    }

    /// Makes what each lane has fenced in global memory since its last barrier ready to be passed on.
    fn share_fences(&mut self, team: Range<usize>) {
        for (fencing, lane) in
            self.fencing.iter().zip(&mut self.lanes).take(team.end).skip(team.start)
        {
            let fence = fencing.release_fence[1][1];
            if fence > lane.group_barrier[0].max(lane.group_barrier[1]) {
                let item = Team { first: lane.item, count: 1 };
                lane.acquired[1] = self.releases.extend(lane.acquired[1], item, fence);
            }
        }
    }

    pub fn fence(
        &mut self,
        lanes: impl Iterator<Item = usize>,
        semantics: Semantics,
        fenced: Fenced,
    ) {
        let now = self.tick();
        for lane in lanes {
            for (scope, memory) in
                scopes(semantics).flat_map(|scope| memories(fenced).map(move |it| (scope, it)))
            {
                if semantics.acquires {
                    let observed = std::mem::take(&mut self.fencing(lane).observed[scope][memory]);
                    self.acquire(lane, memory, observed);
                }
                if semantics.releases {
                    self.fencing(lane).release_fence[scope][memory] = now;
                }
            }
        }
    }

    fn acquire(&mut self, lane: usize, memory: usize, node: Node) {
        let acquired = &mut self.lanes[lane].acquired[memory];
        *acquired = self.releases.join(*acquired, node);
    }

    fn key(&self, scope: usize, address: usize, lane: usize) -> (usize, Item) {
        (address, self.teams(self.item(lane)).get(scope + 1).map_or(0, |team| team.first))
    }

    /// An atomic operation whose result the work-item looks at.
    pub fn observe(&mut self, lane: usize, address: usize, semantics: Semantics) {
        if self.releases.is_empty() {
            return;
        }
        for scope in scopes(semantics) {
            if self.messages[scope].is_empty() {
                continue;
            }
            let Some(&message) = self.messages[scope].get(&self.key(scope, address, lane)) else {
                continue;
            };
            for (memory, node) in message.released.into_iter().enumerate() {
                if semantics.acquires || !(message.needs_acquire || semantics.is_stated) {
                    self.acquire(lane, memory, node);
                } else {
                    let observed = self.fencing(lane).observed[scope][memory];
                    self.fencing(lane).observed[scope][memory] = self.releases.join(observed, node);
                }
            }
        }
    }

    /// An atomic operation that writes. One that `replaces` the value, and does not update it, drops
    /// what earlier releases had put there.
    pub fn publish(
        &mut self,
        lane: usize,
        address: usize,
        semantics: Semantics,
        replaces: bool,
        is_global: bool,
    ) {
        if replaces && !self.releases.is_empty() {
            for scope in 0..SCOPES.len() {
                let key = self.key(scope, address, lane);
                self.messages[scope].remove(&key);
            }
        }
        let own = self.lanes[lane];
        // OpenCL 1.2 also publishes a group's writes with a global barrier and an atomic.
        let group_before = if is_global && !semantics.is_stated { own.group_barrier[1] } else { 0 };
        let fences = self.fencing.get(lane).map(|it| it.release_fence).unwrap_or_default();
        if !semantics.releases && fences[0] == [0; 2] && group_before == 0 {
            return;
        }
        let (now, [item, sub_group, group]) = (self.tick(), self.teams(own.item));
        for scope in scopes(semantics) {
            let key = self.key(scope, address, lane);
            let mut message = self.messages[scope].get(&key).copied().unwrap_or_default();
            // Nothing outside a group can see its local memory.
            for memory in
                memories(Fenced { local: SCOPES[scope] < MemoryScope::Device, global: true })
            {
                let before = if semantics.releases { now } else { fences[scope][memory] };
                let by_barrier = if memory == 1 { group_before } else { 0 };
                if before == 0 && by_barrier == 0 {
                    continue;
                }
                let mut node = self.releases.join(message.released[memory], own.acquired[memory]);
                if !semantics.releases {
                    node = self.releases.extend(node, Team { count: 0, ..item }, now);
                }
                if before > 0 {
                    node = self.releases.extend(node, item, before);
                    node = self.releases.extend(
                        node,
                        sub_group,
                        own.sub_group_barrier[memory].min(before),
                    );
                }
                message.released[memory] = self.releases.extend(
                    node,
                    group,
                    by_barrier.max(own.group_barrier[memory].min(before)),
                );
            }
            self.messages[scope]
                .insert(key, Message { needs_acquire: semantics.releases, ..message });
        }
    }
}

/// The indices of the `SCOPES` that an atomic or a fence reaches.
fn scopes(semantics: Semantics) -> impl Iterator<Item = usize> {
    (0..SCOPES.len()).filter(move |&scope| SCOPES[scope] <= semantics.scope)
}

fn memories(fenced: Fenced) -> impl Iterator<Item = usize> {
    (0..2).filter(move |&memory| [fenced.local, fenced.global][memory])
}

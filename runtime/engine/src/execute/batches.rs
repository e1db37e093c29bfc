//! Cuts a range into batches: boxes of whole work-groups, or of single work-items if the kernel
//! cannot tell its groups apart.

use super::mask::Mask;
use crate::analyse::Orientation;
use crate::launch::Range;
use crate::lower::Copies;
use crate::variant::{SMALL_RANGE, Variant};
use cacl_builtins::lanes::CHUNK;

/// A group or a row of this size fills a batch well enough, and alone there its ids are uniform.
const WIDE_ENOUGH: u64 = 96;
const WIDE_ENOUGH_WITHOUT_LOOPS: u64 = 384;
/// Floats in a cache line.
const TILE: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum GroupUse {
    /// Work-items can be batched in any shape. A kernel with loops gains more from a uniform
    /// row than from a wider batch.
    Unobserved {
        orientation: Orientation,
        has_loops: bool,
    },
    Observed,
}

/// A box of groups of one size. A range has several if its local size does not divide it.
pub struct Plan {
    pub local: [u64; 3],
    pub groups: [u64; 3],
    pub first_group: [u64; 3],
    pub first_item: [u64; 3],
    /// Groups in a batch.
    pub per_batch: [u64; 3],
    group_use: GroupUse,
}

/// What each lane is, the same in all batches of a plan. Groups follow each other, and their
/// work-items are in linear order.
pub struct Lanes {
    pub item_steps: [Vec<u32>; 3],
    pub group_steps: [Vec<u32>; 3],
    pub local_ids: [Vec<u32>; 3],
    /// Which of the batch's groups the lane is in.
    pub slots: Vec<u32>,
    pub group_size: usize,
    /// The lanes of a batch, by the dimensions in which it overhangs the plan, as bits.
    pub masks: [Mask; 8],
    numbers: Vec<u32>,
    zeros: Vec<u32>,
}

impl Plan {
    pub fn cover(range: &Range, group_use: GroupUse) -> Vec<Plan> {
        let local = if group_use == GroupUse::Observed { range.local } else { [1; 3] };
        let corner = |corner: usize| {
            let mut plan = Plan {
                local,
                groups: [1; 3],
                first_group: [0; 3],
                first_item: range.offset,
                per_batch: [1; 3],
                group_use,
            };
            for (d, (global, local)) in range.global.into_iter().zip(local).enumerate() {
                if corner >> d & 1 == 0 {
                    plan.groups[d] = global / local;
                } else {
                    plan.local[d] = global % local;
                    plan.first_group[d] = global / local;
                    plan.first_item[d] += global - global % local;
                }
            }
            (!plan.local.contains(&0) && !plan.groups.contains(&0)).then_some(plan)
        };
        (0..8).filter_map(corner).collect()
    }

    /// The dimensions in the order that lanes and batches run through them; its own inverse.
    #[inline(always)]
    fn order(&self) -> [usize; 3] {
        match self.group_use {
            GroupUse::Unobserved { orientation: Orientation::AlongY, .. }
                if self.groups[1] >= TILE =>
            {
                [1, 0, 2]
            }
            _ => [0, 1, 2],
        }
    }

    pub fn group_size(&self) -> u64 {
        self.local.iter().product()
    }

    /// Fills a batch with up to `lanes` lanes, but at least one group, along the allowed dimensions.
    pub fn pack(&mut self, lanes: u64, allowed: [bool; 3]) {
        let mut used = self.group_size();
        let (is_tiled, enough) = match self.group_use {
            GroupUse::Unobserved { orientation: Orientation::Tiled, .. } => {
                (self.groups[1] >= TILE && allowed[1], WIDE_ENOUGH)
            }
            GroupUse::Unobserved { has_loops: false, .. } => (false, WIDE_ENOUGH_WITHOUT_LOOPS),
            _ => (false, WIDE_ENOUGH),
        };
        for d in self.order() {
            let room = if allowed[d] && used < enough { (lanes / used).max(1) } else { 1 };
            let room = if is_tiled && d == 0 { room.min(TILE) } else { room };
            // Batches of equal size, as far as whole chunks allow.
            let even = self.groups[d].div_ceil(self.groups[d].div_ceil(room));
            let step = if used == 1 { CHUNK as u64 } else { 1 };
            self.per_batch[d] = even.next_multiple_of(step).min(room).min(self.groups[d]);
            used *= self.per_batch[d];
        }
    }

    pub fn shape(&self, range: &Range, variant: Variant) -> Variant {
        Variant {
            spans_items: self.local.map(|size| size > 1),
            spans_groups: self.per_batch.map(|count| count > 1),
            is_small: (0..3).all(|d| range.offset[d] + range.global[d] < SMALL_RANGE),
            ..variant
        }
    }

    pub fn groups_per_batch(&self) -> usize {
        self.per_batch.iter().product::<u64>() as usize
    }

    /// Rounded up to whole chunks.
    pub fn lane_count(&self) -> usize {
        (self.groups_per_batch() * self.group_size() as usize).next_multiple_of(CHUNK)
    }

    fn batches(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.groups[d].div_ceil(self.per_batch[d]))
    }

    pub fn batch_count(&self) -> u64 {
        self.batches().iter().product()
    }

    /// The batch's first group, counted from the plan's.
    pub fn start_of(&self, batch: u64) -> [u64; 3] {
        let (order, batches) = (self.order(), self.batches());
        let position = unflatten(batch, order.map(|d| batches[d]));
        [0, 1, 2].map(|d| position[order[d]] * self.per_batch[d])
    }

    /// Moves to the start of the next batch.
    #[inline(always)]
    pub fn advance(&self, start: &mut [u64; 3]) {
        for d in self.order() {
            start[d] += self.per_batch[d];
            if start[d] < self.groups[d] {
                return;
            }
            start[d] = 0;
        }
    }

    #[inline(always)]
    pub fn mask_at<'a>(&self, lanes: &'a Lanes, start: [u64; 3]) -> &'a Mask {
        let overhangs = |d: usize| usize::from(self.groups[d] - start[d] < self.per_batch[d]) << d;
        &lanes.masks[overhangs(0) | overhangs(1) | overhangs(2)]
    }

    pub fn lanes(&self) -> Lanes {
        let (count, group_size) = (self.lane_count(), self.group_size() as usize);
        let zeros = vec![0; count];
        let table = || [0; 3].map(|_| zeros.clone());
        let mut lanes = Lanes {
            item_steps: table(),
            group_steps: table(),
            local_ids: table(),
            slots: zeros.clone(),
            group_size,
            masks: [Mask::default(); 8],
            numbers: (0..count as u32).collect(),
            zeros,
        };
        let mut lane = 0;
        let order = self.order();
        for (slot, group) in points(order.map(|d| self.per_batch[d])).enumerate() {
            let group = order.map(|d| group[d]);
            for local in points(self.local) {
                lanes.slots[lane] = slot as u32;
                for d in 0..3 {
                    lanes.group_steps[d][lane] = group[d];
                    lanes.local_ids[d][lane] = local[d];
                    lanes.item_steps[d][lane] = group[d] * self.local[d] as u32 + local[d];
                }
                lane += 1;
            }
        }
        let left = [0, 1, 2].map(|d| self.groups[d] % self.per_batch[d]);
        for edges in (0..8).filter(|edges| (0..3).all(|d| edges >> d & 1 == 0 || left[d] > 0)) {
            let is_inside = |&lane: &usize| {
                (0..3)
                    .all(|d| edges >> d & 1 == 0 || u64::from(lanes.group_steps[d][lane]) < left[d])
            };
            lanes.masks[edges] = (0..lane).filter(is_inside).collect();
        }
        lanes
    }
}

impl Lanes {
    /// Which copy of an object each lane uses.
    #[inline(always)]
    pub fn copies(&self, copies: Copies) -> &[u32] {
        match copies {
            Copies::One => &self.zeros,
            Copies::PerGroup => &self.slots,
            Copies::PerLane | Copies::Interleaved(_) => &self.numbers,
        }
    }
}

/// The point of a box that has this number in linear order.
pub fn unflatten(number: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [number % width, number / width % height, number / width / height]
}

/// The points of a small box, in linear order.
fn points(sizes: [u64; 3]) -> impl Iterator<Item = [u32; 3]> {
    let [width, height, depth] = sizes.map(|size| size as u32);
    let next = move |&[x, y, z]: &[u32; 3]| match (x + 1 < width, y + 1 < height) {
        (true, _) => Some([x + 1, y, z]),
        (_, true) => Some([0, y + 1, z]),
        _ => (z + 1 < depth).then_some([0, 0, z + 1]),
    };
    std::iter::successors(Some([0; 3]), next)
}

//! Cuts a range into batches. A batch is a box of whole work-groups, or of single work-items if the
//! kernel never asks about its group.

use crate::launch::Range;
use crate::variant::{Orientation, SMALL_RANGE, Variant};
use cacl_builtins::lanes::CHUNK;

/// A batch that has this many lanes does not grow into the next dimension, so that the ids in that
/// dimension stay uniform.
const WIDE_ENOUGH: u64 = 96;
const WIDE_ENOUGH_WITHOUT_LOOPS: u64 = 384;
/// Batches are a multiple of this where they can be, because chains run on that many lanes at once.
pub const STRIP: u64 = 128;
/// Floats in a cache line.
const TILE: u64 = 16;
/// Vectors of four floats in a cache line.
const SHORTEST_COLUMN: u64 = 4;

/// Whether a kernel cares which group a work-item is in.
#[derive(Clone, Copy, PartialEq)]
pub enum GroupUse {
    /// Work-items can be batched in any shape. A kernel with loops gains more from a uniform
    /// row than from a wider batch.
    Ignored { orientation: Orientation, has_loops: bool },
    /// The kernel uses its group's ids, local memory or barriers. With just the ids, a group's work-items
    /// may lie column by column.
    Needed { is_along_y: bool },
}

impl GroupUse {
    /// Whole groups, with their work-items in linear order.
    pub const IN_ORDER: GroupUse = GroupUse::Needed { is_along_y: false };

    pub fn is_needed(self) -> bool {
        matches!(self, GroupUse::Needed { .. })
    }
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

impl Plan {
    pub fn cover(range: &Range, group_use: GroupUse) -> Vec<Plan> {
        let local = if group_use.is_needed() { range.local } else { [1; 3] };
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

    /// The dimensions in the order that lanes run through them within a group; its own inverse.
    pub fn order_in_group(&self) -> [usize; 3] {
        match self.group_use {
            GroupUse::Needed { is_along_y: true } if self.local[1] >= SHORTEST_COLUMN => [1, 0, 2],
            _ => [0, 1, 2],
        }
    }

    /// The same from group to group, and from batch to batch.
    #[inline(always)]
    pub fn order(&self) -> [usize; 3] {
        match self.group_use {
            GroupUse::Ignored { orientation: Orientation::AlongY, .. }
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
            GroupUse::Ignored { orientation: Orientation::Tiled, .. } => {
                (self.groups[1] >= TILE && allowed[1], WIDE_ENOUGH)
            }
            GroupUse::Ignored { has_loops: false, .. } => (false, WIDE_ENOUGH_WITHOUT_LOOPS),
            _ => (false, WIDE_ENOUGH),
        };
        for d in self.order() {
            let room = if allowed[d] && used < enough { (lanes / used).max(1) } else { 1 };
            let room = if is_tiled && d == 0 { room.min(TILE) } else { room };
            // Batches of equal size, as far as whole strips allow.
            let even = self.groups[d].div_ceil(self.groups[d].div_ceil(room));
            let step = if STRIP.is_multiple_of(used) { STRIP / used } else { 1 };
            let in_strips = Some(even.next_multiple_of(step)).filter(|&count| count <= room);
            self.per_batch[d] = in_strips.unwrap_or(even).min(self.groups[d]);
            used *= self.per_batch[d];
        }
    }

    /// Adds what the batches' shape means for the code to a variant.
    pub fn shape(&self, range: &Range, variant: Variant) -> Variant {
        Variant {
            spans_items: self.local.map(|size| size > 1).into(),
            spans_groups: self.per_batch.map(|count| count > 1).into(),
            is_small: (0..3).all(|d| range.offset[d] + range.global[d] < SMALL_RANGE),
            is_along_y: self.order()[0] == 1 || self.order_in_group()[0] == 1,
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

    /// The groups in the last batch along each dimension, if that is a partial one.
    pub fn left_over(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.groups[d] % self.per_batch[d])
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
}

/// The point of a box that has this number in linear order.
pub fn unflatten(number: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [number % width, number / width % height, number / width / height]
}

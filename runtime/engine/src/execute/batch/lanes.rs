//! Which work-item of a batch each lane holds.

use super::mask::Mask;
use super::plan::Plan;
use crate::code::Copies;
use std::sync::{Arc, Mutex, PoisonError};

/// The same for all batches of a plan. Groups follow each other, and each group's work-items are
/// in linear order, unless the plan has another.
pub struct Lanes {
    /// How far each lane's work-item and group are from the batch's first.
    pub item_distances: [Vec<u32>; 3],
    pub group_distances: [Vec<u32>; 3],
    pub local_ids: [Vec<u32>; 3],
    /// Which of the batch's groups the lane is in.
    pub slots: Vec<u32>,
    pub group_size: usize,
    /// The lanes that have a work-item. The index has a bit for each dimension in which the batch
    /// sticks out past the end of the plan.
    pub masks: [Mask; 8],
    numbers: Vec<u32>,
    zeros: Vec<u32>,
}

/// All that the lanes depend on: the sizes of a group, of a batch and of the last, partial batch, and
/// the orders of the dimensions.
type Shape = ([[u64; 3]; 3], [[usize; 3]; 2]);

/// Keeps the lanes of the last launch, which the next one usually shares.
#[derive(Default)]
pub struct LastLanes(Mutex<Option<(Shape, Arc<Lanes>)>>);

impl LastLanes {
    pub fn of(&self, plan: &Plan) -> Arc<Lanes> {
        let shape =
            ([plan.local, plan.per_batch, plan.left_over()], [plan.order(), plan.order_in_group()]);
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(known, _)| *known != shape);
        last.get_or_insert_with(|| (shape, Arc::new(Lanes::new(plan)))).1.clone()
    }
}

impl Lanes {
    fn new(plan: &Plan) -> Lanes {
        let (count, group_size) = (plan.lane_count(), plan.group_size() as usize);
        let zeros = vec![0; count];
        let table = || [0; 3].map(|_| zeros.clone());
        let mut lanes = Lanes {
            item_distances: table(),
            group_distances: table(),
            local_ids: table(),
            slots: zeros.clone(),
            group_size,
            masks: [Mask::default(); 8],
            numbers: (0..count as u32).collect(),
            zeros,
        };
        let mut lane = 0;
        let (order, within) = (plan.order(), plan.order_in_group());
        for (slot, group) in points(order.map(|d| plan.per_batch[d])).enumerate() {
            let group = order.map(|d| group[d]);
            for local in points(within.map(|d| plan.local[d])) {
                let local = within.map(|d| local[d]);
                lanes.slots[lane] = slot as u32;
                for d in 0..3 {
                    lanes.group_distances[d][lane] = group[d];
                    lanes.local_ids[d][lane] = local[d];
                    lanes.item_distances[d][lane] = group[d] * plan.local[d] as u32 + local[d];
                }
                lane += 1;
            }
        }
        let left = plan.left_over();
        for edges in (0..8).filter(|edges| (0..3).all(|d| edges >> d & 1 == 0 || left[d] > 0)) {
            let is_inside = |&lane: &usize| {
                (0..3).all(|d| {
                    edges >> d & 1 == 0 || u64::from(lanes.group_distances[d][lane]) < left[d]
                })
            };
            lanes.masks[edges] = (0..lane).filter(is_inside).collect();
        }
        lanes
    }

    #[inline(always)]
    pub fn mask_at(&self, plan: &Plan, start: [u64; 3]) -> &Mask {
        let overhangs = |d: usize| usize::from(plan.groups[d] - start[d] < plan.per_batch[d]) << d;
        &self.masks[overhangs(0) | overhangs(1) | overhangs(2)]
    }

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

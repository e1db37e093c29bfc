//! Runs a launch in an order that a seed chooses, so that a missing barrier gives a wrong answer.
//! A batch is then one work-group, and each of its sub-groups is a strand.

use super::bind::BoundStep;
use super::schedule::Position;
use super::strands::Strands;
use crate::code::Block;
use crate::execute::observer::Observers;
use crate::execute::state::Machine;
use crate::launch::OutOfResources;
use fastrand::Rng;

/// A group with more sub-groups than this starts neighbouring ones together.
const MAX_STRANDS: usize = 32;

pub struct Shuffled {
    random: Rng,
}

impl Shuffled {
    pub fn new(seed: u64) -> Self {
        Shuffled { random: Rng::with_seed(seed) }
    }

    /// Each number below `count` once. It steps through them by a random stride, because there may be
    /// too many to list.
    pub fn order(&mut self, count: u64) -> impl Iterator<Item = u64> + use<> {
        let greatest_common_divisor = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let first = self.random.u64(..count);
        let mut strides = std::iter::repeat_with(|| self.random.u64(1..=count));
        let stride = strides.find(|&it| greatest_common_divisor(it, count) == 1).unwrap_or(1);
        let nth = move |n: u64| {
            (u128::from(first) + u128::from(n) * u128::from(stride)) % u128::from(count)
        };
        (0..count).map(move |n| nth(n) as u64)
    }

    /// # Safety
    /// The machine has started a batch of these blocks, and the launch's memory is valid.
    pub unsafe fn run_group(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        blocks: &[Block<BoundStep>],
        strands: &mut Strands,
    ) -> Result<(), OutOfResources> {
        self.fill_with_garbage(machine);
        let (items, sub_group) = (machine.lanes.group_size, machine.job.sub_group_size());
        let size = sub_group * items.div_ceil(sub_group).div_ceil(MAX_STRANDS);
        for first in (0..items).step_by(size) {
            let lanes = (first..items.min(first + size)).collect();
            strands.split_off(machine, &lanes, Position::START)?;
        }
        // SAFETY: as the caller promises.
        unsafe { strands.run(machine, observers, blocks, Some(&mut self.random)) }
    }

    fn fill_with_garbage(&mut self, machine: &Machine) {
        for (number, region) in machine.regions.all.iter().enumerate() {
            if !region.is_shared && !machine.regions.zeroed.contains(&number) {
                // SAFETY: a local or private region is this thread's own memory.
                self.random.fill(unsafe {
                    std::slice::from_raw_parts_mut(region.start, region.extent as usize)
                });
            }
        }
    }
}

//! Runs a launch in an order that a seed chooses, so that a missing barrier gives a wrong answer.
//!
//! A batch is then one work-group. Its sub-groups take turns, each with a register file of its own,
//! and each runs alone until it comes to a step that the whole group takes together.

use super::bind::{BoundStep, run_steps};
use super::schedule::{Position, run_fn};
use super::stalls;
use crate::code::{Block, Call, Reg, Scope};
use crate::execute::batch::Mask;
use crate::execute::observer::Observers;
use crate::execute::state::{Machine, Spinners, Waiting};
use crate::launch::OutOfResources;
use crate::zeroed::Zeroed;
use fastrand::Rng;
use std::mem::swap;

/// A group with more sub-groups than this runs neighbouring ones together.
const MAX_STRANDS: usize = 32;

pub struct Shuffled {
    random: Rng,
    strands: Vec<Strand>,
}

/// One sub-group, and all of the machine that is its own.
struct Strand {
    lanes: Mask,
    file: Zeroed,
    mask: Mask,
    waiting: Waiting,
    spinners: Spinners,
    /// `None` once it has returned.
    position: Option<Position>,
}

/// Whether the step is a barrier or a collective of the work-group.
pub fn is_for_whole_group(step: &BoundStep) -> bool {
    let BoundStep::Call(call) = step else { return false };
    match **call {
        Call::Barrier { scope, .. } | Call::CopyEnd { scope, .. } => scope == Scope::WorkGroup,
        Call::Collective(ref step) => step.scope == Scope::WorkGroup,
        Call::CopyStart(ref step) => step.scope == Scope::WorkGroup,
        _ => false,
    }
}

/// The registers that such a step reads, and the one that it writes.
fn operands(step: &BoundStep) -> (Vec<Reg>, Option<Reg>) {
    let BoundStep::Call(call) = step else { return Default::default() };
    match **call {
        Call::Collective(ref step) => (vec![step.value, step.source, step.identity], step.out),
        Call::CopyStart(ref it) => (vec![it.event, it.local, it.global, it.count, it.stride], None),
        Call::CopyEnd { event, .. } => (vec![event], None),
        _ => Default::default(),
    }
}

impl Shuffled {
    pub fn new(seed: u64, machine: &Machine, blocks: usize) -> Result<Self, OutOfResources> {
        let (items, sub_group) = (machine.lanes.group_size, machine.job.sub_group_size());
        let size = sub_group * items.div_ceil(sub_group).div_ceil(MAX_STRANDS);
        let strand = |first: usize| {
            Ok(Strand {
                lanes: (first..items.min(first + size)).collect(),
                file: Zeroed::new(machine.job.registers.size, 64)?,
                mask: Mask::default(),
                waiting: Waiting::new(blocks),
                spinners: Spinners::default(),
                position: None,
            })
        };
        let strands = (0..items).step_by(size).map(strand).collect::<Result<_, _>>()?;
        Ok(Shuffled { random: Rng::with_seed(seed), strands })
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
    ) {
        self.fill_with_garbage(machine);
        let (own_file, run) = (machine.file, run_fn(machine.job.simd, true));
        for strand in &mut self.strands {
            // SAFETY: both files have this size.
            unsafe {
                own_file.copy_to_nonoverlapping(strand.file.start(), machine.job.registers.size)
            };
            (strand.mask, strand.position) = (strand.lanes, Some(Position::START));
        }
        let step_at = |at: Position| blocks[at.block as usize].steps.get(at.step);
        let waits = |at: Position| step_at(at).is_some_and(is_for_whole_group);
        while !machine.reports.has_stalled() {
            self.random.shuffle(&mut self.strands);
            let mut has_run = false;
            for strand in &mut self.strands {
                if let Some(at) = strand.position.filter(|&at| !waits(at)) {
                    strand.swap_with(machine);
                    // SAFETY: the strand's file started as a copy of the machine's.
                    strand.position = unsafe { run(machine, observers, blocks, at) };
                    strand.swap_with(machine);
                    has_run = true;
                }
            }
            // As in lockstep, the earliest step is first if they wait at different ones.
            let Some(earliest) = self.strands.iter().filter_map(|it| it.position).min() else {
                break;
            };
            if let Some(step) = step_at(earliest).filter(|_| !has_run) {
                // SAFETY: as the caller promises.
                unsafe { self.run_together(machine, observers, earliest, step) };
            }
        }
        machine.file = own_file;
        for strand in &self.strands {
            // Only a launch that was stopped leaves any.
            if let Some(at) = strand.position {
                stalls::add_waiting(
                    machine,
                    machine.job.tables.block_sites[at.block as usize],
                    &strand.mask,
                );
            }
        }
    }

    /// Runs one step for all the strands that are at it, in the file of the first.
    unsafe fn run_together(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        at: Position,
        step: &BoundStep,
    ) {
        let mut present: Vec<_> =
            self.strands.iter_mut().filter(|it| it.position == Some(at)).collect();
        let ((inputs, output), shared) = (operands(step), present[0].file.start());
        (machine.file, machine.mask) =
            (shared, present.iter().flat_map(|it| it.mask.lanes()).collect());
        // SAFETY: the step's registers are in every file, and the caller vouches for the rest.
        unsafe {
            for strand in &present[1..] {
                inputs
                    .iter()
                    .for_each(|&it| copy_lanes(it, &strand.mask, strand.file.start(), shared));
            }
            run_steps(machine, observers, std::slice::from_ref(step));
            for strand in &present[1..] {
                output.inspect(|&it| copy_lanes(it, &strand.mask, shared, strand.file.start()));
            }
        }
        present.iter_mut().for_each(|it| it.position = Some(Position { step: at.step + 1, ..at }));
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

impl Strand {
    /// Puts the strand on the machine, or takes it off again.
    fn swap_with(&mut self, machine: &mut Machine) {
        machine.file = self.file.start();
        swap(&mut self.mask, &mut machine.mask);
        swap(&mut self.waiting, &mut machine.waiting);
        swap(&mut self.spinners, &mut machine.spinners);
    }
}

/// Does nothing for a uniform register, which every file has already.
///
/// # Safety
/// The register is in both files, and holds the lanes.
unsafe fn copy_lanes(register: Reg, lanes: &Mask, from: *const u8, to: *mut u8) {
    let bytes = register.stride as usize;
    lanes.each(|lane| {
        let offset = register.offset as usize + lane * bytes;
        // SAFETY: as the caller promises.
        unsafe { from.add(offset).copy_to_nonoverlapping(to.add(offset), bytes) };
    });
}

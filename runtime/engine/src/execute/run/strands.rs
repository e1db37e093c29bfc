//! Runs a batch as *strands*: sets of lanes that take turns, in place of running in lockstep. That
//! is how sub-groups make independent progress, and how a schedule is shuffled.
//!
//! Lanes at different blocks may use a register for different values, so each strand has a copy of
//! the register file. A strand runs alone until it spins, or comes to a step that the whole
//! work-group takes together. Strands never merge again, so a batch is split only if it must be.

use super::bind::{BoundStep, run_steps};
use super::schedule::{Position, run_fn};
use super::{spinning, stalls};
use crate::code::{Block, Call, Reg, Scope};
use crate::execute::batch::Mask;
use crate::execute::observer::Observers;
use crate::execute::state::{Machine, Sample, Spinners, Waiting};
use crate::launch::OutOfResources;
use crate::zeroed::Zeroed;
use fastrand::Rng;
use std::mem::swap;

#[derive(Default)]
pub struct Strands {
    all: Vec<Strand>,
    spare_files: Vec<Zeroed>,
}

/// Some lanes, and all of the machine that is their own.
struct Strand {
    file: Zeroed,
    mask: Mask,
    waiting: Waiting,
    spinners: Spinners,
    sample: Option<Box<Sample>>,
    position: Position,
}

/// Whether the step is a barrier or a collective of the work-group.
pub fn is_for_whole_group(step: &BoundStep) -> bool {
    let BoundStep::Call(call) = step else { return false };
    match **call {
        Call::Barrier { scope, .. } | Call::CopyEnd { scope, .. } => scope == Scope::WorkGroup,
        Call::Collective(ref step) => step.team.scope == Scope::WorkGroup,
        Call::CopyStart(ref step) => step.scope == Scope::WorkGroup,
        _ => false,
    }
}

/// The registers that such a step reads, and the one that it writes.
fn operands(step: &BoundStep) -> (Vec<Reg>, Option<Reg>) {
    let BoundStep::Call(call) = step else { return Default::default() };
    match **call {
        Call::Collective(ref step) => (vec![step.value, step.source], step.out),
        Call::CopyStart(ref it) => (vec![it.event, it.local, it.global, it.count, it.stride], None),
        Call::CopyEnd { event, .. } => (vec![event], None),
        _ => Default::default(),
    }
}

impl Strands {
    /// Takes these lanes off the machine, as a new strand. Those that are active go on from `at`.
    pub fn split_off(
        &mut self,
        machine: &mut Machine,
        lanes: &Mask,
        at: Position,
    ) -> Result<(), OutOfResources> {
        let (mut mask, mut waiting, mut position) =
            (machine.mask, machine.waiting.split_off(lanes), at);
        mask.intersect(lanes);
        machine.mask.subtract(lanes);
        if mask.chunks == 0 {
            let Some(block) = waiting.blocks.pop() else { return Ok(()) };
            mask.take(&mut waiting.masks[block as usize]);
            position = Position { block, step: 0 };
        }
        let size = machine.job.registers.size;
        let file = self.spare_files.pop().map_or_else(|| Zeroed::new(size, 64), Ok)?;
        // SAFETY: both files have this size.
        unsafe { machine.file.copy_to_nonoverlapping(file.start(), size) };
        let spinners = Spinners { takes_turns: true, ..Spinners::default() };
        self.all.push(Strand { file, mask, waiting, spinners, sample: None, position });
        Ok(())
    }

    /// Finishes a batch whose lockstep run has stopped at this loop.
    ///
    /// # Safety
    /// As for `run`.
    #[cold]
    pub unsafe fn take_over(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        blocks: &[Block<BoundStep>],
        header: u32,
    ) -> Result<(), OutOfResources> {
        // Lanes that wait behind another group's would miss their own group's barrier.
        let has_barriers = blocks.iter().flat_map(|block| &block.steps).any(is_for_whole_group);
        let (held_up, batch) = (spinning::held_up(machine), *machine.batch_mask);
        let size = if has_barriers { machine.lanes.group_size } else { batch.last() + 1 };
        for first in (0..=batch.last()).step_by(size) {
            let part: Mask = (first..first + size).collect();
            for mut lanes in [held_up, batch] {
                lanes.intersect(&part);
                self.split_off(machine, &lanes, Position { block: header, step: 0 })?;
            }
        }
        // SAFETY: as the caller promises.
        unsafe { self.run(machine, observers, blocks, None) }
    }

    /// Runs the strands to their ends. With `random`, each round of turns has an order of its own.
    ///
    /// # Safety
    /// The strands came from this machine's batch of these blocks, and the launch's memory is valid.
    pub unsafe fn run(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        blocks: &[Block<BoundStep>],
        mut random: Option<&mut Rng>,
    ) -> Result<(), OutOfResources> {
        let own_file = machine.file;
        let shared_step = |at: Position| {
            blocks[at.block as usize].steps.get(at.step).filter(|it| is_for_whole_group(it))
        };
        while !self.all.is_empty() && !machine.reports.has_stalled() {
            random.iter_mut().for_each(|random| random.shuffle(&mut self.all));
            let waits = |strand: &mut Strand| shared_step(strand.position).is_some();
            let ready: Vec<Strand> = self.all.extract_if(.., |strand| !waits(strand)).collect();
            // As in lockstep, the earliest step is first if they wait at different ones.
            let earliest = self.all.iter().map(|it| it.position).min().filter(|_| ready.is_empty());
            // SAFETY: as the caller promises.
            unsafe {
                if let Some((at, step)) = earliest.and_then(|at| Some((at, shared_step(at)?))) {
                    self.run_together(machine, observers, at, step);
                }
                for strand in ready {
                    self.take_turn(machine, observers, blocks, strand)?;
                }
            }
        }
        machine.file = own_file;
        // Only a launch that was stopped leaves any.
        for strand in self.all.drain(..) {
            let active = (strand.position.block, strand.mask);
            for (block, lanes) in [active].into_iter().chain(strand.waiting.sets()) {
                stalls::add_waiting(machine, block, &lanes);
            }
        }
        Ok(())
    }

    unsafe fn take_turn(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        blocks: &[Block<BoundStep>],
        mut strand: Strand,
    ) -> Result<(), OutOfResources> {
        let run = run_fn(machine.job.simd, true);
        strand.swap_with(machine);
        // SAFETY: the strand's file started as a copy of the machine's.
        let mut next = unsafe { run(machine, observers, blocks, strand.position) };
        if let Some(header) = machine.spinners.stopped_at.take() {
            let at = *next.insert(Position { block: header, step: 0 });
            self.split_off(machine, &spinning::held_up(machine), at)?;
        }
        strand.swap_with(machine);
        match next {
            Some(position) => self.all.push(Strand { position, ..strand }),
            None => self.spare_files.push(strand.file),
        }
        Ok(())
    }

    /// Runs one step for all the strands that are at it, in the file of the first.
    unsafe fn run_together(
        &mut self,
        machine: &mut Machine,
        observers: &mut Observers,
        at: Position,
        step: &BoundStep,
    ) {
        let mut present: Vec<_> = self.all.iter_mut().filter(|it| it.position == at).collect();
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
        present.iter_mut().for_each(|it| it.position.step += 1);
    }
}

impl Strand {
    /// Puts the strand on the machine, or takes it off again.
    fn swap_with(&mut self, machine: &mut Machine) {
        machine.file = self.file.start();
        swap(&mut self.mask, &mut machine.mask);
        swap(&mut self.waiting, &mut machine.waiting);
        swap(&mut self.spinners, &mut machine.spinners);
        swap(&mut self.sample, &mut machine.sample);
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

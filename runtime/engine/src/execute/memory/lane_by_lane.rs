//! The slow way to access memory, which works for any step: each lane is checked and moved alone.

use super::formulas::Evaluator;
use crate::code::{Atomic, Copies, MemoryStep, Op, QUAD, Target, Transfer};
use crate::execute::primitives::atomic::Word;
use crate::execute::primitives::elements::{read, write};
use crate::execute::state::{Machine, report_refused_access};

/// A read that is refused gives zero, a write is dropped, and each is a finding.
///
/// # Safety
/// The launch's memory is valid.
#[inline(never)]
pub unsafe fn lane_by_lane(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: as the caller promises.
    machine.active().each(|lane| _ = unsafe { check_and_move(machine, step, lane) });
}

/// For a load of one scalar whose lanes may point into different objects. Neighbours often read the same
/// place, such as an entry of the table that each has chosen, and then share one check.
///
/// # Safety
/// As for `lane_by_lane`.
#[inline(never)]
pub unsafe fn load_by_neighbours(machine: &mut Machine, step: &MemoryStep) {
    let (Target::Origin(origins), Some(out)) = (step.target, step.outputs[0]) else {
        // SAFETY: as the caller promises.
        return unsafe { lane_by_lane(machine, step) };
    };
    let mut last = None;
    machine.active().each(|lane| {
        let pointer = [machine.read(origins, lane), machine.read(step.index, lane)];
        match last {
            Some((known, value)) if known == pointer => machine.write(Some(out), lane, value),
            _ => {
                // SAFETY: as the caller promises.
                let holds_for_all = unsafe { check_and_move(machine, step, lane) };
                last = holds_for_all.then(|| (pointer, machine.read(out, lane)));
            }
        }
    });
}

/// Makes one lane's access. Says whether its check holds for any lane with the same pointer: it was in bounds,
/// and its object has a single copy.
#[inline(always)]
unsafe fn check_and_move(machine: &mut Machine, step: &MemoryStep, lane: usize) -> bool {
    let (count, bytes) = match step.op.access.bytes {
        QUAD => (4, 4),
        bytes => (1, u64::from(bytes)),
    };
    let (number, start) = machine.locate(step, lane);
    let mut holds_for_all =
        number.is_some_and(|number| machine.regions.all[number].copies == Copies::One);
    for part in 0..count {
        let offset = start.wrapping_add(4 * part as u64);
        match number.map(|number| &machine.regions.all[number]) {
            Some(region) if region.admits(offset, bytes, step.writes) => {
                let (address, is_shared) =
                    (machine.address(region, offset, lane), region.is_shared);
                // SAFETY: the region admits the access.
                unsafe { transfer(machine, step, lane, part, address, is_shared) };
            }
            _ => {
                holds_for_all = false;
                report_refused_access(machine, step, lane, (number, start), 4 * part as u32);
                // SAFETY: the caller vouches for the memory.
                let inside = number.map_or(0, |number| unsafe {
                    transfer_parts_inside(machine, step, lane, number, offset)
                });
                machine.write(step.outputs[part], lane, inside);
            }
        }
    }
    holds_for_all
}

/// Moves one scalar of one lane's access. `part` is 0 except in a `QUAD`.
///
/// # Safety
/// The address is in a region that admits the access.
#[inline(always)]
pub unsafe fn transfer(
    machine: &mut Machine,
    step: &MemoryStep,
    lane: usize,
    part: usize,
    address: *mut u8,
    is_shared: bool,
) {
    let bytes = match step.op.access.bytes {
        QUAD => 4,
        bytes => usize::from(bytes),
    };
    // SAFETY: as the caller promises.
    unsafe {
        match step.op.transfer {
            Transfer::Load => machine.write(step.outputs[part], lane, read(address, bytes)),
            Transfer::Store => write(address, bytes, machine.read(step.values[part], lane)),
            Transfer::Atomic(..) => atomic(machine, step, lane, Word { address, bytes, is_shared }),
        }
    }
}

/// # Safety
/// The word is in a region that admits the access.
#[inline]
pub unsafe fn atomic(machine: &mut Machine, step: &MemoryStep, lane: usize, word: Word) {
    let Transfer::Atomic(atomic, semantics) = step.op.transfer else {
        return;
    };
    let (value, comparand) =
        (machine.read(step.values[0], lane), machine.read(step.comparand, lane));
    let next = |old: u64| match atomic {
        Atomic::Load => None,
        Atomic::CompareExchange if old != comparand => None,
        Atomic::Store | Atomic::Exchange | Atomic::CompareExchange => Some(value),
        Atomic::Update(op) if word.bytes == 2 => {
            let [old, value] = [old, value].map(|half| Op::WidenHalf.evaluate([half, 0, 0]));
            Some(Op::NarrowToHalf.evaluate([op.evaluate([old, value, 0]), 0, 0]))
        }
        Atomic::Update(op) => Some(op.evaluate([old, value, 0])),
        Atomic::Apply(formula) => {
            Some(Evaluator::new(machine, step, formula).next(machine, lane, old))
        }
    };
    // SAFETY: as the caller promises.
    let old = unsafe { word.update(semantics, next) };
    machine.write(step.outputs[0], lane, old);
}

/// For a word that the optimiser merged from a vector's components: moves those that are in bounds,
/// as if they had not been merged. Returns what a load reads.
unsafe fn transfer_parts_inside(
    machine: &Machine,
    step: &MemoryStep,
    lane: usize,
    number: usize,
    offset: u64,
) -> u64 {
    let Some(bytes) = step.op.access.merged_from else { return 0 };
    let (region, mut word) = (&machine.regions.all[number], 0);
    for start in (0..u64::from(step.op.access.bytes)).step_by(bytes.into()) {
        let offset = offset.wrapping_add(start);
        if region.admits(offset, bytes.into(), step.writes) {
            let address = machine.address(region, offset, lane);
            // SAFETY: the region admits the component.
            unsafe {
                if step.writes {
                    write(address, bytes.into(), machine.read(step.values[0], lane) >> (8 * start));
                } else {
                    word |= read(address, bytes.into()) << (8 * start);
                }
            }
        }
    }
    word
}

//! Atomic operations whose bounds are checked for the whole batch at once.

use super::lane_by_lane::{atomic, lane_by_lane};
use super::window::{MemoryFn, uniform_address, window};
use crate::code::MemoryStep;
use crate::code::{Atomic, Op, Transfer};
use crate::execute::primitives::atomic::Word;
use crate::execute::state::Machine;

pub fn atomic_fn(step: &MemoryStep) -> MemoryFn {
    match (step.op.access.bytes, step.pattern) {
        (2, _) => lane_by_lane,
        (_, Some(_)) => at_pattern,
        (_, None) => at_one_address,
    }
}

unsafe fn at_pattern(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the window vouches for the address of each active lane.
    unsafe {
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let (bytes, is_shared) = (usize::from(step.op.access.bytes), window.region().is_shared);
        let word = |lane, bytes, is_shared| Word {
            address: window.address(lane, bytes),
            bytes,
            is_shared,
        };
        let Transfer::Atomic(Atomic::Update(op), semantics) = step.op.transfer else {
            return machine
                .active()
                .each(|lane| atomic(machine, step, lane, word(lane, bytes, is_shared)));
        };
        if (op, bytes, is_shared) == (Op::Add32, 4, false) && !window.table.is_null() {
            // Histograms and radix sorts spend their time here.
            let amounts = machine.pointer::<u32>(step.values[0].offset);
            let add = |lane: usize| {
                let word = Word { address: window.entry(lane), bytes: 4, is_shared: false };
                word.add(amounts.add(lane).read().into()) as u32
            };
            return match step.outputs[0].map(|out| machine.pointer::<u32>(out.offset)) {
                Some(out) => machine.mask.each_unrolled(|lane| out.add(lane).write(add(lane))),
                None => machine.mask.each_unrolled(|lane| _ = add(lane)),
            };
        }
        with_operation!(op, |combine| machine.active().each(|lane| {
            let (word, value) = (word(lane, bytes, is_shared), machine.read(step.values[0], lane));
            let old = if op == Op::Add32 || op == Op::Add64 {
                word.add(value)
            } else {
                word.update(semantics, |old| Some(combine(old, value)))
            };
            machine.write(step.outputs[0], lane, old);
        }));
    }
}

/// All lanes update one word. That is one atomic, and each lane gets the value that it would have
/// seen if they had taken turns.
unsafe fn at_one_address(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked.
    unsafe {
        let Some((address, is_shared)) = uniform_address(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let word = Word { address, bytes: step.op.access.bytes.into(), is_shared };
        let Transfer::Atomic(Atomic::Update(op), semantics) = step.op.transfer else {
            return machine.active().each(|lane| atomic(machine, step, lane, word));
        };
        let (mask, data, out) = (machine.mask, step.values[0], step.outputs[0]);
        with_operation!(op, |combine| {
            let mut fold = |mut seen: u64, out| {
                mask.each(|lane| {
                    machine.write(out, lane, seen);
                    seen = combine(seen, machine.read(data, lane));
                });
                seen
            };
            // A sum does not have to be redone when another thread gets in between.
            let old = if op == Op::Add32 || op == Op::Add64 {
                word.add(fold(0, None))
            } else {
                word.update(semantics, |old| Some(fold(old, None)))
            };
            if out.is_some() {
                fold(old, out);
            }
        });
    }
}

//! Finds the loops that may be spin loops, in which a work-item waits for another.

use super::{LoopId, Loops};
use crate::ir::{Action, Atomic, Block, Function, Transfer, Value, operands};
use rustc_hash::FxHashSet;

/// The loops that use the result of an atomic or of a volatile load.
pub fn spinning_loops(function: &Function, loops: &Loops) -> FxHashSet<LoopId> {
    let uses = function.use_counts();
    let mut spinning = FxHashSet::default();
    for &block in &loops.order {
        let polls = function[block].insts.iter().any(|&value| {
            let is_poll = match function[value].action {
                Action::Atomic(..) => true,
                Action::Load(access) => access.is_volatile,
                Action::Memory(op) => {
                    op.transfer.is_atomic()
                        || (op.transfer == Transfer::Load && op.access.is_volatile)
                }
                _ => false,
            };
            is_poll && uses[value.index()] > 0
        });
        spinning.extend(loops.around(block).take_while(|_| polls));
    }
    spinning
}

/// Whether a test that ends the loop depends on a word that the loop polls. Taking tickets from a
/// counter is not polling. `homes` is from `Function::homes`.
pub fn waits_for_memory(function: &Function, loops: &Loops, homes: &[Block], id: LoopId) -> bool {
    let tests = loops.exiting(function, id).filter_map(|block| function[block].exit.test());
    let (mut pending, mut seen): (Vec<Value>, _) = (tests.collect(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !loops.contains(id, homes[value.index()]) || !seen.insert(value) {
            continue;
        }
        let Action::Memory(op) = function[value].action else {
            pending.extend(&function[value].args);
            continue;
        };
        let operand = function[value].operands::<operands::Memory>().value;
        let polls = match op.transfer {
            Transfer::Atomic(Atomic::Update(_), _) => function.as_constant(operand) == Some(0),
            Transfer::Atomic(..) => true,
            Transfer::Load | Transfer::Store => op.access.is_volatile,
        };
        if polls {
            return true;
        }
    }
    false
}

//! Finds the loops that may be spin loops, in which a work-item waits for another.

use super::{LoopId, Loops};
use crate::ir::{Action, Atomic, Block, Function, Space, Transfer, Value, operands};
use rustc_hash::FxHashSet;

/// The loops that use the result of an atomic or of a volatile load.
pub fn spinning_loops(function: &Function, loops: &Loops) -> FxHashSet<LoopId> {
    loops_that_poll(function, loops, |_| true)
}

/// Whether some loop may spin until another work-group acts.
pub fn may_wait_for_other_groups(function: &Function, loops: &Loops) -> bool {
    !loops_that_poll(function, loops, |space| space != Space::Local).is_empty()
}

fn loops_that_poll(
    function: &Function,
    loops: &Loops,
    counts: impl Fn(Space) -> bool,
) -> FxHashSet<LoopId> {
    let uses = function.use_counts();
    let mut spinning = FxHashSet::default();
    for &block in &loops.order {
        let polls = function[block].insts.iter().any(|&value| {
            let is_poll = match function[value].action {
                Action::Atomic(access, ..) => counts(access.space),
                Action::Load(access) => access.is_volatile && counts(access.space),
                Action::Memory(op) => {
                    let is_volatile = op.transfer == Transfer::Load && op.access.is_volatile;
                    (op.transfer.is_atomic() || is_volatile) && counts(op.access.space)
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

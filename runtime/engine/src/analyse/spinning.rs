//! Finds the loops that may be spin loops, in which a work-item waits for another.

use super::{LoopId, Loops};
use crate::ir::{Action, Function, Transfer};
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

//! Tells which ways out of a loop have to stay conditional, for the sake of barriers and collectives.
//!
//! ```c
//! for (;;) if (is_my_turn() && take_ballot()) break;    // `take_ballot` always gives true
//! ```
//!
//! If its second test were folded, the ballot could no longer lead back to the header. It would then come
//! after the loop, where the work-items of all iterations run it together.

use super::{Dominators, LoopId, Loops};
use crate::ir::{Block, Function};

pub struct LoopCollectives {
    dominators: Dominators,
    pub loops: Loops,
    /// For each loop: the position of the first block that has a collective and that an iteration may skip.
    earliest: Vec<Option<usize>>,
}

impl LoopCollectives {
    pub fn new(function: &Function) -> Self {
        let dominators = Dominators::new(function);
        let loops = Loops::new(function, &dominators);
        let mut this = LoopCollectives { earliest: vec![None; loops.all.len()], dominators, loops };
        for (position, &block) in this.loops.order.iter().enumerate() {
            if function[block].insts.iter().any(|&it| function[it].action.scope().is_some()) {
                for id in this.loops.around(block) {
                    if this.may_skip(id, block) {
                        this.earliest[id].get_or_insert(position);
                    }
                }
            }
        }
        this
    }

    /// Whether a collective might drop out of its loop if `from` could only go on to `to`.
    pub fn need_choice(&self, from: Block, to: Block) -> bool {
        self.loops.between(from, to).any(|id| {
            // If every iteration left here, there would be no loop to drop out of.
            self.may_skip(id, from)
                && self.earliest[id].is_some_and(|position| position <= self.loops.position(from))
        })
    }

    fn may_skip(&self, id: LoopId, block: Block) -> bool {
        !self.dominators.dominates(block, self.loops.all[id].latch)
    }
}

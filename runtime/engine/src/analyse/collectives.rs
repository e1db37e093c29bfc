//! Tells which edges have to stay, so that barriers and collectives stay in their loops.
//!
//! ```c
//! for (;;) if (is_my_turn() && take_ballot()) break;    // `take_ballot` always gives true
//! ```
//!
//! If its second test were folded, the ballot could no longer lead back to the header. It would then come
//! after the loop, where the work-items of all iterations run it together.

use super::Loops;
use crate::ir::{Block, Function};
use rustc_hash::FxHashSet;

/// `new_target` says where a pass would send the edge between two blocks. Gives the blocks whose edges it
/// must leave as they are.
pub fn blocks_that_hold_collectives(
    function: &Function,
    loops: &Loops,
    new_target: impl Fn(Block, Block) -> Block,
) -> FxHashSet<Block> {
    let mut preds = vec![Vec::new(); function.blocks.len()];
    for &from in &loops.order {
        function[from]
            .exit
            .targets()
            .iter()
            .for_each(|&to| preds[new_target(from, to).index()].push(from));
    }
    let has_collective = |block: &Block| {
        function[*block].insts.iter().any(|&it| function[it].action.scope().is_some())
    };
    let mut kept = FxHashSet::default();
    for (id, each) in
        loops.all.iter().enumerate().filter(|(id, _)| loops.blocks(*id).iter().any(has_collective))
    {
        let (mut leads_back, mut pending) = (FxHashSet::default(), vec![each.latch]);
        while let Some(block) = pending.pop() {
            if leads_back.insert(block) && block != each.header {
                pending.extend(&preds[block.index()]);
            }
        }
        let leaving = loops.blocks(id).iter().filter(|block| !leads_back.contains(block));
        // If the header is among them, there is no loop left to drop out of.
        if leads_back.contains(&each.header) && leaving.clone().any(has_collective) {
            kept.extend(leaving);
        }
    }
    kept
}

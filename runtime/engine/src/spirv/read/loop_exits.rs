//! Finds the blocks that the source has inside a loop, but from which it cannot repeat:
//!
//! ```c
//! for (;;) if (is_my_turn()) { count = sub_group_ballot(1); break; }
//! ```
//!
//! By the branches alone such a block comes after the loop, so the work-items of all iterations
//! would run it together. Only modules from our own compiler have the marks that show otherwise.

use super::{Block, Index};
use cacl_protocol::loop_marks;

/// Deeper loops are not followed, which keeps the time linear.
const MAX_DEPTH: usize = 32;

/// Fills in each block's `exited_loops`. `order` is a reverse postorder.
pub fn find(blocks: &mut [Block], order: &[usize], index: &Index) {
    let mut is_visited = vec![false; blocks.len()];
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let mut latches = vec![Vec::new(); blocks.len()];
    for &block in order {
        is_visited[block] = true;
        let inherited = predecessors[block].first().map(|&it: &usize| &blocks[it].exited_loops);
        let mut around = inherited.cloned().unwrap_or_default();
        match index.names.get(&blocks[block].label).map(|name| &**name) {
            Some(loop_marks::START) if around.len() < MAX_DEPTH => around.push(block),
            Some(loop_marks::END) => drop(around.pop()),
            Some(loop_marks::OUTSIDE) => around.clear(),
            _ => {}
        }
        blocks[block].exited_loops = around;
        for &next in &blocks[block].successors {
            predecessors[next].push(block);
            latches[next].extend(is_visited[next].then_some(block));
        }
    }
    // Each block now lists the loops around it. Take away those that it can lead back to.
    for (header, latches) in latches.iter().enumerate() {
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            let loops = &mut blocks[block].exited_loops;
            if let Some(position) = loops.iter().position(|&it| it == header) {
                loops.remove(position);
                pending.extend(predecessors[block].iter().filter(|_| block != header));
            }
        }
    }
    for block in blocks {
        block.exited_loops.retain(|&header| !latches[header].is_empty());
    }
}

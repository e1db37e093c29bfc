//! Simplifies the control-flow graph (CFG): folds constant branches, drops unreachable blocks, merges
//! chains of blocks, and gives each loop one preheader and one latch, as `Loops` expects.
//!
//! ```text
//! b0: branch 0, b1, b2
//! b1: ...                      →    b0: %x = Add32 %a, 1
//! b2: %x = Add32 %a, 1
//! ```

use super::Context;
use crate::analyse::Dominators;
use crate::ir::{Block, BlockData, Exit, Function, Value};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, _: &mut Context) {
    simplify(function);
}

/// Fills in the predecessors of a function that has no phis.
pub fn find_predecessors(function: &mut Function) {
    function.blocks.iter_mut().for_each(|block| block.preds.clear());
    for block in Dominators::reverse_postorder(function) {
        if let Exit::Branch(_, [a, b], _) = function[block].exit
            && a == b
        {
            function[block].exit = Exit::Jump(a);
        }
        let exit = function[block].exit;
        exit.targets().iter().for_each(|&target| function[target].preds.push(block));
    }
}

pub fn simplify(function: &mut Function) {
    let order = drop_unreachable(function);
    merge_chains(function, &order);
    shape_loops(function);
}

fn drop_unreachable(function: &mut Function) -> Vec<Block> {
    for block in function.block_ids() {
        if let Exit::Branch(test, targets, _) = function[block].exit
            && let Some(bits) = function.as_constant(test)
        {
            function[block].exit = Exit::Jump(targets[usize::from(bits as i32 >= 0)]);
        }
    }
    let order = Dominators::reverse_postorder(function);
    let mut is_reached = vec![false; function.blocks.len()];
    order.iter().for_each(|block| is_reached[block.index()] = true);
    for block in function.block_ids().filter(|block| !is_reached[block.index()]) {
        function[block] = BlockData::default();
    }
    for &block in &order {
        function
            .retain_preds(block, |function, pred| function[pred].exit.targets().contains(&block));
    }
    order
}

fn merge_chains(function: &mut Function, order: &[Block]) {
    let mut replaced = FxHashMap::<Value, Value>::default();
    for &block in order {
        while let Exit::Jump(next) = function[block].exit
            && function[next].preds.len() == 1
        {
            let phis = function.phis(next);
            for &phi in &phis {
                let only = function[phi].operand();
                replaced.insert(phi, *replaced.get(&only).unwrap_or(&only));
            }
            function.move_exit(next, block);
            let merged = std::mem::take(&mut function[next]);
            function[block].insts.extend(&merged.insts[phis.len()..]);
        }
    }
    if !replaced.is_empty() {
        function.replace_uses(|value| *replaced.get(&value).unwrap_or(&value));
    }
}

/// A single latch is where lanes meet again before the next iteration.
fn shape_loops(function: &mut Function) {
    let dominators = Dominators::new(function);
    let mut funnels = Vec::new();
    for &header in &dominators.order {
        let preds = function[header].preds.iter();
        let (back, forward): (Vec<Block>, _) =
            preds.partition(|&&pred| dominators.dominates(header, pred));
        if !back.is_empty() {
            funnels.extend([(forward, header), (back, header)]);
        }
    }
    for (preds, header) in funnels {
        if preds.len() > 1 || function[preds[0]].exit != Exit::Jump(header) {
            function.funnel(&preds, header);
        }
    }
}

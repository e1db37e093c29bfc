//! Simplifies the control-flow graph (CFG): folds constant branches, drops unreachable blocks, merges
//! chains of blocks, and gives each loop one preheader and one latch, as `Loops` expects.
//!
//! ```text
//! b0: branch 0, b1, b2
//! b1: ...                      →    b0: %x = Add32 %a, 1
//! b2: %x = Add32 %a, 1
//! ```

use super::Context;
use crate::analyse::{Dominators, Loops, blocks_that_hold_collectives};
use crate::ir::{Action, Block, BlockData, Exit, Function, Op, Query, Value, Width};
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
    keep_collectives_in_loops(function);
    for block in function.block_ids() {
        if let Some(target) = certain_target(function, block) {
            function[block].exit = Exit::Jump(target);
        }
    }
    let order = drop_unreachable(function);
    merge_chains(function, &order);
    shape_loops(function);
}

/// For a block that branches on a constant.
fn certain_target(function: &Function, block: Block) -> Option<Block> {
    let Exit::Branch(test, targets, _) = function[block].exit else { return None };
    Some(targets[usize::from(function.as_constant(test)? as i32 >= 0)])
}

/// Hides the constant of each branch that must not be folded.
fn keep_collectives_in_loops(function: &mut Function) {
    if function.block_ids().all(|block| certain_target(function, block).is_none())
        || function.placed().all(|value| function[value].action.scope().is_none())
    {
        return;
    }
    drop_unreachable(function);
    shape_loops(function);
    let loops = Loops::new(function, &Dominators::new(function));
    let kept = blocks_that_hold_collectives(function, &loops, |from, to| {
        certain_target(function, from).unwrap_or(to)
    });
    for &block in loops.order.iter().filter(|block| kept.contains(block)) {
        if let Exit::Branch(_, targets, site) = function[block].exit
            && let Some(target) = certain_target(function, block)
        {
            let zeros = [Action::Query(Query::OpaqueZero), Action::Const(0)];
            let zeros = zeros.map(|zero| function.leaf(zero, Width::W64));
            let op = if target == targets[0] { Op::Eq64 } else { Op::Ne64 };
            let test = function.append(block, Action::Op(op), &zeros, Width::W32);
            function[block].exit = Exit::Branch(test, targets, site);
        }
    }
}

fn drop_unreachable(function: &mut Function) -> Vec<Block> {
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

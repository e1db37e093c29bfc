//! Jump threading: a predecessor that decides a branch goes straight to its target. clang computes a
//! loop's condition with `&&` or `||` as a value, and only then branches on it.
//!
//! ```text
//! head: branch %a, more, test              head: branch %a, more, done
//! more: jump test                     →    more: branch %b, body, done
//! test: %c = Phi 0, %b
//!       branch %c, body, done
//! ```

use super::{Context, simplify_cfg};
use crate::analyse::{Dominators, Loops, blocks_that_hold_collectives};
use crate::ir::{Action, Block, Exit, Function};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, _: &mut Context) {
    let (loops, uses) = (Loops::new(function, &Dominators::new(function)), function.use_counts());
    // Each edge that decides its block's branch, with the target that it decides on.
    let mut shortcuts = Vec::new();
    for &block in loops.order.iter().filter(|&&block| !loops.is_header(block)) {
        if let Exit::Branch(test, targets, _) = function[block].exit
            && function[block].insts == [test]
            && function[test].action == Action::Phi
            && uses[test.index()] == 1
        {
            for (&pred, &arg) in function[block].preds.iter().zip(&function[test].args) {
                let target =
                    function.as_constant(arg).map(|bits| targets[usize::from(bits as i32 >= 0)]);
                shortcuts.extend(target.map(|target| ((pred, block), target)));
            }
        }
    }
    let targets: FxHashMap<_, _> = shortcuts.iter().copied().collect();
    let kept = blocks_that_hold_collectives(function, &loops, |from, to| {
        *targets.get(&(from, to)).unwrap_or(&to)
    });
    for ((pred, block), target) in shortcuts {
        if !kept.contains(&pred) {
            bypass(function, pred, block, target);
        }
    }
    simplify_cfg::simplify(function);
}

/// `block` defines nothing that is used beyond it.
fn bypass(function: &mut Function, pred: Block, block: Block, target: Block) {
    if function[target].preds.contains(&pred) {
        return;
    }
    let edge = function.pred_index(target, block);
    for phi in function.phis(target) {
        let arg = function[phi].args[edge];
        function[phi].args.push(arg);
    }
    function[target].preds.push(pred);
    function[pred].exit.retarget(block, target);
    function.retain_preds(block, |_, other| other != pred);
}

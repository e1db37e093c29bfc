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
use crate::analyse::LoopCollectives;
use crate::ir::{Action, Block, Exit, Function};

pub fn run(function: &mut Function, _: &mut Context) {
    let (collectives, uses) = (LoopCollectives::new(function), function.use_counts());
    let loops = &collectives.loops;
    for &block in loops.order.iter().filter(|&&block| !loops.is_header(block)) {
        if let Exit::Branch(test, targets, _) = function[block].exit
            && function[block].insts == [test]
            && function[test].action == Action::Phi
            && uses[test.index()] == 1
        {
            for (pred, arg) in
                function[block].preds.clone().into_iter().zip(function[test].args.clone())
            {
                let Some(bits) = function.as_constant(arg) else { continue };
                let target = targets[usize::from(bits as i32 >= 0)];
                if !collectives.need_choice(pred, target) {
                    bypass(function, pred, block, target);
                }
            }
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

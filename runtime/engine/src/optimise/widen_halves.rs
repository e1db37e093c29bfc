//! Lets a loop carry a half as a float, so that it is not packed and unpacked in each iteration.
//!
//! ```text
//! loop: %h = Phi %start, %next                 loop: %f = Phi (WidenHalfExactly %start), %rounded
//!       %next = NarrowToHalf %sum        →           %rounded = RoundToHalf %sum
//! ```
//!
//! Each user of the half gets `NarrowToHalfExactly %f`, which `gvn` cancels against a widening.

use super::Context;
use crate::analyse::{Dominators, Loops};
use crate::ir::{Action, Function, Op, Site, Value, Width};
use rustc_hash::FxHashSet;

/// How many values are looked at for one loop's start, which keeps the time linear.
const MAX_SOURCES: usize = 32;

pub fn run(function: &mut Function, _: &mut Context) {
    if !function.placed().any(|value| function[value].action == Action::Op(Op::NarrowToHalf)) {
        return;
    }
    let loops = Loops::new(function, &Dominators::new(function));
    let mut widened = FxHashSet::default();
    for each in &loops.all {
        let [entry, back] =
            [each.preheader, each.latch].map(|pred| function.pred_index(each.header, pred));
        for phi in function.phis(each.header) {
            let (start, next) = (function[phi].args[entry], function[phi].args[back]);
            if function[next].action != Action::Op(Op::NarrowToHalf)
                || !has_16_bits(function, start, &widened)
            {
                continue;
            }
            let sum = function[next].operand();
            for (edge, block, op, arg) in [
                (entry, each.preheader, Op::WidenHalfExactly, start),
                (back, each.latch, Op::RoundToHalf, sum),
            ] {
                function[phi].args[edge] =
                    function.append(block, Action::Op(op), &[arg], Width::W32);
            }
            widened.insert(phi);
        }
    }
    narrow_at_uses(function, &widened);
}

/// An `int` variable may start as any number, and only then take a half's bits.
fn has_16_bits(function: &Function, value: Value, widened: &FxHashSet<Value>) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match function[value].action {
            _ if seen.len() > MAX_SOURCES => return false,
            _ if widened.contains(&value) || !seen.insert(value) => {}
            Action::Phi => pending.extend(&function[value].args),
            Action::Const(..=0xffff) | Action::Param(_, _, ..=2) | Action::Op(Op::NarrowToHalf) => {
            }
            Action::Load(access) if access.bytes <= 2 => {}
            _ => return false,
        }
    }
    true
}

fn narrow_at_uses(function: &mut Function, widened: &FxHashSet<Value>) {
    let mut at_ends = Vec::new();
    for block in function.block_ids() {
        for user in std::mem::take(&mut function[block].insts) {
            for (place, arg) in function[user].args.clone().into_iter().enumerate() {
                if widened.contains(&arg) {
                    let action = Action::Op(Op::NarrowToHalfExactly);
                    let half = function.add(action, &[arg], Width::W32, Site::default());
                    function[user].args[place] = half;
                    match function[user].action {
                        Action::Phi => at_ends.push((function[block].preds[place], half)),
                        _ => function[block].insts.push(half),
                    }
                }
            }
            function[block].insts.push(user);
        }
    }
    at_ends.into_iter().for_each(|(block, half)| function[block].insts.push(half));
}

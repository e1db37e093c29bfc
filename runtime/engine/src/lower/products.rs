//! Finds products of loads, as in `sum += a[i] * b[j]`, and moves the loads next to their multiply-add
//! so that the three become one step.

use crate::analyse::Uniformity;
use crate::ir::{Action, Effect, Function, Op, Value, operands};
use rustc_hash::FxHashSet;

/// How far back a load may be. Moving it further would keep its address alive for too long.
const REACH: usize = 24;

pub fn sink_factors(function: &mut Function, uniformity: &Uniformity) -> FxHashSet<Value> {
    let uses = function.use_counts();
    let (mut factors, bundled) = (FxHashSet::default(), bundled_loads(function));
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].insts) {
            let args = function[value].args.clone();
            if let (Action::Op(Op::Fma32), &[a, b, addend]) = (function[value].action, &args[..])
                && uniformity.is_varying(addend)
            {
                for arg in [a, b]
                    .into_iter()
                    .filter(|arg| uses[arg.index()] == 1 && !bundled.contains(arg))
                {
                    let insts = function[block].insts.iter().rev().take(REACH);
                    let distance = insts
                        .take_while(|&&other| keeps_memory(function, other))
                        .position(|&other| other == arg);
                    if let Some(distance) = distance.filter(|_| is_patterned_load(function, arg)) {
                        let insts = &mut function[block].insts;
                        let position = insts.len() - 1 - distance;
                        insts[position..].rotate_left(1);
                        factors.insert(arg);
                    }
                }
            }
            function[block].insts.push(value);
        }
    }
    factors
}

/// These have to stay next to each other.
fn bundled_loads(function: &Function) -> FxHashSet<Value> {
    let mut bundled = FxHashSet::default();
    for insts in function.blocks.iter().map(|block| &block.insts) {
        for (place, &value) in insts.iter().enumerate() {
            bundled.extend(&insts[place..][..function[value].action.bundle()]);
        }
    }
    bundled
}

fn keeps_memory(function: &Function, value: Value) -> bool {
    matches!(function[value].action.effect(), Effect::Pure | Effect::Reads)
}

fn is_patterned_load(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    matches!(inst.action, Action::Memory(memory) if memory.access.bytes == 4 && !memory.access.is_volatile)
        && inst.operands::<operands::Memory>().pattern.is_present()
}

//! Dead code elimination (DCE): removes the instructions that nothing needs.
//!
//! ```text
//! %a = Load address: %p       %a = Load address: %p
//! %b = Add32 %a, 1       →    return
//! return
//! ```
//!
//! The load stays, because it may be out of bounds.

use super::Context;
use crate::ir::{Action, Effect, Function, Value, operands};

pub fn run(function: &mut Function, _: &mut Context) {
    remove(function);
}

fn is_needed(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.action {
        Action::Check(_) => function.as_constant(inst.operand()) != Some(0),
        Action::Fault(_) => {
            function.as_constant(inst.operands::<operands::Fault>().test) != Some(0)
        }
        // Any other must still check that its whole team is there.
        Action::Collective(team, _) => !team.allows_absent,
        action => !matches!(action.effect(), Effect::Pure | Effect::Pinned),
    }
}

pub fn remove(function: &mut Function) {
    let mut is_live = vec![false; function.insts.len()];
    let tests = function.blocks.iter().filter_map(|block| block.exit.test());
    let roots = function.placed().filter(|&value| is_needed(function, value));
    let mut pending: Vec<Value> = roots.chain(tests).collect();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value.index()], true) {
            pending.extend(&function[value].args);
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|value| is_live[value.index()]);
    }
}

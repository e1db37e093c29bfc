//! Removes instructions that nothing needs.

use crate::ir::{Action, Function, Value};

/// A load that nothing uses stays, because it may be out of bounds.
fn is_needed(function: &Function, value: Value) -> bool {
    use Action::*;
    let inst = &function[value];
    match inst.action {
        Op(_) | Math(_) | Offset | Phi | Part(_) | Get(_) | Pattern(_) => false,
        SpaceOf | ImageQuery(_) => false,
        Check(_) => function.as_constant(inst.args[0]) != Some(0),
        _ => true,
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

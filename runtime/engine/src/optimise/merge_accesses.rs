//! Merges the scalars of one vector access again. Four 32-bit values move as a `QUAD`, and narrow ones as
//! one word. Either is far cheaper than a strided access for each scalar.
//!
//! ```text
//! %x = Load(bytes=2) address: %p                  %w = Load(bytes=4) address: %p
//! %y = Load(bytes=2 part=2) address: %p + 2   →   %x = And32 %w, 0xffff
//!                                                 %y = UShr32 %w, 16
//! ```
//!
//! Two 32-bit values are stored as one word too. They are loaded quicker apart, by permutations or as a bundle.

use super::Context;
use crate::ir::{
    Access, Action, Block, Function, Inst, Op, Operands, QUAD, Storage, Value, Width, operands,
};

pub fn run(function: &mut Function, _: &mut Context) {
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut rest = &insts[..];
        while let Some(&first) = rest.first() {
            let Some((members, length)) = group(function, rest) else {
                function[block].insts.push(first);
                rest = &rest[1..];
                continue;
            };
            let between = rest[..length].iter().filter(|value| !members.contains(value));
            // What lies between is pure. It may feed a store, or use a load's result.
            if let Action::Load(access) = function[first].action {
                merge_loads(function, block, access, &members);
                function[block].insts.extend(between);
            } else {
                function[block].insts.extend(between);
                merge_stores(function, block, &members);
            }
            rest = &rest[length..];
        }
    }
}

/// The accesses to merge with the first instruction, and how many instructions they span.
fn group(function: &Function, insts: &[Value]) -> Option<(Vec<Value>, usize)> {
    let first = &function[insts[0]];
    let (Action::Load(access) | Action::Store(access)) = first.action else {
        return None;
    };
    let count = match access.bytes {
        4 if function[first.site].bytes == 8 && first.action == Action::Load(access) => {
            return None;
        }
        4 if function[first.site].bytes == 8 => 2,
        1 | 4 => 4,
        2 => 2,
        _ => return None,
    };
    let (root, start) = root_and_offset(function, first);
    // Private arrays are faster with one element size throughout, and constants fold one by one.
    match access.object.map(|object| function[object].storage) {
        Some(Storage::Private(..)) => return None,
        Some(Storage::Variable(_)) if root.is_none() => return None,
        _ => {}
    }
    let mut members = Vec::new();
    for (index, &value) in insts.iter().enumerate().take(256) {
        let inst = &function[value];
        if matches!(inst.action, Action::Op(_) | Action::Math(_)) {
            continue;
        }
        let step = members.len() as u32 * u32::from(access.bytes);
        let next =
            Access { part: access.part + step, is_raw: inst.action.access()?.is_raw, ..access };
        let expected = if first.action == Action::Load(access) {
            Action::Load(next)
        } else {
            Action::Store(next)
        };
        let follows = root_and_offset(function, inst) == (root, start.wrapping_add(step.into()));
        if inst.action != expected || inst.site != first.site || !follows {
            return None;
        }
        members.push(value);
        if members.len() == count {
            return Some((members, index + 1));
        }
    }
    None
}

/// The address of an access as a value, if any, plus a constant.
fn root_and_offset(function: &Function, access: &Inst) -> (Option<Value>, u64) {
    let operands::Access { address, .. } = access.operands();
    match (function[address].action, &function[address].args[..]) {
        (Action::Const(bits), _) => (None, bits),
        (Action::Op(Op::Add64), &[root, offset])
            if let Some(bits) = function.as_constant(offset) =>
        {
            (Some(root), bits)
        }
        _ => (Some(address), 0),
    }
}

fn with_constant(function: &mut Function, block: Block, op: Op, value: Value, bits: u64) -> Value {
    let constant = function.constant(bits, op.output());
    function.append(block, Action::Op(op), &[value, constant], op.output())
}

fn merged(access: Access, members: &[Value]) -> Access {
    let bytes = access.bytes * members.len() as u8;
    Access { bytes, merged_from: (bytes != QUAD).then_some(access.bytes), ..access }
}

fn merge_loads(function: &mut Function, block: Block, access: Access, members: &[Value]) {
    let merged = merged(access, members);
    let first = function[members[0]].clone();
    let whole = function.add(Action::Load(merged), &first.args, merged.width(), first.site);
    function[block].insts.push(whole);
    let bits = 8 * u64::from(access.bytes);
    for (index, &member) in members.iter().enumerate() {
        let shift = bits * index as u64;
        let (action, args) = match merged.bytes {
            QUAD => (Action::Part(index as u8), vec![whole]),
            _ => {
                let shifted = with_constant(function, block, Op::UShr32, whole, shift);
                (
                    Action::Op(Op::And32),
                    vec![shifted, function.constant((1 << bits) - 1, Width::W32)],
                )
            }
        };
        function[member].rewrite(action, &args);
        function[block].insts.push(member);
    }
}

fn merge_stores(function: &mut Function, block: Block, members: &[Value]) {
    let stored = |&member: &Value| function[member].operands::<operands::Access>().value;
    let values: Vec<Value> = members.iter().map(stored).collect();
    let first = members[0];
    let Action::Store(access) = function[first].action else {
        return;
    };
    let (merged, mut store) =
        (merged(access, members), function[first].operands::<operands::Access>());
    match (merged.bytes, &values[..]) {
        (QUAD, &[_, second, third, fourth]) => {
            store = operands::Access { second, third, fourth, ..store }
        }
        (8, halves) => {
            store.value = function.append(block, Action::Op(Op::Join), halves, Width::W64)
        }
        _ => {
            let bits = 8 * u64::from(access.bytes);
            store.value = function.constant(0, Width::W32);
            for (index, &part) in values.iter().enumerate() {
                let part = with_constant(function, block, Op::And32, part, (1 << bits) - 1);
                let part = with_constant(function, block, Op::Shl32, part, bits * index as u64);
                store.value =
                    function.append(block, Action::Op(Op::Or32), &[store.value, part], Width::W32);
            }
        }
    }
    function[first].rewrite(Action::Store(merged), &store.args());
    function[block].insts.push(first);
}

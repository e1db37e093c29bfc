//! Brings together loads of neighbouring words whose lanes are far apart, such as a struct's fields or
//! the start of a work-item's own segment. Each lane's 16 bytes can then be read at once.
//!
//! ```text
//! %a = Memory addend: 0, index: %i             %a = Memory(bundle=2) addend: 0, index: %i
//! %s = FMul32 %a, %a                      →    %b = Memory addend: 1, index: %i
//! %b = Memory addend: 1, index: %i             %s = FMul32 %a, %a
//! ```
//!
//! Each load stays an instruction of its own, and runs as one if the bundle is out of bounds.

use super::Context;
use crate::analyse::Dominators;
use crate::ir::{
    Action, BatchValue, Effect, Function, Object, Op::*, QUAD, Transfer, Value, Width, operands,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a load may move. Moving it further would keep its result alive for too long.
const REACH: usize = 64;
/// Lanes up to this many bytes apart are quicker to load with a permutation.
const NEAR: u64 = 8;

/// What the loads of a bundle have in common: an object, a pattern, and the parts of their base and of
/// their addend that are not constant.
type Key = (Object, Value, Option<Value>, Option<Value>, bool);

pub fn run(function: &mut Function, _: &mut Context) {
    let strides = strides(function);
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut moved = FxHashSet::default();
        for (place, &first) in insts.iter().enumerate() {
            if moved.contains(&first) {
                continue;
            }
            function[block].insts.push(first);
            let Some((key, start)) = position(function, first, &strides) else { continue };
            let keeps_memory = |value: &&Value| {
                matches!(function[**value].action.effect(), Effect::Pure | Effect::Reads)
            };
            let later = insts[place + 1..].iter().take(REACH).take_while(keeps_memory);
            let neighbours: FxHashMap<u64, Value> = later
                .filter(|value| !moved.contains(*value) && shares_a_term(function, first, **value))
                .filter_map(|&value| {
                    position(function, value, &strides)
                        .filter(|it| it.0 == key)
                        .map(|it| (it.1, value))
                })
                .collect();
            let offsets = (1..4).map(|word| start.wrapping_add(4 * word));
            let members: Vec<Value> =
                offsets.map_while(|offset| neighbours.get(&offset).copied()).collect();
            if let (1.., Action::Memory(op)) = (members.len(), &mut function[first].action) {
                op.bundle = 1 + members.len() as u8;
            }
            let mut addresses = Vec::new();
            for &member in &members {
                // Their constant parts make the only instructions that a member may still be waiting for.
                let operands::Memory { base, addend, .. } = function[member].operands();
                let is_later =
                    |value: &Value| insts[place + 1..].iter().take(REACH).any(|it| it == value);
                addresses.extend(
                    [base, addend].into_iter().filter(is_later).filter(|&it| moved.insert(it)),
                );
            }
            let placed = &mut function[block].insts;
            placed.splice(placed.len() - 1..placed.len() - 1, addresses);
            placed.extend(&members);
            moved.extend(members);
        }
    }
}

/// Whether the instruction is an access with the first one's base or its addend. The addend wraps with
/// the index, so a difference in it cannot make up for one in the base.
fn shares_a_term(function: &Function, first: Value, other: Value) -> bool {
    matches!(function[other].action, Action::Memory(_)) && {
        let [a, b] = [first, other].map(|it| function[it].operands::<operands::Memory>());
        a.base == b.base || a.addend == b.addend
    }
}

/// For a load that can join a bundle: its key, and the constant part of its address.
fn position(function: &Function, load: Value, strides: &[Option<u64>]) -> Option<(Key, u64)> {
    let Action::Memory(op) = function[load].action else { return None };
    let operands::Memory { base, addend, index, pattern, .. } = function[load].operands();
    let is_word =
        op.transfer == Transfer::Load && op.access.bytes == QUAD / 4 && !op.access.is_volatile;
    let stride = strides[index.index()].map(|stride| stride.saturating_mul(op.scale.into()));
    if !is_word || !pattern.is_present() || stride.is_some_and(|bytes| bytes <= NEAR) {
        return None;
    }
    let [(base, bytes), (addend, elements)] = [base, addend].map(|value| split(function, value));
    let start = bytes.wrapping_add(elements.wrapping_mul(op.scale.into()));
    Some(((op.access.object?, pattern, base, addend, op.is_signed), start))
}

/// A value as the sum of another, if any, and a constant.
fn split(function: &Function, value: Value) -> (Option<Value>, u64) {
    let extended =
        |bits: u64| if function[value].width == Width::W32 { bits as i32 as u64 } else { bits };
    match (function[value].action, &function[value].args[..]) {
        (Action::Const(bits), _) => (None, extended(bits)),
        (Action::Op(Add32 | Add64), &[root, offset])
            if let Some(bits) = function.as_constant(offset) =>
        {
            (Some(root), extended(bits))
        }
        _ => (Some(value), 0),
    }
}

/// For each value, about how far it moves from a work-item to the next in x; `None` if that is unknown.
fn strides(function: &Function) -> Vec<Option<u64>> {
    let is_x = |action| {
        matches!(action, Action::Batch(BatchValue::LocalId(0) | BatchValue::ItemDistance(0)))
    };
    let mut strides: Vec<_> =
        function.insts.iter().map(|inst| Some(is_x(inst.action).into())).collect();
    for block in Dominators::reverse_postorder(function) {
        for &value in &function[block].insts {
            let inst = &function[value];
            let widest = inst
                .args
                .iter()
                .try_fold(0, |widest: u64, arg| Some(widest.max(strides[arg.index()]?)));
            let constant = inst.args.get(1).and_then(|&arg| function.as_constant(arg));
            strides[value.index()] = match (inst.action, constant) {
                _ if widest == Some(0) => widest,
                (Action::Op(Mul32 | Mul64), Some(factor)) => {
                    widest.map(|it| it.saturating_mul(factor))
                }
                (Action::Op(Shl32 | Shl64), Some(count)) => {
                    widest.map(|it| it.saturating_mul(1 << (count % 64)))
                }
                (Action::Op(Mul32 | Mul64 | Shl32 | Shl64) | Action::Memory(_), _) => None,
                _ => widest,
            };
        }
    }
    strides
}

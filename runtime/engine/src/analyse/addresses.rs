//! What is known of split addresses before they run: how far apart lanes are, and how far apart two accesses.

use super::Dominators;
use crate::ir::{Action, BatchValue, Distance, Function, Op::*, Transfer, Value, operands};
use crate::variant::Variant;

/// For each value, about how far it moves from a lane to the next; `None` if that is unknown.
pub struct Strides(Vec<Option<u64>>);

impl Strides {
    pub fn new(function: &Function, variant: &Variant) -> Self {
        let along = u8::from(variant.is_along_y);
        let ids = [BatchValue::LocalId(along), BatchValue::ItemDistance(along)].map(Action::Batch);
        let mut strides: Vec<_> =
            function.insts.iter().map(|inst| Some(ids.contains(&inst.action).into())).collect();
        for block in Dominators::reverse_postorder(function) {
            for &value in &function[block].insts {
                let inst = &function[value];
                let widest = |args: &[Value]| {
                    args.iter().try_fold(0, |most: u64, arg| Some(most.max(strides[arg.index()]?)))
                };
                // For a product, with or without an addend.
                let scaled = |factor: Option<u64>| {
                    let (product, addend) = (widest(&inst.args[..2])?, widest(&inst.args[2..])?);
                    Some(addend.max(if product == 0 { 0 } else { product.saturating_mul(factor?) }))
                };
                let constant = inst.args.get(1).and_then(|&arg| function.as_constant(arg));
                strides[value.index()] = match inst.action {
                    Action::Op(Mul32 | Mul64 | MulAdd32 | MulAdd64) => scaled(constant),
                    Action::Op(Shl32 | Shl64 | ShlAdd32) => {
                        scaled(constant.map(|count| 1 << (count % 64)))
                    }
                    Action::Memory(_) => widest(&inst.args).filter(|&stride| stride == 0),
                    _ => widest(&inst.args),
                };
            }
        }
        Strides(strides)
    }

    /// About how many bytes apart the lanes of an access are.
    pub fn of(&self, function: &Function, access: Value) -> Option<u64> {
        let Action::Memory(op) = function[access].action else { return None };
        let operands::Memory { index, .. } = function[access].operands();
        Some(self.0[index.index()]?.saturating_mul(op.scale.into()))
    }

    /// Whether the lanes of an access are known to be at most this many bytes apart.
    pub fn are_within(&self, function: &Function, access: Value, bytes: u64) -> bool {
        self.of(function, access).is_some_and(|stride| stride <= bytes)
    }
}

/// The direction and the size of a load or a store that has a pattern and a known object, and may be moved.
pub fn plain_access(function: &Function, value: Value) -> Option<(Transfer, usize)> {
    let Action::Memory(op) = function[value].action else { return None };
    let operands::Memory { pattern, .. } = function[value].operands();
    let is_plain = !op.transfer.is_atomic() && !op.access.is_volatile;
    (is_plain && op.access.object.is_some() && pattern.is_present())
        .then_some((op.transfer, op.access.bytes.into()))
}

pub fn is_plain_load(function: &Function, value: Value, bytes: usize) -> bool {
    plain_access(function, value) == Some((Transfer::Load, bytes))
}

/// For two accesses with a pattern that differ only in their displacements, of which none of the second's is less.
pub fn distance(function: &Function, first: Value, second: Value) -> Option<Distance> {
    let (Action::Memory(from), Action::Memory(to)) =
        (function[first].action, function[second].action)
    else {
        return None;
    };
    let [a, b] = [first, second].map(|load| function[load].operands::<operands::Memory>());
    let is_alike = (a.base, a.addend, a.pattern) == (b.base, b.addend, b.pattern)
        && (from.access.object, from.is_signed) == (to.access.object, to.is_signed);
    let beyond = |from: i32, to: i32| u32::try_from(to.checked_sub(from)?).ok();
    let indices = beyond(from.index_displacement, to.index_displacement).filter(|_| is_alike)?;
    let bytes = beyond(from.displacement, to.displacement)?;
    Some(Distance { indices, bytes: bytes.checked_add(indices.checked_mul(from.scale)?)? })
}

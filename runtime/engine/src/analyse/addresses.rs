//! What is known of split addresses before they run: how far apart lanes are, and how far apart two loads.

use super::Dominators;
use crate::ir::{Action, BatchValue, Distance, Function, Op::*, Transfer, Value, operands};

/// For each value, about how far it moves from a work-item to the next in x; `None` if that is unknown.
pub struct Strides(Vec<Option<u64>>);

impl Strides {
    pub fn new(function: &Function) -> Self {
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
                    (Action::Op(Mul32 | Mul64 | MulAdd32 | MulAdd64), Some(factor)) => {
                        widest.map(|it| it.saturating_mul(factor))
                    }
                    (Action::Op(Shl32 | Shl64 | ShlAdd32), Some(count)) => {
                        widest.map(|it| it.saturating_mul(1 << (count % 64)))
                    }
                    (Action::Op(Mul32 | Mul64 | MulAdd32 | MulAdd64 | Shl32 | Shl64), _) => None,
                    (Action::Memory(_), _) => None,
                    _ => widest,
                };
            }
        }
        Strides(strides)
    }

    /// Whether the lanes of an access are known to be at most this many bytes apart.
    pub fn are_within(&self, function: &Function, access: Value, bytes: u64) -> bool {
        let Action::Memory(op) = function[access].action else { return false };
        let operands::Memory { index, .. } = function[access].operands();
        self.0[index.index()].is_some_and(|stride| stride.saturating_mul(op.scale.into()) <= bytes)
    }
}

/// Whether the value is a load of this size, with a pattern and a known object, that may be moved.
pub fn is_plain_load(function: &Function, value: Value, bytes: usize) -> bool {
    let Action::Memory(op) = function[value].action else { return false };
    let operands::Memory { pattern, .. } = function[value].operands();
    let is_plain = op.transfer == Transfer::Load && !op.access.is_volatile;
    is_plain
        && usize::from(op.access.bytes) == bytes
        && op.access.object.is_some()
        && pattern.is_present()
}

/// For two plain loads that differ only in their displacements, of which none of the second's is less.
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

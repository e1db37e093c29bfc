//! Fuses an operation with the only user of its result, which saves a pass over the lanes.
//!
//! ```text
//! %p = Mul32 %a, %b
//! %s = Add32 %p, %c     →    %s = MulAdd32 %a, %b, %c
//! ```

use super::Context;
use crate::analyse::{Dominators, Loops, Uniformity};
use crate::ir::{Action, Function, Op, Op::*, Value, Width};

/// Each row is `(outer, inner, fused)`: both `outer(inner(a, b), c)` and `outer(c, inner(a, b))`
/// become `fused(a, b, c)`.
const COMMUTING: &[(Op, Op, Op)] = &[
    (Add32, Mul32, MulAdd32),
    (Add32, Add32, AddAdd32),
    (Add32, Shl32, ShlAdd32),
    (Xor32, Xor32, XorXor32),
    (Xor32, And32, AndXor32),
    (Xor32, Shl32, ShlXor32),
    (Xor32, UShr32, UShrXor32),
    (Xor32, RotateLeft32, RotateXor32),
    (And32, UShr32, UShrAnd32),
    (Or32, Shl32, ShlOr32),
    (Mul32, Xor32, XorMul32),
    (Add64, Mul64, MulAdd64),
    (Xor64, Shl64, ShlXor64),
    (Xor64, UShr64, UShrXor64),
    (FAdd64, FAdd64, FAddAdd64),
    (FMul64, FMul64, FMulMul64),
    (SMin32, SMax32, SClamp32),
    (SMin32, Add32, AddSMin32),
    (SMax32, Add32, AddSMax32),
    (And32, SLt32, SLtAnd32),
    (FAdd32, FAdd32, FAddAdd32),
    (FMul32, FMul32, FMulMul32),
    (FMul32, FAdd32, FAddMul32),
    (FMul32, FSub32, FSubMul32),
];

pub fn run(function: &mut Function, context: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    let uniformity = Uniformity::new(function, &loops, &context.variant());
    let (uses, homes) = (function.use_counts(), function.homes());
    for value in function.placed().collect::<Vec<_>>() {
        widen_product(function, value);
        let inner = |arg: Value| {
            let Action::Op(op) = function[arg].action else {
                return None;
            };
            let is_only_use = uses[arg.index()] == 1 && homes[arg.index()] == homes[value.index()];
            let is_alike = uniformity.is_varying(arg) == uniformity.is_varying(value);
            (is_only_use && is_alike).then_some((op, &function[arg].args[..]))
        };
        let negated = |arg: Value| match inner(arg)? {
            (op @ (Xor32 | Xor64), &[positive, sign]) => {
                let sign_bit = op.output().ones() / 2 + 1;
                (function.as_constant(sign) == Some(sign_bit)).then_some(positive)
            }
            _ => None,
        };
        let Action::Op(outer) = function[value].action else {
            continue;
        };
        let fused = match (outer, &function[value].args[..]) {
            (Fma32 | Fma64, &[a, b, c]) => {
                let width = outer.output() as usize;
                let (minus_product, minus_addend) =
                    ([NegatedFma32, NegatedFma64][width], [Fms32, Fms64][width]);
                (negated(a).map(|a| (minus_product, [a, b, c])))
                    .or(negated(b).map(|b| (minus_product, [a, b, c])))
                    .or(negated(c).map(|c| (minus_addend, [a, b, c])))
            }
            (Truncate, &[wide]) if let Some((UShr64, &[a, count])) = inner(wide) => {
                match inner(a) {
                    Some((MulWide, &[x, y])) if function.as_constant(count) == Some(32) => {
                        Some((UMulHigh32, [x, y, y]))
                    }
                    _ => Some((UShrTruncate, [a, count, count])),
                }
            }
            (_, &[left, right]) => {
                [(left, right), (right, left)].into_iter().find_map(|(first, c)| {
                    let (op, &[a, b]) = inner(first)? else {
                        return None;
                    };
                    let row = COMMUTING.iter().find(|row| (row.0, row.1) == (outer, op))?;
                    Some((row.2, [a, b, c]))
                })
            }
            _ => None,
        };
        if let Some((op, args)) = fused {
            function[value].rewrite(Action::Op(op), &args[..op.inputs().len()]);
        }
    }
}

/// A 64-bit product of 32-bit numbers is one SIMD multiplication, where any other is three.
fn widen_product(function: &mut Function, value: Value) {
    let (Action::Op(Mul64), &[a, b]) = (function[value].action, &function[value].args[..]) else {
        return;
    };
    let low_halves = [a, b].map(|wide| match function[wide].action {
        Action::Op(ZeroExtend) => Some(function[wide].operand()),
        Action::Const(bits @ ..=0xffff_ffff) => Some(function.constant(bits, Width::W32)),
        _ => None,
    });
    if let [Some(a), Some(b)] = low_halves {
        function[value].rewrite(Action::Op(MulWide), &[a, b]);
    }
}

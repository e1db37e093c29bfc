//! The core arithmetic, bit, logical and comparison instructions.

use super::rule::{Class::*, Formula::*, Rule};
use super::{Operation, Translator, library, one, unsupported};
use crate::spirv::Result;
use crate::spirv::scalar::{HALF, INT, Num, Nums, Scalar};
use spirv::Op;

impl<'c> Translator<'c> {
    pub(super) fn arithmetic(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let rest = operation.rest;
        match rest.op {
            Op::Any | Op::All => {
                // clang's own SPIR-V back end passes integers here, not booleans. As in OpenCL C's
                // `any` and `all`, the top bit counts.
                let truth = |x: Num<'c>| {
                    if x.ty == Scalar::Bool { x } else { x.has_top_bit() }
                };
                let parts = self.components(rest, 0)?.into_iter().map(truth);
                let join = |a, b| if rest.op == Op::Any { a | b } else { a & b };
                Ok(parts.reduce(join).into_iter().collect())
            }
            Op::Dot => {
                let [a, b] = self.float_vectors(rest)?;
                one(library::dot(&a, &b).narrowed(operation.ty.component()?))
            }
            Op::BitCount => {
                let result = operation.ty.component()?;
                self.each(Unsigned, rest, 1, &|x| x[0].count_ones().resize(result))
            }
            op => {
                let Some(low) = rule(op) else {
                    return unsupported();
                };
                let mut parts = self.apply(low, rest)?;
                if let Some(high) = second_member(op) {
                    parts.extend(self.apply(high, rest)?);
                }
                Ok(parts)
            }
        }
    }
}

fn rule(op: Op) -> Option<Rule> {
    Some(match op {
        Op::SNegate => (Signed, One(|a| -a)),
        Op::IAdd | Op::IAddCarry => (Unsigned, Two(|a, b| a + b)),
        Op::ISub | Op::ISubBorrow => (Unsigned, Two(|a, b| a - b)),
        Op::IMul | Op::UMulExtended | Op::SMulExtended => (Unsigned, Two(|a, b| a * b)),
        Op::UDiv => (Unsigned, Two(|a, b| a / b)),
        Op::SDiv => (Signed, Two(|a, b| a / b)),
        Op::UMod => (Unsigned, Two(|a, b| a % b)),
        Op::SRem => (Signed, Two(|a, b| a % b)),
        Op::SMod => (Signed, Two(modulo)),

        Op::FNegate => (Float, One(|a| -a)),
        Op::FAdd => (Float, Two(|a, b| a + b)),
        Op::FSub => (Float, Two(|a, b| a - b)),
        Op::FMul | Op::VectorTimesScalar => (Float, Two(|a, b| a * b)),
        Op::FDiv => (Float, Two(|a, b| a / b)),
        Op::FRem => (Float, Two(|a, b| a % b)),
        Op::FMod => (Float, Two(|a, b| modulo(a, b).copy_sign(b))),

        Op::ShiftLeftLogical => (Unsigned, Two(|a, b| a.shift_left(b))),
        Op::ShiftRightLogical => (Unsigned, Two(|a, b| a.shift_right(b))),
        Op::ShiftRightArithmetic => (Signed, Two(|a, b| a.shift_right(b))),
        Op::BitwiseAnd | Op::LogicalAnd => (Any, Two(|a, b| a & b)),
        Op::BitwiseOr | Op::LogicalOr => (Any, Two(|a, b| a | b)),
        Op::BitwiseXor | Op::LogicalNotEqual => (Any, Two(|a, b| a ^ b)),
        Op::Not | Op::LogicalNot => (Any, One(|a| !a)),
        Op::BitReverse => (Unsigned, One(|a| a.reverse_bits())),
        Op::BitFieldUExtract => (Unsigned, Three(extract_field)),
        Op::BitFieldSExtract => (Signed, Three(extract_field)),
        Op::BitFieldInsert => (Unsigned, Four(insert_field)),

        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Any, Two(|a, b| a.eq(b))),
        Op::INotEqual | Op::PtrNotEqual => (Any, Two(|a, b| a.ne(b))),
        Op::ULessThan => (Unsigned, Two(|a, b| a.lt(b))),
        Op::SLessThan => (Signed, Two(|a, b| a.lt(b))),
        Op::ULessThanEqual => (Unsigned, Two(|a, b| a.le(b))),
        Op::SLessThanEqual => (Signed, Two(|a, b| a.le(b))),
        Op::UGreaterThan => (Unsigned, Two(|a, b| b.lt(a))),
        Op::SGreaterThan => (Signed, Two(|a, b| b.lt(a))),
        Op::UGreaterThanEqual => (Unsigned, Two(|a, b| b.le(a))),
        Op::SGreaterThanEqual => (Signed, Two(|a, b| b.le(a))),

        Op::FOrdEqual => (Float, Two(|a, b| a.eq(b))),
        Op::FUnordNotEqual => (Float, Two(|a, b| a.ne(b))),
        Op::FOrdNotEqual | Op::LessOrGreater => (Float, Two(|a, b| a.lt(b) | b.lt(a))),
        Op::FUnordEqual => (Float, Two(|a, b| !(a.lt(b) | b.lt(a)))),
        Op::FOrdLessThan => (Float, Two(|a, b| a.lt(b))),
        Op::FOrdLessThanEqual => (Float, Two(|a, b| a.le(b))),
        Op::FOrdGreaterThan => (Float, Two(|a, b| b.lt(a))),
        Op::FOrdGreaterThanEqual => (Float, Two(|a, b| b.le(a))),
        Op::FUnordLessThan => (Float, Two(|a, b| !b.le(a))),
        Op::FUnordLessThanEqual => (Float, Two(|a, b| !b.lt(a))),
        Op::FUnordGreaterThan => (Float, Two(|a, b| !a.le(b))),
        Op::FUnordGreaterThanEqual => (Float, Two(|a, b| !a.lt(b))),
        Op::Ordered => (Float, Two(|a, b| a.eq(a) & b.eq(b))),
        Op::Unordered => (Float, Two(|a, b| a.is_nan() | b.is_nan())),

        Op::IsNan => (Float, One(|a| a.is_nan())),
        Op::IsInf => (Float, One(|a| a.is_infinite())),
        Op::IsFinite => (Float, One(|a| a.abs().lt(a.highest()))),
        Op::IsNormal => (Float, One(is_normal)),
        Op::SignBitSet => (Float, One(|a| a.has_top_bit())),
        _ => return None,
    })
}

/// The rule for the second member of a two-member result: the carry, the borrow or the upper half.
fn second_member(op: Op) -> Option<Rule> {
    Some(match op {
        Op::IAddCarry => (Unsigned, Two(|a, b| (a + b).lt(a).select(a.like(1), a.like(0)))),
        Op::ISubBorrow => (Unsigned, Two(|a, b| a.lt(b).select(a.like(1), a.like(0)))),
        Op::UMulExtended => (Unsigned, Two(|a, b| a.mul_high(b))),
        Op::SMulExtended => (Signed, Two(|a, b| a.mul_high(b))),
        _ => return None,
    })
}

/// The remainder with the divisor's sign.
fn modulo<'c>(a: Num<'c>, b: Num<'c>) -> Num<'c> {
    let remainder = a % b;
    let is_opposite = remainder.ne(a.like(0)) & (remainder ^ b).has_top_bit();
    is_opposite.select(remainder + b, remainder)
}

fn is_normal(x: Num<'_>) -> Num<'_> {
    let least = match x.ty {
        HALF => x.like(0x400),
        Scalar::Float(32) => x.real(f32::MIN_POSITIVE.into()),
        _ => x.real(f64::MIN_POSITIVE),
    };
    least.le(x.abs()) & x.abs().lt(x.highest())
}

fn extract_field<'c>(base: Num<'c>, offset: Num<'c>, count: Num<'c>) -> Num<'c> {
    let [offset, count] = [offset, count].map(|number| number.unsigned().resize(INT));
    let spare = count.like(base.ty.bits().into()) - count;
    let field = base.shift_left(spare - offset).shift_right(spare);
    count.eq(count.like(0)).select(base.like(0), field)
}

fn insert_field([base, insert, offset, count]: [Num<'_>; 4]) -> Num<'_> {
    let mask = extract_field(base.highest(), count.like(0), count).shift_left(offset);
    mask.blend(insert.shift_left(offset), base)
}

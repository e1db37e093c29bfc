//! The integer functions.

use super::Std;
use crate::spirv::scalar::{Num, Scalar};
use crate::spirv::translate::rule::{Class::*, Formula::*, Rule};

pub fn rule(function: Std) -> Option<Rule> {
    use Std::*;
    let formula = match function {
        bitselect => return Some((Any, Three(|a, b, c| c.blend(b, a)))),
        s_abs => One(|a| a.abs()),
        u_abs => One(|a| a),
        s_abs_diff | u_abs_diff => Two(|a, b| a.max(b) - a.min(b)),
        s_add_sat | u_add_sat => Two(saturating_add),
        s_sub_sat => Two(|a, b| saturated(a - b, a, a ^ b)),
        u_sub_sat => Two(|a, b| a - a.min(b)),
        s_hadd | u_hadd => Two(|a, b| (a & b) + ((a ^ b) >> 1)),
        s_rhadd | u_rhadd => Two(|a, b| (a | b) - ((a ^ b) >> 1)),
        s_clamp | u_clamp => Three(|x, low, high| x.clamp(low, high)),
        s_max | u_max => Two(|a, b| a.max(b)),
        s_min | u_min => Two(|a, b| a.min(b)),
        s_mul_hi | u_mul_hi => Two(|a, b| a.mul_high(b)),
        s_mad_hi | u_mad_hi => Three(|a, b, c| a.mul_high(b) + c),
        s_mad_sat | u_mad_sat => Three(saturating_multiply_add),
        // The result for operands over 24 bits is the device's choice, and a plain product is
        // fastest.
        s_mul24 | u_mul24 => Two(|a, b| a * b),
        s_mad24 | u_mad24 => Three(|a, b, c| a * b + c),
        s_upsample | u_upsample => Two(upsample),
        clz => One(|a| a.leading_zeros()),
        ctz => One(|a| a.trailing_zeros()),
        popcount => One(|a| a.count_ones()),
        rotate => Two(|a, count| a.rotate_left(count)),
        _ => return None,
    };
    let is_signed = matches!(
        function,
        s_abs
            | s_abs_diff
            | s_add_sat
            | s_sub_sat
            | s_hadd
            | s_rhadd
            | s_clamp
            | s_max
            | s_min
            | s_mul_hi
            | s_mad_hi
            | s_mad_sat
    );
    Some((if is_signed { Signed } else { Unsigned }, formula))
}

pub fn saturating_add<'c>(a: Num<'c>, b: Num<'c>) -> Num<'c> {
    if a.is_signed { saturated(a + b, a, !(a ^ b)) } else { a + b.min(!a) }
}

/// Clamps a signed sum or difference that overflowed. It did if the operands' signs allowed it (the
/// top bit of `at_risk`) and the result's sign differs from the first operand's.
fn saturated<'c>(wrapped: Num<'c>, first: Num<'c>, at_risk: Num<'c>) -> Num<'c> {
    let overflows = (at_risk & (wrapped ^ first)).has_top_bit();
    overflows.select(limit_toward(first), wrapped)
}

fn limit_toward(sign: Num<'_>) -> Num<'_> {
    sign.has_top_bit().select(sign.lowest(), sign.highest())
}

fn saturating_multiply_add<'c>(a: Num<'c>, b: Num<'c>, c: Num<'c>) -> Num<'c> {
    let low = a * b + c;
    let high = a.mul_high(b) + low.unsigned().lt(c).select(a.like(1), a.like(0));
    if !a.is_signed {
        return high.eq(a.like(0)).select(low, a.highest());
    }
    let top = a.ty.bits() - 1;
    let high = high + (c >> top);
    high.eq(low >> top).select(low, limit_toward(high))
}

fn upsample<'c>(high: Num<'c>, low: Num<'c>) -> Num<'c> {
    let bits = high.ty.bits();
    let ty = Scalar::Int((2 * bits).min(64));
    high.resize(ty) << bits | low.expect(high.ty).resize(ty)
}

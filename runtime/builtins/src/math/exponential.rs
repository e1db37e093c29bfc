//! Exponentials, and the hyperbolic functions made of them.

use super::coefficients::{EXP, EXP2, EXP10, LN_2, LOG10_2, SINH};
use super::float::Float;
use std::f64::consts;

/// Limits `x` to where `2^(x / unit)` has just overflowed, or rounded to zero.
#[inline(always)]
pub fn within_range<F: Float>(x: F, unit: f64) -> F {
    let high = f64::from(F::MAX_EXPONENT + 3);
    let low = -high - f64::from(F::FRACTION_BITS);
    x.at_least(F::of(low * unit)).at_most(F::of(high * unit))
}

/// Range reduction: returns `n`, tagged (see `Float::ROUNDER`), and a small `q` with
/// `e^x = 2^n (1 + q)`.
#[inline(always)]
pub fn exp_parts<F: Float>(x: F) -> (F, F) {
    let (tagged, count) = x.round_product(F::of(consts::LOG2_E));
    let r = x.reduce(count, &LN_2);
    (tagged, (r * r).fma(r.polynomial(&EXP), r))
}

#[inline(always)]
pub fn exp<F: Float>(x: F) -> F {
    let (tagged, excess) = exp_parts(within_range(x, consts::LN_2));
    (F::ONE + excess).scale(tagged)
}

/// Range reduction: returns a tagged `n` and an `m` near 1 with `2^x = 2^n m`, using one of the
/// `EXP2` polynomials.
#[inline(always)]
pub fn exp2_parts<F: Float>(x: F, terms: &[F]) -> (F, F) {
    let (tagged, count) = x.round_product(F::ONE);
    let r = x - count;
    (tagged, r.fma(r.series(terms), F::ONE))
}

#[inline(always)]
pub fn exp2<F: Float>(x: F) -> F {
    let (tagged, mantissa) = exp2_parts(within_range(x, 1.0), F::pick(&EXP2));
    mantissa.scale(tagged)
}

#[inline(always)]
pub fn exp10<F: Float>(x: F) -> F {
    let x = within_range(x, consts::LOG10_2);
    let (tagged, count) = x.round_product(F::of(consts::LOG2_10));
    let r = x.reduce(count, &LOG10_2);
    r.fma(r.polynomial(&EXP10), F::ONE).scale(tagged)
}

#[inline(always)]
pub fn expm1<F: Float>(x: F) -> F {
    let (tagged, excess) = exp_parts(x.at_least(F::of(-40.0)).at_most(F::either(89.0, 710.0)));
    // Halved, because the largest power of two overflows where the result does not.
    let half_power = (tagged - F::ONE).power_of_two();
    let result = F::TWO * half_power.fma(excess, half_power - F::HALF);
    if tagged == F::ROUNDER { excess } else { result }.copysign(x)
}

/// `e^|x| / 2` and `e^-|x| / 2`.
#[inline(always)]
fn half_exponentials<F: Float>(x: F) -> (F, F) {
    let (tagged, excess) = exp_parts(x.abs().at_most(F::either(90.0, 711.0)));
    let rising = excess.fma(F::HALF, F::HALF).scale(tagged);
    (rising, F::of(0.25) / rising)
}

#[inline(always)]
pub fn sinh<F: Float>(x: F) -> F {
    let (rising, falling) = half_exponentials(x);
    let square = x * x;
    let near_zero = (x * square).fma(square.polynomial(&SINH), x);
    if square < F::ONE { near_zero } else { rising - falling }.copysign(x)
}

#[inline(always)]
pub fn cosh<F: Float>(x: F) -> F {
    let (rising, falling) = half_exponentials(x);
    rising + falling
}

#[inline(always)]
pub fn tanh<F: Float>(x: F) -> F {
    let (tagged, excess) = exp_parts(F::TWO * x.abs().at_most(F::of(20.0)));
    let power = tagged.power_of_two();
    let expm1 = power.fma(excess, power - F::ONE);
    (expm1 / (expm1 + F::TWO)).copysign(x)
}

//! The `native_` functions: about 21 bits, and less at the ends of the range.

use super::coefficients::{NATIVE_EXP2, NATIVE_LOG2};
use super::exponential::exp2_parts;
use super::float::Float;
use super::logarithm::with_edges;
use std::f32::consts::FRAC_1_SQRT_2;

#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    // At these limits the power's bits are those of zero and of infinity.
    let (tagged, mantissa) = exp2_parts(x.at_least(-127.0).at_most(128.0), NATIVE_EXP2);
    mantissa * tagged.power_of_two()
}

#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let (mantissa, exponent) = x.split_normal(FRAC_1_SQRT_2);
    let excess = mantissa - 1.0;
    with_edges(x, excess.fma(excess.series(NATIVE_LOG2), exponent))
}

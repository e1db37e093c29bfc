//! The error functions, and the sign of the gamma function.

use super::coefficients::{ERF, ERF_TAIL, ERFC, EXP2};
use super::exponential::{exp_parts, exp2_parts};
use super::float::Float;

#[inline(always)]
pub fn erf<F: Float>(x: F) -> F {
    let square = x * x;
    let beyond_one = x.abs().at_most(F::either(4.0, 6.0)) - F::ONE;
    let (tagged, mantissa) = exp2_parts(beyond_one.polynomial(&ERF_TAIL), F::pick(&EXP2));
    let far = mantissa.fma(-tagged.power_of_two(), F::ONE).copysign(x);
    if square < F::ONE { x * square.polynomial(&ERF) } else { far }
}

#[inline(always)]
pub fn erfc<F: Float>(x: F) -> F {
    let (a, centre) = (x.abs().at_most(F::either(10.1, 27.3)), F::of(3.0));
    let inverse = F::ONE / (a + centre);
    let scaled = ((a - centre) * inverse).polynomial(&ERFC) * (centre * inverse);
    let square = a * a;
    let (tagged, excess) = exp_parts(-square);
    let product = scaled.fma(excess, scaled);
    // Corrects for the rounding error of the square, which the exponential would magnify.
    let tail = product.fma(a.fma(-a, square), product).scale(tagged);
    let tail = if a < F::two_to(-F::FRACTION_BITS - 3) { F::ONE } else { tail.at_most(F::ONE) };
    if x < F::ZERO { F::TWO - tail } else { tail }
}

/// Zero at the poles, and for NaN.
#[inline(always)]
pub fn gamma_sign<F: Float>(x: F) -> i32 {
    let half = x.floor() * F::HALF;
    let between_poles = if half == half.floor() { 1 } else { -1 };
    let negative = if x > x.floor() { between_poles } else { 0 };
    if x > F::ZERO { 1 } else { negative }
}

//! Functions whose results are exact: `frexp`, `ilogb`, `nextafter`, `fmod` and their like.

use super::convert::half_to_float;
use super::float::Float;

#[inline(always)]
pub fn modf<F: Float>(x: F) -> F {
    if x.abs() == F::INFINITY { F::ZERO } else { x - x.trunc() }.copysign(x)
}

#[inline(always)]
pub fn fract<F: Float>(x: F) -> F {
    let part = (x - x.floor()).at_most(F::ONE.step(false));
    if (x.abs() == F::INFINITY) | (x == F::ZERO) { F::ZERO.copysign(x) } else { part }
}

#[inline(always)]
pub fn frexp<F: Float>(x: F) -> (F, i32) {
    let (mantissa, exponent) = x.abs().split(F::HALF);
    let usual = (mantissa.copysign(x), (exponent + F::ROUNDER).untag());
    if x.abs().is_positive_finite() { usual } else { (x, 0) }
}

#[inline(always)]
pub fn ldexp<F: Float>(x: F, n: i32) -> F {
    let (mantissa, exponent) = x.abs().split(F::ONE);
    let limit = F::of_integer(F::MAX_EXPONENT + F::FRACTION_BITS + 2);
    let exponent = (exponent + F::of_integer(n)).at_least(-limit).at_most(limit);
    let scaled = mantissa.scale(exponent + F::ROUNDER).copysign(x);
    if x.abs().is_positive_finite() { scaled } else { x }
}

#[inline(always)]
pub fn logb<F: Float>(x: F) -> F {
    super::logarithm::with_edges(x.abs(), x.abs().split(F::ONE).1)
}

/// OpenCL C's `FP_ILOGB0` is `INT_MIN`, and `FP_ILOGBNAN` is `INT_MAX`.
#[inline(always)]
pub fn ilogb<F: Float>(x: F) -> i32 {
    let edge = if x == F::ZERO { i32::MIN } else { i32::MAX };
    if x.abs().is_positive_finite() { frexp(x).1 - 1 } else { edge }
}

#[inline(always)]
pub fn nextafter<F: Float>(x: F, y: F) -> F {
    let next = x.step((x < y) == (x > F::ZERO));
    let next = if x == F::ZERO { F::ZERO.step(true).copysign(y) } else { next };
    let next = if x == y { y } else { next };
    if x.is_nan() | y.is_nan() { F::NAN } else { next }
}

#[inline(always)]
pub fn nextafter16(x: u32, y: u32) -> u32 {
    let (from, to) = (half_to_float(x), half_to_float(y));
    let step = if (from < to) == (from > 0.0) { 1 } else { -1 };
    let next = if from == 0.0 { y & 0x8000 | 1 } else { x.wrapping_add_signed(step) };
    let next = if from == to { y } else { next };
    if from.is_nan() | to.is_nan() { 0x7e00 } else { next & 0xffff }
}

#[inline(always)]
pub fn fdim<F: Float>(x: F, y: F) -> F {
    if x <= y { F::ZERO } else { x - y }
}

#[inline(always)]
pub fn maxmag<F: Float>(x: F, y: F) -> F {
    let wins = (y.abs() > x.abs()) | ((y.abs() == x.abs()) & (y > x));
    if wins | x.is_nan() { y } else { x }
}

#[inline(always)]
pub fn minmag<F: Float>(x: F, y: F) -> F {
    let wins = (y.abs() < x.abs()) | ((y.abs() == x.abs()) & (y < x));
    if wins | x.is_nan() { y } else { x }
}

/// Whether the quotient may be too long for `fmod` and `remquo` to find in one division.
#[inline(always)]
pub fn has_long_quotient<F: Float>(x: F, y: F) -> bool {
    (x.abs() > y.abs() * F::two_to(F::FRACTION_BITS - 2)) & (y != F::ZERO)
}

/// The remainder and the truncated quotient of two magnitudes.
#[inline(always)]
fn divide<F: Float>(a: F, b: F) -> (F, F) {
    let quotient = (a / b).trunc();
    let rest = if a < b { a } else { quotient.fma(-b, a) };
    // The division may have rounded up to a whole number.
    if rest < F::ZERO { (rest + b, quotient - F::ONE) } else { (rest, quotient) }
}

#[inline(always)]
pub fn fmod<F: Float>(x: F, y: F) -> F {
    divide(x.abs(), y.abs()).0.copysign(x)
}

/// Also returns the low seven bits of the quotient.
#[inline(always)]
pub fn remquo<F: Float>(x: F, y: F) -> (F, i32) {
    let (rest, quotient) = divide(x.abs(), y.abs());
    let quotient = (quotient + F::ROUNDER).untag();
    let rounds_up = (rest + rest > y.abs()) | ((rest + rest == y.abs()) & (quotient & 1 != 0));
    let rest = if rounds_up { rest - y.abs() } else { rest };
    let quotient = if rest.is_nan() { 0 } else { quotient.wrapping_add(rounds_up.into()) & 127 };
    (rest.times_sign(x), if x.times_sign(y).is_sign_negative() { -quotient } else { quotient })
}

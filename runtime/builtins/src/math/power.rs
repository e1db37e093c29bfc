//! Powers and roots.

use super::coefficients::{EXP, INVERSE_CBRT, LN_2, LONG_LOG, TWO_THIRDS, WIDE_EXP2, WIDE_LOG2};
use super::exponential::{exp2_parts, within_range};
use super::float::Float;
use super::logarithm::with_edges;
use std::f64::consts::{self, FRAC_1_SQRT_2};

/// A double-double number: a rounded value and its rounding error.
type Pair = (f64, f64);

/// An exact sum (Fast2Sum). `large` must be zero, or have at least the exponent of `small`.
#[inline(always)]
fn exact_sum(large: f64, small: f64) -> Pair {
    let sum = large + small;
    (sum, large - sum + small)
}

#[inline(always)]
fn product(a: Pair, b: Pair) -> Pair {
    let high = a.0 * b.0;
    (high, a.0.fma(b.1, a.1.fma(b.0, a.0.fma(b.0, -high))))
}

/// `ln x` to about 63 bits, computed as `2 atanh s`. `pow` needs that precision because it
/// multiplies this error by up to 745.
#[inline(always)]
fn long_log(x: f64) -> Pair {
    let (mantissa, exponent) = x.split(FRAC_1_SQRT_2);
    let (above, inverse) = (mantissa - 1.0, 1.0 / (mantissa + 1.0));
    let s = above * inverse;
    let s = (s, (-s).fma(above, s.fma(-2.0, above)) * inverse);
    let square = product(s, s);
    let thirds = TWO_THIRDS.double;
    let factor = exact_sum(thirds[0], square.0 * square.0.series(LONG_LOG));
    let tail = product(product(square, s), (factor.0, factor.1 + thirds[1]));
    let fraction = exact_sum(2.0 * s.0, tail.0);
    let octaves = product((exponent, 0.0), (LN_2.double[0], LN_2.double[1]));
    let sum = exact_sum(octaves.0, fraction.0);
    (sum.0, sum.1 + octaves.1 + (fraction.1 + s.1.fma(2.0, tail.1)))
}

#[inline(always)]
fn double_power(x: f64, y: Pair) -> f64 {
    let log = long_log(x);
    let (high, low) = product(y, (with_edges(x, log.0), log.1));
    let limited = within_range(high, consts::LN_2);
    let low = if limited == high { low } else { 0.0 };
    let (tagged, count) = limited.round_product(consts::LOG2_E);
    let r = count.fma(-LN_2.double[0], limited);
    let low = count.fma(-LN_2.double[1], low);
    // Rounding only at the end keeps results such as 10² exact.
    let (head, head_low) = exact_sum(1.0, r);
    let tail = (r * r).fma(r.polynomial(&EXP), head_low);
    (head + low.fma(head + tail, tail)).scale(tagged)
}

/// Computes in doubles, which are precise enough when `x` and the result are floats.
#[inline(always)]
fn single_power<F: Float>(x: F, y: f64) -> F {
    let (mantissa, exponent) = x.split(F::of(FRAC_1_SQRT_2));
    let s = (mantissa - F::ONE).widen() / (mantissa.widen() + 1.0);
    let log2 = s.fma((s * s).series(WIDE_LOG2), with_edges(x, exponent).widen());
    let (tagged, mantissa) = exp2_parts((y * log2).at_least(-200.0).at_most(200.0), WIDE_EXP2);
    F::of(mantissa * tagged.power_of_two())
}

/// `powr`: `e^(y ln x)`, which is NaN for `0⁰`, `∞⁰`, `1^∞` and negative `x`.
#[inline(always)]
fn power<F: Float>(x: F, y: Pair) -> F {
    if F::IS_DOUBLE { F::of(double_power(x.widen(), y)) } else { single_power(x, y.0) }
}

#[inline(always)]
pub fn powr<F: Float>(x: F, y: F) -> F {
    power(x, (y.widen(), 0.0))
}

#[inline(always)]
pub fn pow<F: Float>(x: F, y: F) -> F {
    let is_whole = y.trunc() == y;
    let is_odd = is_whole & ((y * F::HALF).trunc() != y * F::HALF);
    let magnitude = powr(x.abs(), y);
    let magnitude = if (y == F::ZERO) | (x == F::ONE) | ((x == -F::ONE) & is_whole) {
        F::ONE
    } else {
        magnitude
    };
    let result = if is_odd { magnitude.times_sign(x) } else { magnitude };
    if (-x).is_positive_finite() & !is_whole { F::NAN } else { result }
}

#[inline(always)]
pub fn pown<F: Float>(x: F, n: i32) -> F {
    let magnitude = if n == 0 { F::ONE } else { power(x.abs(), (n.into(), 0.0)) };
    if n & 1 != 0 { magnitude.times_sign(x) } else { magnitude }
}

#[inline(always)]
pub fn rootn<F: Float>(x: F, n: i32) -> F {
    let inverse = 1.0 / f64::from(n);
    let magnitude = power(x.abs(), (inverse, inverse.fma(-f64::from(n), 1.0) * inverse));
    let even = if (n == 0) | (x < F::ZERO) { F::NAN } else { magnitude };
    if n & 1 != 0 { magnitude.times_sign(x) } else { even }
}

#[inline(always)]
pub fn cbrt<F: Float>(x: F) -> F {
    let third = F::of(1.0 / 3.0);
    let (mantissa, exponent) = x.abs().split(F::ONE);
    let (tagged, count) = (exponent - F::ONE).round_product(third);
    let cube = mantissa * (count.fma(F::of(-3.0), exponent) + F::ROUNDER).power_of_two();
    // Each step triples the correct bits of the inverse root, and needs no division.
    let mut inverse = cube.polynomial(&INVERSE_CBRT);
    for _ in 0..1 + usize::from(F::IS_DOUBLE) {
        let error = (inverse * inverse).fma(-cube * inverse, F::ONE);
        inverse = (inverse * error).fma(error.fma(F::of(2.0 / 9.0), third), inverse);
    }
    let square = inverse * inverse;
    let root = cube * square;
    let root = (root * root).fma(-root, cube).fma(square * third, root);
    if x.abs().is_positive_finite() { (root * tagged.power_of_two()).copysign(x) } else { x + x }
}

#[inline(always)]
pub fn hypot<F: Float>(x: F, y: F) -> F {
    let (x, y) = (x.abs(), y.abs());
    // The squares must neither overflow nor underflow.
    let (limit, shift) = if F::IS_DOUBLE { (450, 700) } else { (50, 90) };
    let (up, down) = (F::two_to(shift), F::two_to(-shift));
    let (before, after) = if x + y > F::two_to(limit) { (down, up) } else { (F::ONE, F::ONE) };
    let (before, after) = if x + y < F::two_to(-limit) { (up, down) } else { (before, after) };
    let (a, b) = (x * before, y * before);
    let length = a.fma(a, b * b).sqrt() * after;
    if (x == F::INFINITY) | (y == F::INFINITY) { F::INFINITY } else { length }
}

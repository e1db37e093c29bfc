//! Logarithms, and the inverse hyperbolic functions made of them.

use super::coefficients::{LN_2, LOG, LOG2_E, LOG10_2, LOG10_E};
use super::float::Float;
use std::f64::consts::FRAC_1_SQRT_2;

/// `ln x = exponent · ln 2 + head + tail`, where `head` is exact and `tail` is smaller.
struct Parts<F> {
    exponent: F,
    head: F,
    tail: F,
}

impl<F: Float> Parts<F> {
    #[inline(always)]
    fn new((mantissa, exponent): (F, F)) -> Self {
        let head = mantissa - F::ONE;
        Parts { exponent, head, tail: head * head * head.polynomial(&LOG) }
    }

    #[inline(always)]
    fn of(x: F) -> Self {
        Self::new(x.split(F::of(FRAC_1_SQRT_2)))
    }

    #[inline(always)]
    fn sum(self) -> F {
        let ln_2 = F::pick(&LN_2);
        self.exponent.fma(ln_2[0], self.head + self.exponent.fma(ln_2[1], self.tail))
    }
}

/// Adds the special cases (zero, negative, infinite, NaN) to a logarithm that was computed for a
/// positive finite `x`.
#[inline(always)]
pub fn with_edges<F: Float>(x: F, usual: F) -> F {
    let result = if x < F::INFINITY { usual } else { x + x };
    let result = if x == F::ZERO { -F::INFINITY } else { result };
    if x < F::ZERO { F::NAN } else { result }
}

#[inline(always)]
pub fn log<F: Float>(x: F) -> F {
    with_edges(x, Parts::of(x).sum())
}

#[inline(always)]
pub fn log2<F: Float>(x: F) -> F {
    let Parts { exponent, head, tail } = Parts::of(x);
    let unit = F::pick(&LOG2_E);
    with_edges(x, exponent + head.fma(unit[0], head.fma(unit[1], tail * unit[0])))
}

#[inline(always)]
pub fn log10<F: Float>(x: F) -> F {
    let Parts { exponent, head, tail } = Parts::of(x);
    let (unit, octave) = (F::pick(&LOG10_E), F::pick(&LOG10_2));
    let small = head.fma(unit[1], exponent.fma(octave[1], tail * unit[0]));
    with_edges(x, exponent.fma(octave[0], head.fma(unit[0], small)))
}

/// `ln(1 + x)`, or `ln(2 + 2x)` if doubled.
#[inline(always)]
fn log_of_sum<F: Float>(x: F, is_doubled: bool) -> F {
    let sum = F::ONE + x;
    let mut parts = Parts::new(sum.split_normal(F::of(FRAC_1_SQRT_2)));
    // The rounding error of the sum.
    parts.tail = parts.tail + (x - (sum - F::ONE)) / sum;
    parts.exponent = if is_doubled { parts.exponent + F::ONE } else { parts.exponent };
    with_edges(sum, parts.sum())
}

#[inline(always)]
pub fn log1p<F: Float>(x: F) -> F {
    log_of_sum(x, false).copysign(x)
}

/// Where adding 1 no longer matters, and well before squaring overflows.
#[inline(always)]
fn is_large<F: Float>(x: F) -> bool {
    x > F::ROUNDER
}

#[inline(always)]
pub fn asinh<F: Float>(x: F) -> F {
    let a = x.abs();
    let excess = a.fma(a / (F::ONE + a.fma(a, F::ONE).sqrt()), a);
    log_of_sum(if is_large(a) { a } else { excess }, is_large(a)).copysign(x)
}

#[inline(always)]
pub fn acosh<F: Float>(x: F) -> F {
    let above = x - F::ONE;
    let excess = above + above.fma(above, above + above).sqrt();
    let result = log_of_sum(if is_large(x) { x } else { excess }, is_large(x));
    if x < F::ONE { F::NAN } else { result }
}

#[inline(always)]
pub fn atanh<F: Float>(x: F) -> F {
    let a = x.abs();
    (F::HALF * log_of_sum((a + a) / (F::ONE - a), false)).copysign(x)
}

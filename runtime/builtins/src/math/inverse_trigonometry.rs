//! Arc sine, cosine and tangent, in radians or in multiples of π.

use super::coefficients::{ASIN, ATAN};
use super::float::Float;
use std::f64::consts::PI;

/// The unit of a result, given as the size of a straight angle.
#[derive(Clone, Copy)]
pub struct Unit(f64);

pub const RADIANS: Unit = Unit(PI);
pub const HALF_TURNS: Unit = Unit(1.0);

impl Unit {
    #[inline(always)]
    fn convert<F: Float>(self, radians: F) -> F {
        radians * F::of(self.0 / PI)
    }

    #[inline(always)]
    fn degrees<F: Float>(self, degrees: f64) -> F {
        F::of(self.0 * (degrees / 180.0))
    }
}

/// `asin |x|` up to 1/2. Above that, where the flag is set, `acos |x|`.
#[inline(always)]
fn small_arc<F: Float>(x: F, unit: Unit) -> (F, bool) {
    let is_steep = x.abs() > F::HALF;
    let versed = x.abs().fma(-F::HALF, F::HALF);
    let (square, chord) =
        if is_steep { (versed, F::TWO * versed.sqrt()) } else { (x * x, x.abs()) };
    (unit.convert((chord * square).fma(square.polynomial(&ASIN), chord)), is_steep)
}

#[inline(always)]
pub fn asin<F: Float>(x: F, unit: Unit) -> F {
    let (arc, is_steep) = small_arc(x, unit);
    if is_steep { unit.degrees::<F>(90.0) - arc } else { arc }.copysign(x)
}

#[inline(always)]
pub fn acos<F: Float>(x: F, unit: Unit) -> F {
    let (arc, is_steep) = small_arc(x, unit);
    let steep = if x < F::ZERO { unit.degrees::<F>(180.0) - arc } else { arc };
    if is_steep { steep } else { unit.degrees::<F>(90.0) - arc.times_sign(x) }
}

/// The angle of a point in the first quadrant, unless both are zero or both infinite.
#[inline(always)]
fn slope_angle<F: Float>(y: F, x: F, unit: Unit) -> F {
    let is_steep = y > x;
    let (short, long) = if is_steep { (x, y) } else { (y, x) };
    let slope = short / long;
    let square = slope * slope;
    let arc = unit.convert((slope * square).fma(square.polynomial(&ATAN), slope));
    let angle = if is_steep { unit.degrees::<F>(90.0) - arc } else { arc };
    if x == y { unit.degrees(45.0) } else { angle }
}

#[inline(always)]
pub fn atan<F: Float>(x: F, unit: Unit) -> F {
    slope_angle(x.abs(), F::ONE, unit).copysign(x)
}

#[inline(always)]
pub fn atan2<F: Float>(y: F, x: F, unit: Unit) -> F {
    let angle = slope_angle(y.abs(), x.abs(), unit);
    let angle = if (x == F::ZERO) & (y == F::ZERO) { F::ZERO } else { angle };
    if x.is_sign_negative() { unit.degrees::<F>(180.0) - angle } else { angle }.copysign(y)
}

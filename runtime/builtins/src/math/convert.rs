//! Conversions that round in a chosen direction, and those to and from half precision.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Even,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Whether a directed rounding makes an inexact number of this sign larger in magnitude.
    #[inline(always)]
    fn is_outward(self, is_negative: bool) -> bool {
        match self {
            Rounding::Up => !is_negative,
            Rounding::Down => is_negative,
            Rounding::Even | Rounding::Zero => false,
        }
    }
}

const HALF_INFINITY: u32 = 0x7c00;
/// The difference of the exponent biases, in a float's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The smallest normal half is 2^-14, and the subnormal ones count in units of 2^-24.
const SMALLEST_NORMAL_HALF: f32 = 1.0 / (1 << 14) as f32;
const HALF_UNITS: f32 = (1 << 24) as f32;

#[inline(always)]
pub fn half_to_float(half: u32) -> f32 {
    let magnitude = half & 0x7fff;
    let normal = (magnitude << 13) + REBIAS;
    let subnormal = (magnitude as i32 as f32 * (1.0 / HALF_UNITS)).to_bits();
    let finite = if magnitude < 0x400 { subnormal } else { normal };
    let bits = if magnitude >= HALF_INFINITY { normal + REBIAS } else { finite };
    f32::from_bits(bits | (half & 0x8000) << 16)
}

#[inline(always)]
pub fn float_to_half(x: f32, rounding: Rounding) -> u32 {
    let magnitude = x.abs();
    let bits = magnitude.to_bits();
    let is_even = rounding == Rounding::Even;
    let is_outward = rounding.is_outward(x.is_sign_negative());

    let directed = if is_outward { 0x1fff } else { 0 };
    let carry = if is_even { 0xfff + (bits >> 13 & 1) } else { directed };
    let largest = HALF_INFINITY - u32::from(!(is_even | is_outward | x.is_infinite()));
    let normal = ((bits + carry).wrapping_sub(REBIAS) >> 13).min(largest);

    let units = magnitude * HALF_UNITS;
    let directed = if is_outward { units.ceil() } else { units.floor() };
    // Adding 2^23 rounds to a whole number, and leaves it in the low bits.
    let subnormal = (if is_even { units } else { directed } + (1 << 23) as f32).to_bits() & 0x7ff;

    let number = if magnitude < SMALLEST_NORMAL_HALF { subnormal } else { normal };
    let quiet_nan = 0x7e00 | bits >> 13 & 0x3ff;
    (if x.is_nan() { quiet_nan } else { number }) | x.to_bits() >> 16 & 0x8000
}

/// The inverse of `half_to_float`, for a NaN's bits too.
#[inline(always)]
pub fn exact_half(x: f32) -> u32 {
    let quiet = if x.is_nan() { !x.to_bits() >> 13 & 0x200 } else { 0 };
    float_to_half(x, Rounding::Even) ^ quiet
}

/// Whether the sum is inexact, and may lie halfway between two halves, as only a float that ends in 12
/// zeros can.
#[inline(always)]
pub fn may_round_twice(a: f32, b: f32) -> bool {
    let sum = a + b;
    // If the sum is exact both sides are zero. If not, one is the error, and the other has the
    // opposite sign or is zero.
    (sum.to_bits() & 0xfff == 0) & (sum - a - b != a - (sum - b))
}

/// `a * b + c`, where all three equal halves, so that the product is exact. A sum that may lie halfway
/// between two halves only because it was rounded moves one step toward the exact one.
#[inline(always)]
pub fn fma_for_half(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    let sum = product + c;
    let share = sum - product;
    let excess = ((product - (sum - share)) + (c - share)) * sum;
    let step = i32::from(excess > 0.0) - i32::from(excess < 0.0);
    f32::from_bits(sum.to_bits().wrapping_add_signed(if sum.to_bits() & 0xfff == 0 {
        step
    } else {
        0
    }))
}

/// Goes through `f32` with round-to-odd, which avoids the error of rounding twice.
#[inline(always)]
pub fn double_to_half(x: f64, rounding: Rounding) -> u32 {
    let truncated = double_to_float(x, Rounding::Zero);
    let odd = truncated.to_bits() | u32::from(f64::from(truncated) != x);
    float_to_half(f32::from_bits(odd), rounding)
}

/// What to add to the bits of a result that was rounded to nearest, to round it in a direction
/// instead: 1 makes its magnitude larger and -1 smaller.
#[inline(always)]
fn correction(is_outward: bool, is_short: bool, is_long: bool) -> i32 {
    i32::from(is_outward & is_short) - i32::from(!is_outward & is_long)
}

/// For the directed roundings only, as are the two below.
#[inline(always)]
pub fn double_to_float(x: f64, rounding: Rounding) -> f32 {
    let nearest = x as f32;
    let (got, wanted) = (f64::from(nearest).abs(), x.abs());
    let step = correction(rounding.is_outward(x < 0.0), got < wanted, got > wanted);
    f32::from_bits(nearest.to_bits().wrapping_add_signed(step))
}

#[inline(always)]
pub fn signed_to_double(x: i64, rounding: Rounding) -> f64 {
    sum_of_halves(f64::from((x >> 32) as i32), x as u32, rounding)
}

#[inline(always)]
pub fn unsigned_to_double(x: u64, rounding: Rounding) -> f64 {
    sum_of_halves(f64::from((x >> 32) as u32), x as u32, rounding)
}

#[inline(always)]
fn sum_of_halves(high: f64, low: u32, rounding: Rounding) -> f64 {
    let (high, low) = (high * (1u64 << 32) as f64, f64::from(low));
    let nearest = high + low;
    let shortfall = (low - (nearest - high)) * nearest;
    let is_outward = rounding.is_outward(nearest < 0.0);
    let step = correction(is_outward, shortfall > 0.0, shortfall < 0.0);
    f64::from_bits(nearest.to_bits().wrapping_add_signed(step.into()))
}

//! A trait over `f32` and `f64`, so that each math function is written once for both.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// Numbers that differ between the two precisions.
pub struct Table {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

pub trait Float:
    'static
    + Copy
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const IS_DOUBLE: bool;
    /// The stored bits of the mantissa.
    const FRACTION_BITS: i32;
    const MAX_EXPONENT: i32;
    const ZERO: Self;
    const HALF: Self;
    const ONE: Self;
    const TWO: Self;
    const INFINITY: Self;
    const NAN: Self;
    /// The "magic number" for rounding: adding it to a small number rounds that to an integer,
    /// which is then in the low bits of the sum. Such a sum is called *tagged* here.
    const ROUNDER: Self;

    /// Rounds a constant to this precision.
    fn of(value: f64) -> Self;
    fn of_integer(value: i32) -> Self;
    fn widen(self) -> f64;
    fn pick(table: &Table) -> &'static [Self];
    fn fma(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn trunc(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_nan(self) -> bool;
    fn is_sign_negative(self) -> bool;
    fn is_positive_finite(self) -> bool;
    /// Negated if `sign` is negative.
    fn times_sign(self, sign: Self) -> Self;
    /// The next number away from zero, or toward it.
    fn step(self, is_outward: bool) -> Self;
    /// The integer that a tagged number holds, if it fits in 22 bits.
    fn untag(self) -> i32;
    /// A number that is negative if this bit of a tagged number is set.
    fn sign_from_bit(self, bit: u32) -> Self;
    /// `2^self`, for a tagged `self` within the range of normal exponents.
    fn power_of_two(self) -> Self;
    /// `ldexp`, rounded once, for a tagged exponent of up to twice the normal range.
    fn scale(self, tagged: Self) -> Self;
    /// Like `frexp`, for a positive normal number: returns a mantissa in `low..2 * low`, and the
    /// exponent. `low` is at most 1.
    fn split_normal(self, low: Self) -> (Self, Self);

    #[inline(always)]
    fn two_to(exponent: i32) -> Self {
        Self::of(f64::from_bits(((exponent + 1023) as u64) << 52))
    }

    #[inline(always)]
    fn either(single: f64, double: f64) -> Self {
        Self::of(if Self::IS_DOUBLE { double } else { single })
    }

    /// NaN stays NaN, as it does in `at_most`.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        if self < low { low } else { self }
    }

    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        if self > high { high } else { self }
    }

    /// As `split_normal`, for subnormal numbers too.
    #[inline(always)]
    fn split(self, low: Self) -> (Self, Self) {
        let is_tiny = self < Self::two_to(1 - Self::MAX_EXPONENT);
        let lifted = self * Self::two_to(Self::FRACTION_BITS + 1);
        let lift = if is_tiny { Self::of_integer(Self::FRACTION_BITS + 1) } else { Self::ZERO };
        let (mantissa, exponent) = if is_tiny { lifted } else { self }.split_normal(low);
        (mantissa, exponent - lift)
    }

    /// The whole number nearest to `self * factor`, tagged and plain.
    #[inline(always)]
    fn round_product(self, factor: Self) -> (Self, Self) {
        let tagged = self.fma(factor, Self::ROUNDER);
        (tagged, tagged - Self::ROUNDER)
    }

    /// `self - count * constant`, for a constant split into parts (Cody-Waite reduction).
    #[inline(always)]
    fn reduce(self, count: Self, constant: &Table) -> Self {
        let mut rest = self;
        for &part in Self::pick(constant) {
            rest = count.fma(-part, rest);
        }
        rest
    }

    #[inline(always)]
    fn polynomial(self, table: &Table) -> Self {
        self.series(Self::pick(table))
    }

    /// Evaluates a polynomial by Horner's rule. A long one is split into even and odd terms, which
    /// the CPU can work on at the same time.
    #[inline(always)]
    fn series(self, terms: &[Self]) -> Self {
        if terms.len() < 10 {
            return horner(self, terms, 1);
        }
        let square = self * self;
        let rest = horner(square, &terms[2..], 2).fma(self, horner(square, &terms[1..], 2));
        rest.fma(self, terms[0])
    }
}

#[inline(always)]
fn horner<F: Float>(x: F, terms: &[F], stride: usize) -> F {
    let last = (terms.len() - 1) / stride;
    let mut sum = terms[last * stride];
    for index in (0..last).rev() {
        sum = sum.fma(x, terms[index * stride]);
    }
    sum
}

macro_rules! floats {
    ($($float:ident: $bits:ty, $field:ident;)*) => {$(
        impl Float for $float {
            const IS_DOUBLE: bool = <$bits>::BITS == 64;
            const FRACTION_BITS: i32 = $float::MANTISSA_DIGITS as i32 - 1;
            const MAX_EXPONENT: i32 = $float::MAX_EXP - 1;
            const ZERO: Self = 0.0;
            const HALF: Self = 0.5;
            const ONE: Self = 1.0;
            const TWO: Self = 2.0;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;
            const ROUNDER: Self = 1.5 / $float::EPSILON;

            floats! { @inline
                fn of(value: f64) -> Self { value as $float }
                fn of_integer(value: i32) -> Self { value as $float }
                fn widen(self) -> f64 { self.into() }
                fn pick(table: &Table) -> &'static [Self] { table.$field }
                fn fma(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
                fn abs(self) -> Self { self.abs() }
                fn sqrt(self) -> Self { self.sqrt() }
                fn floor(self) -> Self { self.floor() }
                fn trunc(self) -> Self { self.trunc() }
                fn copysign(self, sign: Self) -> Self { self.copysign(sign) }
                fn is_nan(self) -> bool { self.is_nan() }
                fn is_sign_negative(self) -> bool { self.is_sign_negative() }
                fn is_positive_finite(self) -> bool {
                    self.to_bits().wrapping_sub(1) < Self::MAX.to_bits()
                }
                fn times_sign(self, sign: Self) -> Self {
                    Self::from_bits(self.to_bits() ^ sign.to_bits() & Self::to_bits(-0.0))
                }
                fn step(self, is_outward: bool) -> Self {
                    Self::from_bits(self.to_bits().wrapping_add_signed(if is_outward { 1 } else { -1 }))
                }
                fn untag(self) -> i32 { self.to_bits().wrapping_sub(Self::ROUNDER.to_bits()) as i32 }
                fn sign_from_bit(self, bit: u32) -> Self {
                    Self::from_bits(self.to_bits() << (<$bits>::BITS - 1 - bit))
                }
                fn power_of_two(self) -> Self {
                    Self::from_bits((self.to_bits() << Self::FRACTION_BITS).wrapping_add(Self::ONE.to_bits()))
                }
                fn scale(self, tagged: Self) -> Self {
                    let half = tagged.to_bits() >> 1;
                    let rest = tagged.to_bits() - half;
                    self * Self::from_bits(half).power_of_two() * Self::from_bits(rest).power_of_two()
                }
                fn split_normal(self, low: Self) -> (Self, Self) {
                    let bits = self.to_bits().wrapping_add(Self::ONE.to_bits() - low.to_bits());
                    let mantissa = bits % (1 << Self::FRACTION_BITS) + low.to_bits();
                    let tagged = Self::from_bits(bits >> Self::FRACTION_BITS | Self::ROUNDER.to_bits());
                    (Self::from_bits(mantissa), tagged - (Self::ROUNDER + Self::MAX_EXPONENT as $float))
                }
            }
        }
    )*};
    (@inline $($function:item)*) => { $(#[inline(always)] $function)* };
}

floats! {
    f32: u32, single;
    f64: u64, double;
}

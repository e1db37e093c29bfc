//! The table of basic operations: arithmetic, comparisons and conversions. The optimiser knows
//! their algebra, whereas it only calls the library functions in `math`.

use crate::lanes::{HalfBits, HalfValue, Level, fma_to_odd, high_products};
use crate::math::convert::{exact_half, fma_for_half, half_to_float, may_round_twice};

/// Adding this to a small whole `f64` leaves the integer in the low bits.
const INTEGER_BIAS: f64 = (3u64 << 51) as f64;

/// Divides two 32-bit integers that were converted to `f64`, as CPUs have no SIMD integer division.
/// A divisor that all lanes share is inverted just once. The added half outweighs the rounding errors,
/// so the product truncates to the exact answer.
#[inline(always)]
fn quotient(a: f64, b: f64) -> u32 {
    let whole = (((a + 0.5f64.copysign(a)) * (1.0 / b)).trunc() + INTEGER_BIAS).to_bits() as u32;
    if b == 0.0 { 0 } else { whole }
}

#[inline(always)]
fn high_product(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b)) >> 32) as i32
}

/// Finishes a division, given the high product of `a` and the divisor's inverse.
#[inline(always)]
fn quotient_from(high: i32, a: i32, shift: u32) -> i32 {
    high.wrapping_add(a).wrapping_shr(shift).wrapping_sub(a >> 31)
}

/// # Safety
/// As for `high_products`.
#[inline(always)]
unsafe fn quotients_by_inverse<const N: usize>(
    level: Level,
    a: [i32; N],
    inverses: [i32; N],
    shifts: [u32; N],
) -> Option<[i32; N]> {
    // SAFETY: as the caller promises.
    let mut out = unsafe { high_products(level, a, inverses, shifts)? };
    for lane in 0..N {
        out[lane] = quotient_from(out[lane], a[lane], shifts[lane]);
    }
    Some(out)
}

/// Converts a float to an integer with saturation, as Rust's `as` does, in a form that compiles to
/// SIMD.
macro_rules! saturate {
    ($x:ident: $float:ty => $int:ty) => {{
        let (low, high) = (<$int>::MIN as $float, (<$int>::MAX / 2 + 1) as $float * 2.0);
        let inside = if ($x > low) & ($x < high) { $x } else { 0.0 };
        // SAFETY: `inside` is finite and within the integer's range.
        let whole = unsafe { inside.to_int_unchecked::<$int>() };
        let whole = if $x <= low { <$int>::MIN } else { whole };
        if $x >= high { <$int>::MAX } else { whole }
    }};
}

/// The same for a small unsigned integer, which takes just three instructions.
#[inline(always)]
fn clamp_to_unsigned(x: f32, largest: u16) -> u32 {
    let x = if x > 0.0 { x } else { 0.0 };
    let x = if x < largest.into() { x } else { largest.into() };
    // SAFETY: `x` is now a number from 0 to 65,535.
    unsafe { x.to_int_unchecked::<i32>() as u32 }
}

/// `fmin` or `fmax`: picks `b` if it wins the comparison or `a` is NaN.
macro_rules! prefer {
    ($a:ident, $b:ident if $wins:expr) => {
        if $wins | $a.is_nan() { $b } else { $a }
    };
}

operations! {
    /// Shift counts wrap at the width. Dividing by zero gives a quotient of zero and leaves the
    /// dividend as the remainder. Floats become integers toward zero, saturating, NaN as zero.
    pub enum Op: any_mix {
        Copy32(a: u32) -> u32 = a;
        Copy64(a: u64) -> u64 = a;
        Select32(test: bool, a: u32, b: u32) -> u32 = if test { a } else { b };
        Select64(test: bool, a: u64, b: u64) -> u64 = if test { a } else { b };

        Add32(a: u32, b: u32) -> u32 = a.wrapping_add(b);
        Add64(a: u64, b: u64) -> u64 = a.wrapping_add(b);
        Sub32(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
        Sub64(a: u64, b: u64) -> u64 = a.wrapping_sub(b);
        Mul32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
        Mul64(a: u64, b: u64) -> u64 = a.wrapping_mul(b);
        UMulHigh32(a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32,
            natively high_products;
        UMulHigh64(a: u64, b: u64) -> u64 = ((u128::from(a) * u128::from(b)) >> 64) as u64;
        SMulHigh32(a: i32, b: i32) -> i32 = high_product(a, b), natively high_products;
        SMulHigh64(a: i64, b: i64) -> i64 = ((i128::from(a) * i128::from(b)) >> 64) as i64;
        UDiv32(a: u32, b: u32) -> u32 = quotient(a.into(), b.into());
        UDiv64(a: u64, b: u64) -> u64 = a.checked_div(b).unwrap_or(0);
        SDiv32(a: i32, b: i32) -> u32 = quotient(a.into(), b.into());
        SDiv64(a: i64, b: i64) -> i64 = if b == 0 { 0 } else { a.wrapping_div(b) };
        URem32(a: u32, b: u32) -> u32 = a.wrapping_sub(quotient(a.into(), b.into()).wrapping_mul(b));
        URem64(a: u64, b: u64) -> u64 = a.checked_rem(b).unwrap_or(a);
        SRem32(a: i32, b: i32) -> i32 =
            a.wrapping_sub((quotient(a.into(), b.into()) as i32).wrapping_mul(b));
        SRem64(a: i64, b: i64) -> i64 = if b == 0 { a } else { a.wrapping_rem(b) };
        UMin32(a: u32, b: u32) -> u32 = a.min(b);
        UMin64(a: u64, b: u64) -> u64 = a.min(b);
        UMax32(a: u32, b: u32) -> u32 = a.max(b);
        UMax64(a: u64, b: u64) -> u64 = a.max(b);
        SMin32(a: i32, b: i32) -> i32 = a.min(b);
        SMin64(a: i64, b: i64) -> i64 = a.min(b);
        SMax32(a: i32, b: i32) -> i32 = a.max(b);
        SMax64(a: i64, b: i64) -> i64 = a.max(b);

        And32(a: u32, b: u32) -> u32 = a & b;
        And64(a: u64, b: u64) -> u64 = a & b;
        Or32(a: u32, b: u32) -> u32 = a | b;
        Or64(a: u64, b: u64) -> u64 = a | b;
        Xor32(a: u32, b: u32) -> u32 = a ^ b;
        Xor64(a: u64, b: u64) -> u64 = a ^ b;
        Shl32(a: u32, count: u32) -> u32 = a.wrapping_shl(count);
        Shl64(a: u64, count: u64) -> u64 = a.wrapping_shl(count as u32);
        UShr32(a: u32, count: u32) -> u32 = a.wrapping_shr(count);
        UShr64(a: u64, count: u64) -> u64 = a.wrapping_shr(count as u32);
        SShr32(a: i32, count: u32) -> i32 = a.wrapping_shr(count);
        SShr64(a: i64, count: u64) -> i64 = a.wrapping_shr(count as u32);
        RotateLeft32(a: u32, count: u32) -> u32 = a.rotate_left(count);
        RotateLeft64(a: u64, count: u64) -> u64 = a.rotate_left(count as u32);
        LeadingZeros32(a: u32) -> u32 = a.leading_zeros();
        LeadingZeros64(a: u64) -> u64 = a.leading_zeros().into();
        TrailingZeros32(a: u32) -> u32 = a.trailing_zeros();
        TrailingZeros64(a: u64) -> u64 = a.trailing_zeros().into();
        CountOnes32(a: u32) -> u32 = a.count_ones();
        CountOnes64(a: u64) -> u64 = a.count_ones().into();

        Eq32(a: u32, b: u32) -> bool = a == b;
        Eq64(a: u64, b: u64) -> bool = a == b;
        Ne32(a: u32, b: u32) -> bool = a != b;
        Ne64(a: u64, b: u64) -> bool = a != b;
        ULt32(a: u32, b: u32) -> bool = a < b;
        ULt64(a: u64, b: u64) -> bool = a < b;
        ULe32(a: u32, b: u32) -> bool = a <= b;
        ULe64(a: u64, b: u64) -> bool = a <= b;
        SLt32(a: i32, b: i32) -> bool = a < b;
        SLt64(a: i64, b: i64) -> bool = a < b;
        SLe32(a: i32, b: i32) -> bool = a <= b;
        SLe64(a: i64, b: i64) -> bool = a <= b;

        FAdd32(a: f32, b: f32) -> f32 = a + b;
        FAdd64(a: f64, b: f64) -> f64 = a + b;
        FSub32(a: f32, b: f32) -> f32 = a - b;
        FSub64(a: f64, b: f64) -> f64 = a - b;
        FMul32(a: f32, b: f32) -> f32 = a * b;
        FMul64(a: f64, b: f64) -> f64 = a * b;
        FDiv32(a: f32, b: f32) -> f32 = a / b;
        FDiv64(a: f64, b: f64) -> f64 = a / b;
        Fma32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
        Fma64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
        FMin32(a: f32, b: f32) -> f32 = prefer!(a, b if b < a);
        FMin64(a: f64, b: f64) -> f64 = prefer!(a, b if b < a);
        FMax32(a: f32, b: f32) -> f32 = prefer!(a, b if a < b);
        FMax64(a: f64, b: f64) -> f64 = prefer!(a, b if a < b);
        FEq32(a: f32, b: f32) -> bool = a == b;
        FEq64(a: f64, b: f64) -> bool = a == b;
        /// True if either is NaN.
        FNe32(a: f32, b: f32) -> bool = a != b;
        FNe64(a: f64, b: f64) -> bool = a != b;
        FLt32(a: f32, b: f32) -> bool = a < b;
        FLt64(a: f64, b: f64) -> bool = a < b;
        FLe32(a: f32, b: f32) -> bool = a <= b;
        FLe64(a: f64, b: f64) -> bool = a <= b;

        // Fused operations: two of the above in one pass over the lanes. Each still rounds twice.
        MulAdd32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_mul(b).wrapping_add(c);
        AddAdd32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_add(c);
        ShlAdd32(a: u32, count: u32, c: u32) -> u32 = a.wrapping_shl(count).wrapping_add(c);
        ShlOr32(a: u32, count: u32, c: u32) -> u32 = a.wrapping_shl(count) | c;
        ShlXor32(a: u32, count: u32, c: u32) -> u32 = a.wrapping_shl(count) ^ c;
        UShrXor32(a: u32, count: u32, c: u32) -> u32 = a.wrapping_shr(count) ^ c;
        UShrAnd32(a: u32, count: u32, c: u32) -> u32 = a.wrapping_shr(count) & c;
        RotateXor32(a: u32, count: u32, c: u32) -> u32 = a.rotate_left(count) ^ c;
        XorXor32(a: u32, b: u32, c: u32) -> u32 = a ^ b ^ c;
        AndXor32(a: u32, b: u32, c: u32) -> u32 = (a & b) ^ c;
        XorMul32(a: u32, b: u32, c: u32) -> u32 = (a ^ b).wrapping_mul(c);
        MulAdd64(a: u64, b: u64, c: u64) -> u64 = a.wrapping_mul(b).wrapping_add(c);
        ShlXor64(a: u64, count: u64, c: u64) -> u64 = a.wrapping_shl(count as u32) ^ c;
        UShrXor64(a: u64, count: u64, c: u64) -> u64 = a.wrapping_shr(count as u32) ^ c;
        UShrTruncate(a: u64, count: u64) -> u32 = a.wrapping_shr(count as u32) as u32;
        MulWide(a: u32, b: u32) -> u64 = u64::from(a) * u64::from(b);
        Join(low: u32, high: u32) -> u64 = u64::from(low) | u64::from(high) << 32;
        FAddAdd64(a: f64, b: f64, c: f64) -> f64 = a + b + c;
        FMulMul64(a: f64, b: f64, c: f64) -> f64 = a * b * c;
        SClamp32(a: i32, low: i32, high: i32) -> i32 = a.max(low).min(high);
        AddSMin32(a: i32, b: i32, c: i32) -> i32 = a.wrapping_add(b).min(c);
        AddSMax32(a: i32, b: i32, c: i32) -> i32 = a.wrapping_add(b).max(c);
        SLtAnd32(a: i32, b: i32, c: i32) -> i32 = if a < b { c } else { 0 };
        FAddAdd32(a: f32, b: f32, c: f32) -> f32 = a + b + c;
        FAddMul32(a: f32, b: f32, c: f32) -> f32 = (a + b) * c;
        FSubMul32(a: f32, b: f32, c: f32) -> f32 = (a - b) * c;
        FMulMul32(a: f32, b: f32, c: f32) -> f32 = a * b * c;
        NegatedFma32(a: f32, b: f32, c: f32) -> f32 = (-a).mul_add(b, c);
        NegatedFma64(a: f64, b: f64, c: f64) -> f64 = (-a).mul_add(b, c);
        Fms32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, -c);
        Fms64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, -c);

        /// Signed division by a constant, as `gvn/division.rs` in the engine sets it up.
        SDivPower32(a: i32, log: u32) -> i32 =
            a.wrapping_add(a >> 31 & 1i32.wrapping_shl(log).wrapping_sub(1)).wrapping_shr(log);
        SDivInverse32(a: i32, inverse: i32, shift: u32) -> i32 =
            quotient_from(high_product(a, inverse), a, shift), natively quotients_by_inverse;

        // Narrow integers, of which one instruction does two or four times as many.
        Copy8(a: u8) -> u8 = a;
        Copy16(a: u16) -> u16 = a;
        Select8(test: bool, a: u8, b: u8) -> u8 = if test { a } else { b };
        Select16(test: bool, a: u16, b: u16) -> u16 = if test { a } else { b };
        Add8(a: u8, b: u8) -> u8 = a.wrapping_add(b);
        Add16(a: u16, b: u16) -> u16 = a.wrapping_add(b);
        Sub8(a: u8, b: u8) -> u8 = a.wrapping_sub(b);
        Sub16(a: u16, b: u16) -> u16 = a.wrapping_sub(b);
        Mul16(a: u16, b: u16) -> u16 = a.wrapping_mul(b);
        UMin8(a: u8, b: u8) -> u8 = a.min(b);
        UMin16(a: u16, b: u16) -> u16 = a.min(b);
        UMax8(a: u8, b: u8) -> u8 = a.max(b);
        UMax16(a: u16, b: u16) -> u16 = a.max(b);
        And8(a: u8, b: u8) -> u8 = a & b;
        And16(a: u16, b: u16) -> u16 = a & b;
        Or8(a: u8, b: u8) -> u8 = a | b;
        Or16(a: u16, b: u16) -> u16 = a | b;
        Xor8(a: u8, b: u8) -> u8 = a ^ b;
        Xor16(a: u16, b: u16) -> u16 = a ^ b;
        Shl16(a: u16, count: u16) -> u16 = a.wrapping_shl(count.into());
        UShr16(a: u16, count: u16) -> u16 = a.wrapping_shr(count.into());
        From8(a: u8) -> u32 = a.into();
        From16(a: u16) -> u32 = a.into();
        To8(a: u32) -> u8 = a as u8;
        To16(a: u32) -> u16 = a as u16;

        WidenHalf(half: HalfBits) -> f32 = half.0;
        NarrowToHalf(x: f32) -> HalfBits = HalfBits(x);
        /// `NarrowToHalf`, then `WidenHalf`.
        RoundToHalf(x: f32) -> HalfValue = HalfValue(x);
        /// This pair leaves a signalling NaN as it is. The float has to equal a half.
        WidenHalfExactly(half: u32) -> f32 = half_to_float(half);
        NarrowToHalfExactly(x: f32) -> u32 = exact_half(x);
        /// For inputs that equal halves: the exact result, rounded to a half.
        FmaHalf(a: f32, b: f32, c: f32) -> HalfValue = HalfValue(a * b + c),
            or if may_round_twice(a * b, c) => HalfValue(fma_for_half(a, b, c)),
            natively fma_to_odd;

        ZeroExtend(a: u32) -> u64 = a.into();
        SignExtend(a: i32) -> i64 = a.into();
        Truncate(a: u64) -> u32 = a as u32;
        F32ToF64(a: f32) -> f64 = a.into();
        F64ToF32(a: f64) -> f32 = a as f32;
        S32ToF32(a: i32) -> f32 = a as f32;
        S32ToF64(a: i32) -> f64 = a.into();
        U32ToF32(a: u32) -> f32 = a as f32;
        U32ToF64(a: u32) -> f64 = a.into();
        S64ToF32(a: i64) -> f32 = a as f32;
        S64ToF64(a: i64) -> f64 = a as f64;
        U64ToF32(a: u64) -> f32 = a as f32;
        U64ToF64(a: u64) -> f64 = a as f64;
        F32ToS32(a: f32) -> i32 = saturate!(a: f32 => i32);
        F32ToU32(a: f32) -> u32 = saturate!(a: f32 => u32);
        F32ToU8(a: f32) -> u32 = clamp_to_unsigned(a, u8::MAX.into());
        F32ToU16(a: f32) -> u32 = clamp_to_unsigned(a, u16::MAX);
        F64ToS32(a: f64) -> i32 = saturate!(a: f64 => i32);
        F64ToU32(a: f64) -> u32 = saturate!(a: f64 => u32);
        F32ToS64(a: f32) -> i64 = a as i64;
        F32ToU64(a: f32) -> u64 = a as u64;
        F64ToS64(a: f64) -> i64 = a as i64;
        F64ToU64(a: f64) -> u64 = a as u64;
    }
}

impl Op {
    /// False for the operations that take so long that a chain would gain nothing.
    const fn is_chained(self) -> bool {
        use Op::*;
        !matches!(self, UDiv64 | SDiv64 | URem64 | SRem64 | UMulHigh64 | SMulHigh64)
            && !matches!(self, UDiv32 | SDiv32 | URem32 | SRem32)
            && !matches!(self, LeadingZeros64 | TrailingZeros64 | CountOnes64 | TrailingZeros32)
            && !matches!(self, S64ToF64 | U64ToF64 | F64ToS64 | F64ToU64)
            && !matches!(self, WidenHalfExactly | NarrowToHalfExactly)
    }
}

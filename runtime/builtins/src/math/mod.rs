//! The table of floating-point library functions.
//!
//! Each is straight-line code that compiles to SIMD, and uses only correctly rounded operations,
//! so that every CPU gives the same bits. Conditions use `&` and `|` to stay free of branches.

mod coefficients;
pub(crate) mod convert;
mod exact;
mod exponential;
mod float;
mod inverse_trigonometry;
mod logarithm;
mod native;
mod power;
mod special;
mod trigonometry;

use convert::Rounding::{Down, Even, Up, Zero};
use convert::{
    double_to_float, double_to_half, float_to_half, half_to_float, signed_to_double,
    unsigned_to_double,
};
use exact::has_long_quotient;
use inverse_trigonometry::{HALF_TURNS, RADIANS, acos, asin, atan, atan2};
use std::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
use trigonometry::{half_turns, is_far, radians};

operations! {
    /// A library function. Uniform operands are broadcast first, which keeps the code small.
    /// Halves are bit patterns in a `u32`.
    pub enum Math: all_varying {
        Ceil32(x: f32) -> f32 = x.ceil();
        Ceil64(x: f64) -> f64 = x.ceil();
        Floor32(x: f32) -> f32 = x.floor();
        Floor64(x: f64) -> f64 = x.floor();
        Trunc32(x: f32) -> f32 = x.trunc();
        Trunc64(x: f64) -> f64 = x.trunc();
        Rint32(x: f32) -> f32 = x.round_ties_even();
        Rint64(x: f64) -> f64 = x.round_ties_even();
        Round32(x: f32) -> f32 = x.round();
        Round64(x: f64) -> f64 = x.round();
        /// The value of `fract`; its whole part is `Floor`.
        Fract32(x: f32) -> f32 = exact::fract(x);
        Fract64(x: f64) -> f64 = exact::fract(x);
        /// The value of `modf`; its whole part is `Trunc`.
        Modf32(x: f32) -> f32 = exact::modf(x);
        Modf64(x: f64) -> f64 = exact::modf(x);
        FrexpMantissa32(x: f32) -> f32 = exact::frexp(x).0;
        FrexpMantissa64(x: f64) -> f64 = exact::frexp(x).0;
        FrexpExponent32(x: f32) -> i32 = exact::frexp(x).1;
        FrexpExponent64(x: f64) -> i32 = exact::frexp(x).1;
        Ldexp32(x: f32, n: i32) -> f32 = exact::ldexp(x, n);
        Ldexp64(x: f64, n: i32) -> f64 = exact::ldexp(x, n);
        Logb32(x: f32) -> f32 = exact::logb(x);
        Logb64(x: f64) -> f64 = exact::logb(x);
        Ilogb32(x: f32) -> i32 = exact::ilogb(x);
        Ilogb64(x: f64) -> i32 = exact::ilogb(x);
        Fdim32(x: f32, y: f32) -> f32 = exact::fdim(x, y);
        Fdim64(x: f64, y: f64) -> f64 = exact::fdim(x, y);
        Maxmag32(x: f32, y: f32) -> f32 = exact::maxmag(x, y);
        Maxmag64(x: f64, y: f64) -> f64 = exact::maxmag(x, y);
        Minmag32(x: f32, y: f32) -> f32 = exact::minmag(x, y);
        Minmag64(x: f64, y: f64) -> f64 = exact::minmag(x, y);
        Nextafter16(x: u32, y: u32) -> u32 = exact::nextafter16(x, y);
        Nextafter32(x: f32, y: f32) -> f32 = exact::nextafter(x, y);
        Nextafter64(x: f64, y: f64) -> f64 = exact::nextafter(x, y);
        Fmod32(x: f32, y: f32) -> f32 = exact::fmod(x, y),
            unless has_long_quotient(x, y) => libm::fmodf(x, y);
        Fmod64(x: f64, y: f64) -> f64 = exact::fmod(x, y),
            unless has_long_quotient(x, y) => libm::fmod(x, y);
        Remainder32(x: f32, y: f32) -> f32 = exact::remquo(x, y).0,
            unless has_long_quotient(x, y) => libm::remainderf(x, y);
        Remainder64(x: f64, y: f64) -> f64 = exact::remquo(x, y).0,
            unless has_long_quotient(x, y) => libm::remainder(x, y);
        RemquoQuotient32(x: f32, y: f32) -> i32 = exact::remquo(x, y).1,
            unless has_long_quotient(x, y) => libm::remquof(x, y).1 % 128;
        RemquoQuotient64(x: f64, y: f64) -> i32 = exact::remquo(x, y).1,
            unless has_long_quotient(x, y) => libm::remquo(x, y).1 % 128;

        Sqrt32(x: f32) -> f32 = x.sqrt();
        Sqrt64(x: f64) -> f64 = x.sqrt();
        Rsqrt32(x: f32) -> f32 = 1.0 / x.sqrt();
        Rsqrt64(x: f64) -> f64 = 1.0 / x.sqrt();
        Cbrt32(x: f32) -> f32 = power::cbrt(x);
        Cbrt64(x: f64) -> f64 = power::cbrt(x);
        Hypot32(x: f32, y: f32) -> f32 = power::hypot(x, y);
        Hypot64(x: f64, y: f64) -> f64 = power::hypot(x, y);
        Pow32(x: f32, y: f32) -> f32 = power::pow(x, y);
        Pow64(x: f64, y: f64) -> f64 = power::pow(x, y);
        Powr32(x: f32, y: f32) -> f32 = power::powr(x, y);
        Powr64(x: f64, y: f64) -> f64 = power::powr(x, y);
        Pown32(x: f32, n: i32) -> f32 = power::pown(x, n);
        Pown64(x: f64, n: i32) -> f64 = power::pown(x, n);
        Rootn32(x: f32, n: i32) -> f32 = power::rootn(x, n);
        Rootn64(x: f64, n: i32) -> f64 = power::rootn(x, n);

        Exp32(x: f32) -> f32 = exponential::exp(x);
        Exp64(x: f64) -> f64 = exponential::exp(x);
        Exp232(x: f32) -> f32 = exponential::exp2(x);
        Exp264(x: f64) -> f64 = exponential::exp2(x);
        Exp1032(x: f32) -> f32 = exponential::exp10(x);
        Exp1064(x: f64) -> f64 = exponential::exp10(x);
        Expm132(x: f32) -> f32 = exponential::expm1(x);
        Expm164(x: f64) -> f64 = exponential::expm1(x);
        Sinh32(x: f32) -> f32 = exponential::sinh(x);
        Sinh64(x: f64) -> f64 = exponential::sinh(x);
        Cosh32(x: f32) -> f32 = exponential::cosh(x);
        Cosh64(x: f64) -> f64 = exponential::cosh(x);
        Tanh32(x: f32) -> f32 = exponential::tanh(x);
        Tanh64(x: f64) -> f64 = exponential::tanh(x);
        Log32(x: f32) -> f32 = logarithm::log(x);
        Log64(x: f64) -> f64 = logarithm::log(x);
        Log232(x: f32) -> f32 = logarithm::log2(x);
        Log264(x: f64) -> f64 = logarithm::log2(x);
        Log1032(x: f32) -> f32 = logarithm::log10(x);
        Log1064(x: f64) -> f64 = logarithm::log10(x);
        Log1p32(x: f32) -> f32 = logarithm::log1p(x);
        Log1p64(x: f64) -> f64 = logarithm::log1p(x);
        Asinh32(x: f32) -> f32 = logarithm::asinh(x);
        Asinh64(x: f64) -> f64 = logarithm::asinh(x);
        Acosh32(x: f32) -> f32 = logarithm::acosh(x);
        Acosh64(x: f64) -> f64 = logarithm::acosh(x);
        Atanh32(x: f32) -> f32 = logarithm::atanh(x);
        Atanh64(x: f64) -> f64 = logarithm::atanh(x);

        Sin32(x: f32) -> f32 = radians(x).sin(), unless is_far(x) => libm::sinf(x);
        Sin64(x: f64) -> f64 = radians(x).sin(), unless is_far(x) => libm::sin(x);
        Cos32(x: f32) -> f32 = radians(x).cos(), unless is_far(x) => libm::cosf(x);
        Cos64(x: f64) -> f64 = radians(x).cos(), unless is_far(x) => libm::cos(x);
        Tan32(x: f32) -> f32 = radians(x).tan(), unless is_far(x) => libm::tanf(x);
        Tan64(x: f64) -> f64 = radians(x).tan(), unless is_far(x) => libm::tan(x);
        Sinpi32(x: f32) -> f32 = half_turns(x).sin();
        Sinpi64(x: f64) -> f64 = half_turns(x).sin();
        Cospi32(x: f32) -> f32 = half_turns(x).cos();
        Cospi64(x: f64) -> f64 = half_turns(x).cos();
        Tanpi32(x: f32) -> f32 = half_turns(x).tan();
        Tanpi64(x: f64) -> f64 = half_turns(x).tan();
        Asin32(x: f32) -> f32 = asin(x, RADIANS);
        Asin64(x: f64) -> f64 = asin(x, RADIANS);
        Acos32(x: f32) -> f32 = acos(x, RADIANS);
        Acos64(x: f64) -> f64 = acos(x, RADIANS);
        Atan32(x: f32) -> f32 = atan(x, RADIANS);
        Atan64(x: f64) -> f64 = atan(x, RADIANS);
        Atan232(y: f32, x: f32) -> f32 = atan2(y, x, RADIANS);
        Atan264(y: f64, x: f64) -> f64 = atan2(y, x, RADIANS);
        Asinpi32(x: f32) -> f32 = asin(x, HALF_TURNS);
        Asinpi64(x: f64) -> f64 = asin(x, HALF_TURNS);
        Acospi32(x: f32) -> f32 = acos(x, HALF_TURNS);
        Acospi64(x: f64) -> f64 = acos(x, HALF_TURNS);
        Atanpi32(x: f32) -> f32 = atan(x, HALF_TURNS);
        Atanpi64(x: f64) -> f64 = atan(x, HALF_TURNS);
        Atan2pi32(y: f32, x: f32) -> f32 = atan2(y, x, HALF_TURNS);
        Atan2pi64(y: f64, x: f64) -> f64 = atan2(y, x, HALF_TURNS);

        Erf32(x: f32) -> f32 = special::erf(x);
        Erf64(x: f64) -> f64 = special::erf(x);
        Erfc32(x: f32) -> f32 = special::erfc(x);
        Erfc64(x: f64) -> f64 = special::erfc(x);
        Tgamma32(x: f32) -> f32 = libm::tgammaf(x);
        Tgamma64(x: f64) -> f64 = libm::tgamma(x);
        /// Computed in doubles: in floats it would lose most of its digits near its negative zeros.
        Lgamma32(x: f32) -> f32 = libm::lgamma(x.into()) as f32;
        Lgamma64(x: f64) -> f64 = libm::lgamma(x);
        LgammaSign32(x: f32) -> i32 = special::gamma_sign(x);
        LgammaSign64(x: f64) -> i32 = special::gamma_sign(x);

        /// The `Native` rows serve `native_` functions only: they give up the edge cases.
        NativeExp32(x: f32) -> f32 = native::exp2(x * LOG2_E);
        NativeExp232(x: f32) -> f32 = native::exp2(x);
        NativeExp1032(x: f32) -> f32 = native::exp2(x * LOG2_10);
        NativeLog32(x: f32) -> f32 = native::log2(x) * LN_2;
        NativeLog232(x: f32) -> f32 = native::log2(x);
        NativeLog1032(x: f32) -> f32 = native::log2(x) * LOG10_2;
        NativeSin32(x: f32) -> f32 = radians(x).sin();
        NativeCos32(x: f32) -> f32 = radians(x).cos();
        NativeTan32(x: f32) -> f32 = radians(x).tan();
        NativePowr32(x: f32, y: f32) -> f32 = native::exp2(y * native::log2(x));

        F16ToF64(h: u32) -> f64 = half_to_float(h).into();
        F32ToF16Zero(x: f32) -> u32 = float_to_half(x, Zero);
        F32ToF16Up(x: f32) -> u32 = float_to_half(x, Up);
        F32ToF16Down(x: f32) -> u32 = float_to_half(x, Down);
        F64ToF16Even(x: f64) -> u32 = double_to_half(x, Even);
        F64ToF16Zero(x: f64) -> u32 = double_to_half(x, Zero);
        F64ToF16Up(x: f64) -> u32 = double_to_half(x, Up);
        F64ToF16Down(x: f64) -> u32 = double_to_half(x, Down);
        F64ToF32Zero(x: f64) -> f32 = double_to_float(x, Zero);
        F64ToF32Up(x: f64) -> f32 = double_to_float(x, Up);
        F64ToF32Down(x: f64) -> f32 = double_to_float(x, Down);
        S32ToF32Zero(x: i32) -> f32 = double_to_float(x.into(), Zero);
        S32ToF32Up(x: i32) -> f32 = double_to_float(x.into(), Up);
        S32ToF32Down(x: i32) -> f32 = double_to_float(x.into(), Down);
        U32ToF32Zero(x: u32) -> f32 = double_to_float(x.into(), Zero);
        U32ToF32Up(x: u32) -> f32 = double_to_float(x.into(), Up);
        U32ToF32Down(x: u32) -> f32 = double_to_float(x.into(), Down);
        S64ToF32Zero(x: i64) -> f32 = double_to_float(signed_to_double(x, Zero), Zero);
        S64ToF32Up(x: i64) -> f32 = double_to_float(signed_to_double(x, Up), Up);
        S64ToF32Down(x: i64) -> f32 = double_to_float(signed_to_double(x, Down), Down);
        U64ToF32Zero(x: u64) -> f32 = double_to_float(unsigned_to_double(x, Zero), Zero);
        U64ToF32Up(x: u64) -> f32 = double_to_float(unsigned_to_double(x, Up), Up);
        U64ToF32Down(x: u64) -> f32 = double_to_float(unsigned_to_double(x, Down), Down);
        S64ToF64Zero(x: i64) -> f64 = signed_to_double(x, Zero);
        S64ToF64Up(x: i64) -> f64 = signed_to_double(x, Up);
        S64ToF64Down(x: i64) -> f64 = signed_to_double(x, Down);
        U64ToF64Zero(x: u64) -> f64 = unsigned_to_double(x, Zero);
        U64ToF64Up(x: u64) -> f64 = unsigned_to_double(x, Up);
        U64ToF64Down(x: u64) -> f64 = unsigned_to_double(x, Down);
    }
}

impl Math {
    /// The functions that are one instruction of the CPU.
    const fn is_chained(self) -> bool {
        use Math::*;
        matches!(self, Ceil32 | Floor32 | Trunc32 | Rint32 | Sqrt32)
            || matches!(self, Ceil64 | Floor64 | Trunc64 | Rint64 | Sqrt64)
    }
}

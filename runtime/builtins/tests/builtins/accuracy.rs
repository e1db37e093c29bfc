//! The specification's error bounds, signed zeros included, against the `libm` crate in doubles.

use crate::inputs::{float, from_word, integer, to_word};
use cacl_builtins::Math::{self, *};
use cacl_builtins::lanes::Width;
use fastrand::Rng;
use std::f64::consts::PI;

const SAMPLES: usize = 100_000;

/// Both precisions of a function, its bound in units in the last place, and a reference.
type Case<Reference> = ([Math; 2], f64, Reference);
type Unary = fn(f64) -> f64;
type Binary<Second> = fn(f64, Second) -> f64;

fn error(got: f64, exact: f64, width: Width) -> f64 {
    let rounded = from_word(to_word(exact, width), width);
    if got.to_bits() == rounded.to_bits() || (got.is_nan() && exact.is_nan()) {
        return 0.0;
    }
    if !exact.is_finite() || exact == 0.0 && got == 0.0 || got.is_nan() {
        return f64::INFINITY;
    }
    let (fraction_bits, least) = if width == Width::W32 { (23, -126) } else { (52, -1022) };
    libm::scalbn((got - exact).abs(), fraction_bits - libm::ilogb(exact).max(least))
}

/// `sample` gives a row's inputs and the exact result.
fn check(rows: [Math; 2], bound: f64, sample: impl Fn(&mut Rng, Width) -> ([u64; 3], f64)) {
    for row in rows {
        let (mut rng, width) = (Rng::with_seed(2), row.output());
        let mut worst = 0f64;
        for _ in 0..SAMPLES {
            let (inputs, exact) = sample(&mut rng, width);
            let got = from_word(row.evaluate(inputs), width);
            let error = error(got, exact, width);
            assert!(error <= bound, "{row:?}{inputs:x?} is {got:e}, not {exact:e}: {error} ulp");
            worst = worst.max(error);
        }
        println!("{row:?}: {worst:.2} of {bound} ulp");
    }
}

fn sinpi(x: f64) -> f64 {
    let whole = x.round_ties_even();
    let sine = libm::sin(PI * (x - whole));
    match whole % 2.0 {
        _ if x - whole == 0.0 => 0f64.copysign(x),
        0.0 => sine,
        _ => -sine,
    }
}

fn cospi(x: f64) -> f64 {
    let rest = libm::remainder(x, 2.0).abs();
    if rest < 0.25 { libm::cos(PI * rest) } else { libm::sin(PI * (0.5 - rest)) }
}

fn logb(x: f64) -> f64 {
    if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().ln() }
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
}

fn rootn(x: f64, n: i32) -> f64 {
    if n == 0 || (x < 0.0 && n % 2 == 0) {
        return f64::NAN;
    }
    let inverse = 1.0 / f64::from(n);
    let mut root = libm::pow(x.abs(), inverse);
    if root.is_normal() {
        root += root * (inverse.mul_add(-f64::from(n), 1.0) * inverse * x.abs().ln());
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}

#[test]
fn functions_of_one_number() {
    let cases: &[Case<Unary>] = &[
        ([Ceil32, Ceil64], 0.0, libm::ceil),
        ([Floor32, Floor64], 0.0, libm::floor),
        ([Trunc32, Trunc64], 0.0, libm::trunc),
        ([Rint32, Rint64], 0.0, libm::rint),
        ([Round32, Round64], 0.0, libm::round),
        ([Modf32, Modf64], 0.0, |x| libm::modf(x).0),
        ([FrexpMantissa32, FrexpMantissa64], 0.0, |x| libm::frexp(x).0),
        ([Logb32, Logb64], 0.0, logb),
        ([Sqrt32, Sqrt64], 0.5, libm::sqrt),
        ([Rsqrt32, Rsqrt64], 2.0, |x| 1.0 / x.sqrt()),
        ([Cbrt32, Cbrt64], 2.0, libm::cbrt),
        ([Exp32, Exp64], 3.0, libm::exp),
        ([Exp232, Exp264], 3.0, libm::exp2),
        ([Expm132, Expm164], 3.0, libm::expm1),
        ([Sinh32, Sinh64], 4.0, libm::sinh),
        ([Cosh32, Cosh64], 4.0, libm::cosh),
        ([Tanh32, Tanh64], 5.0, libm::tanh),
        ([Log32, Log64], 3.0, libm::log),
        ([Log232, Log264], 3.0, libm::log2),
        ([Log1032, Log1064], 3.0, libm::log10),
        ([Log1p32, Log1p64], 2.0, libm::log1p),
        ([Asinh32, Asinh64], 4.0, libm::asinh),
        ([Atanh32, Atanh64], 5.0, libm::atanh),
        ([Sin32, Sin64], 4.0, libm::sin),
        ([Cos32, Cos64], 4.0, libm::cos),
        ([Tan32, Tan64], 5.0, libm::tan),
        ([Asin32, Asin64], 4.0, libm::asin),
        ([Acos32, Acos64], 4.0, libm::acos),
        ([Atan32, Atan64], 5.0, libm::atan),
        ([Erf32, Erf64], 16.0, libm::erf),
        ([Erfc32, Erfc64], 16.0, libm::erfc),
        ([Acosh32, Acosh64], 4.0, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        ([Exp1032, Exp1064], 3.0, |x| libm::pow(10.0, x)),
        ([Sinpi32, Sinpi64], 4.0, sinpi),
        ([Cospi32, Cospi64], 4.0, cospi),
        ([Tanpi32, Tanpi64], 6.0, |x| sinpi(x) / cospi(x)),
        ([Asinpi32, Asinpi64], 5.0, |x| libm::asin(x) / PI),
        ([Acospi32, Acospi64], 5.0, |x| libm::acos(x) / PI),
        ([Atanpi32, Atanpi64], 5.0, |x| libm::atan(x) / PI),
    ];
    for &(rows, bound, reference) in cases {
        check(rows, bound, |rng, width| {
            let x = float(rng, width);
            ([x, 0, 0], reference(from_word(x, width)))
        });
    }
}

#[test]
fn functions_of_two_numbers() {
    let cases: &[Case<Binary<f64>>] = &[
        ([Fmod32, Fmod64], 0.0, libm::fmod),
        ([Remainder32, Remainder64], 0.0, libm::remainder),
        ([Fdim32, Fdim64], 0.5, libm::fdim),
        ([Hypot32, Hypot64], 4.0, libm::hypot),
        ([Pow32, Pow64], 16.0, libm::pow),
        ([Powr32, Powr64], 16.0, powr),
        ([Atan232, Atan264], 6.0, libm::atan2),
        ([Atan2pi32, Atan2pi64], 6.0, |y, x| libm::atan2(y, x) / PI),
    ];
    for &(rows, bound, reference) in cases {
        check(rows, bound, |rng, width| {
            let (x, y) = (float(rng, width), float(rng, width));
            ([x, y, 0], reference(from_word(x, width), from_word(y, width)))
        });
    }
}

#[test]
fn functions_of_a_number_and_an_integer() {
    let cases: [Case<Binary<i32>>; _] = [
        ([Ldexp32, Ldexp64], 0.0, libm::scalbn),
        ([Pown32, Pown64], 16.0, |x, n| libm::pow(x, n.into())),
        ([Rootn32, Rootn64], 16.0, rootn),
    ];
    for (rows, bound, reference) in cases {
        check(rows, bound, |rng, width| {
            let (x, n) = (float(rng, width), integer(rng));
            ([x, (n as u32).into(), 0], reference(from_word(x, width), n))
        });
    }
}

#[test]
fn powers_that_magnify_the_logarithms_error() {
    check([Pow32, Pow64], 16.0, |rng, width| {
        let x = to_word(0.5 + rng.f64(), width);
        let range = if width == Width::W32 { 87.0 } else { 708.0 };
        let y = to_word(range * (2.0 * rng.f64() - 1.0) / from_word(x, width).ln(), width);
        ([x, y, 0], libm::pow(from_word(x, width), from_word(y, width)))
    });
}

#[test]
fn integer_results() {
    let mut rng = Rng::with_seed(3);
    for (width, quotient, exponent, sign) in [
        (Width::W32, RemquoQuotient32, FrexpExponent32, LgammaSign32),
        (Width::W64, RemquoQuotient64, FrexpExponent64, LgammaSign64),
    ] {
        for _ in 0..SAMPLES {
            let inputs = [float(&mut rng, width), float(&mut rng, width), 0];
            let [x, y, _] = inputs.map(|word| from_word(word, width));
            let got = [quotient, exponent, sign].map(|row| row.evaluate(inputs) as i32);
            let has_sign = x > 0.0 || x > x.floor();
            let sign = if has_sign { libm::lgamma_r(x).1 } else { 0 };
            assert_eq!(got, [libm::remquo(x, y).1 % 128, libm::frexp(x).1, sign], "{x:e}, {y:e}");
        }
    }
}

#[test]
fn native_functions_stay_close_on_ordinary_numbers() {
    let pairs = [
        (NativeExp32, Exp32),
        (NativeExp232, Exp232),
        (NativeExp1032, Exp1032),
        (NativeLog32, Log32),
        (NativeLog232, Log232),
        (NativeLog1032, Log1032),
        (NativeSin32, Sin32),
        (NativeCos32, Cos32),
        (NativeTan32, Tan32),
        (NativePowr32, Powr32),
    ];
    let mut rng = Rng::with_seed(4);
    for (native, full) in pairs {
        for _ in 0..SAMPLES {
            let inputs =
                [8.0 * rng.f64(), 4.0 * rng.f64() - 2.0, 0.0].map(|x| to_word(x, Width::W32));
            let [got, exact] =
                [native, full].map(|row| from_word(row.evaluate(inputs), Width::W32));
            assert!(error(got, exact, Width::W32) <= 64.0, "{native:?}{inputs:x?}");
        }
    }
}

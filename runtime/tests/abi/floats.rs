//! Floating-point conversions and the functions that the translator builds from others.

use crate::integers::{evaluate, integers};

const MODES: [&str; 4] = ["rte", "rtz", "rtp", "rtn"];

/// Each expression must give its number, to within a relative error.
#[track_caller]
fn assert_values(tolerance: f64, cases: &[(&str, f64)]) {
    let expressions: Vec<_> =
        cases.iter().map(|case| format!("as_ulong((double)({}))", case.0)).collect();
    // `one` keeps clang from folding.
    let declare = "float one = in[0], f; half h = one, whole; double d = one; int n";
    let results = evaluate(declare, &expressions, &[[1]]).remove(0);
    for (&(text, expected), bits) in cases.iter().zip(results) {
        let result = f64::from_bits(bits);
        let is_near =
            expected.is_finite() && (result - expected).abs() < tolerance * expected.abs();
        assert!(bits == expected.to_bits() || is_near, "{text} is {result:e}, not {expected:e}");
    }
}

#[test]
fn floats_become_integers_by_each_rounding() {
    let roundings = [f64::round_ties_even, f64::trunc, f64::ceil, f64::floor];
    let inputs = [0.5, 1.5, -2.5, 127.5, -128.5, 255.5, 2147483648.0, -1e19, 1e20, f64::NAN];
    let expressions =
        integers().flat_map(|to| MODES.map(|mode| format!("convert_{}_sat_{mode}(x)", to.name)));
    let expressions: Vec<_> = expressions.collect();
    for from in ["float", "double"] {
        let rows = inputs.map(|x| [x.to_bits()]);
        let results = evaluate(&format!("{from} x = as_double(in[0])"), &expressions, &rows);
        for (x, results) in inputs.into_iter().zip(results) {
            let expected = integers()
                .flat_map(|to| roundings.map(|round| to.saturate(round(x) as i128) as u64));
            assert_eq!(results, expected.collect::<Vec<_>>(), "{from} {x}");
        }
    }
}

#[test]
fn integers_become_the_neighbouring_float_by_each_rounding() {
    let expressions = MODES.map(|mode| format!("as_uint(convert_float_{mode}(a))"));
    for from in integers() {
        let rows = from.samples().map(|a| [a as u64]);
        let results = evaluate(&format!("{} a = in[0]", from.name), &expressions, &rows);
        for (a, results) in from.samples().into_iter().zip(results) {
            let nearest = a as f32;
            let up = if (nearest as i128) < a { nearest.next_up() } else { nearest };
            let down = if nearest as i128 > a { nearest.next_down() } else { nearest };
            let expected = [nearest, if a < 0 { up } else { down }, up, down];
            assert_eq!(results, expected.map(|x| u64::from(x.to_bits())), "{} {a}", from.name);
        }
    }
}

#[test]
fn halves_are_rounded_once() {
    let step = 2f64.powi(-10);
    assert_values(
        0.0,
        &[
            ("(half)(d + 0x1p-11 + 0x1p-40)", 1.0 + step),
            ("convert_half_rtp(one + 0x1p-20f)", 1.0 + step),
            ("convert_half_rtz((int)one * 70000)", 65504.0),
            // The product is halfway between two halves, and only the tiny addend decides.
            ("fma(h * (half)683, h * (half)3, (half)0x1p-24)", 2050.0),
            ("fract(-h * (half)0x1p-20, &whole)", 1.0 - step / 2.0),
            ("fract(-h * (half)0x1.004p-11, &whole)", 1.0 - step / 2.0),
            ("nextafter(h, h + h)", 1.0 + step),
            ("isnormal(h * (half)0x1p-15)", 0.0),
        ],
    );
}

#[test]
fn geometry_survives_extreme_magnitudes() {
    assert_values(
        3e-7,
        &[
            ("length((float2)(3e37f, 4e37f) * one)", 5e37),
            ("length((float2)(0x3p-140f, 0x4p-140f) * one)", 5.0 * 2f64.powi(-140)),
            ("distance((double2)(3e300, 0) * d, (double2)(0, 4e300))", 5e300),
            ("length((double2)(3e-300, 4e-300) * d)", 5e-300),
            ("length((half2)(300, 400) * h)", 500.0),
            ("normalize((float2)(3e-30f, 4e-30f) * one).y", 0.8),
            (
                "normalize((float2)(0x1p64f, 0x1.00001p-62f) * one).y",
                2f64.powi(-126) + 2f64.powi(-146),
            ),
            ("normalize((float2)(-INFINITY, 4) * one).x", -1.0),
            ("normalize((float2)(-INFINITY, 4) * one).y", 0.0),
            ("normalize((float2)(-0.0f, 0) * one).x", -0.0),
            ("isnan(normalize((float2)(NAN, 0) * one).y)", 1.0),
            ("cross((float3)(one, 2, 3), (float3)(4, 5, 7)).y", 5.0),
        ],
    );
}

#[test]
fn common_functions_and_second_results() {
    assert_values(
        0.0,
        &[
            ("sign(-0.0f * one)", -0.0),
            ("sign(NAN * one)", 0.0),
            ("sign(-3 * d)", -1.0),
            ("step(one, one)", 1.0),
            ("smoothstep(0, 4 * one, 1)", 0.15625),
            ("mix((float2)(one), (float2)(5), 0.25f).y", 2.0),
            ("isnan(nan((uint)one))", 1.0),
            ("(frexp(12 * one, &n), n)", 4.0),
            ("(modf(-2.5f * one, &f), f)", -2.0),
            ("(fract(-2.5f * one, &f), f)", -3.0),
            ("(remquo(-7 * one, 2, &n), n)", -4.0),
            ("(sincos(one - 1, &f), f)", 1.0),
        ],
    );
}

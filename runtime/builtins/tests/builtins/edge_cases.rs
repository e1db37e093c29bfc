//! Results that the specification prescribes exactly, or that people count on.

use crate::inputs::{from_word, to_word};
use cacl_builtins::Math::{self, *};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[track_caller]
fn exact(rows: [Math; 2], x: f64, y: f64, expected: f64) {
    for row in rows {
        let width = row.output();
        let got = from_word(row.evaluate([x, y, 0.0].map(|x| to_word(x, width))), width);
        let is_same = got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan());
        assert!(is_same, "{row:?}({x}, {y}) is {got:?}, not {expected:?}");
    }
}

#[test]
fn prescribed_values() {
    for rows in [
        [Exp32, Exp64],
        [Exp232, Exp264],
        [Exp1032, Exp1064],
        [Cos32, Cos64],
        [Cospi32, Cospi64],
        [Cosh32, Cosh64],
        [Erfc32, Erfc64],
    ] {
        exact(rows, -0.0, 0.0, 1.0);
    }
    for sign in [1.0, -1.0] {
        exact([Tanh32, Tanh64], sign * INFINITY, 0.0, sign);
        exact([Erf32, Erf64], sign * INFINITY, 0.0, sign);
        exact([Erfc32, Erfc64], sign * INFINITY, 0.0, 1.0 - sign);
        exact([Atanpi32, Atanpi64], sign * INFINITY, 0.0, sign * 0.5);
        exact([Atan2pi32, Atan2pi64], sign * INFINITY, INFINITY, sign * 0.25);
        exact([Atan2pi32, Atan2pi64], sign * INFINITY, -INFINITY, sign * 0.75);
        exact([Atan2pi32, Atan2pi64], sign * 0.0, -0.0, sign);
        exact([Fract32, Fract64], sign * INFINITY, 0.0, sign * 0.0);
        exact([Fract32, Fract64], sign * 0.0, 0.0, sign * 0.0);
        exact([Fract32, Fract64], sign * 2.25, 0.0, 0.5 - sign * 0.25);
        exact([Maxmag32, Maxmag64], sign * 2.0, 1.0, sign * 2.0);
        exact([Maxmag32, Maxmag64], sign, -sign, 1.0);
        exact([Maxmag32, Maxmag64], NAN, sign, sign);
        exact([Minmag32, Minmag64], 2.0, sign, sign);
        exact([Minmag32, Minmag64], sign, -sign, -1.0);
        exact([Minmag32, Minmag64], sign, NAN, sign);
        exact([Nextafter32, Nextafter64], sign * 0.0, -sign * 0.0, -sign * 0.0);
    }
    exact([Expm132, Expm164], -INFINITY, 0.0, -1.0);
    exact([Tgamma32, Tgamma64], 5.0, 0.0, 24.0);
    exact([Lgamma32, Lgamma64], 2.0, 0.0, 0.0);
    assert_eq!(Fract64.evaluate([(-1e-30f64).to_bits(), 0, 0]), 1f64.next_down().to_bits());
    assert_eq!(Nextafter64.evaluate([0, (-1f64).to_bits(), 0]), 1 << 63 | 1);
    assert_eq!(Nextafter16.evaluate([0xfc00, 0, 0]), 0xfbff);
    let ilogb = |x: f64| Ilogb64.evaluate([x.to_bits(), 0, 0]) as i32;
    assert_eq!(
        [0.0, NAN, -INFINITY, 5e-324, 12.0].map(ilogb),
        [i32::MIN, i32::MAX, i32::MAX, -1074, 3]
    );
}

#[test]
fn whole_powers_and_roots_are_exact() {
    for base in (1..=250).map(f64::from) {
        exact([Pow32, Pow64], base, 1.0, base);
        exact([Pow32, Pow64], base, 2.0, base * base);
        exact([Pow32, Pow64], -base, 3.0, -base * base * base);
        exact([Pow32, Pow64], base * base, 0.5, base);
        exact([Cbrt32, Cbrt64], base * base * base, 0.0, base);
    }
    for n in -140..128 {
        exact([Exp232, Exp264], n.into(), 0.0, 2f64.powi(n));
        exact([Log232, Log264], 2f64.powi(n), 0.0, n.into());
    }
    for n in 0..=10 {
        exact([Log1032, Log1064], 10f64.powi(n), 0.0, n.into());
    }
}

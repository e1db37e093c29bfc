//! The floating-point conversions, which ignore the host's locale.

use super::{Directive, Field};

pub fn convert(directive: &Directive, value: f64) -> Field {
    let mut prefix = directive.sign(value.is_sign_negative()).to_owned();
    let precision = directive.precision.unwrap_or(6);
    let keeps_point = directive.has(b'#');
    let (mut digits, exponent) = match (directive.conversion.to_ascii_lowercase(), value.abs()) {
        (_, f64::INFINITY) => ("inf".into(), String::new()),
        _ if value.is_nan() => ("nan".into(), String::new()),
        (b'f', magnitude) => (format!("{magnitude:.precision$}"), String::new()),
        (b'e', magnitude) => {
            let (digits, exponent) = scientific(magnitude, precision);
            (digits, format!("e{exponent:+03}"))
        }
        (b'g', magnitude) => general(magnitude, precision.max(1), keeps_point),
        (_, magnitude) => {
            prefix += "0x";
            hexadecimal(magnitude, directive.precision)
        }
    };
    if keeps_point && value.is_finite() && !digits.contains('.') {
        digits.push('.');
    }
    let mut body = (digits + &exponent).into_bytes();
    if directive.conversion.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    Field { prefix, body, takes_zeros: value.is_finite() }
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is an integer"))
}

fn general(magnitude: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    let (digits, exponent) = if (-4..significant as i32).contains(&exponent) {
        let precision = (significant as i32 - 1 - exponent) as usize;
        (format!("{magnitude:.precision$}"), String::new())
    } else {
        (digits, format!("e{exponent:+03}"))
    };
    (if keeps_zeros { digits } else { without_trailing_zeros(digits) }, exponent)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let bits = magnitude.to_bits();
    let exponent = if bits == 0 { 0 } else { (bits >> 52).max(1) as i32 - 1023 };
    let mut significand = bits % (1 << 52) + (u64::from(magnitude.is_normal()) << 52);
    let shown = precision.unwrap_or(FRACTION_DIGITS);
    if shown < FRACTION_DIGITS {
        // To nearest, and ties to even.
        let dropped = 4 * (FRACTION_DIGITS - shown);
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let all = format!("{significand:014x}");
    let (whole, fraction) = all.split_at(1);
    let point = if shown > 0 { "." } else { "" };
    let digits = format!("{whole}{point}{fraction:0<shown$.shown$}");
    (
        if precision.is_some() { digits } else { without_trailing_zeros(digits) },
        format!("p{exponent:+}"),
    )
}

fn without_trailing_zeros(mut digits: String) -> String {
    if digits.contains('.') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    digits
}

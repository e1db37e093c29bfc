//! Turns the text of a floating-point constant into its bits.

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
struct Format {
    width: u32,
    fraction_bits: u32,
}

const DOUBLE: Format = Format { width: 64, fraction_bits: 52 };

impl Format {
    fn sign(self, is_negative: bool) -> u64 {
        u64::from(is_negative) << (self.width - 1)
    }

    fn infinity(self) -> u64 {
        self.sign(true) - (1 << self.fraction_bits)
    }
}

/// Reads decimals; `0x` and the bits of a double, whatever the width; `0xH` or `f0x` and the
/// type's own bits; and `+inf`, `-qnan`, `+nan(payload)` and `+snan(payload)`.
pub fn float_bits(text: &str, payload: u64, width: u32) -> Option<u64> {
    let format = match width {
        16 => Format { width, fraction_bits: 10 },
        32 => Format { width, fraction_bits: 23 },
        _ => DOUBLE,
    };
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    if let Some(digits) = text.strip_prefix("0xH").or(text.strip_prefix("f0x")) {
        return hexadecimal(digits);
    }
    if let Some(digits) = text.strip_prefix("0x") {
        return Some(narrow(f64::from_bits(hexadecimal(digits)?), format));
    }
    let special = format.sign(text.starts_with('-')) | format.infinity() | payload;
    Some(match text.trim_start_matches(['+', '-']) {
        "inf" | "snan" => special,
        "qnan" | "nan" => special | 1 << (format.fraction_bits - 1),
        // Rounding to a double first could round twice.
        _ if width == 32 => text.parse::<f32>().ok()?.to_bits().into(),
        _ => narrow(text.parse().ok()?, format),
    })
}

/// The nearest number of the format. A NaN keeps the top of its payload.
fn narrow(value: f64, format: Format) -> u64 {
    if format.width == 64 {
        return value.to_bits();
    }
    let sign = format.sign(value.is_sign_negative());
    let magnitude = value.abs().to_bits();
    if !value.is_finite() {
        let payload = magnitude - DOUBLE.infinity();
        return sign | format.infinity() | payload >> (DOUBLE.fraction_bits - format.fraction_bits);
    }
    let bias = (format.infinity() >> format.fraction_bits) as i32 / 2;
    let exponent = ((magnitude >> DOUBLE.fraction_bits) as i32 - 1023).max(1 - bias);
    // The significand, counted in units of its last place. Its leading one adds to the exponent.
    let units = value.abs() * 2f64.powi(format.fraction_bits as i32 - exponent);
    let below = ((exponent + bias - 1) as u64) << format.fraction_bits;
    sign | (below + units.round_ties_even() as u64).min(format.infinity())
}

#[cfg(test)]
mod tests {
    use super::float_bits;

    #[test]
    fn every_spelling_gives_the_same_bits() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = [0, 1, 0x7f_ffff, 0x80_0000, 0x7f7f_ffff, 0x7f80_0000, 0x8000_0000];
        for bits in edges.into_iter().chain((0..10_000).map(|_| random.u32(..))) {
            let value = f32::from_bits(bits);
            let as_double = format!("0x{:016X}", f64::from(value).to_bits());
            for text in [as_double, format!("f0x{bits:08X}"), format!("{value:+e}")] {
                assert!(value.is_nan() || float_bits(&text, 0, 32) == Some(bits.into()), "{text}");
            }
        }
        assert_eq!(float_bits("0xFFF4000020000000", 0, 32), Some(0xffa0_0001));
        assert_eq!(float_bits("-nan", 5, 32), Some(0xffc0_0005));
        assert_eq!(float_bits("+snan", 5, 16), Some(0x7c05));
        for (text, bits) in
            [("6.550400e+04", 0x7bff), ("5.960460e-08", 1), ("-9.997550e-02", 0xae66)]
        {
            assert_eq!(float_bits(text, 0, 16), Some(bits));
        }
    }
}

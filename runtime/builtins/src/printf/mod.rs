//! OpenCL C's `printf`: walks a format, and converts each argument as its directive says.

mod directive;
mod float;

use crate::math::convert::half_to_float;
use directive::Directive;

/// A call that would print more bytes than this fails.
const MAX_OUTPUT: usize = 16 << 20;

/// A scalar or vector, as zero-extended bit patterns.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub components: &'a [u64],
    /// Of one component.
    pub bytes: u8,
    pub is_float: bool,
}

type StringAt<'a> = dyn FnMut(u64) -> Option<Vec<u8>> + 'a;

/// Appends one call's text. Neither `format` nor the strings include their final NUL.
/// If the format is invalid or does not fit the arguments, appends nothing and gives false.
pub fn format(
    format: &[u8],
    arguments: &[Argument],
    string_at: &mut StringAt,
    out: &mut Vec<u8>,
) -> bool {
    let start = out.len();
    let is_valid = append(format, arguments, string_at, out).is_some();
    if !is_valid {
        out.truncate(start);
    }
    is_valid
}

fn append(
    mut format: &[u8],
    arguments: &[Argument],
    string_at: &mut StringAt,
    out: &mut Vec<u8>,
) -> Option<()> {
    let limit = out.len() + MAX_OUTPUT;
    let mut arguments = arguments.iter();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        let directive = Directive::parse(&mut format)?;
        if directive.conversion == b'%' {
            out.push(b'%');
            continue;
        }
        let argument = arguments
            .next()
            .filter(|argument| argument.components.len() == directive.components)?;
        for (index, &bits) in argument.components.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            convert(&directive, argument, bits, string_at)?.pad(&directive, out);
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(())
}

/// A converted value, before padding.
#[derive(Default)]
struct Field {
    /// The sign and the base, which go before any padding zeros.
    prefix: String,
    body: Vec<u8>,
    takes_zeros: bool,
}

impl Field {
    fn pad(self, directive: &Directive, out: &mut Vec<u8>) {
        let padding = directive.width.saturating_sub(self.prefix.len() + self.body.len());
        let (before, zeros, after) = match directive.has(b'-') {
            true => (0, 0, padding),
            false if self.takes_zeros && directive.has(b'0') => (0, padding, 0),
            false => (padding, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(self.prefix.bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend(self.body);
        out.resize(out.len() + after, b' ');
    }
}

fn convert(
    directive: &Directive,
    argument: &Argument,
    bits: u64,
    string_at: &mut StringAt,
) -> Option<Field> {
    let mut body = match (directive.conversion, argument.is_float) {
        (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', true) => {
            let value = match argument.bytes {
                2 => half_to_float(bits as u32).into(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            };
            return Some(float::convert(directive, value));
        }
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', false) => {
            return Some(integer(directive, bits, directive.bytes.min(argument.bytes)));
        }
        (b'c', false) => vec![bits as u8],
        (b's', false) => string_at(bits)?,
        (b'p', false) => format!("{bits:#x}").into_bytes(),
        _ => return None,
    };
    if let (b's', Some(precision)) = (directive.conversion, directive.precision) {
        body.truncate(precision);
    }
    Some(Field { body, ..Field::default() })
}

fn integer(directive: &Directive, bits: u64, bytes: u8) -> Field {
    let spare = 64 - 8 * u32::from(bytes.clamp(1, 8));
    let (unsigned, signed) = (bits << spare >> spare, (bits << spare) as i64 >> spare);
    let base = |prefix| {
        if directive.has(b'#') && unsigned != 0 { prefix } else { "" }
    };
    let (prefix, digits) = match directive.conversion {
        b'o' => ("", format!("{unsigned:o}")),
        b'u' => ("", unsigned.to_string()),
        b'x' => (base("0x"), format!("{unsigned:x}")),
        b'X' => (base("0X"), format!("{unsigned:X}")),
        _ => (directive.sign(signed < 0), signed.unsigned_abs().to_string()),
    };
    let digits = digits.trim_start_matches('0');
    let octal_zero = usize::from(directive.conversion == b'o' && directive.has(b'#'));
    let length = directive.precision.unwrap_or(1).max(digits.len() + octal_zero);
    Field {
        prefix: prefix.into(),
        body: format!("{digits:0>length$}").into_bytes(),
        takes_zeros: directive.precision.is_none(),
    }
}

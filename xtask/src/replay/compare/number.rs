//! The kinds of number in memory: how each is shown, and how far apart two of them are.

use cacl_protocol::recording::Scalar;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tolerance {
    /// How far apart two floating-point numbers may be.
    pub ulps: u64,
    /// The fraction of an argument's numbers that may differ by any amount.
    pub outliers: f64,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Plain(Scalar),
    /// An image's channel that stands for a fraction.
    Normalised(Scalar),
    /// A texel whose normalised channels have these numbers of bits, from the lowest up.
    Packed(Scalar, [u32; 3]),
}

#[derive(Clone, Copy)]
pub struct Distance {
    pub steps: u128,
    is_in_ulps: bool,
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_in_ulps, self.steps) {
            (true, 1) => write!(f, "1 ulp"),
            (true, steps) => write!(f, "{steps} ulps"),
            (false, steps) => write!(f, "{steps}"),
        }
    }
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

fn half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// The typical size of some numbers: the geometric mean of their magnitudes, without zeros and what
/// is not finite.
#[derive(Clone, Copy, Default)]
pub struct Scale {
    logarithms: f64,
    count: f64,
}

impl Scale {
    pub fn add(&mut self, value: f64) {
        if value.is_normal() {
            self.logarithms += value.abs().log2();
            self.count += 1.0;
        }
    }

    /// Rounded down. It is at most 1, or a buffer of huge placeholders would excuse any error.
    fn power_of_two(self) -> f64 {
        if self.count == 0.0 { 0.0 } else { (self.logarithms / self.count).min(0.0).floor().exp2() }
    }
}

impl Kind {
    fn scalar(self) -> Scalar {
        let (Kind::Plain(scalar) | Kind::Normalised(scalar) | Kind::Packed(scalar, _)) = self;
        scalar
    }

    pub fn size(self) -> usize {
        self.scalar().size()
    }

    /// With its article.
    pub fn name(self) -> String {
        match self {
            Kind::Plain(Scalar::Int) => "an int".into(),
            Kind::Plain(scalar) => format!("a {}", scalar.name()),
            Kind::Normalised(scalar) => format!("a normalised {}", scalar.name()),
            Kind::Packed(..) => "a packed texel".into(),
        }
    }

    /// `None` for an integer.
    pub fn float(self, bytes: &[u8]) -> Option<f64> {
        let bits = unsigned(bytes);
        match self.scalar() {
            Scalar::Half => Some(half(bits)),
            Scalar::Float => Some(f32::from_bits(bits as u32).into()),
            Scalar::Double => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The number's place among all those of its type, with zero at 0.
    fn rank(self, bytes: &[u8]) -> i128 {
        let (bits, sign) = (i128::from(unsigned(bytes)), 1 << (8 * bytes.len() - 1));
        match self.scalar() {
            _ if bits & sign == 0 => bits,
            Scalar::Half | Scalar::Float | Scalar::Double => sign - bits,
            Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long => bits - 2 * sign,
            Scalar::Uchar | Scalar::Ushort | Scalar::Uint | Scalar::Ulong => bits,
        }
    }

    /// `None` if either is a NaN.
    pub fn distance(self, one: &[u8], other: &[u8]) -> Option<Distance> {
        let floats = self.float(one).zip(self.float(other));
        let steps = match self {
            _ if floats.is_some_and(|(a, b)| a.is_nan() || b.is_nan()) => return None,
            Kind::Packed(_, [low, middle, high]) => {
                let channels = [(0, low), (low, middle), (low + middle, high)];
                let gaps = channels.map(|(shift, bits)| {
                    let channel = |bytes| unsigned(bytes) >> shift & ((1 << bits) - 1);
                    channel(one).abs_diff(channel(other))
                });
                gaps.into_iter().max()?.into()
            }
            _ => self.rank(one).abs_diff(self.rank(other)),
        };
        Some(Distance { steps, is_in_ulps: floats.is_some() })
    }

    /// A sum that nearly cancels keeps the rounding errors of its larger terms. So for a number that
    /// is smaller than `scale`, the tolerance is in ulps of that.
    pub fn agree(self, one: &[u8], other: &[u8], tolerance: Tolerance, scale: Scale) -> bool {
        let steps = self.distance(one, other).map(|distance| distance.steps);
        let Some((a, b)) = self.float(one).zip(self.float(other)) else {
            // Drivers may round a fraction either way.
            let may_round = !matches!(self, Kind::Plain(_)) && tolerance.ulps > 0;
            return steps <= Some(may_round.into());
        };
        if !a.is_finite() || !b.is_finite() {
            return a == b || a.is_nan() && b.is_nan();
        }
        let (ulps, epsilon) = match self.scalar() {
            // A half has 13 bits fewer than a float, in which it was most likely computed.
            Scalar::Half => (tolerance.ulps.div_ceil(1 << 13), 1.0 / 1024.0),
            Scalar::Float => (tolerance.ulps, f32::EPSILON.into()),
            _ => (tolerance.ulps, f64::EPSILON),
        };
        steps <= Some(ulps.into()) || (a - b).abs() <= ulps as f64 * epsilon * scale.power_of_two()
    }

    pub fn show(self, bytes: &[u8]) -> String {
        let bits = format!("{:#0digits$x}", unsigned(bytes), digits = 2 + 2 * bytes.len());
        match (self.scalar(), self.float(bytes)) {
            (Scalar::Double, Some(value)) => format!("{value:?} ({bits})"),
            (_, Some(value)) => format!("{:?} ({bits})", value as f32),
            (_, None) => format!("{} ({bits})", self.rank(bytes)),
        }
    }
}

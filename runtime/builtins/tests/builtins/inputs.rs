//! Seeded inputs, and every SIMD level to run them at.

use cacl_builtins::lanes::{Level, Simd, Width};
use fastrand::Rng;

pub fn levels() -> [Simd; 3] {
    [Level::Baseline, Level::Avx2, Level::Avx512].map(Simd::at_most)
}

pub fn to_word(value: f64, width: Width) -> u64 {
    match width {
        Width::W8 | Width::W16 => value as u64 & width.ones(),
        Width::W32 => (value as f32).to_bits().into(),
        Width::W64 => value.to_bits(),
    }
}

pub fn from_word(word: u64, width: Width) -> f64 {
    match width {
        Width::W8 | Width::W16 => word as f64,
        Width::W32 => f32::from_bits(word as u32).into(),
        Width::W64 => f64::from_bits(word),
    }
}

/// Any bits at all, or a number where functions are used, change method or have edge cases.
pub fn float(rng: &mut Rng, width: Width) -> u64 {
    let (smallest, largest) =
        (from_word(1, width), from_word(to_word(f64::INFINITY, width) - 1, width));
    let edges = [0.0, 0.5, 1.0, 2.0, 3.0, smallest, largest, f64::INFINITY, f64::NAN];
    let magnitude = match rng.u8(..10) {
        0 | 1 => return rng.u64(..) & width.ones(),
        2 => edges[rng.usize(..edges.len())],
        3 => f64::from(rng.u8(..)) / 4.0,
        4 => 1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..50)),
        5 => f64::from(rng.u32(..) >> rng.u32(..32)) * std::f64::consts::FRAC_PI_2,
        6 => rng.f64() * 2f64.powi(rng.i32(-60..60)),
        7 => rng.f64() * 2f64.powi(rng.i32(0..11)),
        8 => from_word(rng.u64(..) >> rng.u32(41..64), width),
        _ => rng.f64() * 2.0,
    };
    to_word(if rng.bool() { magnitude } else { -magnitude }, width)
}

pub fn integer(rng: &mut Rng) -> i32 {
    rng.i32(..) >> rng.u32(..32)
}

//! Converts between raw texels and colours.

use super::format::{ALPHA, Channel, Format, Number};
use super::{Lanes, each};
use crate::math::convert::{Rounding, float_to_half, half_to_float};
use std::sync::LazyLock;

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f64 / 255.0 {
        dark @ ..=0.04045 => (dark / 12.92) as f32,
        light => libm::pow((light + 0.055) / 1.055, 2.4) as f32,
    })
});

#[inline(never)]
fn linear_to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055
    }
}

/// One component of the colours of these texels. A texel of zeros gives the border colour.
#[inline(always)]
pub fn decode(format: &Format, component: usize, words: &[Lanes; 4]) -> Lanes {
    let Some(Channel {
        number,
        word,
        shift,
        bits,
    }) = format.components[component]
    else {
        let one = if format.is_integer() {
            1
        } else {
            1f32.to_bits()
        };
        return each(|_| if component == ALPHA { one } else { 0 });
    };
    let word = &words[usize::from(word) % 4];
    let (shift, spare) = (u32::from(shift), 32 - u32::from(bits));
    let ones = u32::MAX >> spare;
    let unsigned = |i: usize| word[i] >> shift & ones;
    let signed = |i: usize| (word[i] << (spare - shift)) as i32 >> spare;
    match number {
        Number::Float => *word,
        Number::Unsigned => each(unsigned),
        Number::Signed => each(|i| signed(i) as u32),
        Number::Half => each(|i| half_to_float(unsigned(i)).to_bits()),
        Number::Unorm => {
            let unit = 1.0 / ones as f32;
            each(|i| (unsigned(i) as i32 as f32 * unit).to_bits())
        }
        Number::Snorm => {
            let largest = (ones / 2) as i32;
            let unit = 1.0 / largest as f32;
            each(|i| (signed(i).max(-largest) as f32 * unit).to_bits())
        }
        Number::Srgb => {
            let table = &*SRGB_TO_LINEAR;
            each(|i| table[unsigned(i) as usize % 256].to_bits())
        }
    }
}

/// The nearest integer within the bounds, in the low 22 bits. NaN gives 0.
#[inline(always)]
fn quantise(x: f32, low: f32, high: f32) -> u32 {
    let x = if x.is_nan() { 0.0 } else { x };
    let x = if x > low { x } else { low };
    let x = if x < high { x } else { high };
    (x + (3 << 22) as f32).to_bits()
}

#[inline(always)]
pub fn encode(format: &Format, colours: [&Lanes; 4]) -> [Lanes; 4] {
    let mut words = [each(|_| 0); 4];
    for (component, colour) in colours.into_iter().enumerate() {
        let channel = format.components[component];
        // A channel that feeds several components stores red.
        let is_repeat = component > 0 && channel == format.components[0];
        let Some(Channel {
            number,
            word,
            shift,
            bits,
        }) = channel.filter(|_| !is_repeat)
        else {
            continue;
        };
        let ones = u32::MAX >> (32 - bits);
        let largest = (ones / 2) as i32;
        let float = |i: usize| f32::from_bits(colour[i]);
        let (unorm, snorm) = (ones as f32, largest as f32);
        let codes = match number {
            Number::Float => *colour,
            Number::Unsigned => each(|i| colour[i].min(ones)),
            Number::Signed => each(|i| (colour[i] as i32).max(!largest).min(largest) as u32),
            Number::Half => each(|i| float_to_half(float(i), Rounding::Even)),
            Number::Unorm => each(|i| quantise(float(i) * unorm, 0.0, unorm)),
            Number::Snorm => each(|i| quantise(float(i) * snorm, -snorm - 1.0, snorm)),
            Number::Srgb => each(|i| quantise(linear_to_srgb(float(i)) * unorm, 0.0, unorm)),
        };
        let word = &mut words[usize::from(word) % 4];
        *word = each(|i| word[i] | (codes[i] & ones) << shift);
    }
    words
}

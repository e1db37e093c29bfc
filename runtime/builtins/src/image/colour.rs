//! Converts between raw texels and colours.

use super::Read;
use super::chunk::{Lanes, stage};
use super::format::{ALPHA, Channel, Format, Number};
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

/// Gives the wanted components that the format lacks their fixed values.
#[inline(always)]
pub fn fill_absent(format: &Format, read: &Read, lanes: &mut [Lanes; 4]) {
    for component in read.components() {
        if format.components[component].is_none() {
            lanes[component] = [absent(format, component); _];
        }
    }
}

#[inline(always)]
pub fn absent(format: &Format, component: usize) -> u32 {
    let opaque = if format.is_integer() { 1 } else { 1f32.to_bits() };
    if component == ALPHA { opaque } else { 0 }
}

#[inline(always)]
pub fn unorm8(word: u32, shift: u8) -> f32 {
    f32::from((word >> shift) as u8) * (1.0 / 255.0)
}

/// Turns the words of texels into the components that the format has. A texel of zeros gives the border colour.
#[inline(always)]
pub fn decode_channels(format: &Format, lanes: &mut [Lanes; 4]) {
    if let Some(shifts) = format.unorm8_shifts {
        let word = lanes[0];
        for (out, shift) in lanes.iter_mut().zip(shifts) {
            stage!(*out, |i| unorm8(word[i], shift).to_bits());
        }
        return;
    }
    // Converts in place, last component first. A component never comes from a word after its own,
    // so no word is overwritten before it is read.
    for component in (0..4).rev() {
        match format.components[component] {
            Some(channel) if channel.bits == 32 && usize::from(channel.word) == component => {}
            Some(channel) => {
                let word = lanes[usize::from(channel.word) % 4];
                decode_channel(channel, &word, &mut lanes[component]);
            }
            None => {}
        }
    }
}

#[inline(always)]
fn decode_channel(Channel { number, shift, bits, .. }: Channel, word: &Lanes, out: &mut Lanes) {
    let (shift, spare) = (u32::from(shift), 32 - u32::from(bits));
    let ones = u32::MAX >> spare;
    let unsigned = |i: usize| word[i] >> shift & ones;
    let signed = |i: usize| (word[i] << (spare - shift)) as i32 >> spare;
    match number {
        Number::Float => *out = *word,
        Number::Unsigned => stage!(*out, |i| unsigned(i)),
        Number::Signed => stage!(*out, |i| signed(i) as u32),
        Number::Half => stage!(*out, |i| half_to_float(unsigned(i)).to_bits()),
        Number::Unorm => {
            let unit = 1.0 / ones as f32;
            stage!(*out, |i| (unsigned(i) as i32 as f32 * unit).to_bits())
        }
        Number::Snorm => {
            let largest = (ones / 2) as i32;
            let unit = 1.0 / largest as f32;
            stage!(*out, |i| (signed(i).max(-largest) as f32 * unit).to_bits())
        }
        Number::Srgb => {
            let table = &*SRGB_TO_LINEAR;
            stage!(*out, |i| table[unsigned(i) as usize % 256].to_bits())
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

/// Sets the bits of the texels in `words`, which start as zeros.
#[inline(always)]
pub fn encode(format: &Format, colours: [&Lanes; 4], words: &mut [Lanes; 4]) {
    if let Some(shifts) = format.unorm8_shifts {
        for (colour, shift) in colours.into_iter().zip(shifts) {
            let code = |i: usize| quantise(f32::from_bits(colour[i]) * 255.0, 0.0, 255.0) & 255;
            stage!(words[0], |i| words[0][i] | code(i) << shift);
        }
        return;
    }
    for (component, &colour) in colours.iter().enumerate() {
        let channel = format.components[component];
        // A channel that feeds several components stores red.
        let is_repeat = component > 0 && channel == format.components[0];
        let Some(Channel { number, word, shift, bits }) = channel.filter(|_| !is_repeat) else {
            continue;
        };
        let ones = u32::MAX >> (32 - bits);
        let largest = (ones / 2) as i32;
        let float = |i: usize| f32::from_bits(colour[i]);
        let (unorm, snorm) = (ones as f32, largest as f32);
        let word = &mut words[usize::from(word) % 4];
        macro_rules! insert {
            (|$i:ident| $code:expr) => {
                stage!(*word, |$i| word[$i] | ($code & ones) << shift)
            };
        }
        match number {
            Number::Float => *word = *colour,
            Number::Unsigned => insert!(|i| colour[i].min(ones)),
            Number::Signed => insert!(|i| (colour[i] as i32).max(!largest).min(largest) as u32),
            Number::Half => insert!(|i| float_to_half(float(i), Rounding::Even)),
            Number::Unorm => insert!(|i| quantise(float(i) * unorm, 0.0, unorm)),
            Number::Snorm => insert!(|i| quantise(float(i) * snorm, -snorm - 1.0, snorm)),
            Number::Srgb => insert!(|i| quantise(linear_to_srgb(float(i)) * unorm, 0.0, unorm)),
        }
    }
}

//! Reads and writes a chunk of lanes. Each function gives the lanes that miss the image.

use super::address::{Addressing, Sampler};
use super::texels::Texels;
use super::{Image, Lanes, colour, each};

#[inline(always)]
fn nearest_texels(image: &Image, sampler: Sampler, at: [&Lanes; 3]) -> Texels {
    let mut texels = Texels::ORIGIN;
    for (axis, at) in image.axes().zip(at) {
        texels.advance(image, axis, &sampler.nearest(axis, at));
    }
    texels
}

#[inline(always)]
pub unsafe fn nearest(
    image: &Image,
    sampler: Sampler,
    at: [&Lanes; 3],
    out: &mut [Lanes; 4],
) -> u32 {
    let texels = nearest_texels(image, sampler, at);
    let mut words = [each(|_| 0); 4];
    // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
    unsafe { texels.load(image, sampler.addressing == Addressing::Border, &mut words) };
    for (component, out) in out.iter_mut().enumerate() {
        *out = colour::decode(&image.format, component, &words);
    }
    if sampler.addressing == Addressing::None {
        texels.outside()
    } else {
        0
    }
}

#[inline(always)]
pub unsafe fn linear(
    image: &Image,
    sampler: Sampler,
    at: [&Lanes; 3],
    out: &mut [Lanes; 4],
) -> u32 {
    let mut layer = Texels::ORIGIN;
    let mut spans = [const { None }; 3];
    let (mut corners, mut outside) = (1, 0);
    for ((axis, at), span) in image.axes().zip(at).zip(&mut spans) {
        if axis.is_layer {
            layer.advance(image, axis, &sampler.nearest(axis, at));
        } else {
            outside |= span.insert((axis, sampler.neighbours(axis, at))).1.outside;
            corners *= 2;
        }
    }

    let mut words = [each(|_| 0); 4];
    for corner in 0..corners {
        let (mut texels, mut weight) = (layer, each(|_| 1f32));
        for (index, (axis, span)) in spans.iter().flatten().enumerate() {
            let side = corner >> index & 1;
            texels.advance(image, *axis, &span.positions[side]);
            let far_side = (1 - side) as f32;
            weight = each(|i| weight[i] * (far_side - span.weight[i]).abs());
        }
        // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
        unsafe { texels.load(image, sampler.addressing == Addressing::Border, &mut words) };
        for (component, sum) in out.iter_mut().enumerate() {
            let is_stored = image.format.components[component].is_some();
            if !is_stored && corner > 0 {
                continue;
            }
            let colour = colour::decode(&image.format, component, &words);
            let share = |i: usize| weight[i] * f32::from_bits(colour[i]);
            *sum = match corner {
                0 if !is_stored => colour,
                0 => each(|i| share(i).to_bits()),
                _ => each(|i| (f32::from_bits(sum[i]) + share(i)).to_bits()),
            };
        }
    }
    outside
}

#[inline(always)]
pub unsafe fn write(image: &Image, at: [&Lanes; 3], active: u32, colours: [&Lanes; 4]) -> u32 {
    let texels = nearest_texels(image, Sampler::new(0, false), at);
    let outside = texels.outside() & active;
    let words = colour::encode(&image.format, colours);
    // SAFETY: the texels are of this image, and `Image::write` requires that it is writable.
    unsafe { texels.store(image, active & !outside, &words) };
    outside
}

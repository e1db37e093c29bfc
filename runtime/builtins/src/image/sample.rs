//! Image reads and writes for a chunk of lanes. Each function returns the mask of lanes whose
//! coordinates are outside the image.

use super::address::{Addressing, Sampler};
use super::chunk::{Lanes, stage};
use super::texels::Texels;
use super::{Image, colour};
use crate::lanes::CHUNK;

#[inline(always)]
fn find_nearest(image: &Image, sampler: Sampler, at: [&Lanes; 3], texels: &mut Texels) {
    let mut rounded = [0; CHUNK];
    for (coordinate, at) in at.iter().enumerate().take(image.kind.coordinates()) {
        let (axis, is_layer) = (image.axis(coordinate), coordinate == image.kind.dimensions());
        let position = sampler.nearest(axis, is_layer, at, &mut rounded);
        texels.advance(image, axis, position, sampler.leaves_outside(is_layer));
    }
}

#[inline(always)]
pub unsafe fn nearest(
    image: &Image,
    sampler: Sampler,
    at: [&Lanes; 3],
    out: &mut [Lanes; 4],
) -> u32 {
    let mut texels = Texels::default();
    find_nearest(image, sampler, at, &mut texels);
    let has_border = sampler.addressing == Addressing::Border;
    // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
    unsafe { texels.load(image, has_border, out) };
    colour::decode(&image.format, out);
    if sampler.addressing == Addressing::None { texels.outside() } else { 0 }
}

#[inline(always)]
pub unsafe fn linear(
    image: &Image,
    sampler: Sampler,
    at: [&Lanes; 3],
    out: &mut [Lanes; 4],
) -> u32 {
    let (dimensions, has_border) =
        (image.kind.dimensions(), sampler.addressing == Addressing::Border);
    let mut sides = [[Texels::default(); 2]; 3];
    let (mut weights, mut positions) = ([[[0.0; CHUNK]; 2]; 3], [[0; CHUNK]; 2]);
    let mut outside = 0;
    for coordinate in 0..dimensions {
        let axis = image.axis(coordinate);
        outside |=
            sampler.neighbours(axis, at[coordinate], &mut positions, &mut weights[coordinate]);
        for (side, position) in sides[coordinate].iter_mut().zip(&positions) {
            side.advance(image, axis, position, has_border);
        }
    }
    if image.kind.coordinates() > dimensions {
        let axis = image.axis(dimensions);
        let layer = sampler.nearest(axis, true, at[dimensions], &mut positions[0]);
        for side in &mut sides[0] {
            side.advance(image, axis, layer, false);
        }
    }

    let mut colours = [[0; CHUNK]; 4];
    for corner in 0..1 << dimensions {
        let (mut texels, mut weight) = (sides[0][corner & 1], weights[0][corner & 1]);
        for coordinate in 1..dimensions {
            let side = corner >> coordinate & 1;
            texels.add(&sides[coordinate][side]);
            stage!(weight, |i| weight[i] * weights[coordinate][side][i]);
        }
        // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
        unsafe { texels.load(image, has_border, &mut colours) };
        colour::decode(&image.format, &mut colours);
        for ((sum, colour), channel) in out.iter_mut().zip(&colours).zip(&image.format.components) {
            let share = |i: usize| weight[i] * f32::from_bits(colour[i]);
            match (channel, corner) {
                (None, 0) => *sum = *colour,
                (None, _) => {}
                (_, 0) => stage!(*sum, |i| share(i).to_bits()),
                _ => stage!(*sum, |i| (f32::from_bits(sum[i]) + share(i)).to_bits()),
            }
        }
    }
    outside
}

#[inline(always)]
pub unsafe fn write(image: &Image, at: [&Lanes; 3], active: u32, colours: [&Lanes; 4]) -> u32 {
    let mut texels = Texels::default();
    find_nearest(image, Sampler::new(0, false), at, &mut texels);
    let outside = texels.outside() & active;
    let mut words = [[0; CHUNK]; 4];
    colour::encode(&image.format, colours, &mut words);
    // SAFETY: the texels are of this image, and `Image::write` requires that it is writable.
    unsafe { texels.store(image, active & !outside, &words) };
    outside
}

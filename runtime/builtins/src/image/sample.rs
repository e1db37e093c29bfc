//! Image reads and writes for a chunk of lanes. Each function returns the mask of lanes whose
//! coordinates are outside the image.

use super::address::{Addressing, Sampler};
use super::chunk::{Aligned, Lanes, stage};
use super::texels::Texels;
use super::{Image, Read, colour, interior};
use crate::lanes::CHUNK;
use crate::lanes::vector::Vector;

#[inline(always)]
fn find_nearest(image: &Image, sampler: Sampler, at: [&Lanes; 3], texels: &mut Texels) {
    let rounded = &mut Aligned([0; CHUNK]).0;
    for (coordinate, at) in at.iter().enumerate().take(image.kind.coordinates()) {
        let (axis, is_layer) = (image.axis(coordinate), coordinate == image.kind.dimensions());
        let position = sampler.nearest(axis, is_layer, at, rounded);
        texels.advance(image, axis, position, sampler.leaves_outside(is_layer));
    }
}

#[inline(always)]
pub unsafe fn nearest<V: Vector>(
    image: &Image,
    sampler: Sampler,
    read: &Read,
    out: &mut [Lanes; 4],
) -> u32 {
    let mut texels = Texels::default();
    // SAFETY: the caller vouches for `V`.
    let is_inside =
        unsafe { interior::nearest_indices::<V>(image, sampler, read, &mut texels.index) };
    if !is_inside {
        texels = Texels::default();
        find_nearest(image, sampler, read.at, &mut texels);
    }
    let has_border = !is_inside && sampler.addressing == Addressing::Border;
    // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
    unsafe { texels.load(image, has_border, out) };
    colour::decode_channels(&image.format, out);
    colour::fill_absent(&image.format, read, out);
    if !is_inside && sampler.addressing == Addressing::None { texels.outside() } else { 0 }
}

#[inline(always)]
pub unsafe fn linear(image: &Image, sampler: Sampler, read: &Read, out: &mut [Lanes; 4]) -> u32 {
    // SAFETY: `Image::sample` requires that the image is readable.
    unsafe {
        match image.kind.dimensions() {
            1 => interpolate::<1>(image, sampler, read, out),
            2 => interpolate::<2>(image, sampler, read, out),
            _ => interpolate::<3>(image, sampler, read, out),
        }
    }
}

#[inline(always)]
unsafe fn interpolate<const DIMENSIONS: usize>(
    image: &Image,
    sampler: Sampler,
    read: &Read,
    out: &mut [Lanes; 4],
) -> u32 {
    let (at, has_border) = (read.at, sampler.addressing == Addressing::Border);
    let mut sides = [[Texels::default(); 2]; DIMENSIONS];
    let weights = &mut Aligned([[[0.0; CHUNK]; 2]; DIMENSIONS]).0;
    let positions = &mut Aligned([[0; CHUNK]; 2]).0;
    let mut outside = 0;
    for coordinate in 0..DIMENSIONS {
        let axis = image.axis(coordinate);
        outside |= sampler.neighbours(axis, at[coordinate], positions, &mut weights[coordinate]);
        for (side, position) in sides[coordinate].iter_mut().zip(&*positions) {
            side.advance(image, axis, position, has_border);
        }
    }
    if image.kind.coordinates() > DIMENSIONS {
        let axis = image.axis(DIMENSIONS);
        let layer = sampler.nearest(axis, true, at[DIMENSIONS.min(2)], &mut positions[0]);
        for side in &mut sides[0] {
            side.advance(image, axis, layer, false);
        }
    }

    let colours = &mut Aligned([[0; CHUNK]; 4]).0;
    for corner in 0..1 << DIMENSIONS {
        let (mut texels, weight) = (sides[0][corner & 1], &mut Aligned(weights[0][corner & 1]).0);
        for coordinate in 1..DIMENSIONS {
            let side = corner >> coordinate & 1;
            texels.add(&sides[coordinate][side]);
            stage!(*weight, |i| weight[i] * weights[coordinate][side][i]);
        }
        // SAFETY: the texels are of this image, and `Image::sample` requires that it is readable.
        unsafe { texels.load(image, has_border, colours) };
        colour::decode_channels(&image.format, colours);
        for ((sum, colour), channel) in out.iter_mut().zip(&*colours).zip(&image.format.components)
        {
            let share = |i: usize| weight[i] * f32::from_bits(colour[i]);
            match (channel, corner) {
                (None, _) => {}
                (_, 0) => stage!(*sum, |i| share(i).to_bits()),
                _ => stage!(*sum, |i| (f32::from_bits(sum[i]) + share(i)).to_bits()),
            }
        }
    }
    colour::fill_absent(&image.format, read, out);
    outside
}

#[inline(always)]
pub unsafe fn write(image: &Image, at: [&Lanes; 3], active: u32, colours: [&Lanes; 4]) -> u32 {
    let mut texels = Texels::default();
    find_nearest(image, Sampler::new(0, false), at, &mut texels);
    let outside = texels.outside() & active;
    let words = &mut Aligned([[0; CHUNK]; 4]).0;
    colour::encode(&image.format, colours, words);
    // SAFETY: the texels are of this image, and `Image::write` requires that it is writable.
    unsafe { texels.store(image, active & !outside, words) };
    outside
}

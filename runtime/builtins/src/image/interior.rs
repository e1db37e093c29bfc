//! The quick ways to read chunks whose active lanes need only texels inside the image, where all addressing
//! modes agree: the nearest texel, and a linear filter on a 2D image whose texels are one word.

use super::address::{Addressing, Sampler};
use super::chunk::{Aligned, Lanes, stage};
use super::format::{Channel, Number};
use super::{Image, Kind, Read, colour};
use crate::lanes::vector::{RUN, Vector};
use crate::lanes::{CHUNK, Level, signs};
// These hints keep arrays in memory, as in `stage!`.
use std::hint::black_box;
use std::mem::MaybeUninit;

/// Positions up to this are exact as floats.
const MAX_SIZE: u32 = 1 << 24;

impl Image {
    pub(super) fn has_quick_interior(&self) -> bool {
        let is_word = self.format.element_size() == 4;
        let is_float = |channel: &Channel| channel.number == Number::Float;
        let is_plain = self.format.unorm8_shifts.is_some()
            || self.format.components.iter().flatten().all(is_float);
        let suits = |size| (2..=MAX_SIZE).contains(&size);
        self.kind == Kind::Two && is_word && is_plain && suits(self.width) && suits(self.height)
    }
}

/// Finds the index of each lane's nearest texel. Returns `false` if an active lane needs more care.
///
/// # Safety
/// The CPU has `V`.
#[inline(always)]
pub unsafe fn nearest_indices<V: Vector>(
    image: &Image,
    sampler: Sampler,
    read: &Read,
    indices: &mut Lanes,
) -> bool {
    if image.kind.coordinates() > image.kind.dimensions() {
        return false;
    }
    let rounded = &mut Aligned([0; CHUNK]).0;
    // SAFETY: as the caller promises. Each vector lies within a chunk.
    unsafe {
        let zero = V::counting().splat(0);
        let (mut sums, mut moved) = ([zero; CHUNK / RUN], zero);
        for (coordinate, &at) in read.at.iter().enumerate().take(image.kind.dimensions()) {
            let axis = image.axis(coordinate);
            let positions = sampler.unfolded(axis, at, rounded).as_ptr().cast::<i32>();
            let stride =
                zero.splat((axis.pitch >> image.format.element_size().trailing_zeros()) as i32);
            for (number, sum) in sums.iter_mut().enumerate().take(CHUNK / V::LANES) {
                let position = V::load(positions.add(number * V::LANES));
                let inside = position.max(zero).min(zero.splat(axis.size - 1));
                *sum = sum.add(inside.mul(stride));
                moved = moved.or(inside.xor(position).keep(read.active >> (number * V::LANES)));
            }
        }
        for (number, sum) in sums.iter().enumerate().take(CHUNK / V::LANES) {
            sum.store(indices.as_mut_ptr().add(number * V::LANES).cast());
        }
        sampler.addressing == Addressing::ClampToEdge || moved.is_zero()
    }
}

/// Gives the same bits as `sample::linear`. Returns `false`, and does nothing, if a lane is at an edge.
///
/// # Safety
/// The image is readable and has a quick interior, and the CPU has `level`, whose vector is `V`.
#[inline(always)]
pub unsafe fn bilinear<V: Vector>(
    level: Level,
    image: &Image,
    sampler: Sampler,
    read: &Read,
    out: &mut [Lanes; 4],
) -> bool {
    let row = (image.row_pitch / 4) as u32;
    let scales = [image.width, image.height].map(|size| sampler.scale(size as i32));
    let lasts = [image.width, image.height].map(|size| (size - 2) as f32);
    let (indices, at_edge) = (&mut Aligned([0; CHUNK]).0, &mut Aligned([0; CHUNK]).0);
    let [across, down] = &mut Aligned([[0.0; CHUNK]; 2]).0;
    for i in 0..CHUNK {
        let x = Position::new(f32::from_bits(read.at[0][i]) * scales[0], lasts[0]);
        let y = Position::new(f32::from_bits(read.at[1][i]) * scales[1], lasts[1]);
        indices[i] = y.before.wrapping_mul(row).wrapping_add(x.before);
        (across[i], down[i]) = (x.fraction, y.fraction);
        at_edge[i] = -i32::from(x.is_at_edge | y.is_at_edge);
    }
    black_box((&indices, &across, &down));
    // SAFETY: as the caller promises. Each index is that of a texel with neighbours to its right and below.
    let corners = unsafe {
        if signs(level, *at_edge) & read.active != 0 {
            return false;
        }
        load_corners::<V>(image, indices)
    };
    let [a, b, c, d] = &black_box(&corners).0;
    macro_rules! blend {
        ($out:expr, $value:expr) => {
            stage!($out, |i| {
                let (left, up) = (1.0 - across[i], 1.0 - down[i]);
                let upper = left * up * $value(a[i]) + across[i] * up * $value(b[i]);
                let sum =
                    upper + left * down[i] * $value(c[i]) + across[i] * down[i] * $value(d[i]);
                f32::to_bits(sum)
            })
        };
    }
    for component in read.components() {
        match (image.format.unorm8_shifts, image.format.components[component]) {
            (Some(shifts), _) => {
                blend!(out[component], |word| colour::unorm8(word, shifts[component]))
            }
            (_, Some(_)) => blend!(out[component], f32::from_bits),
            (_, None) => out[component] = [colour::absent(&image.format, component); CHUNK],
        }
    }
    true
}

/// Where a coordinate lies between two texels.
struct Position {
    /// The first of the two, moved into the image if it is at an edge.
    before: u32,
    fraction: f32,
    is_at_edge: bool,
}

impl Position {
    #[inline(always)]
    fn new(coordinate: f32, last: f32) -> Self {
        let whole = (coordinate - 0.5).floor();
        let inside = if whole > 0.0 { whole } else { 0.0 };
        let inside = if inside < last { inside } else { last };
        Position {
            // SAFETY: it is a number from 0 to `last`. `as` would not compile to SIMD.
            before: unsafe { inside.to_int_unchecked::<i32>() } as u32,
            fraction: coordinate - 0.5 - whole,
            is_at_edge: inside != whole,
        }
    }
}

/// The texel at each index, the one to its right, and the two below those.
#[inline(always)]
unsafe fn load_corners<V: Vector>(image: &Image, indices: &Lanes) -> Aligned<[Lanes; 4]> {
    let (data, row) = (image.data.cast::<i32>().cast_const(), image.row_pitch / 4);
    let (window, texels) = (2 * V::LANES, (image.height as usize - 1) * row + image.width as usize);
    let mut corners = MaybeUninit::<Aligned<[Lanes; 4]>>::uninit();
    let to = corners.as_mut_ptr().cast::<i32>();
    // SAFETY: the caller vouches for the indices and the CPU. A window is read only if it ends inside the
    // image, and each round writes its lanes of all four corners.
    unsafe {
        for first in (0..CHUNK).step_by(V::LANES) {
            // Lanes along one row lie between the first and the last, where a permutation can pick them.
            let start = indices[first].min(indices[first + V::LANES - 1]) as usize;
            let own = V::load(indices.as_ptr().add(first).cast());
            let picks = own.sub(own.splat(start as i32));
            let are_near = picks.and(own.splat(-(window as i32))).is_zero();
            if V::HAS_PERMUTES && are_near && start + row + window < texels {
                for (corner, distance) in [0, 1, row, row + 1].into_iter().enumerate() {
                    let from = data.add(start + distance);
                    let picked = V::load(from).permute_pair(V::load(from.add(V::LANES)), picks);
                    picked.store(to.add(corner * CHUNK + first));
                }
                continue;
            }
            let mut pairs = [[0; CHUNK / 2]; 2];
            for (lane, &index) in indices[first..][..V::LANES].iter().enumerate() {
                pairs[0][lane] = read_pair(data.add(index as usize));
                pairs[1][lane] = read_pair(data.add(index as usize + row));
            }
            for (side, pairs) in pairs.iter().enumerate() {
                let (left, right) = V::differences(pairs.as_ptr(), 0);
                left.store(to.add(2 * side * CHUNK + first));
                right.store(to.add((2 * side + 1) * CHUNK + first));
            }
        }
        corners.assume_init()
    }
}

/// Volatile, so that the compiler makes no gather instruction of these: most CPUs are quicker without.
#[inline(always)]
unsafe fn read_pair(texel: *const i32) -> u64 {
    #[repr(C, packed)]
    struct Unaligned(u64);
    // SAFETY: the caller vouches for both texels.
    unsafe { texel.cast::<Unaligned>().read_volatile().0 }
}

//! Turns coordinates into texel positions along one axis, as a sampler says.

use super::Axis;
use super::chunk::{Aligned, Lanes, mask, stage};
use crate::lanes::CHUNK;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addressing {
    None,
    ClampToEdge,
    Border,
    Repeat,
    Mirror,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub addressing: Addressing,
    pub is_linear: bool,
    is_present: bool,
    is_normalised: bool,
    is_float: bool,
}

impl Sampler {
    /// Decodes the `CLK_` bits of OpenCL C. Combinations that it leaves undefined clamp to the
    /// edge.
    #[inline(always)]
    pub fn new(bits: u32, is_float: bool) -> Self {
        let is_normalised = is_float && bits & 1 != 0;
        let addressing = match bits & 0xe {
            0 => Addressing::None,
            4 => Addressing::Border,
            6 if is_normalised => Addressing::Repeat,
            8 if is_normalised => Addressing::Mirror,
            _ => Addressing::ClampToEdge,
        };
        let is_linear = is_float && bits & 0x20 != 0;
        Sampler { addressing, is_linear, is_present: bits != 0, is_normalised, is_float }
    }

    /// Whether a position outside the image is left there, and not clamped to the edge.
    #[inline(always)]
    pub fn leaves_outside(self, is_layer: bool) -> bool {
        match self.addressing {
            Addressing::None => !(is_layer && self.is_present),
            Addressing::Border => !is_layer,
            _ => false,
        }
    }

    /// From coordinates to texels, along an axis of this size.
    #[inline(always)]
    pub fn scale(self, size: i32) -> f32 {
        if self.is_normalised { size as f32 } else { 1.0 }
    }

    /// Coordinates in texels, folded into the image if the mode repeats.
    #[inline(always)]
    fn unnormalise(self, axis: Axis, at: &Lanes, out: &mut Lanes<f32>) {
        let scale = self.scale(axis.size);
        let at = |i: usize| f32::from_bits(at[i]);
        match self.addressing {
            Addressing::Repeat => stage!(*out, |i| (at(i) - at(i).floor()) * scale),
            Addressing::Mirror => {
                stage!(*out, |i| (at(i) - 2.0 * (0.5 * at(i)).round_ties_even()).abs() * scale)
            }
            _ => stage!(*out, |i| at(i) * scale),
        }
    }

    /// The positions of the nearest texels or layers, which may be outside the image.
    #[inline(always)]
    pub fn nearest<'a>(
        self,
        axis: Axis,
        is_layer: bool,
        at: &'a Lanes,
        out: &'a mut Lanes,
    ) -> &'a Lanes {
        if !self.is_float {
            return at;
        }
        if is_layer {
            stage!(*out, |i| to_integer(f32::from_bits(at[i]).round_ties_even()));
            return out;
        }
        let exact = &mut Aligned([0.0; CHUNK]).0;
        self.unnormalise(axis, at, exact);
        stage!(*out, |i| to_integer(exact[i].floor()));
        self.wrap(axis, out);
        out
    }

    /// As `nearest`, but without folding, so it agrees only for the positions that are inside the image.
    #[inline(always)]
    pub fn unfolded<'a>(self, axis: Axis, at: &'a Lanes, out: &'a mut Lanes) -> &'a Lanes {
        if !self.is_float {
            return at;
        }
        let scale = self.scale(axis.size);
        stage!(*out, |i| to_integer((f32::from_bits(at[i]) * scale).floor()));
        out
    }

    /// Finds the texels on either side, and their weights in a linear filter. Returns the mask of
    /// lanes that are outside the image under `CLK_ADDRESS_NONE`.
    #[inline(always)]
    pub fn neighbours(
        self,
        axis: Axis,
        at: &Lanes,
        [before, after]: &mut [Lanes; 2],
        weights: &mut [Lanes<f32>; 2],
    ) -> u32 {
        let exact = &mut Aligned([0.0; CHUNK]).0;
        self.unnormalise(axis, at, exact);
        stage!(weights[1], |i| exact[i] - 0.5 - (exact[i] - 0.5).floor());
        stage!(weights[0], |i| 1.0 - weights[1][i]);
        stage!(*before, |i| to_integer((exact[i] - 0.5).floor()));
        stage!(*after, |i| before[i].wrapping_add(1));
        self.wrap(axis, before);
        self.wrap(axis, after);
        if self.addressing != Addressing::None {
            return 0;
        }
        let mut inside = [0; CHUNK];
        stage!(inside, |i| -i32::from((exact[i] >= 0.0) & (exact[i] <= axis.size as f32)) as u32);
        !mask(&inside)
    }

    /// With a repeating address mode, a position is at most one texel outside the image.
    #[inline(always)]
    fn wrap(self, axis: Axis, position: &mut Lanes) {
        if self.addressing == Addressing::Repeat {
            // As in `Texels::advance`, a second array avoids a masked store.
            let wrapped = &mut Aligned([0; CHUNK]).0;
            stage!(*wrapped, |i| {
                let across = if (position[i] as i32) < 0 { axis.size as u32 - 1 } else { 0 };
                if position[i] < axis.size as u32 { position[i] } else { across }
            });
            *position = *wrapped;
        }
    }
}

/// NaN and huge numbers land far outside any image that can be sampled.
#[inline(always)]
fn to_integer(whole: f32) -> u32 {
    const FAR: f32 = (1 << 30) as f32;
    let whole = if whole > -FAR { whole } else { -FAR };
    let whole = if whole < FAR { whole } else { FAR };
    // SAFETY: it is finite and within range. `as` would not compile to SIMD.
    unsafe { whole.to_int_unchecked::<i32>() as u32 }
}

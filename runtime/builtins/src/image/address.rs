//! Turns coordinates into texel positions along one axis, as a sampler says.

use super::{Axis, Lanes, each};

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
    /// From the `CLK_` bits of OpenCL C. Mixes that it leaves undefined clamp to the edge.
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
        Sampler {
            addressing,
            is_linear,
            is_present: bits != 0,
            is_normalised,
            is_float,
        }
    }

    /// Coordinates in texels, folded into the image if the mode repeats.
    #[inline(always)]
    fn unnormalise(self, axis: Axis, at: &Lanes) -> Lanes<f32> {
        let scale = if self.is_normalised {
            axis.size as f32
        } else {
            1.0
        };
        let at = each(|i| f32::from_bits(at[i]));
        match self.addressing {
            Addressing::Repeat => each(|i| (at[i] - at[i].floor()) * scale),
            Addressing::Mirror => {
                each(|i| (at[i] - 2.0 * (0.5 * at[i]).round_ties_even()).abs() * scale)
            }
            _ => each(|i| at[i] * scale),
        }
    }

    /// The nearest texels. They are outside the image only with no addressing or a border.
    #[inline(always)]
    pub fn nearest(self, axis: Axis, at: &Lanes) -> Lanes<i32> {
        let position = if !self.is_float {
            each(|i| at[i] as i32)
        } else if axis.is_layer {
            each(|i| to_integer(f32::from_bits(at[i]).round_ties_even()))
        } else {
            let at = self.unnormalise(axis, at);
            each(|i| to_integer(at[i].floor()))
        };
        match self.addressing {
            _ if axis.is_layer && self.is_present => clamp(axis, &position),
            Addressing::None | Addressing::Border => position,
            Addressing::ClampToEdge | Addressing::Mirror => clamp(axis, &position),
            Addressing::Repeat => wrap(axis, &position),
        }
    }

    /// The texels on either side. They are outside the image only with a border.
    #[inline(always)]
    pub fn neighbours(self, axis: Axis, at: &Lanes) -> Neighbours {
        let at = self.unnormalise(axis, at);
        let floor = each(|i| (at[i] - 0.5).floor());
        let before = each(|i| to_integer(floor[i]));
        let after = each(|i| before[i] + 1);
        let size = axis.size as f32;
        Neighbours {
            positions: match self.addressing {
                Addressing::Border => [before, after],
                Addressing::Repeat => [wrap(axis, &before), wrap(axis, &after)],
                _ => [clamp(axis, &before), clamp(axis, &after)],
            },
            weight: each(|i| at[i] - 0.5 - floor[i]),
            outside: match self.addressing {
                Addressing::None => mask(&each(|i| {
                    -i32::from(!((at[i] >= 0.0) & (at[i] <= size))) as u32
                })),
                _ => 0,
            },
        }
    }
}

pub struct Neighbours {
    pub positions: [Lanes<i32>; 2],
    /// Of the second.
    pub weight: Lanes<f32>,
    /// The lanes whose coordinate misses the image, with no addressing.
    pub outside: u32,
}

/// NaN and huge numbers land far outside any image that can be sampled.
#[inline(always)]
fn to_integer(whole: f32) -> i32 {
    const FAR: f32 = (1 << 30) as f32;
    let whole = if whole > -FAR { whole } else { -FAR };
    let whole = if whole < FAR { whole } else { FAR };
    // SAFETY: it is finite and within range. `as` would not compile to SIMD.
    unsafe { whole.to_int_unchecked() }
}

#[inline(always)]
pub fn clamp(axis: Axis, position: &Lanes<i32>) -> Lanes<i32> {
    each(|i| position[i].max(0).min(axis.size - 1))
}

/// For positions at most one texel outside.
#[inline(always)]
fn wrap(axis: Axis, position: &Lanes<i32>) -> Lanes<i32> {
    each(|i| match position[i] {
        ..0 => axis.size - 1,
        inside if inside < axis.size => inside,
        _ => 0,
    })
}

/// The bits of the lanes that are all ones.
#[inline(always)]
pub fn mask(lanes: &Lanes) -> u32 {
    let mut mask = 0;
    for (index, lane) in lanes.iter().enumerate() {
        mask |= lane & 1 << index;
    }
    mask
}

//! Says which texels a read touches, for the detectors.

use super::address::Sampler;
use super::{Image, Read};
use crate::lanes::{Bits, CHUNK};

impl Image {
    /// Calls `visit` with each active lane and each texel that has a part in its colour: up to
    /// eight under a linear filter, and none for the border.
    pub fn each_sampled(&self, read: &Read, visit: &mut dyn FnMut(usize, [i32; 3])) {
        let sampler = Sampler::new(read.sampler, read.has_float_coordinates);
        let is_linear = sampler.is_linear && !self.format.is_integer();
        // For each axis, two positions and their weights. Without a filter the second has none.
        let mut positions = [[[0; CHUNK]; 2]; 3];
        let mut weights = [[[1.0; CHUNK], [0.0; CHUNK]]; 3];
        for coordinate in 0..self.kind.coordinates() {
            let (axis, is_layer) = (self.axis(coordinate), coordinate == self.kind.dimensions());
            let (at, pair) = (read.at[coordinate], &mut positions[coordinate]);
            if is_linear && !is_layer {
                sampler.neighbours(axis, at, pair, &mut weights[coordinate]);
            } else {
                pair[0] = *sampler.nearest(axis, is_layer, at, &mut [0; CHUNK]);
            }
            if !sampler.leaves_outside(is_layer) {
                let clamp = |it: &mut u32| *it = (*it as i32).clamp(0, axis.size - 1) as u32;
                pair.iter_mut().flatten().for_each(clamp);
            }
        }
        let corners = if is_linear { 1 << self.kind.dimensions() } else { 1 };
        for lane in Bits(read.active) {
            for corner in 0..corners {
                let side = |axis: usize| corner >> axis & 1;
                let texel = [0, 1, 2].map(|axis| positions[axis][side(axis)][lane] as i32);
                let has_weight = (0..3).all(|axis| weights[axis][side(axis)][lane] != 0.0);
                if has_weight && self.texel_offset(texel).is_some() {
                    visit(lane, texel);
                }
            }
        }
    }
}

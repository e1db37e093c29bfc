//! Moves raw texels between an image's memory and lanes.

use super::address::{clamp, mask};
use super::{Axis, Image, Lanes, MAX_TEXELS, each};
use crate::lanes::{Bits, CHUNK};

/// This many lanes with texels side by side are one block copy. Work-groups are seldom narrower.
const RUN: usize = 8;

/// A texel for each lane. Its index is in the image even if its position was not.
#[derive(Clone, Copy)]
pub struct Texels {
    index: Lanes,
    /// All ones where a position was outside.
    outside: Lanes,
}

impl Texels {
    pub const ORIGIN: Texels = Texels {
        index: [0; CHUNK],
        outside: [0; CHUNK],
    };

    /// Moves from the start of an axis of `image`, which no earlier call has moved along.
    #[inline(always)]
    pub fn advance(&mut self, image: &Image, axis: Axis, position: &Lanes<i32>) {
        let stride = (axis.pitch >> image.format.element_size().trailing_zeros()) as u32;
        let inside = clamp(axis, position);
        self.index = each(|i| self.index[i].wrapping_add((inside[i] as u32).wrapping_mul(stride)));
        self.outside = each(|i| self.outside[i] | -i32::from(inside[i] != position[i]) as u32);
    }

    #[inline(always)]
    pub fn outside(&self) -> u32 {
        mask(&self.outside)
    }

    #[inline(always)]
    fn index(&self, lane: usize) -> usize {
        self.index[lane] as usize % MAX_TEXELS
    }

    #[inline(always)]
    fn is_run(&self, first: usize) -> bool {
        let mut differences = 0;
        for step in 0..RUN {
            differences |= self.index[first + step] ^ (self.index(first) + step) as u32;
        }
        differences == 0
    }

    /// Fills as many words as a texel has. With `has_border`, those outside are zero.
    ///
    /// # Safety
    /// The texels are of `image`, whose memory is readable.
    #[inline(always)]
    pub unsafe fn load(&self, image: &Image, has_border: bool, words: &mut [Lanes; 4]) {
        // SAFETY: each element type has the size of a texel.
        unsafe {
            match image.format.element_size() {
                1 => self.load_as::<u8, 1>(image, words),
                2 => self.load_as::<u16, 1>(image, words),
                4 => self.load_as::<u32, 1>(image, words),
                8 => self.load_as::<u32, 2>(image, words),
                _ => self.load_as::<u32, 4>(image, words),
            }
        }
        if has_border {
            for word in words
                .iter_mut()
                .take(image.format.element_size().div_ceil(4))
            {
                *word = each(|i| word[i] & !self.outside[i]);
            }
        }
    }

    #[inline(always)]
    unsafe fn load_as<W: Word, const N: usize>(&self, image: &Image, words: &mut [Lanes; 4]) {
        let data = image.data.cast::<[W; N]>();
        for first in (0..CHUNK).step_by(RUN) {
            let mut run = [[W::narrow(0); N]; RUN];
            if self.is_run(first) {
                // SAFETY: each index of the run is in the image.
                run = unsafe {
                    data.add(self.index(first))
                        .cast::<[[W; N]; RUN]>()
                        .read_unaligned()
                };
            } else {
                for (step, texel) in run.iter_mut().enumerate() {
                    // SAFETY: the index is in the image.
                    *texel = unsafe { data.add(self.index(first + step)).read_unaligned() };
                }
            }
            for (part, word) in words.iter_mut().enumerate().take(N) {
                for (step, texel) in run.iter().enumerate() {
                    word[first + step] = texel[part].into();
                }
            }
        }
    }

    /// # Safety
    /// The texels are of `image`, whose memory is writable.
    #[inline(always)]
    pub unsafe fn store(&self, image: &Image, lanes: u32, words: &[Lanes; 4]) {
        // SAFETY: each element type has the size of a texel.
        unsafe {
            match image.format.element_size() {
                1 => self.store_as::<u8, 1>(image, lanes, words),
                2 => self.store_as::<u16, 1>(image, lanes, words),
                4 => self.store_as::<u32, 1>(image, lanes, words),
                8 => self.store_as::<u32, 2>(image, lanes, words),
                _ => self.store_as::<u32, 4>(image, lanes, words),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_as<W: Word, const N: usize>(
        &self,
        image: &Image,
        lanes: u32,
        words: &[Lanes; 4],
    ) {
        const WHOLE_RUN: u32 = (1 << RUN) - 1;
        let data = image.data.cast::<[W; N]>();
        let mut texels = [[W::narrow(0); N]; CHUNK];
        for (lane, texel) in texels.iter_mut().enumerate() {
            for (part, word) in texel.iter_mut().enumerate() {
                *word = W::narrow(words[part][lane]);
            }
        }
        for (first, run) in (0..CHUNK).step_by(RUN).zip(texels.as_chunks::<RUN>().0) {
            let lanes = lanes >> first & WHOLE_RUN;
            if lanes == WHOLE_RUN && self.is_run(first) {
                // SAFETY: each index of the run is in the image.
                unsafe {
                    data.add(self.index(first))
                        .cast::<[[W; N]; RUN]>()
                        .write_unaligned(*run)
                };
            } else {
                for step in Bits(lanes) {
                    // SAFETY: the index is in the image.
                    unsafe {
                        data.add(self.index(first + step))
                            .write_unaligned(run[step])
                    };
                }
            }
        }
    }
}

/// A whole small texel, or a part of a large one.
trait Word: Copy + Into<u32> {
    fn narrow(word: u32) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn narrow(word: u32) -> Self { word as $word }
        }
    )*};
}
words!(u8, u16, u32);

//! Moves raw texels between an image's memory and lanes.

use super::chunk::{Aligned, Lanes, mask, opaque_lanes, stage};
use super::{Axis, Image};
use crate::lanes::{Bits, CHUNK};
use std::array::from_fn;
use std::hint::black_box;
use std::mem::MaybeUninit;

/// When this many lanes have adjacent texels, they are moved as one block. Work-groups are seldom
/// narrower than this.
const RUN: usize = 8;

/// Which texel each lane accesses. The index is clamped into the image, so it is safe to use even
/// where the coordinates were outside.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Texels {
    pub index: Lanes,
    /// All ones where a position was outside.
    outside: Lanes,
}

impl Texels {
    /// Adds the position along one axis to each index; call it once for each axis. A position
    /// outside the image is clamped to the edge and, with `leaves_outside`, marked as outside.
    #[inline(always)]
    pub fn advance(&mut self, image: &Image, axis: Axis, position: &Lanes, leaves_outside: bool) {
        let stride = (axis.pitch >> image.format.element_size().trailing_zeros()) as u32;
        let inside = |i: usize| (position[i] as i32).max(0).min(axis.size - 1) as u32;
        stage!(self.index, |i| self.index[i].wrapping_add(inside(i).wrapping_mul(stride)));
        if leaves_outside {
            // In one stage this would become a masked store, which is slow on AMD's CPUs.
            let beyond = &mut Aligned([0; CHUNK]).0;
            stage!(*beyond, |i| -i32::from(inside(i) != position[i]) as u32);
            stage!(self.outside, |i| self.outside[i] | beyond[i]);
        }
    }

    #[inline(always)]
    pub fn outside(&self) -> u32 {
        mask(&self.outside)
    }

    /// Adds the indices of `other`, which were computed from the remaining axes.
    #[inline(always)]
    pub fn add(&mut self, other: &Texels) {
        stage!(self.index, |i| self.index[i].wrapping_add(other.index[i]));
        stage!(self.outside, |i| self.outside[i] | other.outside[i]);
    }

    /// For each group of lanes, whether its texels are side by side.
    #[inline(always)]
    fn runs(&self) -> [bool; CHUNK / RUN] {
        let mut is_run = [false; CHUNK / RUN];
        for (is_run, indices) in is_run.iter_mut().zip(self.index.as_chunks::<RUN>().0) {
            // The ends alone rule out most groups.
            *is_run = indices[RUN - 1].wrapping_sub(indices[0]) == RUN as u32 - 1
                && *indices == from_fn(|step| indices[0].wrapping_add(step as u32));
        }
        is_run
    }

    /// Loads the words of each lane's texel. With `has_border`, lanes outside the image get zeros.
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
        if has_border && self.outside() != 0 {
            for word in words.iter_mut().take(image.format.element_size().div_ceil(4)) {
                stage!(*word, |i| word[i] & !self.outside[i]);
            }
        }
    }

    #[inline(always)]
    unsafe fn load_as<W: Word, const N: usize>(&self, image: &Image, words: &mut [Lanes; 4]) {
        let data = image.data.cast::<[W; N]>();
        if N == 1 {
            let groups =
                words[0].as_chunks_mut::<RUN>().0.iter_mut().zip(self.index.as_chunks::<RUN>().0);
            for ((words, indices), is_run) in groups.zip(self.runs()) {
                // SAFETY: each index is in the image.
                let texel = |index: usize| unsafe { data.add(index).read_unaligned() }[0].into();
                if is_run {
                    *words = from_fn(|step| texel(indices[0] as usize + step));
                    black_box(&words);
                } else {
                    *words = from_fn(|step| texel(indices[step] as usize));
                }
            }
            return;
        }
        let mut texels = MaybeUninit::<[[W; N]; CHUNK]>::uninit();
        let copy = texels.as_mut_ptr().cast::<[W; N]>();
        for (group, is_run) in self.runs().into_iter().enumerate() {
            // SAFETY: each index is in the image, and the groups fill the copy between them.
            let texels = |lane: usize, count| unsafe {
                copy_texels(data.add(self.index[lane] as usize), copy.add(lane), count);
            };
            if is_run {
                texels(group * RUN, RUN);
            } else {
                (0..RUN).for_each(|step| texels(group * RUN + step, 1));
            }
        }
        // SAFETY: as above.
        let texels = unsafe { black_box(&texels).assume_init_ref() };
        for lane in opaque_lanes() {
            for (part, word) in words.iter_mut().enumerate().take(N) {
                word[lane] = texels[lane][part].into();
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
        let mut texels = MaybeUninit::<[[W; N]; CHUNK]>::uninit();
        let copy = texels.as_mut_ptr().cast::<[W; N]>();
        for lane in if N > 1 { opaque_lanes() } else { 0..CHUNK } {
            // SAFETY: the copy has a texel for each lane.
            unsafe { copy.add(lane).write(from_fn(|part| W::narrow(words[part][lane]))) };
        }
        black_box(&texels);
        for (group, is_run) in self.runs().into_iter().enumerate() {
            // SAFETY: each index is in the image, and the copy is filled.
            let texels = |lane: usize, count| unsafe {
                copy_texels(copy.add(lane), data.add(self.index[lane] as usize), count);
            };
            match lanes >> (group * RUN) & WHOLE_RUN {
                WHOLE_RUN if is_run => texels(group * RUN, RUN),
                lanes => Bits(lanes).for_each(|step| texels(group * RUN + step, 1)),
            }
        }
    }
}

/// As bytes, because an image in the host's memory need not be aligned.
#[inline(always)]
unsafe fn copy_texels<T>(from: *const T, to: *mut T, count: usize) {
    // SAFETY: the callers copy between an image and the stack.
    unsafe { from.cast::<u8>().copy_to_nonoverlapping(to.cast(), count * size_of::<T>()) };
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

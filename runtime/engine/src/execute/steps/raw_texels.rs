//! Reads and writes the bytes of a 2D image as they are stored, for Intel's block functions.
//!
//! Those check bounds in words of four bytes. If a texel is one word, a read outside the image repeats
//! its edge and a write there is dropped. Otherwise either is out of bounds.

use cacl_builtins::image::Image;
use cacl_builtins::lanes::{Bits, CHUNK};

const WORD: usize = 4;

/// An access of `bytes` for each of the lanes. The first coordinate counts bytes.
pub struct RawTexels<'a> {
    pub image: &'a Image,
    pub at: [&'a [u32; CHUNK]; 3],
    pub bytes: usize,
    pub writes: bool,
}

impl RawTexels<'_> {
    fn has_edge(&self) -> bool {
        self.image.format.element_size() == WORD
    }

    /// The texel that one of a lane's bytes is in, and its offset within that.
    fn locate(&self, lane: usize, byte: usize) -> ([i32; 3], usize) {
        let size = self.image.format.element_size() as i32;
        let (x, y) =
            ((self.at[0][lane] as i32).saturating_add(byte as i32), self.at[1][lane] as i32);
        let mut texel = [x.div_euclid(size), y, 0];
        if !self.writes {
            texel[1] = y.clamp(0, self.image.height as i32 - 1);
            if self.has_edge() {
                texel[0] = texel[0].clamp(0, self.image.width as i32 - 1);
            }
        }
        (texel, x.rem_euclid(size) as usize)
    }

    /// Reads into `words`, or writes from them. Returns the lanes that are out of bounds.
    ///
    /// # Safety
    /// The image's memory is valid for that.
    pub unsafe fn transfer(&self, lanes: u32, words: &mut [u32; CHUNK]) -> u32 {
        let mut outside = 0;
        for lane in Bits(lanes) {
            let mut word = if self.writes { words[lane].to_le_bytes() } else { [0; WORD] };
            for (byte, bits) in word.iter_mut().enumerate().take(self.bytes) {
                let (texel, within) = self.locate(lane, byte);
                let Some(offset) = self.image.texel_offset(texel) else {
                    outside |= u32::from(!self.has_edge()) << lane;
                    continue;
                };
                // SAFETY: the byte is in the image.
                let stored = unsafe { self.image.data.add(offset + within) };
                // SAFETY: as the caller promises.
                unsafe { if self.writes { stored.write(*bits) } else { *bits = stored.read() } }
            }
            words[lane] = u32::from_le_bytes(word);
        }
        outside
    }

    /// Visits each lane with its texels. Lanes may share a texel, so a write counts for the one that
    /// has its first byte.
    pub fn each(&self, lanes: u32, mut visit: impl FnMut(usize, [i32; 3])) {
        for (lane, byte) in Bits(lanes).flat_map(|lane| (0..self.bytes).map(move |it| (lane, it))) {
            let (texel, within) = self.locate(lane, byte);
            if within == 0 || (byte == 0 && !self.writes) {
                visit(lane, texel);
            }
        }
    }
}

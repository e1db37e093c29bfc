//! Images as kernels see them: coordinates → texel indices → raw texels → colours, and back.

mod address;
mod chunk;
mod colour;
mod footprint;
mod format;
mod interior;
mod sample;
mod texels;

use crate::lanes::{Bits, Simd};
pub use chunk::Aligned;
use chunk::Lanes;
pub use format::Format;
use interior::bilinear;
use sample::nearest;

/// The most texels that an image may span, counting the padding of its rows and slices. Texels are
/// indexed in 32 bits, which SIMD handles twice as fast as addresses.
pub const MAX_TEXELS: usize = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Buffer,
    One,
    OneArray,
    Two,
    TwoArray,
    Three,
}

/// A view of an image's memory. Unused sizes are 1, and none is 0 or above `i32::MAX`.
#[derive(Clone, Debug)]
pub struct Image {
    pub data: *mut u8,
    pub kind: Kind,
    pub format: Format,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    /// In bytes, and a multiple of the element size.
    pub row_pitch: usize,
    /// Likewise, between the slices of a 3D image or the layers of either kind of array.
    pub slice_pitch: usize,
}

// SAFETY: only `unsafe` methods follow the pointer, and their callers answer for the memory.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

/// A read for one chunk of lanes.
pub struct Read<'a> {
    /// OpenCL C's bit field, or 0 for a read without a sampler.
    pub sampler: u32,
    pub has_float_coordinates: bool,
    pub at: [&'a Lanes; 3],
    pub active: u32,
    /// A bit for each component of the colour that is needed. The others may be left as they are.
    pub wanted: u32,
}

impl Read<'_> {
    #[inline(always)]
    fn components(&self) -> impl Iterator<Item = usize> {
        Bits(self.wanted).map(|component| component % 4)
    }
}

/// One dimension of an image, or its array of layers.
#[derive(Clone, Copy)]
struct Axis {
    size: i32,
    /// In bytes.
    pitch: usize,
}

impl Kind {
    /// How many coordinates give a position. The next one gives an array's layer.
    #[inline(always)]
    fn dimensions(self) -> usize {
        match self {
            Kind::Buffer | Kind::One | Kind::OneArray => 1,
            Kind::Two | Kind::TwoArray => 2,
            Kind::Three => 3,
        }
    }

    #[inline(always)]
    fn coordinates(self) -> usize {
        self.dimensions() + usize::from(matches!(self, Kind::OneArray | Kind::TwoArray))
    }
}

impl Image {
    #[inline(always)]
    fn axis(&self, coordinate: usize) -> Axis {
        let (size, pitch) = match coordinate {
            0 => (self.width, self.format.element_size()),
            _ if coordinate == self.kind.dimensions() => (self.layers, self.slice_pitch),
            1 => (self.height, self.row_pitch),
            _ => (self.depth, self.slice_pitch),
        };
        Axis { size: size as i32, pitch }
    }

    fn axes(&self) -> impl Iterator<Item = Axis> {
        (0..self.kind.coordinates()).map(|coordinate| self.axis(coordinate))
    }

    /// From the first byte to the end of the last texel.
    pub fn size_in_bytes(&self) -> usize {
        let last: usize = self.axes().map(|axis| (axis.size as usize - 1) * axis.pitch).sum();
        last + self.format.element_size()
    }

    /// In bytes; `None` outside the image. A layer is the coordinate after the last dimension.
    pub fn texel_offset(&self, at: [i32; 3]) -> Option<usize> {
        let along = |(axis, at): (Axis, i32)| {
            (0..axis.size).contains(&at).then(|| at as usize * axis.pitch)
        };
        self.axes().zip(at).map(along).sum()
    }

    /// Reads a colour for each active lane. Returns the mask of those that are outside the image with
    /// no addressing mode to bring them back; they read zero.
    ///
    /// # Safety
    /// `data` is readable for `size_in_bytes`.
    pub unsafe fn sample(&self, simd: Simd, read: &Read, out: &mut [Lanes; 4]) -> u32 {
        let sampler = address::Sampler::new(read.sampler, read.has_float_coordinates);
        let quick = for_simd!(simd, fn[][](image: &Image, sampler: address::Sampler, read: &Read<'_>, out: &mut [Lanes; 4]) -> bool
            = with_vector!(LEVEL, bilinear(LEVEL, image, sampler, read, out)));
        // SAFETY: `simd` vouches for the instructions, and the caller for the memory.
        unsafe {
            let is_done =
                sampler.is_linear && self.has_quick_interior() && quick(self, sampler, read, out);
            if is_done { 0 } else { self.sample_anywhere(simd, sampler, read, out) }
        }
    }

    unsafe fn sample_anywhere(
        &self,
        simd: Simd,
        sampler: address::Sampler,
        read: &Read,
        out: &mut [Lanes; 4],
    ) -> u32 {
        let filter = if sampler.is_linear && !self.format.is_integer() {
            for_simd!(simd, fn[][](image: &Image, sampler: address::Sampler, read: &Read<'_>, out: &mut [Lanes; 4]) -> u32
                = sample::linear(image, sampler, read, out))
        } else {
            for_simd!(simd, fn[][](image: &Image, sampler: address::Sampler, read: &Read<'_>, out: &mut [Lanes; 4]) -> u32
                = with_vector!(LEVEL, nearest(image, sampler, read, out)))
        };
        // SAFETY: `simd` vouches for the instructions, and the caller for the memory.
        let outside = unsafe { filter(self, sampler, read, out) } & read.active;
        for lane in Bits(outside) {
            out.iter_mut().for_each(|component| component[lane] = 0);
        }
        outside
    }

    /// Writes the active lanes' colours. Returns the mask of lanes that are outside the image,
    /// whose writes are dropped.
    ///
    /// # Safety
    /// `data` is writable for `size_in_bytes`.
    pub unsafe fn write(
        &self,
        simd: Simd,
        at: [&Lanes; 3],
        active: u32,
        texel: [&Lanes; 4],
    ) -> u32 {
        let write = for_simd!(simd, fn[][](image: &Image, at: [&Lanes; 3], active: u32, colours: [&Lanes; 4]) -> u32
            = sample::write(image, at, active, colours));
        // SAFETY: `simd` vouches for the instructions, and the caller for the memory.
        unsafe { write(self, at, active, texel) }
    }
}

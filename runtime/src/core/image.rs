//! The layout of an image in memory: its size and pitches.

use super::rect::{Extent, Rect};
use crate::error::Result;
use cacl_builtins::image::{Format, Image, Kind};
use opencl_sys::*;

pub const KINDS: [(cl_mem_object_type, Kind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, Kind::Buffer),
    (CL_MEM_OBJECT_IMAGE1D, Kind::One),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, Kind::OneArray),
    (CL_MEM_OBJECT_IMAGE2D, Kind::Two),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, Kind::TwoArray),
    (CL_MEM_OBJECT_IMAGE3D, Kind::Three),
];

#[derive(Clone, Copy)]
pub struct ImageLayout {
    pub kind: Kind,
    pub format: Format,
    /// The size in the coordinates that commands use: the layers of a 1D array count as rows, and
    /// those of a 2D array as slices. An unused dimension is 1.
    pub size: [usize; 3],
    /// The pitch that queries report. The layers of a 1D array lie `strides[0]` apart instead.
    pub row_pitch: usize,
    /// Bytes from one row to the next, and from one slice to the next, in those coordinates.
    pub strides: [usize; 2],
}

impl ImageLayout {
    pub fn object_type(&self) -> cl_mem_object_type {
        KINDS[self.kind as usize].0
    }

    pub fn for_kernel(&self, address: usize) -> Image {
        let or_one = |size: Option<usize>| size.unwrap_or(1) as u32;
        Image {
            data: address as *mut u8,
            kind: self.kind,
            format: self.format,
            width: self.size[0] as u32,
            height: or_one(self.height()),
            depth: or_one(self.depth()),
            layers: or_one(self.layers()),
            row_pitch: self.row_pitch,
            slice_pitch: self.slice_pitch(),
        }
    }

    pub fn element_size(&self) -> usize {
        self.format.element_size()
    }

    pub fn bytes(&self) -> usize {
        self.strides[1].saturating_mul(self.size[2])
    }

    /// As queries report it: 0 for an image without slices or layers.
    pub fn slice_pitch(&self) -> usize {
        match self.kind {
            Kind::OneArray => self.strides[0],
            Kind::TwoArray | Kind::Three => self.strides[1],
            _ => 0,
        }
    }

    pub fn height(&self) -> Option<usize> {
        matches!(self.kind, Kind::Two | Kind::Three | Kind::TwoArray).then_some(self.size[1])
    }

    pub fn depth(&self) -> Option<usize> {
        (self.kind == Kind::Three).then_some(self.size[2])
    }

    pub fn layers(&self) -> Option<usize> {
        match self.kind {
            Kind::OneArray => Some(self.size[1]),
            Kind::TwoArray => Some(self.size[2]),
            _ => None,
        }
    }

    pub fn extent(&self, [width, height, depth]: [usize; 3]) -> Extent {
        [width * self.element_size(), height, depth]
    }

    /// Where the bytes of a region of pixels are.
    pub fn rect(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Rect> {
        let size = self.size;
        let inside = |axis: usize| {
            region[axis] > 0 && origin[axis].saturating_add(region[axis]) <= size[axis]
        };
        ensure!(
            (0..3).all(inside),
            CL_INVALID_VALUE,
            "region {region:?} at {origin:?} is empty or outside the image's {size:?}"
        );
        Rect::new(self.extent(origin), self.extent(region), self.strides)
    }
}

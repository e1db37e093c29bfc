//! A *box* is a 3D rectangular region of linear memory, as in `clEnqueueCopyBufferRect`. Every
//! transfer reads or writes one.

use crate::error::{Error, Result};
use std::ops::Range;

/// Bytes in a row, rows, and slices.
pub type Extent = [usize; 3];

/// Rows never overlap and lie in rising order, and the end does not overflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    offset: usize,
    extent: Extent,
    row_pitch: usize,
    slice_pitch: usize,
    end: usize,
}

fn overflow() -> Error {
    error!(CL_INVALID_VALUE, "the region's offsets and sizes overflow")
}

impl Rect {
    /// The pitches must be wide enough for the extent.
    pub fn new(origin: [usize; 3], extent: Extent, pitches: [usize; 2]) -> Result<Rect> {
        let [row_pitch, slice_pitch] = pitches;
        let linear = |[x, y, z]: [usize; 3]| {
            let rows = y.checked_mul(row_pitch)?.checked_add(x)?;
            z.checked_mul(slice_pitch)?.checked_add(rows)
        };
        let length = || linear([extent[0], extent[1].checked_sub(1)?, extent[2].checked_sub(1)?]);
        let (offset, end) = linear(origin).zip(length()).ok_or_else(overflow)?;
        Rect { offset: 0, extent, row_pitch, slice_pitch, end }.shifted(offset)
    }

    pub fn bytes(offset: usize, size: usize) -> Result<Rect> {
        Rect::packed(offset, [size, 1, 1])
    }

    pub fn spanning(addresses: Range<usize>) -> Rect {
        let (offset, end, size) = (addresses.start, addresses.end, addresses.len());
        Rect { offset, extent: [size, 1, 1], row_pitch: size, slice_pitch: size, end }
    }

    /// With no gap between rows or slices.
    pub fn packed(offset: usize, extent: Extent) -> Result<Rect> {
        let pitches = [extent[0], extent[0].checked_mul(extent[1]).ok_or_else(overflow)?];
        Rect::new([offset, 0, 0], extent, pitches)
    }

    pub fn shifted(self, by: usize) -> Result<Rect> {
        let end = self.end.checked_add(by).ok_or_else(overflow)?;
        Ok(Rect { offset: self.offset + by, end, ..self })
    }

    /// The same shape, starting at address 0.
    pub fn at_zero(self) -> Rect {
        Rect { offset: 0, end: self.end - self.offset, ..self }
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn pitches(&self) -> [usize; 2] {
        [self.row_pitch, self.slice_pitch]
    }

    /// From the first byte to the last, with the gaps.
    pub fn span(&self) -> Range<usize> {
        self.offset..self.end
    }

    pub fn has_gaps(&self) -> bool {
        self.span().len() != self.extent.iter().product::<usize>()
    }

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Rect { offset, row_pitch, slice_pitch, .. } = *self;
        let [width, height, depth] = self.extent;
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| offset + z * slice_pitch + y * row_pitch))
            .map(move |start| start..start + width)
    }

    /// Its bytes, as one range if it has no gaps.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        match self.has_gaps() {
            true => self.rows().collect(),
            false => Vec::from_iter(Some(self.span()).filter(|it| !it.is_empty())),
        }
    }

    pub fn overlaps(&self, other: &Rect) -> bool {
        if self.offset.max(other.offset) >= self.end.min(other.end) {
            return false;
        }
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
            if a.end <= b.start {
                ours.next();
            } else if b.end <= a.start {
                theirs.next();
            } else {
                return true;
            }
        }
        false
    }
}

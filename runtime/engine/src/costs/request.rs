//! A request: one access of the source by one sub-group, and what it takes a GPU to serve it.

use cacl_protocol::costs::{BANK_BYTES, BANKS, SEGMENT_BYTES};
use std::ops::Range;

/// Objects are laid out this far apart, so each starts on a segment and at the first bank. That
/// keeps the counts from depending on where they really are.
const OBJECT_SPACING: u64 = 1 << 44;

/// The bytes that the sub-group's lanes touch.
#[derive(Clone, Default)]
pub struct Request(Vec<Range<u64>>);

impl Request {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn add(&mut self, object: usize, offset: u64, bytes: u64) {
        let start = (object as u64).wrapping_mul(OBJECT_SPACING) + offset;
        match self.0.last_mut() {
            // Most lanes go on where their neighbour ended, which leaves little to sort.
            Some(last) if (last.start..=last.end).contains(&start) => {
                last.end = last.end.max(start + bytes)
            }
            _ => self.0.push(start..start + bytes),
        }
    }

    /// The aligned units of this size that it touches, once each.
    #[inline]
    fn units<const SIZE: u64>(&mut self) -> impl Iterator<Item = Range<u64>> {
        self.0.sort_unstable_by_key(|bytes| bytes.start);
        self.0.iter().scan(0, |next: &mut u64, bytes| {
            let first = (*next).max(bytes.start / SIZE);
            *next = first.max(bytes.end.div_ceil(SIZE));
            Some(first..*next)
        })
    }

    /// The segments that it touches, and the fewest that could hold its bytes.
    pub fn segments(&mut self) -> (u64, u64) {
        let length = |units: Range<u64>| units.end - units.start;
        let bytes: u64 = self.units::<1>().map(length).sum();
        (self.units::<SEGMENT_BYTES>().map(length).sum(), bytes.div_ceil(SEGMENT_BYTES))
    }

    /// The passes that the busiest bank needs, less those that evenly spread words would. Lanes
    /// that access the same word share a pass.
    pub fn bank_conflicts(&mut self) -> u64 {
        let mut words = [0u32; BANKS as usize];
        self.units::<BANK_BYTES>().flatten().for_each(|word| words[(word % BANKS) as usize] += 1);
        let busiest = words.into_iter().fold(0, u32::max);
        u64::from(busiest) - u64::from(words.iter().sum::<u32>()).div_ceil(BANKS)
    }
}

//! A set of address ranges that may overlap, used for the mappings that are not yet unmapped. No
//! operation has to look through all of them, since an application can have many thousands.

use std::collections::BTreeMap;
use std::ops::Range;

/// The number of bits in the range's length, its start, and a serial number.
///
/// Ranges of one size class are shorter than `1 << class`, which bounds how far before an address
/// one that covers it can start.
type Key = (u32, usize, u64);

pub struct Intervals<T> {
    entries: BTreeMap<Key, (usize, T)>,
    /// A bit for each size class that has been used.
    classes: u128,
    serial: u64,
}

impl<T> Default for Intervals<T> {
    fn default() -> Self {
        Intervals { entries: BTreeMap::new(), classes: 0, serial: 0 }
    }
}

impl<T> Intervals<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn insert(&mut self, range: Range<usize>, value: T) {
        let class = usize::BITS - range.len().leading_zeros();
        self.classes |= 1 << class;
        self.serial += 1;
        self.entries.insert((class, range.start, self.serial), (range.end, value));
    }

    fn classes(&self) -> impl Iterator<Item = u32> {
        (0..u128::BITS - self.classes.leading_zeros())
            .filter(|class| self.classes >> class & 1 != 0)
    }

    /// Removes the latest range that has this start, and whose end passes the test.
    pub fn remove_latest(&mut self, start: usize, is_its_end: impl Fn(usize) -> bool) -> Option<T> {
        let latest_of_class = |class| {
            let mut same_start = self.entries.range((class, start, 0)..=(class, start, u64::MAX));
            same_start.rfind(|(_, (end, _))| is_its_end(*end)).map(|(key, _)| *key)
        };
        let key = self.classes().filter_map(latest_of_class).max_by_key(|&(.., serial)| serial)?;
        self.entries.remove(&key).map(|(_, value)| value)
    }

    pub fn overlapping(&self, with: Range<usize>) -> impl Iterator<Item = (Range<usize>, &T)> {
        let nearby = self.classes().flat_map(move |class| {
            let earliest =
                with.start.saturating_sub(1usize.checked_shl(class).unwrap_or(usize::MAX));
            self.entries.range((class, earliest, 0)..(class, with.end, 0))
        });
        let ranges = nearby.map(|(&(_, start, _), (end, value))| (start..*end, value));
        ranges.filter(move |(range, _)| range.end > with.start)
    }
}

//! Private tallies: a thread gathers its additions to a histogram in a copy of its own, and adds
//! that to the buffer when it is done. Otherwise threads spend their time trading cache lines.

use super::job::Job;
use super::region::Region;
use super::regions::Regions;
use crate::code::Storage;
use crate::execute::primitives::atomic::Word;
use crate::launch::{Argument, OutOfResources};
use crate::zeroed::Zeroed;

/// The size of the largest buffer that gets a copy.
const MAX_TALLY: u64 = 1 << 20;

/// Each real region, with the copy that took its place.
pub struct Tallies(Vec<(Region, Zeroed)>);

impl Tallies {
    /// Swaps each region that suits it for a zeroed copy.
    pub fn swap_in(job: &Job, regions: &mut Regions) -> Result<Self, OutOfResources> {
        let items: u64 = job.launch.range.global.iter().product();
        let mut tallies = Vec::new();
        for (number, object) in job.tables.objects.iter().enumerate() {
            let region = regions.all[number];
            let pays = region.is_shared
                && (1..=MAX_TALLY.min(items)).contains(&region.size)
                && region.start.addr().is_multiple_of(4);
            let is_alone =
                || regions.all.iter().filter(|other| other.overlaps(&region)).count() == 1;
            if object.is_tally && pays && !is_seen_by_host(job, object.storage) && is_alone() {
                // Unlike a thread's other regions it has no margin, which only loads would need.
                let copy = Zeroed::new(region.size as usize, 64)?;
                regions.all[number] = Region { start: copy.start(), is_shared: false, ..region };
                tallies.push((region, copy));
            }
        }
        Ok(Tallies(tallies))
    }

    /// # Safety
    /// The launch's memory is still valid.
    pub unsafe fn publish(self) {
        for (region, copy) in self.0 {
            for word in 0..region.size as usize / 4 {
                // SAFETY: both have the region's size, and the copy is aligned.
                unsafe {
                    let sum = copy.start().cast::<u32>().add(word).read();
                    if sum != 0 {
                        let address = region.start.add(4 * word);
                        Word { address, bytes: 4, is_shared: true }.add(sum.into());
                    }
                }
            }
        }
    }
}

fn is_seen_by_host(job: &Job, storage: Storage) -> bool {
    let Storage::Argument(index, _) = storage else { return false };
    matches!(
        job.launch.arguments.get(index as usize),
        Some(Argument::Pointer(memory, _)) if memory.is_seen_by_host
    )
}

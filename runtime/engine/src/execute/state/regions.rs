//! All the memory that a launch may touch, and which region a pointer means.

use super::job::Job;
use super::region::Region;
use crate::code::{Copies, Initially, ObjectLayout, Space, Storage};
use crate::launch::{Argument, OutOfResources};
use crate::zeroed::Zeroed;
use std::collections::BTreeMap;

/// Left between objects, so that a pointer just past one does not point into the next.
const GAP: u64 = 128;
/// Readable bytes before and after all of a thread's own objects, so that the inactive lanes of a load
/// may lie a little outside their object.
pub const MARGIN: u64 = 4096;
/// The most local and private memory that one batch may have.
const MAX_BATCH_MEMORY: u64 = 1 << 31;
/// A tag is this plus the number of its region. No address has these high bits.
const FIRST_TAG: u64 = 0xffff_cac1 << 32;

pub struct Regions {
    /// First one for each of `Tables::objects`, then those that only a pointer leads to.
    pub all: Vec<Region>,
    /// How many there were at the start. The rest are SVM allocations that were found on the way.
    pub initial: usize,
    /// The initial regions, sorted by start, but for those that lie inside another.
    by_address: Vec<usize>,
    /// The rest, by start.
    found: BTreeMap<u64, usize>,
    /// The local variables that start each work-group as zero.
    pub zeroed: Vec<usize>,
    _own_memory: Zeroed,
}

impl Regions {
    pub fn new(job: &Job) -> Result<Self, OutOfResources> {
        let mut own = OwnMemory { job, size: 0, align: GAP };
        let mut all: Vec<Region> =
            job.tables.objects.iter().map(|object| region_of(job, object, &mut own)).collect();
        let own_memory = own.allocate(&mut all)?;
        if job.tables.looks_up_addresses {
            let untraced = job.tables.untraced;
            let variables = job.variables.all();
            all.extend(
                variables.map(|(start, size, space)| Region::shared(start, size, space, untraced)),
            );
            // A buffer can be part of an SVM allocation, all of which a stored pointer may reach.
            let around = job.launch.arguments.iter().filter_map(|argument| match argument {
                Argument::Pointer(memory, _) => job.launch.reachable.find(memory.start.addr()),
                _ => None,
            });
            all.extend(around.map(|memory| Region::of(&memory, Space::Global, untraced)));
        }
        let is_zeroed = |&number: &usize| {
            matches!(job.tables.objects[number].storage, Storage::Local(_, _, Initially::Zero))
        };
        Ok(Regions {
            initial: all.len(),
            by_address: by_address(&all),
            found: BTreeMap::new(),
            zeroed: (0..job.tables.objects.len()).filter(is_zeroed).collect(),
            all,
            _own_memory: own_memory,
        })
    }

    pub fn tag(number: u32) -> u64 {
        FIRST_TAG + u64::from(number)
    }

    /// The region in which `address` has to lie, given that it was derived from `origin`. `None`
    /// if the origin is not known yet.
    ///
    /// A pointer just past one buffer can also be the start of the next, and sub-buffers can
    /// overlap. Then any region that the origin could mean will do.
    #[inline]
    pub fn known_target(&self, origin: u64, address: u64) -> Option<usize> {
        let tagged = origin.wrapping_sub(FIRST_TAG) as usize;
        if tagged < self.initial {
            return Some(tagged);
        }
        let after = self.by_address.partition_point(|&it| self.all[it].start as u64 <= origin);
        let nearest_first = self.by_address[..after].iter().rev().copied();
        let mut candidates = nearest_first.take_while(|&it| self.all[it].reaches(origin));
        let holds_address =
            |&it: &usize| self.all[it].reaches(address) && address < self.all[it].end();
        match candidates.clone().next() {
            Some(nearest) => candidates.find(holds_address).or(Some(nearest)),
            None => {
                let (_, &number) = self.found.range(..=origin).next_back()?;
                self.all[number].reaches(origin).then_some(number)
            }
        }
    }

    /// As `known_target`, but it asks the launch for SVM allocations that it has not seen yet. If
    /// the origin is in no object, as the base of an array counted from one is, the address decides.
    pub fn target(&mut self, job: &Job, origin: u64, address: u64) -> Option<usize> {
        [origin, address].into_iter().find_map(|pointer| {
            self.known_target(pointer, address).or_else(|| {
                let memory = job.launch.reachable.find(pointer as usize)?;
                self.all.push(Region::of(&memory, Space::Global, job.tables.untraced));
                self.found.insert(memory.start as u64, self.all.len() - 1);
                Some(self.all.len() - 1)
            })
        })
    }

    /// Whether nothing in the launch changes the region of this object.
    pub fn is_constant(&self, number: usize) -> bool {
        let changes_it =
            |other: &Region| other.sharing.is_written && other.overlaps(&self.all[number]);
        !self.all[..self.initial].iter().any(changes_it)
    }
}

fn region_of(job: &Job, object: &ObjectLayout, own: &mut OwnMemory) -> Region {
    match object.storage {
        Storage::Private(size, align) => own.reserve(object, size, align, Space::Private),
        Storage::Local(size, align, _) => own.reserve(object, size, align, Space::Local),
        Storage::Variable(index) => {
            let (start, size, space) = job.variables.locate(index);
            Region::shared(start, size, space, object.sharing)
        }
        Storage::Argument(index, space) => {
            match (job.launch.arguments.get(index as usize), space) {
                (Some(Argument::Local(size)), Space::Local) => {
                    own.reserve(object, *size as u64, GAP, space)
                }
                (_, Space::Local) => own.reserve(object, 0, GAP, space),
                (Some(Argument::Pointer(memory, shift)), _) => {
                    Region { shift: *shift as u64, ..Region::of(memory, space, object.sharing) }
                }
                _ => Region::shared(std::ptr::null_mut(), 0, space, object.sharing),
            }
        }
    }
}

/// Lays out the thread's local and private objects in one allocation.
struct OwnMemory<'a> {
    job: &'a Job<'a>,
    size: u64,
    align: u64,
}

impl OwnMemory<'_> {
    /// Until `allocate`, the region's `start` is an offset into the allocation.
    fn reserve(&mut self, object: &ObjectLayout, size: u64, align: u64, space: Space) -> Region {
        let (lanes, groups) =
            (self.job.registers.lanes as u64, self.job.plan.groups_per_batch() as u64);
        let (size, align) = (size.min(MAX_BATCH_MEMORY + 1), align.next_power_of_two().max(4));
        let padded = (size + align.max(16)).next_multiple_of(align);
        let (spread, stride, extent) = match object.copies {
            Copies::One => (1, 0, size),
            Copies::PerGroup => (1, padded, padded * groups),
            Copies::PerLane => (1, padded, padded * lanes),
            Copies::Interleaved(bytes) => (lanes, bytes.into(), size * lanes),
        };
        let offset = self.size.max(MARGIN).next_multiple_of(align.max(GAP));
        (self.size, self.align) = (offset + extent + GAP, self.align.max(align));
        let start = std::ptr::without_provenance_mut(offset as usize);
        let region = Region::shared(start, size, space, object.sharing);
        Region { spread, stride, extent, copies: object.copies, is_shared: false, ..region }
    }

    /// If there are shadows, they are the second half of the allocation.
    fn allocate(self, regions: &mut [Region]) -> Result<Zeroed, OutOfResources> {
        if self.size > MAX_BATCH_MEMORY {
            return Err(OutOfResources(format!(
                "a work-group needs {} bytes of private and local memory, and the limit is {MAX_BATCH_MEMORY}",
                self.size
            )));
        }
        let size = if self.size == 0 { 0 } else { self.size + MARGIN };
        let half = size.next_multiple_of(self.align) as usize;
        let has_shadow = self.job.tables.variant.has_shadows;
        let memory = Zeroed::new(if has_shadow { 2 * half } else { half }, self.align as usize)?;
        for region in regions.iter_mut().filter(|region| !region.is_shared) {
            region.start = memory.start().wrapping_add(region.start.addr());
            if has_shadow {
                region.shadow = region.start.wrapping_add(half);
            }
        }
        Ok(memory)
    }
}

fn by_address(all: &[Region]) -> Vec<usize> {
    let has_address = |&number: &usize| !all[number].start.is_null() && all[number].spread == 1;
    let mut numbers: Vec<usize> = (0..all.len()).filter(has_address).collect();
    numbers.sort_by_key(|&number| (all[number].start, std::cmp::Reverse(all[number].extent)));
    numbers.dedup_by(|later, earlier| all[*later].end() <= all[*earlier].end());
    numbers
}

//! The memory that a launch may touch, as one thread sees it.

use super::atomics::Target;
use super::worker::Job;
use crate::ir::{Space, Storage};
use crate::launch::{Argument, Memory, OutOfResources};
use crate::lower::{Copies, Placed};
use crate::zeroed::Zeroed;

/// Left between objects, so that a pointer just past one does not point into the next.
const GAP: u64 = 128;
/// The most local and private memory that one batch may have.
const MAX_BATCH_MEMORY: u64 = 1 << 31;
/// The largest buffer whose additions a thread gathers in a copy of its own.
const MAX_TALLY: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: *mut u8,
    /// Of one copy.
    pub size: u64,
    /// How far into it the kernel's pointer is.
    pub shift: u64,
    /// Offset `n` of copy `c` is at `start + n * spread + c * stride`.
    pub spread: u64,
    pub stride: u64,
    /// Of all copies.
    pub extent: u64,
    pub copies: Copies,
    /// Whether other threads use the same bytes.
    pub is_shared: bool,
    pub space: Space,
    pub readable: bool,
    pub writable: bool,
    /// The uninitialised bits, laid out like the memory; null if there are none.
    pub shadow: *mut u8,
    /// `None` for memory that only a stored pointer leads to.
    pub placed: Option<Placed>,
}

pub struct Regions {
    /// First those of `Lowered::objects`.
    pub all: Vec<Region>,
    by_address: Vec<usize>,
    /// Regions that were swapped for a copy of this thread's, each with its real start.
    tallies: Vec<(usize, *mut u8, Zeroed)>,
    _own: Zeroed,
}

impl Region {
    #[inline(always)]
    pub fn holds(&self, offset: u64, bytes: u64) -> bool {
        offset <= self.size && bytes <= self.size - offset
    }

    fn shared(start: *mut u8, size: u64, space: Space) -> Self {
        Region {
            start,
            size,
            shift: 0,
            spread: 1,
            stride: 0,
            extent: size,
            copies: Copies::One,
            is_shared: true,
            space,
            readable: true,
            writable: space != Space::Constant,
            shadow: std::ptr::null_mut(),
            placed: None,
        }
    }

    fn of(memory: &Memory, shift: usize, space: Space) -> Self {
        let shadow = memory.shadow.as_ref().and_then(|(shadow, at)| shadow.part(*at, memory.size));
        Region {
            shift: shift as u64,
            readable: memory.readable,
            writable: memory.writable && space != Space::Constant,
            shadow: shadow.unwrap_or_default(),
            ..Region::shared(memory.start, memory.size as u64, space)
        }
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        let end = |region: &Region| region.start.wrapping_add(region.extent as usize);
        self.start < end(other) && other.start < end(self)
    }
}

impl Regions {
    pub fn new(job: &Job, groups: usize) -> Result<Self, OutOfResources> {
        let (mut own_size, mut own_align) = (0u64, GAP);
        // Until the thread's own memory exists, `start` is an offset into it.
        let mut own = |placed: &Placed, size: u64, align: u64, space: Space| {
            let (lanes, align) = (job.code.lanes as u64, align.next_power_of_two().max(4));
            let size = size.min(MAX_BATCH_MEMORY + 1);
            let padded = (size + align.max(16)).next_multiple_of(align);
            let (spread, stride, extent) = match placed.copies {
                Copies::One => (1, 0, size),
                Copies::PerGroup => (1, padded, padded * groups as u64),
                Copies::PerLane => (1, padded, padded * lanes),
                Copies::Interleaved(bytes) => (lanes, bytes.into(), size * lanes),
            };
            own_align = own_align.max(align);
            let start = own_size.next_multiple_of(align.max(GAP));
            own_size = start + extent + GAP;
            let region =
                Region::shared(std::ptr::without_provenance_mut(start as usize), size, space);
            Region { spread, stride, extent, copies: placed.copies, is_shared: false, ..region }
        };
        let mut all = Vec::with_capacity(job.lowered.objects.placed.len());
        for placed in &job.lowered.objects.placed {
            let region = match job.lowered.function[placed.object].storage {
                Storage::Private { size, align } => own(placed, size, align, Space::Private),
                Storage::Local { size, align } => own(placed, size, align, Space::Local),
                Storage::Variable(index) => {
                    let (start, size, space) = job.variables.locate(index);
                    Region::shared(start, size, space)
                }
                Storage::Argument(index, space) => {
                    match (job.launch.arguments.get(index as usize), space) {
                        (Some(Argument::Local(size)), Space::Local) => {
                            own(placed, *size as u64, GAP, space)
                        }
                        (_, Space::Local) => own(placed, 0, GAP, space),
                        (Some(Argument::Pointer(memory, shift)), _) => {
                            Region::of(memory, *shift, space)
                        }
                        _ => Region::shared(std::ptr::null_mut(), 0, space),
                    }
                }
            };
            all.push(Region { placed: Some(*placed), ..region });
        }
        if own_size > MAX_BATCH_MEMORY {
            return Err(OutOfResources(format!(
                "a work-group needs {own_size} bytes of private and local memory, and the limit is {MAX_BATCH_MEMORY}"
            )));
        }
        let half = own_size.next_multiple_of(own_align) as usize;
        let has_shadow = job.lowered.variant.tracks_uninitialised;
        let memory = Zeroed::new(if has_shadow { 2 * half } else { half }, own_align as usize)?;
        for region in all.iter_mut().filter(|region| !region.is_shared) {
            region.start = memory.start().wrapping_add(region.start.addr());
            region.shadow =
                if has_shadow { region.start.wrapping_add(half) } else { region.shadow };
        }
        if job.lowered.objects.follows_stored_pointers {
            all.extend(
                job.launch.reachable.iter().map(|memory| Region::of(memory, 0, Space::Global)),
            );
            let variables =
                job.variables.all().map(|(start, size, space)| Region::shared(start, size, space));
            all.extend(variables);
        }
        let mut regions =
            Regions { by_address: by_address(&all), all, tallies: Vec::new(), _own: memory };
        regions.gather_tallies(job)?;
        Ok(regions)
    }

    /// The region that holds the address, or ends at it.
    #[inline]
    pub fn find(&self, address: u64) -> Option<usize> {
        let after =
            self.by_address.partition_point(|&number| self.all[number].start as u64 <= address);
        let number = *self.by_address[..after].last()?;
        (address - self.all[number].start as u64 <= self.all[number].extent).then_some(number)
    }

    /// Whether nothing in the launch changes the region.
    pub fn is_constant(&self, number: usize) -> bool {
        let changes = |other: &Region| other.placed.is_none_or(|placed| placed.sharing.is_written);
        !self.all.iter().any(|other| changes(other) && other.overlaps(&self.all[number]))
    }

    /// Threads that add to the same histogram would spend their time trading its cache lines.
    fn gather_tallies(&mut self, job: &Job) -> Result<(), OutOfResources> {
        let items: u64 = job.launch.range.global.iter().product();
        for number in 0..self.all.len() {
            let region = self.all[number];
            let is_tally = region.is_shared && region.placed.is_some_and(|placed| placed.is_tally);
            let pays = (1..=MAX_TALLY.min(items)).contains(&region.size)
                && region.start.addr().is_multiple_of(4);
            let is_alone = || self.all.iter().filter(|other| other.overlaps(&region)).count() == 1;
            if is_tally && pays && !job.lowered.variant.is_watched && is_alone() {
                let copy = Zeroed::new(region.size as usize, 64)?;
                self.all[number] = Region { start: copy.start(), is_shared: false, ..region };
                self.tallies.push((number, region.start, copy));
            }
        }
        Ok(())
    }

    /// # Safety
    /// The launch's memory is still valid.
    pub unsafe fn publish_tallies(&mut self) {
        for (number, start, copy) in self.tallies.drain(..) {
            for word in 0..self.all[number].size as usize / 4 {
                // SAFETY: both have the region's size, and the copy is aligned.
                unsafe {
                    let sum = copy.start().cast::<u32>().add(word).read();
                    if sum != 0 {
                        Target { address: start.add(4 * word), bytes: 4, is_shared: true }
                            .add(sum.into());
                    }
                }
            }
        }
    }
}

/// Sorted by start, and without those that lie inside another, such as sub-buffers.
fn by_address(all: &[Region]) -> Vec<usize> {
    let has_address = |&number: &usize| !all[number].start.is_null() && all[number].spread == 1;
    let mut numbers: Vec<usize> = (0..all.len()).filter(has_address).collect();
    numbers.sort_by_key(|&number| (all[number].start, std::cmp::Reverse(all[number].extent)));
    let end = |number: usize| all[number].start as u64 + all[number].extent;
    numbers.dedup_by(|later, earlier| end(*later) <= end(*earlier));
    numbers
}

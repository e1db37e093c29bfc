//! The one interface through which anything watches a kernel run.
//!
//! A run without observers pays nothing for it. Accesses and loops reach observers only in a variant
//! that asks for them. The methods from `count` to `end_copy` are called by steps that other variants
//! lack. The remaining events are rare.

use super::batch::{Mask, mask::FULL};
use super::state::{Machine, Region};
use crate::MAX_WORK_GROUP_SIZE;
use crate::code::{CopyStep, FaultStep, Fenced, MemoryStep, Reg, Scope, Semantics, Site, Use};
use crate::launch::OutOfResources;
use cacl_builtins::image::Image;
use cacl_builtins::lanes::{Bits, CHUNK};
use std::mem::MaybeUninit;
use std::ops::ControlFlow;

/// Each thread of a launch has observers of its own. An event concerns the machine's active lanes
/// unless it names others.
#[allow(unused_variables)]
pub trait Observer {
    /// The thread is set up, and about to run its first batch.
    fn start(&mut self, machine: &Machine) -> Result<(), OutOfResources> {
        Ok(())
    }

    fn start_batch(&mut self, machine: &mut Machine) {}

    /// Accesses that passed their bounds check are about to happen, lane after lane.
    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {}

    /// Texels of one image were read or written.
    fn texels(&mut self, machine: &mut Machine, accesses: &TexelAccesses) {}

    fn barrier(&mut self, machine: &mut Machine, scope: Scope, fenced: Fenced) {}

    fn fence(&mut self, machine: &mut Machine, semantics: Semantics, fenced: Fenced) {}

    /// The lanes are about to go around a loop again. `Break` ends their work-items.
    fn repeat_loop(&mut self, machine: &mut Machine) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The lanes have reached a coverage counter.
    fn count(&mut self, machine: &mut Machine, counter: u32) {}

    /// The lanes are at this point of the source.
    fn reach(&mut self, machine: &mut Machine, point: u32) {}

    /// The source's variable with this module and id has come into being.
    fn declare(&mut self, machine: &mut Machine, variable: (u32, u32), at: Reg, is_unset: bool) {}

    /// The private variable in this region has come into scope again.
    fn forget(&mut self, machine: &mut Machine, region: usize) {}

    /// The lane uses a value whose shadow is set.
    fn undefined_use(&mut self, machine: &mut Machine, lane: usize, site: Site, what: Use) {}

    fn fault(&mut self, machine: &mut Machine, lane: usize, step: &FaultStep) {}

    fn start_copy(&mut self, machine: &mut Machine, step: &CopyStep) {}

    /// The lanes have waited for the asynchronous copies with this event.
    fn end_copy(&mut self, machine: &mut Machine, site: Site, scope: Scope, event: Reg) {}

    /// The batch's work-items have all returned.
    fn end_batch(&mut self, machine: &mut Machine) {}

    /// The thread has run its last batch.
    fn finish(&mut self) -> Result<(), OutOfResources> {
        Ok(())
    }
}

pub type Observers<'a> = Vec<Box<dyn Observer + 'a>>;

/// The lanes of one step that access the same region.
pub struct Accesses<'a> {
    pub step: &'a MemoryStep,
    /// The region, and its index in the machine's.
    pub region: Region,
    pub number: usize,
    pub lanes: Mask,
    pub(super) addresses: &'a [MaybeUninit<*mut u8>; MAX_WORK_GROUP_SIZE],
}

impl Accesses<'_> {
    /// Visits each lane with its address, at which the access's bytes can be read.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, *mut u8)) {
        // SAFETY: a lane is in the mask only once its address is written.
        self.lanes.each(|lane| visit(lane, unsafe { self.addresses[lane].assume_init() }));
    }

    /// The first lane's address, if it starts an aligned run of `N` lanes that all make an access, each
    /// `stride` bytes after the one before. `N` divides a chunk.
    #[inline]
    pub fn consecutive<const N: usize>(&self, first: usize, stride: usize) -> Option<usize> {
        if !first.is_multiple_of(N) || self.lanes.bits(first..first + N).count_ones() as usize != N
        {
            return None;
        }
        // SAFETY: as in `each`.
        let address = |index: usize| unsafe { self.addresses[first + index].assume_init() }.addr();
        let gaps = (0..N).map(|index| address(index).wrapping_sub(index * stride) ^ address(0));
        (gaps.fold(0, |any, gap| any | gap) == 0).then(|| address(0))
    }

    /// The accesses of some of the lanes.
    pub fn only(&self, mut lanes: Mask) -> Self {
        lanes.intersect(&self.lanes);
        Accesses { lanes, ..*self }
    }

    /// Appends the addresses, in the order of their lanes.
    pub fn extend_with_addresses(&self, list: &mut Vec<usize>) {
        for chunk in Bits(self.lanes.chunks) {
            // SAFETY: as in `each`.
            let address =
                |bit: usize| unsafe { self.addresses[chunk * CHUNK + bit].assume_init() }.addr();
            match self.lanes.word(chunk) {
                FULL => list.extend((0..CHUNK).map(address)),
                word => list.extend(Bits(word).map(address)),
            }
        }
    }

    /// The same as `each`, for a short `visit`, which is compiled twice.
    #[inline(always)]
    pub fn each_unrolled(&self, mut visit: impl FnMut(usize, *mut u8)) {
        // SAFETY: as in `each`.
        self.lanes.each_unrolled(|lane| visit(lane, unsafe { self.addresses[lane].assume_init() }));
    }
}

pub struct TexelAccesses<'a> {
    pub site: Site,
    /// The image, and its index among the kernel's arguments.
    pub image: &'a Image,
    pub argument: usize,
    pub writes: bool,
    /// The shadow of what is read. It is zero until an observer sets it.
    pub shadow_output: Option<Reg>,
    pub(super) texels: &'a dyn Fn(&mut TexelVisitor),
}

/// Takes a lane, and the coordinates of a texel within the image.
pub type TexelVisitor<'a> = dyn FnMut(usize, [i32; 3]) + 'a;

impl TexelAccesses<'_> {
    /// Visits each lane with each of its texels: the coordinates, and the offset into the image.
    /// Under a sampler these are worked out only now.
    pub fn each(&self, mut visit: impl FnMut(usize, [i32; 3], usize)) {
        (self.texels)(&mut |lane, at| {
            if let Some(offset) = self.image.texel_offset(at) {
                visit(lane, at, offset);
            }
        });
    }
}

//! The one interface through which anything watches a kernel run.
//!
//! A run without observers pays nothing for it. Accesses and loops reach observers only in a variant
//! that asks for them. The methods `count`, `forget` and `uninitialised_use` are called by steps that
//! other variants lack. The remaining events are rare.

use super::batch::Mask;
use super::state::{Machine, Region};
use crate::code::{Fenced, MemoryStep, Scope, Semantics, Site, Use};
use crate::launch::OutOfResources;
use cacl_builtins::image::Image;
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

    /// A texel was written, or read without a sampler.
    fn texel(&mut self, machine: &mut Machine, access: &TexelAccess) {}

    fn barrier(&mut self, machine: &mut Machine, scope: Scope, fenced: Fenced) {}

    fn fence(&mut self, machine: &mut Machine, semantics: Semantics) {}

    /// The lanes are about to go around a loop again. `Break` ends their work-items.
    fn repeat_loop(&mut self, machine: &mut Machine) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The lanes have reached a coverage counter.
    fn count(&mut self, machine: &mut Machine, counter: u32) {}

    /// The private variable in this region has come into scope again.
    fn forget(&mut self, machine: &mut Machine, region: usize) {}

    fn uninitialised_use(&mut self, machine: &mut Machine, lane: usize, site: Site, what: Use) {}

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
    pub(super) lanes: Mask,
    pub(super) addresses: &'a [MaybeUninit<*mut u8>],
}

impl Accesses<'_> {
    /// Visits each lane with its address, at which the access's bytes can be read.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, *mut u8)) {
        // SAFETY: a lane is in the mask only once its address is written.
        self.lanes.each(|lane| visit(lane, unsafe { self.addresses[lane].assume_init() }));
    }
}

pub struct TexelAccess<'a> {
    pub site: Site,
    pub lane: usize,
    /// The image, and its index among the kernel's arguments.
    pub image: &'a Image,
    pub argument: usize,
    pub at: [i32; 3],
    pub writes: bool,
}

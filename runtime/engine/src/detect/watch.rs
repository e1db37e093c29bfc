//! Does an access with the detectors on: one pass over the lanes for each kind of check.

use crate::MAX_WORK_GROUP_SIZE;
use crate::execute::code::MemoryStep;
use crate::execute::{Machine, Mask, Region, Seen};
use crate::ir::{Atomic, Transfer};
use cacl_protocol::Kind;
use std::mem::MaybeUninit;

/// The lanes of an access that lie within one region.
pub struct Accesses<'a> {
    pub step: &'a MemoryStep,
    pub number: usize,
    pub region: Region,
    pub lanes: Mask,
    pub reads: bool,
    pub writes: bool,
    addresses: &'a [MaybeUninit<*mut u8>],
}

impl Accesses<'_> {
    /// Visits each lane with its address, which is in bounds.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, *mut u8)) {
        // SAFETY: a lane is in the mask only once its address is written.
        self.lanes.each(|lane| visit(lane, unsafe { self.addresses[lane].assume_init() }));
    }
}

/// # Safety
/// The launch's memory is valid.
pub unsafe fn watched_access(machine: &mut Machine, step: &MemoryStep) {
    let (reads, writes) = match step.op.transfer {
        Transfer::Load | Transfer::Atomic(Atomic::Load, _) => (true, false),
        Transfer::Store | Transfer::Atomic(Atomic::Store, _) => (false, true),
        Transfer::Atomic(..) => (true, true),
    };
    let mut addresses = [MaybeUninit::uninit(); MAX_WORK_GROUP_SIZE];
    // A pointer that was not traced can lead each lane to a region of its own.
    let mut left = machine.mask;
    while left.chunks != 0 {
        let pending = std::mem::take(&mut left);
        let (number, _) = machine.locate(step, pending.first());
        let region = number.map(|number| machine.regions.all[number]);
        let mut lanes = pending;
        pending.each(|lane| match (machine.locate(step, lane), &region) {
            ((own, _), _) if own != number => left.insert(lanes.remove(lane)),
            ((_, offset), Some(region)) if region.holds(offset, step.op.access.bytes.into()) => {
                addresses[lane].write(machine.address(region, offset, lane));
            }
            ((_, offset), _) => {
                machine.out_of_bounds(step, lanes.remove(lane), number, offset, 0);
                step.outputs.into_iter().for_each(|output| machine.write(output, lane, 0));
            }
        });
        if let (Some(number), Some(region)) = (number, region) {
            // SAFETY: the addresses are in bounds, and the caller vouches for the memory.
            unsafe {
                machine.watch(&Accesses {
                    step,
                    number,
                    region,
                    lanes,
                    reads,
                    writes,
                    addresses: &addresses,
                })
            };
        }
    }
}

impl Machine<'_> {
    /// # Safety
    /// The launch's memory is valid.
    unsafe fn watch(&mut self, accesses: &Accesses) {
        let Accesses { step, region, reads, writes, .. } = *accesses;
        // clang loads a whole vector to use one component, which the program does not ask for.
        let site = &self.job.lowered.function[step.site];
        if step.op.transfer == Transfer::Load
            && step.outputs == [None; 4]
            && site.bytes > step.op.access.bytes.into()
        {
            return;
        }
        if writes && !region.writable {
            accesses.each(|lane, _| self.flag(Kind::Access, step, lane, ", which is read-only"));
        } else if reads && !region.readable {
            accesses.each(|lane, _| self.flag(Kind::Access, step, lane, ", which is write-only"));
        }
        let align = site.align.max(1) as usize;
        accesses.each(|lane, address| {
            if address.addr().wrapping_sub(step.op.access.part as usize) & (align - 1) != 0 {
                self.flag(
                    Kind::Misaligned,
                    step,
                    lane,
                    &format!(" is not aligned to {align} bytes"),
                );
            }
        });
        // SAFETY: the addresses are in bounds.
        unsafe {
            if self.job.lowered.variant.tracks_uninitialised {
                self.follow_shadows(accesses);
            }
            if !self.transfer_watching_for_races(accesses) {
                accesses
                    .each(|lane, address| self.transfer(step, lane, 0, address, region.is_shared));
            }
        }
    }

    #[cold]
    pub(super) fn flag(&mut self, kind: Kind, step: &MemoryStep, lane: usize, fault: &str) {
        if self.job.launch.detect.contains(kind) {
            let seen = Seen { site: step.site, kind, other: None };
            self.report(seen, lane, step.op.access.part == 0, |machine| {
                machine.describe(kind, step, lane, fault)
            });
        }
    }

    /// As much of one of the step's data as the access stores.
    #[inline(always)]
    pub fn stored(&self, step: &MemoryStep, data: usize, lane: usize) -> u64 {
        self.read(step.data[data], lane) & (u64::MAX >> (64 - 8 * u32::from(step.op.access.bytes)))
    }
}

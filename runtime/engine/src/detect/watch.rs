//! Does an access with the detectors on: one pass over the lanes for each kind of check.

use crate::MAX_WORK_GROUP_SIZE;
use crate::execute::code::{Call, MemoryStep};
use crate::execute::{Machine, Mask, Region, Seen, read, write};
use crate::ir::{Atomic, Space, Transfer, Use};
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
    fn flag(&mut self, kind: Kind, step: &MemoryStep, lane: usize, fault: &str) {
        if self.job.launch.detect.contains(kind) {
            let seen = Seen { site: step.site, kind, other: None };
            self.report(seen, lane, step.op.access.part == 0, |machine| {
                machine.describe(kind, step, lane, fault)
            });
        }
    }

    /// Moves the shadow as the access moves the value. An uninitialised value that reaches global
    /// memory then counts as set, so that one bug is one finding.
    unsafe fn follow_shadows(&mut self, accesses: &Accesses) {
        let Accesses { step, region, reads, writes, .. } = *accesses;
        let bytes = usize::from(step.op.access.bytes);
        let accumulates = matches!(
            step.op.transfer,
            Transfer::Atomic(Atomic::Update(_) | Atomic::CompareExchange, _)
        );
        let must_be_set = region.is_shared && !step.op.access.is_raw;
        accesses.each(|lane, address| {
            let shadow = (!region.shadow.is_null())
                .then(|| region.shadow.wrapping_add(address.addr() - region.start.addr()));
            // SAFETY: a shadow has the size of its region, in which the address is.
            let old = shadow.filter(|_| reads).map_or(0, |shadow| unsafe { read(shadow, bytes) });
            self.write(step.outputs[1], lane, old);
            if writes {
                let mut new = self.stored(step, 2, lane) | if accumulates { old } else { 0 };
                if must_be_set && std::mem::take(&mut new) != 0 {
                    self.flag(Kind::Uninitialised, step, lane, " stores an uninitialised value");
                }
                // SAFETY: as above.
                shadow.inspect(|&shadow| unsafe { write(shadow, bytes, new) });
            }
        });
    }

    /// As much of one of the step's data as the access stores.
    #[inline(always)]
    pub fn stored(&self, step: &MemoryStep, data: usize, lane: usize) -> u64 {
        self.read(step.data[data], lane) & (u64::MAX >> (64 - 8 * u32::from(step.op.access.bytes)))
    }

    pub fn check_initialised(&mut self, call: &Call, what: Use) {
        let message = match what {
            Use::Branch => "a branch depends on an uninitialised value",
            Use::Address => "an address depends on an uninitialised value",
            Use::ImageWrite => "an uninitialised value is written to an image",
        };
        self.active().each(|lane| {
            if self.read(call.inputs[0], lane) != 0 {
                self.report_plainly(Kind::Uninitialised, call.site, lane, || message.into());
            }
        });
    }

    /// Marks the active lanes' copies of a private region, or all of a local one, as uninitialised.
    pub fn forget(&mut self, number: usize) {
        let region = &self.regions.all[number];
        if region.shadow.is_null() || region.is_shared {
            return;
        }
        // SAFETY: the shadow is this thread's own, and laid out like the region.
        let poison = |start: u64, bytes: u64| unsafe {
            region.shadow.add(start as usize).write_bytes(u8::MAX, bytes as usize)
        };
        match region.space {
            Space::Private => {
                self.active().each(|lane| poison(lane as u64 * region.stride, region.size))
            }
            _ => poison(0, region.extent),
        }
    }
}

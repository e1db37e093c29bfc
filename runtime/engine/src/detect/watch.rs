//! The checks on each access of each work-item, when detectors are on.

use super::history::Touch;
use crate::execute::code::{Call, MemoryStep};
use crate::execute::{Machine, Seen, read, write};
use crate::ir::{Atomic, Space, Transfer, Use};
use cacl_protocol::Kind;

impl Machine<'_> {
    /// Called before the access happens.
    ///
    /// # Safety
    /// The access is in bounds: `address` is `offset` into the lane's copy of region `number`.
    #[inline]
    pub unsafe fn watch(
        &mut self,
        step: &MemoryStep,
        lane: usize,
        number: usize,
        offset: u64,
        address: *mut u8,
    ) {
        let (region, access) = (&self.regions.all[number], step.op.access);
        let (reads, writes) = match step.op.transfer {
            Transfer::Load | Transfer::Atomic(Atomic::Load, _) => (true, false),
            Transfer::Store | Transfer::Atomic(Atomic::Store, _) => (false, true),
            Transfer::Atomic(..) => (true, true),
        };
        let (is_unreadable, is_unwritable) =
            (reads && !region.readable, writes && !region.writable);
        let shadow = (!region.shadow.is_null()).then(|| {
            region
                .shadow
                .wrapping_add(address.addr() - region.start.addr())
        });
        let is_global = region.is_shared;
        if is_unreadable || is_unwritable {
            let fault = if is_unwritable {
                ", which is read-only"
            } else {
                ", which is write-only"
            };
            self.flag(Kind::Access, step, lane, number, offset, || fault.into());
        }
        let align = self.job.lowered.function[step.site].align.max(1) as usize;
        if address.addr().wrapping_sub(access.part as usize) & (align - 1) != 0 {
            self.flag(Kind::Misaligned, step, lane, number, offset, || {
                format!(" is not aligned to {align} bytes")
            });
        }
        // SAFETY: the bytes are in bounds, and a shadow has the size of its region.
        unsafe {
            if self.job.lowered.variant.tracks_uninitialised
                && !self.follow_shadow(step, lane, shadow, is_global)
            {
                self.flag(Kind::Uninitialised, step, lane, number, offset, || {
                    " stores an uninitialised value".into()
                });
            }
            if self.races.is_some() {
                let stored = self.read(step.data[0], lane)
                    & (u64::MAX >> (64 - 8 * u32::from(access.bytes)));
                let is_same_value = step.op.transfer == Transfer::Store
                    && read(address, access.bytes.into()) == stored;
                let touch = Touch {
                    lane,
                    site: step.site,
                    writes,
                    is_atomic: step.op.is_atomic(),
                    is_same_value,
                };
                self.watch_for_races(step, touch, number, offset, address);
            }
        }
    }

    #[cold]
    fn flag(
        &mut self,
        kind: Kind,
        step: &MemoryStep,
        lane: usize,
        number: usize,
        offset: u64,
        fault: impl FnOnce() -> String,
    ) {
        if self.job.launch.detect.contains(kind) {
            let seen = Seen {
                site: step.site,
                kind,
                other: None,
            };
            let counts = step.op.access.part == 0;
            self.report(seen, lane, counts, |machine| {
                machine.describe(kind, step, number, offset, &fault())
            });
        }
    }

    /// Moves the shadow as the access moves the value. Returns false if an uninitialised value
    /// reaches global memory; it then counts as set, so that one bug is one finding.
    #[inline]
    unsafe fn follow_shadow(
        &mut self,
        step: &MemoryStep,
        lane: usize,
        shadow: Option<*mut u8>,
        is_global: bool,
    ) -> bool {
        let bytes = usize::from(step.op.access.bytes);
        // SAFETY: the caller checked the bounds.
        let old = shadow.map_or(0, |shadow| unsafe { read(shadow, bytes) });
        self.write(step.outputs[1], lane, old);
        let data = || self.read(step.data[2], lane) & (u64::MAX >> (64 - 8 * bytes));
        let new = match step.op.transfer {
            Transfer::Load | Transfer::Atomic(Atomic::Load, _) => return true,
            Transfer::Store | Transfer::Atomic(Atomic::Store | Atomic::Exchange, _) => data(),
            Transfer::Atomic(..) => data() | old,
        };
        let is_fault = new != 0 && is_global && !step.op.access.is_raw;
        // SAFETY: as above.
        shadow.inspect(|&shadow| unsafe { write(shadow, bytes, if is_fault { 0 } else { new }) });
        !is_fault
    }

    pub fn check_initialised(&mut self, call: &Call, what: Use) {
        let message = match what {
            Use::Branch => "a branch depends on an uninitialised value",
            Use::Address => "an address depends on an uninitialised value",
            Use::ImageWrite => "an uninitialised value is written to an image",
        };
        self.mask.lanes().for_each(|lane| {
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
            region
                .shadow
                .add(start as usize)
                .write_bytes(u8::MAX, bytes as usize)
        };
        match region.space {
            Space::Private => self
                .mask
                .lanes()
                .for_each(|lane| poison(lane as u64 * region.stride, region.size)),
            _ => poison(0, region.extent),
        }
    }
}

//! Follows uninitialised bits through memory, and reports those that the checks of `instrument` meet.

use super::watch::Accesses;
use crate::execute::code::Call;
use crate::execute::{Machine, read, write};
use crate::ir::{Atomic, Space, Transfer, Use};
use cacl_protocol::Kind;

impl Machine<'_> {
    /// Moves the shadow as the access moves the value. An uninitialised value that reaches global
    /// memory then counts as set, so that one bug is one finding.
    ///
    /// # Safety
    /// The launch's shadows are valid.
    pub(super) unsafe fn follow_shadows(&mut self, accesses: &Accesses) {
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

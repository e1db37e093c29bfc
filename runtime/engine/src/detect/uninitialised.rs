//! Finds uses of uninitialised values. The `add_shadows` pass follows their bits through registers;
//! this follows them through memory, and words the findings.

use super::misuse::flag;
use crate::code::{Atomic, Site, Space, Transfer, Use};
use crate::execute::{Accesses, Machine, Observer, Region, read, write};
use cacl_protocol::Kind;

pub struct UninitialisedDetector;

impl Observer for UninitialisedDetector {
    /// Each work-group's local memory starts uninitialised, unless it has an initialiser.
    fn start_batch(&mut self, machine: &mut Machine) {
        let regions = &machine.regions;
        let initial = regions.all[..regions.initial].iter().enumerate();
        for (number, region) in initial.filter(|(_, region)| region.space == Space::Local) {
            let bits = if regions.zeroed.contains(&number) { 0 } else { u8::MAX };
            fill_shadow(region, 0, region.extent, bits);
        }
    }

    fn forget(&mut self, machine: &mut Machine, number: usize) {
        let region = &machine.regions.all[number];
        machine
            .mask
            .each(|lane| fill_shadow(region, lane as u64 * region.stride, region.size, u8::MAX));
    }

    /// Moves the shadow as the access moves the value. An uninitialised value that reaches global
    /// memory then counts as set, so that one bug is one finding.
    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let Accesses { step, region, .. } = *accesses;
        let (bytes, reads) = (usize::from(step.op.access.bytes), step.op.transfer.reads());
        let keeps_old_bits = matches!(
            step.op.transfer,
            Transfer::Atomic(Atomic::Update(_) | Atomic::CompareExchange, _)
        );
        let must_be_set = region.is_shared && !step.op.access.is_raw;
        accesses.each(|lane, address| {
            let shadow = (!region.shadow.is_null())
                .then(|| region.shadow.wrapping_add(address.addr() - region.start.addr()));
            // SAFETY: a shadow has the size of its region, in which the address is.
            let old = shadow.filter(|_| reads).map_or(0, |shadow| unsafe { read(shadow, bytes) });
            machine.write(step.shadow_output, lane, old);
            if step.writes {
                let mut new = machine.read_bytes(step.shadow, lane, bytes);
                new |= if keeps_old_bits { old } else { 0 };
                if must_be_set && std::mem::take(&mut new) != 0 {
                    flag(
                        machine,
                        Kind::Uninitialised,
                        step,
                        lane,
                        " stores an uninitialised value",
                    );
                }
                // SAFETY: as above.
                shadow.inspect(|&shadow| unsafe { write(shadow, bytes, new) });
            }
        });
    }

    fn uninitialised_use(&mut self, machine: &mut Machine, lane: usize, site: Site, what: Use) {
        let message = match what {
            Use::Branch => "a branch depends on an uninitialised value",
            Use::Address => "an address depends on an uninitialised value",
            Use::ImageWrite => "an uninitialised value is written to an image",
        };
        machine.report_plainly(Kind::Uninitialised, site, lane, message);
    }
}

/// Sets the shadow bytes of part of a local or private region.
fn fill_shadow(region: &Region, start: u64, bytes: u64, bits: u8) {
    assert!(!region.is_shared && !region.shadow.is_null() && start + bytes <= region.extent);
    // SAFETY: the shadow is this thread's own, and has the extent of its region.
    unsafe { region.shadow.add(start as usize).write_bytes(bits, bytes as usize) }
}

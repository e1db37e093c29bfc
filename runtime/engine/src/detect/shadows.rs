//! Finds uses of undefined values: those that were never set, and the results of undefined
//! arithmetic. The `add_shadows` pass follows their bits through registers, and this follows them
//! through memory.

use super::faults;
use super::origins::{Origin, Origins};
use crate::code::{Atomic, FaultStep, Sink, Site, Space, Transfer, Use};
use crate::execute::{
    Accesses, Machine, Observer, Region, TexelAccesses, describe_access, read, write,
};
use crate::launch::Argument;
use cacl_protocol::{Finding, Kind};

#[derive(Default)]
pub struct ShadowDetector {
    origins: Origins,
}

impl Observer for ShadowDetector {
    /// Each work-group's local memory starts uninitialised, unless it has an initialiser.
    fn start_batch(&mut self, machine: &mut Machine) {
        self.origins.start_batch();
        let regions = &machine.regions;
        let initial = regions.all[..regions.initial].iter().enumerate();
        for (number, region) in initial.filter(|(_, region)| region.space == Space::Local) {
            let bits = if regions.zeroed.contains(&number) { 0 } else { fresh_bits(machine) };
            fill_shadow(region, 0, region.extent, bits);
        }
    }

    fn forget(&mut self, machine: &mut Machine, number: usize) {
        let (region, bits) = (&machine.regions.all[number], fresh_bits(machine));
        machine.mask.each(|lane| {
            fill_shadow(region, lane as u64 * region.stride, region.size, bits);
            let start = machine.address(region, 0, lane).addr();
            self.origins.forget(start..start + region.size as usize);
        });
    }

    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        if !move_clean_shadows(machine, accesses) {
            accesses.each(|lane, address| self.move_shadow(machine, accesses, lane, address));
        }
    }

    fn texels(&mut self, machine: &mut Machine, accesses: &TexelAccesses) {
        let TexelAccesses { site, image, argument, writes, shadow_output, .. } = *accesses;
        let Argument::Image(_, Some((shadow, start))) = &machine.job.launch.arguments[argument]
        else {
            return;
        };
        let Some(shadow) = shadow.part(*start, image.size_in_bytes()) else { return };
        let bytes = image.format.element_size();
        accesses.each(|lane, _, offset| {
            // SAFETY: the texel is in the image, and the shadow has the image's size.
            let texel = unsafe { std::slice::from_raw_parts_mut(shadow.add(offset), bytes) };
            if writes {
                texel.fill(0);
            } else if texel.iter().any(|&bits| bits != 0) {
                machine.write(shadow_output, lane, u64::MAX);
                self.origins.note(site, lane, Origin::Image(site, argument));
            }
        });
    }

    fn fault(&mut self, machine: &mut Machine, lane: usize, step: &FaultStep) {
        if faults::spoils_result(step.fault) {
            let (numbers, work_item) =
                (faults::numbers_of(machine, lane, step), machine.work_item(lane));
            self.origins.note(
                step.site,
                lane,
                Origin::Fault(step.site, step.fault, numbers, work_item),
            );
        }
    }

    fn undefined_use(&mut self, machine: &mut Machine, lane: usize, site: Site, what: Use) {
        let message = match what {
            Use::Branch => "a branch depends on an uninitialised value",
            Use::Address => "an address depends on an uninitialised value",
            Use::ImageWrite => "an uninitialised value is written to an image",
            Use::Printf => "an uninitialised value is printed",
            Use::Event => "an uninitialised event is waited for",
        };
        let origin = self.origins.find(machine, Sink::Use(site, what), lane);
        origin.report(machine, site, lane, true, |_| Finding::new(Kind::Uninitialised, message));
    }
}

impl ShadowDetector {
    /// Moves the shadow as the access moves the value. An undefined value that reaches global memory
    /// then counts as set, so that one bug is one finding.
    fn move_shadow(
        &mut self,
        machine: &mut Machine,
        accesses: &Accesses,
        lane: usize,
        address: *mut u8,
    ) {
        let Accesses { step, region, number, .. } = *accesses;
        let (site, bytes) = (step.site, usize::from(step.op.access.bytes));
        let shadow = (!region.shadow.is_null()).then(|| shadow_of(&region, address));
        let is_read = |_: &_| step.op.transfer.reads();
        // SAFETY: a shadow has the size of its region, in which the address is.
        let old = shadow.filter(is_read).map_or(0, |shadow| unsafe { read(shadow, bytes) });
        machine.write(step.shadow_output, lane, old);
        let old_origin = (old != 0).then(|| {
            let stored = self
                .origins
                .stored_in(address.addr() & !(bytes.max(4) - 1)..address.addr() + bytes);
            stored.unwrap_or(Origin::Memory(site, number))
        });
        old_origin.iter().for_each(|origin| self.origins.note(site, lane, origin.clone()));
        if !step.writes {
            return;
        }
        let given = machine.read_bytes(step.shadow, lane, bytes);
        let keeps_old_bits = matches!(
            step.op.transfer,
            Transfer::Atomic(Atomic::Update(_) | Atomic::CompareExchange, _)
        );
        let mut new = given | if keeps_old_bits { old } else { 0 };
        if new != 0 {
            let origin = old_origin.filter(|_| given == 0);
            let origin =
                origin.unwrap_or_else(|| self.origins.find(machine, Sink::Store(site), lane));
            if region.is_shared && !step.op.access.is_raw {
                let location = machine.locate(step, lane);
                origin.report(machine, site, lane, step.op.access.part == 0, |machine| {
                    describe_access(
                        machine,
                        Kind::Uninitialised,
                        step,
                        location,
                        " stores an uninitialised value",
                    )
                });
                new = 0;
            } else if shadow.is_some() {
                self.origins.store(address.addr(), origin);
            }
        }
        // SAFETY: as above.
        shadow.inspect(|&shadow| unsafe { write(shadow, bytes, new) });
    }
}

/// The usual case, in tight loops: no lane reads or writes an undefined bit. Otherwise it does nothing
/// and returns false.
fn move_clean_shadows(machine: &mut Machine, accesses: &Accesses) -> bool {
    match accesses.step.op.access.bytes {
        1 => move_clean::<1>(machine, accesses),
        2 => move_clean::<2>(machine, accesses),
        4 => move_clean::<4>(machine, accesses),
        _ => move_clean::<8>(machine, accesses),
    }
}

fn move_clean<const BYTES: usize>(machine: &mut Machine, accesses: &Accesses) -> bool {
    let Accesses { step, region, ref lanes, .. } = *accesses;
    let (has_shadow, mut any) = (!region.shadow.is_null(), 0);
    if has_shadow && step.op.transfer.reads() {
        // SAFETY: a shadow has the size of its region, in which the address is.
        accesses
            .each_unrolled(|_, address| any |= unsafe { read(shadow_of(&region, address), BYTES) });
    }
    if step.writes {
        lanes.each_unrolled(|lane| any |= machine.read_bytes(step.shadow, lane, BYTES));
    }
    if any != 0 {
        return false;
    }
    if has_shadow && step.writes {
        // SAFETY: as above.
        accesses
            .each_unrolled(|_, address| unsafe { write(shadow_of(&region, address), BYTES, 0) });
    }
    step.shadow_output.inspect(|&register| machine.zero(register, lanes));
    true
}

fn shadow_of(region: &Region, address: *mut u8) -> *mut u8 {
    region.shadow.wrapping_add(address.addr().wrapping_sub(region.start.addr()))
}

/// The shadow of memory that nothing has written.
fn fresh_bits(machine: &Machine) -> u8 {
    if machine.job.tables.variant.tracks_uninitialised { u8::MAX } else { 0 }
}

/// Sets the shadow bytes of part of a local or private region.
fn fill_shadow(region: &Region, start: u64, bytes: u64, bits: u8) {
    assert!(!region.is_shared && !region.shadow.is_null() && start + bytes <= region.extent);
    // SAFETY: the shadow is this thread's own, and has the extent of its region.
    unsafe { region.shadow.add(start as usize).write_bytes(bits, bytes as usize) }
}

//! An access in a variant whose accesses are observed: checks each lane, tells the observers, and
//! then moves the data.

use super::lane_by_lane::transfer;
use crate::MAX_WORK_GROUP_SIZE;
use crate::code::{MemoryStep, Target, Transfer};
use crate::execute::batch::Mask;
use crate::execute::observer::{Accesses, Observers};
use crate::execute::state::{Machine, report_refused_access};
use std::mem::MaybeUninit;

type Addresses = [MaybeUninit<*mut u8>; MAX_WORK_GROUP_SIZE];

/// # Safety
/// The launch's memory is valid.
pub unsafe fn observed_access(machine: &mut Machine, observers: &mut Observers, step: &MemoryStep) {
    let mut addresses = [MaybeUninit::uninit(); MAX_WORK_GROUP_SIZE];
    // A pointer that was not traced can lead each lane to another region. Each round takes one.
    let mut left = machine.mask;
    while left.chunks != 0 {
        let mut lanes = std::mem::take(&mut left);
        let number = match step.target {
            Target::Object(number)
                if admits_all(machine, step, number as usize, &mut addresses) =>
            {
                Some(number as usize)
            }
            _ => check_each(machine, step, &mut lanes, &mut left, &mut addresses),
        };
        if let Some(number) = number.filter(|_| !is_unused_component(machine, step)) {
            let region = machine.regions.all[number];
            let accesses = Accesses { step, number, region, lanes, addresses: &addresses };
            observers.iter_mut().for_each(|observer| observer.access(machine, &accesses));
            // SAFETY: the region admits each address, and the caller vouches for the memory.
            unsafe { transfer_all(machine, &accesses) };
        }
    }
}

/// The usual case, in one tight loop: finds the active lanes' addresses in a known object, and
/// whether all of them may be accessed.
fn admits_all(
    machine: &Machine,
    step: &MemoryStep,
    number: usize,
    addresses: &mut Addresses,
) -> bool {
    let region = machine.regions.all[number];
    let Some(last) = region.size.checked_sub(step.op.access.bytes.into()) else { return false };
    // These variants don't split addresses, so the index is the whole offset.
    debug_assert!(machine.offset_at(step, 1) == 1 && region.spread == 1);
    let (copies, mut greatest) = (machine.lanes.copies(region.copies), 0);
    let mut place = |lane: usize, offset: u64, copy: u64| {
        let offset = offset.wrapping_add(region.shift);
        greatest = offset.max(greatest);
        let from_start = offset.wrapping_add(copy * region.stride);
        addresses[lane].write(region.start.wrapping_add(from_start as usize));
    };
    let offsets = machine.pointer::<u64>(step.index.offset);
    // SAFETY: the index is a register of 64 bits. If it varies, it holds every lane, as `copies` does.
    unsafe {
        let copy = |lane: usize| u64::from(*copies.get_unchecked(lane));
        let (mask, first) = (&machine.mask, offsets.read());
        match (step.index.is_uniform(), region.stride) {
            (true, 0) => mask.each_unrolled(|lane| place(lane, first, 0)),
            (true, _) => mask.each_unrolled(|lane| place(lane, first, copy(lane))),
            (false, 0) => mask.each_unrolled(|lane| place(lane, offsets.add(lane).read(), 0)),
            (false, _) => {
                mask.each_unrolled(|lane| place(lane, offsets.add(lane).read(), copy(lane)))
            }
        }
    }
    greatest <= last && !(step.writes && region.is_write_protected)
}

/// Gives the region of the first of `lanes`, and leaves in that mask those that may access it. Lanes
/// of other regions go to `left`, and the rest are reported.
fn check_each(
    machine: &mut Machine,
    step: &MemoryStep,
    lanes: &mut Mask,
    left: &mut Mask,
    addresses: &mut Addresses,
) -> Option<usize> {
    let (pending, bytes) = (*lanes, u64::from(step.op.access.bytes));
    let (number, _) = machine.locate(step, pending.first());
    let region = number.map(|number| machine.regions.all[number]);
    pending.each(|lane| match (machine.locate(step, lane), &region) {
        ((own, _), _) if own != number => left.insert(lanes.remove(lane)),
        ((_, offset), Some(region)) if region.admits(offset, bytes, step.writes) => {
            addresses[lane].write(machine.address(region, offset, lane));
        }
        (location, _) => {
            report_refused_access(machine, step, lanes.remove(lane), location, 0);
            machine.write(step.outputs[0], lane, 0);
            machine.write(step.shadow_output, lane, 0);
        }
    });
    number
}

/// # Safety
/// The region admits each address, and its memory is valid.
unsafe fn transfer_all(machine: &mut Machine, accesses: &Accesses) {
    let Accesses { step, region, .. } = *accesses;
    let register = if step.writes { step.values[0] } else { step.outputs[0].unwrap_or_default() };
    let words = machine.pointer::<u32>(register.offset);
    // SAFETY: as the caller promises. A register with a stride of 4 has a word for each lane.
    unsafe {
        match (step.op.transfer, step.op.access.bytes, register.stride) {
            (Transfer::Load, 4, 4) => accesses.each_unrolled(|lane, address| {
                words.add(lane).write(address.cast::<u32>().read_unaligned())
            }),
            (Transfer::Store, 4, 4) => accesses.each_unrolled(|lane, address| {
                address.cast::<u32>().write_unaligned(words.add(lane).read())
            }),
            _ => accesses
                .each(|lane, address| transfer(machine, step, lane, 0, address, region.is_shared)),
        }
    }
}

/// clang loads a whole vector to use one component. The program did not ask for the others.
fn is_unused_component(machine: &Machine, step: &MemoryStep) -> bool {
    step.op.transfer == Transfer::Load
        && (step.outputs[0], step.shadow_output) == (None, None)
        && machine.job.tables.site(step.site).bytes > step.op.access.bytes.into()
}

//! An access in a variant whose accesses are observed: checks each lane, tells the observers, and
//! then moves the data.

use super::lane_by_lane::transfer;
use crate::MAX_WORK_GROUP_SIZE;
use crate::code::{MemoryStep, Transfer};
use crate::execute::observer::{Accesses, Observers};
use crate::execute::state::{Machine, report_refused_access};
use std::mem::MaybeUninit;

/// # Safety
/// The launch's memory is valid.
pub unsafe fn observed_access(machine: &mut Machine, observers: &mut Observers, step: &MemoryStep) {
    let mut addresses = [MaybeUninit::uninit(); MAX_WORK_GROUP_SIZE];
    // A pointer that was not traced can lead each lane to another region. Each round takes one.
    let mut left = machine.mask;
    while left.chunks != 0 {
        let pending = std::mem::take(&mut left);
        let (number, _) = machine.locate(step, pending.first());
        let region = number.map(|number| machine.regions.all[number]);
        let (mut lanes, bytes) = (pending, u64::from(step.op.access.bytes));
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
        if let (Some(number), Some(region), false) =
            (number, region, is_unused_component(machine, step))
        {
            let accesses = Accesses { step, number, region, lanes, addresses: &addresses };
            observers.iter_mut().for_each(|observer| observer.access(machine, &accesses));
            // SAFETY: the region admits each address, and the caller vouches for the memory.
            accesses.each(|lane, address| unsafe {
                transfer(machine, step, lane, 0, address, region.is_shared)
            });
        }
    }
}

/// clang loads a whole vector to use one component. The program did not ask for the others.
fn is_unused_component(machine: &Machine, step: &MemoryStep) -> bool {
    step.op.transfer == Transfer::Load
        && (step.outputs[0], step.shadow_output) == (None, None)
        && machine.job.tables.site(step.site).bytes > step.op.access.bytes.into()
}

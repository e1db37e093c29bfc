//! Dispatches each `Call`, and runs the simple ones.

use super::{collectives, images, printf, sorting};
use crate::code::{Call, Space};
use crate::execute::observer::Observers;
use crate::execute::state::Machine;
use std::sync::atomic::{self, Ordering};

/// # Safety
/// The launch's memory is valid.
pub unsafe fn run_call(machine: &mut Machine, observers: &mut Observers, call: &Call) {
    match *call {
        Call::Barrier { site, scope, fenced } => {
            collectives::barrier(machine, site, scope);
            observers.iter_mut().for_each(|observer| observer.barrier(machine, scope, fenced));
        }
        Call::Fence(semantics) => {
            atomic::fence(Ordering::SeqCst);
            observers.iter_mut().for_each(|observer| observer.fence(machine, semantics));
        }
        Call::Collective(ref step) => collectives::collective(machine, step),
        // SAFETY: as the caller promises.
        Call::Image(ref step) => unsafe { images::image(machine, observers, step) },
        // SAFETY: as the caller promises.
        Call::Printf(ref step) => unsafe { printf::printf(machine, step) },
        Call::SpaceOf { address, out } => machine.active().each(|lane| {
            let address = machine.read(address, lane);
            let number = machine.regions.target(machine.job, address, address);
            let space = number.map_or(Space::Generic, |number| machine.regions.all[number].space);
            machine.write(out, lane, space as u64);
        }),
        Call::Sort { trips } => sorting::sort(machine, trips),
        Call::Permute { from, to, is_back } => sorting::permute(machine, from, to, is_back),
        Call::Unsort => machine.permutation.is_sorted = false,
        Call::Count(counter) => {
            observers.iter_mut().for_each(|observer| observer.count(machine, counter))
        }
        Call::Forget(object) => {
            observers.iter_mut().for_each(|observer| observer.forget(machine, object as usize))
        }
        Call::Check { site, what, is_uninitialised } => machine.active().each(|lane| {
            if machine.read(is_uninitialised, lane) != 0 {
                observers.iter_mut().for_each(|it| it.uninitialised_use(machine, lane, site, what));
            }
        }),
    }
}

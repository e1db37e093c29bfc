//! Dispatches each `Call`, and runs the simple ones.

use super::{collectives, images, printf, sorting};
use crate::code::{Call, Space};
use crate::execute::observer::Observers;
use crate::execute::state::Machine;
use std::sync::LazyLock;
use std::sync::atomic::{self, Ordering};
use std::time::Instant;

/// # Safety
/// The launch's memory is valid.
pub unsafe fn run_call(machine: &mut Machine, observers: &mut Observers, call: &Call) {
    match *call {
        Call::Barrier { site, scope, fenced } => {
            collectives::barrier(machine, site, scope);
            observers.iter_mut().for_each(|observer| observer.barrier(machine, scope, fenced));
        }
        Call::Fence(semantics, fenced) => {
            atomic::fence(Ordering::SeqCst);
            observers.iter_mut().for_each(|observer| observer.fence(machine, semantics, fenced));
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
        Call::Clock(out) => {
            static START: LazyLock<Instant> = LazyLock::new(Instant::now);
            machine.write(out, 0, START.elapsed().as_nanos() as u64)
        }
        Call::Sort { trips } => sorting::sort(machine, trips),
        Call::Permute { from, to, is_back } => sorting::permute(machine, from, to, is_back),
        Call::Unsort => machine.permutation.is_sorted = false,
        Call::Count(counter) => {
            observers.iter_mut().for_each(|observer| observer.count(machine, counter))
        }
        Call::Reach(point) => observers.iter_mut().for_each(|it| it.reach(machine, point)),
        Call::Declare { variable, address, is_unset } => {
            observers.iter_mut().for_each(|it| it.declare(machine, variable, address, is_unset))
        }
        Call::Forget(object) => {
            observers.iter_mut().for_each(|observer| observer.forget(machine, object as usize))
        }
        Call::Check { site, what, is_undefined } => {
            machine.lanes_where(is_undefined).each(|lane| {
                observers.iter_mut().for_each(|it| it.undefined_use(machine, lane, site, what));
            })
        }
        Call::Fault(ref step) => machine.lanes_where(step.test).each(|lane| {
            observers.iter_mut().for_each(|observer| observer.fault(machine, lane, step));
        }),
        Call::CopyStart(ref step) => {
            observers.iter_mut().for_each(|observer| observer.start_copy(machine, step))
        }
        Call::CopyEnd { site, scope, event } => {
            observers.iter_mut().for_each(|observer| observer.end_copy(machine, site, scope, event))
        }
    }
}

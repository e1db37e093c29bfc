//! Picks the function for a plain load or store, and has those whose address is uniform.

use super::lane_by_lane::lane_by_lane;
use super::window::{MemoryFn, uniform_address, window};
use super::{loads, plain, stores};
use crate::code::{MemoryStep, QUAD, Target, Transfer};
use crate::execute::primitives::elements::{Element, Held, read, write};
use crate::execute::state::Machine;
use cacl_builtins::lanes::Simd;

pub fn transfer_fn(step: &MemoryStep, simd: Simd) -> MemoryFn {
    fn compiled<T: Element>(step: &MemoryStep, simd: Simd) -> MemoryFn {
        match (step.op.transfer, step.pattern) {
            (Transfer::Load, None) => load_once::<T, 1>,
            (_, None) => store_once::<T, 1>,
            _ if matches!(step.target, Target::Object(_)) => plain::plain_fn::<T>(step, simd),
            (Transfer::Load, _) => loads::load_fn::<T>(simd),
            _ => stores::store_fn::<T>(simd),
        }
    }
    let is_load = step.op.transfer == Transfer::Load;
    let register = if is_load { step.outputs[0].unwrap_or(step.discard) } else { step.values[0] };
    match (step.op.access.bytes, register.stride) {
        (QUAD, _) if is_load => load_once::<u32, 4>,
        (QUAD, _) => store_once::<u32, 4>,
        (1, 1) => compiled::<Held<u8, u8>>(step, simd),
        (1, 2) => compiled::<Held<u8, u16>>(step, simd),
        (1, _) => compiled::<Held<u8, u32>>(step, simd),
        (2, 2) => compiled::<Held<u16, u16>>(step, simd),
        (2, _) => compiled::<Held<u16, u32>>(step, simd),
        (4, _) => compiled::<Held<u32, u32>>(step, simd),
        _ => compiled::<Held<u64, u64>>(step, simd),
    }
}

/// A load that nothing reads.
///
/// # Safety
/// The step has a pattern, and the launch's memory is valid.
pub unsafe fn check_only(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: as the caller promises.
    unsafe {
        if window(machine, step).is_none() {
            lane_by_lane(machine, step);
        }
    }
}

/// All lanes read from one place, into uniform registers.
unsafe fn load_once<T, const COUNT: usize>(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked for all `COUNT` elements.
    unsafe {
        let Some((address, _)) = uniform_address(machine, step) else {
            return lane_by_lane(machine, step);
        };
        for (part, output) in step.outputs[..COUNT].iter().enumerate() {
            let bits = read(address.add(part * size_of::<T>()), size_of::<T>());
            output.inspect(|output| machine.pointer::<u64>(output.offset).write(bits));
        }
    }
}

/// All lanes write to one place, where the last of them wins.
unsafe fn store_once<T, const COUNT: usize>(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked for all `COUNT` elements.
    unsafe {
        let Some((address, _)) = uniform_address(machine, step) else {
            return lane_by_lane(machine, step);
        };
        for (part, &data) in step.values[..COUNT].iter().enumerate() {
            write(
                address.add(part * size_of::<T>()),
                size_of::<T>(),
                machine.read(data, machine.mask.last()),
            );
        }
    }
}

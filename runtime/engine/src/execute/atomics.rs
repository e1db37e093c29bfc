//! Atomic operations. A thread runs whole groups, so only global memory needs the CPU's atomics.

use super::access::lane_by_lane;
use super::code::{MemoryFn, MemoryStep};
use super::machine::Machine;
use super::mask::FULL;
use super::transfers::{read, write};
use crate::ir::{Atomic, Op, Transfer};
use cacl_builtins::lanes::{Bits, CHUNK};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

pub fn atomic_fn(step: &MemoryStep) -> MemoryFn {
    let is_add = matches!(
        step.op.transfer,
        Transfer::Atomic(Atomic::Update(Op::Add32), _)
    );
    match step.pattern {
        Some(_) => at_pattern,
        None if is_add => add_at_one_address,
        None => at_one_address,
    }
}

unsafe fn at_pattern(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the window vouches for the address of each active lane, and the data is varying.
    unsafe {
        let Some(window) = machine.window(step) else {
            return lane_by_lane(machine, step);
        };
        let is_add = matches!(
            step.op.transfer,
            Transfer::Atomic(Atomic::Update(Op::Add32), _)
        );
        if !is_add || window.is_shared {
            let address = |lane| window.address(lane, step.op.access.bytes.into());
            let lanes = machine.mask.lanes();
            return lanes
                .for_each(|lane| one_lane(machine, step, lane, address(lane), window.is_shared));
        }
        let data = machine.pointer::<u32>(step.data[0].offset);
        // The data may be a broadcast in the register that takes unread results.
        let out = step.outputs[0].map(|output| machine.pointer::<u32>(output.offset));
        let add = |lane: usize| {
            let counter = window.address(lane, 4).cast::<u32>();
            let old = counter.read_unaligned();
            counter.write_unaligned(old.wrapping_add(data.add(lane).read()));
            out.inspect(|out| out.add(lane).write(old));
        };
        for chunk in Bits(machine.mask.chunks) {
            match machine.mask.word(chunk) {
                FULL => (0..CHUNK).for_each(|bit| add(chunk * CHUNK + bit)),
                word => Bits(word).for_each(|bit| add(chunk * CHUNK + bit)),
            }
        }
    }
}

unsafe fn at_one_address(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked.
    unsafe {
        let Some((address, is_shared)) = machine.uniform_address(step) else {
            return lane_by_lane(machine, step);
        };
        machine
            .mask
            .lanes()
            .for_each(|lane| one_lane(machine, step, lane, address, is_shared));
    }
}

/// One addition for the batch, after which each lane gets what it would have seen in its turn.
unsafe fn add_at_one_address(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked.
    unsafe {
        let Some((address, is_shared)) = machine.uniform_address(step) else {
            return lane_by_lane(machine, step);
        };
        let amount = |machine: &Machine, lane| machine.read(step.data[0], lane) as u32;
        let total = machine
            .mask
            .lanes()
            .fold(0u32, |sum, lane| sum.wrapping_add(amount(machine, lane)));
        let old = apply(
            Atomic::Update(Op::Add32),
            address,
            4,
            is_shared,
            total.into(),
            0,
        ) as u32;
        if step.outputs[0].is_some() {
            machine.mask.lanes().fold(old, |seen, lane| {
                machine.write(step.outputs[0], lane, seen.into());
                seen.wrapping_add(amount(machine, lane))
            });
        }
    }
}

/// # Safety
/// The address is in bounds for the step's size.
#[inline(always)]
pub unsafe fn one_lane(
    machine: &mut Machine,
    step: &MemoryStep,
    lane: usize,
    address: *mut u8,
    is_shared: bool,
) {
    let Transfer::Atomic(atomic, _) = step.op.transfer else {
        return;
    };
    let (value, comparand) = (
        machine.read(step.data[0], lane),
        machine.read(step.data[1], lane),
    );
    // SAFETY: as the caller promises.
    let old = unsafe {
        apply(
            atomic,
            address,
            step.op.access.bytes.into(),
            is_shared,
            value,
            comparand,
        )
    };
    machine.write(step.outputs[0], lane, old);
}

/// Returns the old value.
///
/// # Safety
/// The bytes at the address are readable and writable.
#[inline(always)]
pub unsafe fn apply(
    atomic: Atomic,
    address: *mut u8,
    bytes: usize,
    is_shared: bool,
    value: u64,
    comparand: u64,
) -> u64 {
    // An update that changes nothing is a load, which keeps a minimum's cache line shared.
    let next = |old: u64| match atomic {
        Atomic::Load => None,
        Atomic::Store | Atomic::Exchange => Some(value),
        Atomic::CompareExchange => (old == comparand).then_some(value),
        Atomic::Update(op) => Some(op.evaluate([old, value, 0])).filter(|&new| new != old),
    };
    let is_native = is_shared && address.addr() & (bytes - 1) == 0;
    // SAFETY: as the caller promises; the CPU's atomics are used only at aligned addresses.
    unsafe {
        match (is_native, bytes, atomic) {
            (true, 4, Atomic::Update(Op::Add32)) => AtomicU32::from_ptr(address.cast())
                .fetch_add(value as u32, SeqCst)
                .into(),
            (true, 8, Atomic::Update(Op::Add64)) => {
                AtomicU64::from_ptr(address.cast()).fetch_add(value, SeqCst)
            }
            (true, 4, _) => {
                let update = |old: u32| next(old.into()).map(|new| new as u32);
                let (Ok(old) | Err(old)) =
                    AtomicU32::from_ptr(address.cast()).fetch_update(SeqCst, SeqCst, update);
                old.into()
            }
            (true, 8, _) => {
                let (Ok(old) | Err(old)) =
                    AtomicU64::from_ptr(address.cast()).fetch_update(SeqCst, SeqCst, next);
                old
            }
            _ => {
                let old = read(address, bytes);
                next(old).inspect(|&new| write(address, bytes, new));
                old
            }
        }
    }
}

//! Atomic operations. A thread runs whole groups, so only global memory needs the CPU's atomics.

use super::access::lane_by_lane;
use super::code::{MemoryFn, MemoryStep};
use super::machine::Machine;
use super::transfers::{read, write};
use crate::ir::{Atomic, Op, Transfer};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

pub fn atomic_fn(step: &MemoryStep) -> MemoryFn {
    if step.pattern.is_some() { at_pattern } else { at_one_address }
}

/// Where an atomic acts.
#[derive(Clone, Copy)]
pub struct Target {
    pub address: *mut u8,
    pub bytes: usize,
    pub is_shared: bool,
}

unsafe fn at_pattern(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the window vouches for the address of each active lane.
    unsafe {
        let Some(window) = machine.window(step) else {
            return lane_by_lane(machine, step);
        };
        let (bytes, is_shared) = (usize::from(step.op.access.bytes), window.is_shared);
        let target = |lane, bytes, is_shared| Target {
            address: window.address(lane, bytes),
            bytes,
            is_shared,
        };
        let Transfer::Atomic(Atomic::Update(op), _) = step.op.transfer else {
            return machine
                .active()
                .each(|lane| one_lane(machine, step, lane, target(lane, bytes, is_shared)));
        };
        if (op, bytes, is_shared, step.outputs[0]) == (Op::Add32, 4, false, None) {
            // Histograms spend their time here.
            let amounts = machine.pointer::<u32>(step.data[0].offset);
            return machine.mask.each(|lane| {
                target(lane, 4, false).add(amounts.add(lane).read().into());
            });
        }
        with_operation!(op, |combine| machine.active().each(|lane| {
            let (target, value) =
                (target(lane, bytes, is_shared), machine.read(step.data[0], lane));
            let old = if op == Op::Add32 || op == Op::Add64 {
                target.add(value)
            } else {
                target.combine(|old| combine(old, value))
            };
            machine.write(step.outputs[0], lane, old);
        }));
    }
}

/// One update for the batch, in which each lane gets what it would have seen in its turn.
unsafe fn at_one_address(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the address was checked.
    unsafe {
        let Some((address, is_shared)) = machine.uniform_address(step) else {
            return lane_by_lane(machine, step);
        };
        let target = Target { address, bytes: step.op.access.bytes.into(), is_shared };
        let Transfer::Atomic(Atomic::Update(op), _) = step.op.transfer else {
            return machine.active().each(|lane| one_lane(machine, step, lane, target));
        };
        let (mask, data, out) = (machine.mask, step.data[0], step.outputs[0]);
        with_operation!(op, |combine| {
            let mut fold = |mut seen: u64, out| {
                mask.each(|lane| {
                    machine.write(out, lane, seen);
                    seen = combine(seen, machine.read(data, lane));
                });
                seen
            };
            // A sum does not have to be redone when another thread gets in between.
            let old = if op == Op::Add32 || op == Op::Add64 {
                target.add(fold(0, None))
            } else {
                target.combine(|old| fold(old, None))
            };
            if out.is_some() {
                fold(old, out);
            }
        });
    }
}

/// # Safety
/// The target is in bounds.
#[inline]
pub unsafe fn one_lane(machine: &mut Machine, step: &MemoryStep, lane: usize, target: Target) {
    let Transfer::Atomic(atomic, _) = step.op.transfer else {
        return;
    };
    let (value, comparand) = (machine.read(step.data[0], lane), machine.read(step.data[1], lane));
    let next = |old: u64| match atomic {
        Atomic::Load => old,
        Atomic::CompareExchange if old != comparand => old,
        Atomic::Store | Atomic::Exchange | Atomic::CompareExchange => value,
        Atomic::Update(op) => op.evaluate([old, value, 0]),
    };
    // SAFETY: as the caller promises.
    machine.write(step.outputs[0], lane, unsafe { target.combine(next) });
}

/// Both methods return the old value, and need the target's bytes to be valid.
impl Target {
    /// The CPU has no atomics for other sizes, or for misaligned addresses.
    #[inline(always)]
    fn native_size(self) -> Option<usize> {
        (self.is_shared && self.address.addr() & (self.bytes - 1) == 0).then_some(self.bytes)
    }

    #[inline(always)]
    pub unsafe fn add(self, amount: u64) -> u64 {
        // SAFETY: the bytes are valid and aligned.
        unsafe {
            match self.native_size() {
                Some(4) => {
                    AtomicU32::from_ptr(self.address.cast()).fetch_add(amount as u32, SeqCst).into()
                }
                Some(8) => AtomicU64::from_ptr(self.address.cast()).fetch_add(amount, SeqCst),
                _ => {
                    let old = read(self.address, self.bytes);
                    write(self.address, self.bytes, old.wrapping_add(amount));
                    old
                }
            }
        }
    }

    /// An update that changes nothing is a load, which keeps a minimum's cache line shared.
    #[inline(always)]
    unsafe fn combine(self, mut next: impl FnMut(u64) -> u64) -> u64 {
        let mut changed = |old: u64| Some(next(old)).filter(|&new| new != old);
        // SAFETY: the bytes are valid and aligned.
        unsafe {
            match self.native_size() {
                Some(4) => {
                    let update = |old: u32| changed(old.into()).map(|new| new as u32);
                    let (Ok(old) | Err(old)) = AtomicU32::from_ptr(self.address.cast())
                        .fetch_update(SeqCst, SeqCst, update);
                    old.into()
                }
                Some(8) => {
                    let (Ok(old) | Err(old)) = AtomicU64::from_ptr(self.address.cast())
                        .fetch_update(SeqCst, SeqCst, changed);
                    old
                }
                _ => {
                    let old = read(self.address, self.bytes);
                    changed(old).inspect(|&new| write(self.address, self.bytes, new));
                    old
                }
            }
        }
    }
}

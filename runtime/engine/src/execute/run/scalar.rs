//! Runs the rest of a loop for one lane after another, when few lanes are left in it.
//!
//! A step costs about as much for one lane of a chunk as for all of them, and an access costs many times
//! more than it has to. Here the steps work on single values, and are dispatched without a call.

use super::stalls;
use crate::code::{ScalarAccess, ScalarBranch, ScalarLoop, ScalarStep, VIEW_BYTES};
use crate::execute::batch::Mask;
use crate::execute::memory::lane_by_lane;
use crate::execute::primitives::elements::{read, write};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK};
use std::sync::atomic::Ordering::Relaxed;

/// Lanes go one by one if there are at most this many more of them than chunks that hold them.
const EXTRA_LANES: u32 = 2;

/// The running lane's copy of an object.
struct View {
    start: *mut u8,
    /// Zero if the access is not allowed at all.
    size: u64,
    shift: u64,
    spread: u64,
}

const _: () = assert!(size_of::<View>() == VIEW_BYTES);

/// Whether the active lanes, which are at the loop's latch, are quicker one by one.
#[inline(always)]
pub fn suits(machine: &Machine, code: &ScalarLoop) -> bool {
    let mask = &machine.mask;
    let count = |chunk: usize| mask.word(chunk).count_ones();
    count(mask.chunks.trailing_zeros() as usize) <= 1 + EXTRA_LANES
        && Bits(mask.chunks).map(count).sum::<u32>() <= mask.chunks.count_ones() + EXTRA_LANES
        && (!code.communicates || are_in_different_groups(machine))
}

#[inline(never)]
fn are_in_different_groups(machine: &Machine) -> bool {
    let slot = |lane: usize| machine.lanes.slots[machine.permutation.home(lane)];
    machine.mask.lanes().map(slot).is_sorted_by(|a, b| a < b)
}

/// Leaves each active lane waiting at the block at which it leaves the loop. `None` if the launch was
/// stopped.
///
/// # Safety
/// The machine is at the loop's latch, and the launch's memory is valid.
#[inline(never)]
pub unsafe fn finish_loop(machine: &mut Machine, code: &ScalarLoop) -> Option<()> {
    let run = for_simd!(machine.job.simd, fn[][](machine: &mut Machine<'_>, steps: &[ScalarStep], left: &Mask) -> Option<u32>
        = run_lane(machine, steps, left));
    let (file, mut left) = (machine.file, std::mem::take(&mut machine.mask));
    let word = |offset: u32| file.wrapping_add(offset as usize).cast::<u64>();
    // SAFETY: all offsets are of words in the file, and the caller vouches for the rest.
    unsafe {
        code.saved.iter().for_each(|&[register, copy]| word(copy).write(word(register).read()));
        while left.chunks != 0 {
            let lane = left.first();
            code.saved.iter().for_each(|&[register, copy]| word(register).write(word(copy).read()));
            start_lane(machine, code, lane);
            let target = run(machine, &code.steps, &left)?;
            for twin in &code.exports {
                machine.write(Some(twin.varying), lane, word(twin.scalar).read());
            }
            machine.waiting.add(target, &mut machine.mask);
            left.remove(lane);
        }
    }
    Some(())
}

#[inline(always)]
unsafe fn start_lane(machine: &mut Machine, code: &ScalarLoop, lane: usize) {
    machine.mask.insert(lane);
    // SAFETY: the twins and the views have their room in the file, and a test has a word for each chunk.
    unsafe {
        for twin in &code.imports {
            machine.pointer::<u64>(twin.scalar).write(machine.read(twin.varying, lane));
        }
        for twin in &code.tests {
            let bits = machine.pointer::<u32>(twin.varying.offset).add(lane / CHUNK).read();
            machine.pointer::<u64>(twin.scalar).write((bits >> (lane % CHUNK) << 31).into());
        }
        for view in &code.views {
            let region = &machine.regions.all[view.object as usize];
            machine.pointer::<View>(view.place).write(View {
                start: machine.address(region, 0, lane),
                size: if view.writes && region.is_write_protected { 0 } else { region.size },
                shift: region.shift,
                spread: region.spread,
            });
        }
    }
}

/// Gives the block that the lane leaves for. `left` are the lanes that have not left yet.
#[inline(always)]
unsafe fn run_lane(machine: &mut Machine, steps: &[ScalarStep], left: &Mask) -> Option<u32> {
    let (file, stop) = (machine.file, machine.job.launch.stop);
    let word = |offset: u32| file.wrapping_add(offset as usize).cast::<u64>();
    let mut next = steps.as_ptr();
    // SAFETY: each path through the steps ends in a `Leave`, all offsets are of words in the file, and
    // `locate` checks each address.
    unsafe {
        loop {
            let step = &*next;
            next = next.add(1);
            match step {
                ScalarStep::Op(op, operands) => {
                    let [a, b, c] = operands.inputs;
                    let inputs = [word(a).read(), word(b).read(), word(c).read()];
                    word(operands.out).write(op.evaluate_inline(inputs));
                }
                ScalarStep::Load(access) => match locate(file, access) {
                    Some(address) if access.bytes == 4 => {
                        word(access.value).write(read(address, 4))
                    }
                    Some(address) => word(access.value).write(read(address, access.bytes.into())),
                    None => lane_by_lane(machine, &access.fallback),
                },
                ScalarStep::Store(access) => match locate(file, access) {
                    Some(address) => write(address, access.bytes.into(), word(access.value).read()),
                    None => lane_by_lane(machine, &access.fallback),
                },
                ScalarStep::Branch(ScalarBranch { sum, comparison, targets, block }) => {
                    if let Some(sum) = sum {
                        let [a, b] = [0, 1].map(|side| word(sum.inputs[side]).read() as u32);
                        word(sum.out).write(a.wrapping_add(b).into());
                    }
                    let [a, b] = comparison.inputs;
                    if comparison.passes(word(a).read(), word(b).read()) {
                        next = steps.as_ptr().add(targets[0] as usize);
                    } else {
                        // Keeps this a branch, which the CPU can predict, and not a select.
                        std::hint::black_box(());
                        next = steps.as_ptr().add(targets[1] as usize);
                    }
                    if stop.load(Relaxed) {
                        sample(machine, *block, left)?;
                    }
                }
                ScalarStep::Math(run, operands) => run(file, operands, 0),
                ScalarStep::Memory(step) => lane_by_lane(machine, step),
                ScalarStep::Leave(block) => return Some(*block),
            }
        }
    }
}

/// The address of an access, if that is in bounds.
#[inline(always)]
unsafe fn locate(file: *mut u8, access: &ScalarAccess) -> Option<*mut u8> {
    // SAFETY: the operands are words of the file, and `start_lane` has written the view.
    unsafe {
        let word = |offset: u32| file.add(offset as usize).cast::<u64>().read();
        let view = &*file.add(access.view as usize).cast::<View>();
        let (index, _) =
            access.extension.apply(word(access.addend).wrapping_add(word(access.index)));
        let start = word(access.base).wrapping_add(view.shift);
        let offset = start.wrapping_add(index.wrapping_mul(access.scale.into()));
        let is_inside =
            view.size.checked_sub(offset).is_some_and(|room| room >= access.bytes.into());
        is_inside.then(|| view.start.wrapping_add((offset * view.spread) as usize))
    }
}

/// The lanes that have not had their turn count as being where the running one is.
#[cold]
#[inline(never)]
fn sample(machine: &mut Machine, block: u32, left: &Mask) -> Option<()> {
    let running = std::mem::replace(&mut machine.mask, *left);
    stalls::sample(machine, block)?;
    machine.mask = running;
    Some(())
}

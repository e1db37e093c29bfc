//! Runs the rest of a loop for one lane after another, when few lanes are left in it.
//!
//! A step costs about as much for one lane of a chunk as for all of them, and an access costs many times
//! more than it has to. Here the steps work on single values, and are dispatched without a call.

use super::stalls;
use crate::code::{Comparison, Op, ScalarAccess, ScalarLoop, ScalarStep, VIEW_BYTES};
use crate::execute::batch::Mask;
use crate::execute::memory::lane_by_lane;
use crate::execute::primitives::elements::{read, write};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Operands};
use std::sync::atomic::Ordering::Relaxed;

/// Lanes go one by one if there are at most this many more of them than chunks that hold them.
const EXTRA_LANES: u32 = 2;

/// The running lane's copy of an object.
struct View {
    start: *mut u8,
    /// The access may start at offsets below this.
    limit: u64,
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
    let (file, mut left) = (Words(machine.file), std::mem::take(&mut machine.mask));
    // SAFETY: all offsets are of words in the file, and the caller vouches for the rest.
    unsafe {
        code.saved.iter().for_each(|&[register, copy]| file.set(copy, file.get(register)));
        while left.chunks != 0 {
            let lane = left.first();
            code.saved.iter().for_each(|&[register, copy]| file.set(register, file.get(copy)));
            start_lane(machine, code, lane);
            let target = run(machine, &code.steps, &left)?;
            for twin in &code.exports {
                machine.write(Some(twin.varying), lane, file.get(twin.scalar));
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
            let is_allowed = !(view.writes && region.is_write_protected);
            let base = view.base.map_or(0, |base| machine.read_uniform(base));
            machine.pointer::<View>(view.place).write(View {
                start: machine.address(region, 0, lane),
                limit: if is_allowed {
                    (region.size + 1).saturating_sub(view.bytes.into())
                } else {
                    0
                },
                shift: region.shift.wrapping_add(base),
                spread: region.spread,
            });
        }
    }
}

/// Gives the block that the lane leaves for. `left` are the lanes that have not left yet.
#[inline(always)]
unsafe fn run_lane(machine: &mut Machine, steps: &[ScalarStep], left: &Mask) -> Option<u32> {
    let (file, stop) = (Words(machine.file), machine.job.launch.stop);
    let mut next = steps.as_ptr();
    // SAFETY: each path through the steps ends in a `Leave`, all offsets are of words in the file, and
    // `locate` checks each address.
    unsafe {
        loop {
            let step = &*next;
            next = next.add(1);
            // The most common steps are told apart without a jump table.
            let (branch, passes) = if let ScalarStep::Op(op, operands) = step {
                let [a, b, c] = operands.inputs;
                file.set(operands.out, op.evaluate_inline([file.get(a), file.get(b), file.get(c)]));
                continue;
            } else if let ScalarStep::LoadWord(access) = step {
                match file.locate(access, 0) {
                    Some((view, offset)) => file.set(access.value, read(view.start.add(offset), 4)),
                    None => lane_by_lane(machine, &access.fallback),
                }
                continue;
            } else if let ScalarStep::Count(branch) = step {
                let Comparison { inputs: [_, limit], sign, .. } = branch.comparison;
                (branch, (file.add(&branch.sum) ^ sign) < (file.get(limit) ^ sign))
            } else {
                std::hint::black_box(());
                let ScalarStep::Branch(branch) = step else {
                    match run_rarer(machine, step) {
                        Some(block) => return Some(block),
                        None => continue,
                    }
                };
                file.add(&branch.sum);
                let [a, b] = branch.comparison.inputs;
                (branch, branch.comparison.passes(file.get(a), file.get(b)))
            };
            if passes {
                next = steps.as_ptr().add(branch.targets[0] as usize);
            } else {
                // Keeps this a branch, which the CPU can predict, and not a select.
                std::hint::black_box(());
                next = steps.as_ptr().add(branch.targets[1] as usize);
            }
            if stop.load(Relaxed) {
                sample(machine, branch.block, left)?;
            }
        }
    }
}

/// Gives the block that the lane leaves for, if it does.
#[inline(always)]
unsafe fn run_rarer(machine: &mut Machine, step: &ScalarStep) -> Option<u32> {
    let file = Words(machine.file);
    // SAFETY: as in `run_lane`.
    unsafe {
        let address = |access: &ScalarAccess| {
            let (view, offset) = file.locate(access, file.get(access.base))?;
            Some(view.start.add(offset * view.spread as usize))
        };
        match step {
            ScalarStep::Load(access) => match address(access) {
                Some(address) => file.set(access.value, read(address, access.bytes.into())),
                None => lane_by_lane(machine, &access.fallback),
            },
            ScalarStep::Store(access) => match address(access) {
                Some(address) => write(address, access.bytes.into(), file.get(access.value)),
                None => lane_by_lane(machine, &access.fallback),
            },
            ScalarStep::Math(run, operands) => run(machine.file, operands, 0),
            ScalarStep::Memory(step) => lane_by_lane(machine, step),
            ScalarStep::Leave(block) => return Some(*block),
            ScalarStep::Op(..)
            | ScalarStep::LoadWord(_)
            | ScalarStep::Count(_)
            | ScalarStep::Branch(_) => {}
        }
    }
    None
}

/// The register file, as uniform registers. Each method needs its offsets to be those of such.
#[derive(Clone, Copy)]
struct Words(*mut u8);

impl Words {
    #[inline(always)]
    unsafe fn get(self, offset: u32) -> u64 {
        // SAFETY: as the caller promises.
        unsafe { self.0.add(offset as usize).cast::<u64>().read() }
    }

    #[inline(always)]
    unsafe fn set(self, offset: u32, bits: u64) {
        // SAFETY: as the caller promises.
        unsafe { self.0.add(offset as usize).cast::<u64>().write(bits) }
    }

    /// Adds in 32 bits, and gives the sum too.
    #[inline(always)]
    unsafe fn add(self, operands: &Operands) -> u64 {
        // SAFETY: as the caller promises.
        unsafe {
            let [a, b, _] = operands.inputs;
            let sum = Op::Add32.evaluate_inline([self.get(a), self.get(b), 0]);
            self.set(operands.out, sum);
            sum
        }
    }

    /// The view of an access and its offset into that, if it is in bounds.
    #[inline(always)]
    unsafe fn locate<'v>(self, access: &ScalarAccess, base: u64) -> Option<(&'v View, usize)> {
        // SAFETY: as the caller promises, and `start_lane` has written the view.
        unsafe {
            let view = &*self.0.add(access.view as usize).cast::<View>();
            let sum = self.get(access.addend).wrapping_add(self.get(access.index));
            let scaled = access.extension.apply(sum).0.wrapping_mul(access.scale.into());
            let offset = base.wrapping_add(view.shift).wrapping_add(scaled);
            (offset < view.limit).then_some((view, offset as usize))
        }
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

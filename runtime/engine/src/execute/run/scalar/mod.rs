//! Runs the rest of a loop for one lane after another, when few lanes are left in it.
//!
//! A step costs about as much for one lane of a chunk as for all of them, and an access costs many times
//! more than it has to. Here the steps work on single values, and each jumps straight to the next.

mod branches;
mod links;

pub use links::bind;

use super::stalls;
use crate::code::{ScalarAccess, ScalarLoop, ScalarStep};
use crate::execute::batch::Mask;
use crate::execute::memory::lane_by_lane;
use crate::execute::state::Machine;
use cacl_builtins::lanes::{Bits, CHUNK, Course, Held, ScalarLink};
use links::View;
use std::sync::atomic::Ordering::Relaxed;

/// Lanes go one by one if there are at most this many more of them than chunks that hold them.
const EXTRA_LANES: u32 = 2;
/// About how many links run between two looks at whether the launch was stopped. Should a compiler make
/// plain calls of their tail calls, this also bounds the stack.
const LINKS_PER_POLL: usize = 1024;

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
    let (file, mut left) = (machine.file, std::mem::take(&mut machine.mask));
    let word = |offset| links::word(file, offset);
    // SAFETY: all offsets are of words in the file, and the caller vouches for the rest.
    unsafe {
        code.saved.iter().for_each(|&[register, copy]| *word(copy) = *word(register));
        while left.chunks != 0 {
            let lane = left.first();
            code.saved.iter().for_each(|&[register, copy]| *word(register) = *word(copy));
            start_lane(machine, code, lane);
            let target = run_lane(machine, code, &left)?;
            for twin in &code.exports {
                machine.write(Some(twin.varying), lane, *word(twin.scalar));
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
            machine.pointer::<View>(view.place).write(View {
                start: machine.address(region, 0, lane),
                limit: if is_allowed {
                    (region.size + 1).saturating_sub(view.bytes.into())
                } else {
                    0
                },
                shift: region.shift.wrapping_add(view.after),
                spread: region.spread,
            });
        }
    }
}

/// Gives the block that the lane leaves for. `left` are the lanes that have not left yet.
#[inline(always)]
unsafe fn run_lane(machine: &mut Machine, code: &ScalarLoop, left: &Mask) -> Option<u32> {
    let (first, tank) = (code.links.as_ptr(), LINKS_PER_POLL / code.links.len() + 1);
    let (mut next, mut fuel) = (0, tank);
    // SAFETY: each path through the steps ends in a `Leave`, and the caller vouches for the rest.
    unsafe {
        loop {
            let held =
                Held::new(code.held[next].map_or(0, |register| machine.read_uniform(register)));
            let stopped = ScalarLink::run_from(
                first.add(next),
                machine.file,
                held,
                Course { top: first.add(code.top), fuel },
            );
            next = stopped.offset_from_unsigned(first);
            // With no fuel, the next branch comes back here.
            let is_stopping = machine.job.launch.stop.load(Relaxed);
            fuel = if is_stopping { 0 } else { tank };
            match &code.steps[next] {
                ScalarStep::Leave(block) => return Some(*block),
                ScalarStep::Access(ScalarAccess { step, .. }) | ScalarStep::Memory(step) => {
                    lane_by_lane(machine, step);
                    next += 1;
                }
                ScalarStep::Branch(branch) if is_stopping => {
                    sample(machine, branch.block, left)?;
                    fuel = 1;
                }
                ScalarStep::Branch(_) | ScalarStep::Op(..) | ScalarStep::Math(..) => {}
            }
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

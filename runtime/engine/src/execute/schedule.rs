//! Runs a batch. Lanes that part at a branch wait at their blocks, and the earliest block with any
//! lanes runs next, so lanes meet again as soon as their paths do. That is also why a barrier has
//! nothing to wait for.

use super::code::{Code, Edge, Exit, Step};
use super::machine::Machine;
use super::mask::{Mask, signs};
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};
use std::ops::Range;

/// Runs `machine.mask` from the block after the prologue to the end.
pub fn batch_fn(simd: Simd) -> unsafe fn(&mut Machine<'_>) {
    for_simd!(simd, fn[][](machine: &mut Machine<'_>) = run_batch(LEVEL, machine))
}

/// # Safety
/// The machine is set up for this code, and its launch's memory is valid.
#[inline(always)]
pub unsafe fn run_steps(machine: &mut Machine, code: &Code, steps: &Range<usize>) {
    let (file, chunks) = (machine.file, machine.mask.chunks);
    for step in &code.steps[steps.clone()] {
        // SAFETY: each function was chosen for its operands, and the caller vouches for the rest.
        unsafe {
            if let Step::Lanes(run, operands) = step {
                run(file, operands, chunks);
            } else if let Step::Memory(run, memory) = step {
                run(machine, memory);
            } else {
                run_rarer(machine, step);
            }
        }
    }
}

/// Out of line, so that the two common steps are told apart without a jump table.
#[inline(never)]
unsafe fn run_rarer(machine: &mut Machine, step: &Step) {
    // SAFETY: as in `run_steps`.
    unsafe {
        match step {
            Step::Blend(run, operands) => run(machine.file, operands, &machine.mask),
            Step::Pattern(run, pattern) => run(machine, pattern),
            Step::Call(call) => machine.call(call),
            Step::Lanes(..) | Step::Memory(..) => {}
        }
    }
}

#[inline(always)]
unsafe fn run_batch(level: Level, machine: &mut Machine) {
    let code = machine.job.code;
    let mut current = 1;
    loop {
        let block = &code.blocks[current as usize];
        // SAFETY: the caller vouches for the machine, and `level` is the CPU's.
        let target = unsafe {
            run_steps(machine, code, &block.steps);
            match &block.exit {
                Exit::Jump(target) => Some(*target),
                Exit::Return => None,
                Exit::Branch(test, edges) => {
                    let edge = match test.is_uniform() {
                        true => &edges[usize::from(machine.read_uniform(test.offset) as i32 >= 0)],
                        false => part(level, machine, test.offset, edges),
                    };
                    run_steps(machine, code, &edge.copies);
                    Some(edge.target)
                }
            }
        };
        current = match (target, machine.waiting.last()) {
            (None, None) => return,
            (Some(target), None) => target,
            (Some(target), Some(&(earliest, _))) if target < earliest => target,
            (Some(target), Some((earliest, others))) if target == *earliest => {
                machine.mask.add(others);
                machine.waiting.pop();
                target
            }
            (_, Some(&(earliest, others))) => {
                machine.waiting.pop();
                target.into_iter().for_each(|target| wait(machine, target));
                machine.mask = others;
                earliest
            }
        };
    }
}

/// Leaves the lanes that take the later edge waiting, and gives the edge that the rest take.
#[inline(always)]
unsafe fn part<'e>(
    level: Level,
    machine: &mut Machine,
    test: u32,
    edges: &'e [Edge; 2],
) -> &'e Edge {
    let mut sides = [Mask::default(); 2];
    for chunk in Bits(machine.mask.chunks) {
        // SAFETY: the test is a 32-bit varying register, and the caller vouches for `level`.
        let passed = unsafe { signs(level, &*machine.pointer::<[i32; CHUNK]>(test).add(chunk)) };
        let word = machine.mask.word(chunk);
        sides[0].set_word(chunk, word & passed);
        sides[1].set_word(chunk, word & !passed);
    }
    if sides[0].chunks == 0 || sides[1].chunks == 0 {
        return &edges[usize::from(sides[0].chunks == 0)];
    }
    let later = usize::from(edges[1].target > edges[0].target);
    machine.mask = sides[later];
    // SAFETY: the caller vouches for the machine.
    unsafe { run_steps(machine, machine.job.code, &edges[later].copies) };
    wait(machine, edges[later].target);
    machine.mask = sides[1 - later];
    &edges[1 - later]
}

#[inline(always)]
fn wait(machine: &mut Machine, block: u32) {
    let Machine { waiting, mask, .. } = machine;
    let place = waiting.partition_point(|&(other, _)| other > block);
    match waiting.get_mut(place) {
        Some((other, lanes)) if *other == block => lanes.add(mask),
        _ => waiting.insert(place, (block, *mask)),
    }
}

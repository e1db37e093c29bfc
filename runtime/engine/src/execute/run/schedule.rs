//! Runs the blocks of one batch. Lanes that part at a branch wait at their blocks, and the earliest
//! block with any lanes runs next, so lanes meet again as soon as their paths do. That is also why a
//! barrier has nothing to wait for.

use super::bind::{BoundStep, run_steps};
use super::{scalar, spinning, stalls, strands};
use crate::code::{Block, Edge, Exit};
use crate::execute::batch::mask::Mask;
use crate::execute::observer::Observers;
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, Simd};
use std::sync::atomic::Ordering::Relaxed;

const NOWHERE: u32 = u32::MAX;

/// How many blocks lanes that take turns may run in one, so that a spin loop lets the others in.
const BLOCKS_PER_TURN: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub block: u32,
    pub step: usize,
}

impl Position {
    /// The first step after the prologue.
    pub const START: Position = Position { block: 1, step: 0 };
}

pub type RunFn = unsafe fn(
    &mut Machine<'_>,
    &mut Observers<'_>,
    &[Block<BoundStep>],
    Position,
) -> Option<Position>;

/// Runs `machine.mask` from a position to the end, and leaves it empty. With `takes_turns` it may
/// instead give the position to go on from: a step that the whole group takes together, or the end
/// of its turn. Either way, lanes that spin may stop early and set `Spinners::stopped_at`.
pub fn run_fn(simd: Simd, takes_turns: bool) -> RunFn {
    if takes_turns {
        return for_simd!(simd, fn[][](machine: &mut Machine<'_>, observers: &mut Observers<'_>, blocks: &[Block<BoundStep>], start: Position) -> Option<Position>
            = run_turn(machine, observers, blocks, start));
    }
    for_simd!(simd, fn[][](machine: &mut Machine<'_>, observers: &mut Observers<'_>, blocks: &[Block<BoundStep>], start: Position) -> Option<Position>
        = run_to_end(machine, observers, blocks, start))
}

#[inline(always)]
unsafe fn run_to_end(
    machine: &mut Machine,
    observers: &mut Observers,
    blocks: &[Block<BoundStep>],
    start: Position,
) -> Option<Position> {
    let (mut current, mut leaving, stop) = (start.block, Mask::default(), machine.job.launch.stop);
    loop {
        if stop.load(Relaxed) {
            stalls::sample(machine, current)?;
        }
        let block = &blocks[current as usize];
        // SAFETY: the caller vouches for the machine and the CPU.
        unsafe {
            if let Some(code) = block.scalar.as_ref().filter(|code| scalar::suits(machine, code)) {
                scalar::finish_loop(machine, code)?;
                current = earliest_block(machine, NOWHERE)?;
                continue;
            }
            run_steps(machine, observers, &block.steps);
            if let Exit::Compare(test, [stays, _]) = &block.exit
                && *stays == current
            {
                // A loop of one block, which no lane leaves before the others.
                let [a, b] = test.inputs;
                while test.passes(machine.read_uniform(a), machine.read_uniform(b))
                    && !stop.load(Relaxed)
                {
                    run_steps(machine, observers, &block.steps);
                }
            }
            current = next_block(machine, observers, block, &mut leaving)?;
        }
    }
}

#[inline(always)]
unsafe fn run_turn(
    machine: &mut Machine,
    observers: &mut Observers,
    blocks: &[Block<BoundStep>],
    mut at: Position,
) -> Option<Position> {
    let mut leaving = Mask::default();
    for _ in 0..BLOCKS_PER_TURN {
        if machine.job.launch.stop.load(Relaxed) {
            stalls::sample(machine, at.block)?;
        }
        let block = &blocks[at.block as usize];
        let shared = block.steps[at.step..].iter().position(strands::is_for_whole_group);
        let end = shared.map_or(block.steps.len(), |distance| at.step + distance);
        // SAFETY: the caller vouches for the machine and the CPU.
        unsafe {
            run_steps(machine, observers, &block.steps[at.step..end]);
            if shared.is_some() {
                return Some(Position { step: end, ..at });
            }
            at = Position { block: next_block(machine, observers, block, &mut leaving)?, step: 0 };
        }
    }
    Some(at)
}

/// Gives the block that the active lanes go on at, which is `NOWHERE` if an observer ends them. `None`
/// if they must let others run first.
#[cold]
fn repeat_loop(
    machine: &mut Machine,
    observers: &mut Observers,
    header: u32,
    patience: Option<u16>,
) -> Option<u32> {
    if machine.job.tables.variant.observes_loops
        && observers.iter_mut().any(|observer| observer.repeat_loop(machine).is_break())
    {
        machine.mask.clear();
        return Some(NOWHERE);
    }
    if patience.is_some_and(|patience| spinning::must_stop(machine, header, patience)) {
        machine.spinners.stopped_at = Some(header);
        return None;
    }
    Some(header)
}

#[inline(always)]
unsafe fn run_moves(file: *mut u8, moves: &[BoundStep], mask: &Mask) {
    for step in moves {
        // SAFETY: each function was chosen for its operands, which are registers of the file.
        unsafe {
            match step {
                BoundStep::Lanes(run, operands) => run(file, operands, mask.chunks),
                BoundStep::Move(run, operands) => run(file, operands, mask),
                _ => unreachable!("an edge only has moves"),
            }
        }
    }
}

/// Takes the block's exit, and gives the earliest block that then has lanes. They become the active
/// ones. `leaving` is an empty mask to work in.
#[inline(always)]
unsafe fn next_block(
    machine: &mut Machine,
    observers: &mut Observers,
    block: &Block<BoundStep>,
    leaving: &mut Mask,
) -> Option<u32> {
    // SAFETY: the caller vouches for the machine and the CPU.
    let target = unsafe {
        match &block.exit {
            Exit::Jump(target) => *target,
            Exit::Loop { header, patience } => repeat_loop(machine, observers, *header, *patience)?,
            Exit::Return => {
                machine.mask.clear();
                NOWHERE
            }
            Exit::Compare(test, targets) => {
                let [a, b] = test.inputs;
                if test.passes(machine.read_uniform(a), machine.read_uniform(b)) {
                    targets[0]
                } else {
                    // Keeps this a branch, which the CPU can predict, and not a select.
                    std::hint::black_box(());
                    targets[1]
                }
            }
            Exit::Branch(test, edges) => {
                let edge = match test.is_uniform() {
                    true if machine.read_uniform(test.offset) as i32 >= 0 => {
                        std::hint::black_box(());
                        &edges[1]
                    }
                    true => &edges[0],
                    false => diverge(machine, test.offset, edges, leaving),
                };
                run_moves(machine.file, &edge.moves, &machine.mask);
                edge.target
            }
        }
    };
    earliest_block(machine, target)
}

/// The earliest block that has lanes, if the active ones go on at `target`.
#[inline(always)]
fn earliest_block(machine: &mut Machine, target: u32) -> Option<u32> {
    let Machine { waiting, mask, .. } = machine;
    match waiting.blocks.last() {
        Some(&earliest) if earliest <= target => {
            waiting.blocks.pop();
            if target != earliest && target != NOWHERE {
                waiting.add(target, mask);
            }
            mask.take(&mut waiting.masks[earliest as usize]);
            Some(earliest)
        }
        None if target == NOWHERE => None,
        _ => Some(target),
    }
}

/// Leaves the lanes that take the later edge waiting, and gives the edge that the rest take.
#[inline(always)]
unsafe fn diverge<'e>(
    machine: &mut Machine,
    test: u32,
    edges: &'e [Edge<BoundStep>; 2],
    leaving: &mut Mask,
) -> &'e Edge<BoundStep> {
    let later = usize::from(edges[1].target > edges[0].target);
    let (tests, flip) = (machine.pointer::<u32>(test), (later as u32).wrapping_neg());
    let mask = &mut machine.mask;
    // SAFETY: the test has a word for each chunk.
    let leaves = |chunk: usize| unsafe { tests.add(chunk).read() } ^ flip;
    let (mut leaving_chunks, mut any_stay) = (0, 0);
    for chunk in Bits(mask.chunks) {
        leaving_chunks |= u32::from(mask.word(chunk) & leaves(chunk) != 0) << chunk;
        any_stay |= mask.word(chunk) & !leaves(chunk);
    }
    if any_stay == 0 {
        return &edges[later];
    }
    if leaving_chunks != 0 {
        for chunk in Bits(leaving_chunks) {
            leaving.words[chunk] = mask.words[chunk] & leaves(chunk);
            mask.words[chunk] &= !leaves(chunk);
            mask.chunks ^= u32::from(mask.words[chunk] == 0) << chunk;
        }
        leaving.chunks = leaving_chunks;
        // SAFETY: the caller vouches for the machine.
        unsafe { run_moves(machine.file, &edges[later].moves, leaving) };
        machine.waiting.add(edges[later].target, leaving);
    }
    &edges[1 - later]
}

//! Atomic operations whose bounds are checked for the whole batch at once.
//!
//! Neighbouring lanes that update one word do so in one atomic, and each gets the value that it would have
//! seen if they had taken turns.

use super::formulas::Evaluator;
use super::lane_by_lane::{atomic, lane_by_lane};
use super::window::{MemoryFn, Window, uniform_address, window};
use crate::code::{Atomic, MemoryStep, Op, Semantics, Transfer};
use crate::execute::primitives::atomic::Word;
use crate::execute::state::Machine;
use smallvec::SmallVec;

pub fn atomic_fn(step: &MemoryStep) -> MemoryFn {
    if step.op.access.bytes == 2 { lane_by_lane } else { run }
}

/// Where the active lanes' words are.
#[derive(Clone, Copy)]
enum Words<'a> {
    One(Word),
    Each(&'a Window, usize),
}

impl Words<'_> {
    #[inline(always)]
    unsafe fn of(self, lane: usize) -> Word {
        match self {
            Words::One(word) => word,
            Words::Each(window, bytes) => Word {
                // SAFETY: the caller vouches that the lane is active.
                address: unsafe { window.address(lane, bytes) },
                bytes,
                is_shared: window.region().is_shared,
            },
        }
    }
}

unsafe fn run(machine: &mut Machine, step: &MemoryStep) {
    let bytes = usize::from(step.op.access.bytes);
    // SAFETY: the word of each active lane is checked first.
    unsafe {
        let window = window(machine, step);
        let words = match (&window, step.pattern) {
            (Some(window), _) => Words::Each(window, bytes),
            (None, None) if let Some((address, is_shared)) = uniform_address(machine, step) => {
                Words::One(Word { address, bytes, is_shared })
            }
            (None, _) => return lane_by_lane(machine, step),
        };
        match (step.op.transfer, words) {
            (Transfer::Atomic(Atomic::Update(Op::Add32), _), Words::Each(window, _))
                if !window.region().is_shared && !window.is_line() =>
            {
                add_to_own(machine, step, window)
            }
            (Transfer::Atomic(Atomic::Update(op), semantics), _) => {
                with_operation!(op, |combine| {
                    let is_sum = op == Op::Add32 || op == Op::Add64;
                    update(machine, step, words, (semantics, is_sum), |machine, lane, old| {
                        combine(old, machine.read(step.values[0], lane))
                    })
                })
            }
            (Transfer::Atomic(Atomic::Apply(formula), semantics), _) => {
                let mut evaluator = Evaluator::new(machine, step, formula);
                update(machine, step, words, (semantics, false), |machine, lane, old| {
                    evaluator.next(machine, lane, old)
                })
            }
            _ => machine.active().each(|lane| atomic(machine, step, lane, words.of(lane))),
        }
    }
}

/// Histograms and radix sorts spend their time here.
unsafe fn add_to_own(machine: &Machine, step: &MemoryStep, window: &Window) {
    let amounts = machine.pointer::<u32>(step.values[0].offset);
    // SAFETY: the window has a table and vouches for each active lane, and the registers are varying.
    unsafe {
        let add = |lane: usize| {
            let word = Word { address: window.entry(lane), bytes: 4, is_shared: false };
            word.add(amounts.add(lane).read().into()) as u32
        };
        match step.outputs[0].map(|out| machine.pointer::<u32>(out.offset)) {
            Some(out) => machine.mask.each_unrolled(|lane| out.add(lane).write(add(lane))),
            None => machine.mask.each_unrolled(|lane| _ = add(lane)),
        }
    }
}

/// `next` gives a lane's new value from the old one.
#[inline(always)]
unsafe fn update(
    machine: &mut Machine,
    step: &MemoryStep,
    words: Words,
    (semantics, is_sum): (Semantics, bool),
    mut next: impl FnMut(&Machine, usize, u64) -> u64,
) {
    let mut lanes = SmallVec::<[u16; crate::MAX_WORK_GROUP_SIZE]>::new();
    machine.mask.each(|lane| lanes.push(lane as u16));
    let out = step.outputs[0];
    // SAFETY: the caller vouches for the word of each active lane.
    unsafe {
        let address = |lane: u16| words.of(lane.into()).address;
        for group in lanes.chunk_by(|&a, &b| address(a) == address(b)) {
            let word = words.of(group[0].into());
            let mut fold = |mut seen: u64, out| {
                for lane in group.iter().map(|&lane| usize::from(lane)) {
                    machine.write(out, lane, seen);
                    seen = next(machine, lane, seen);
                }
                seen
            };
            if !is_sum {
                word.update(semantics, |old| Some(fold(old, out)));
                continue;
            }
            // A sum does not have to be redone when another thread gets in between.
            let old = word.add(fold(0, None));
            if out.is_some() {
                fold(old, out);
            }
        }
    }
}

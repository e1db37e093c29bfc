//! Computes the new value of an `Atomic::Apply`, one lane at a time.

use crate::code::{Formula, MemoryStep};
use crate::execute::state::Machine;
use cacl_builtins::lanes::ScalarLink;
use smallvec::SmallVec;

pub struct Evaluator<'a> {
    formula: &'a Formula,
    step: &'a MemoryStep,
    words: SmallVec<[u64; 32]>,
}

impl<'a> Evaluator<'a> {
    pub fn new(machine: &Machine<'a>, step: &'a MemoryStep, formula: u32) -> Self {
        let formula = &machine.job.tables.formulas[formula as usize];
        Evaluator { formula, step, words: SmallVec::from_slice(&formula.words) }
    }

    #[inline(always)]
    pub fn next(&mut self, machine: &Machine, lane: usize, old: u64) -> u64 {
        let (MemoryStep { values: [value, second, third, fourth], comparand, .. }, formula) =
            (self.step, self.formula);
        let words = &mut self.words[..];
        words[0] = old;
        for (word, register) in
            words[1..=formula.operands].iter_mut().zip([value, comparand, second, third, fourth])
        {
            *word = machine.read(*register, lane);
        }
        // SAFETY: the links use only these words, have no branch, and end in one that returns.
        unsafe { ScalarLink::run_straight(&formula.links, words.as_mut_ptr().cast(), old) };
        words[formula.result]
    }
}

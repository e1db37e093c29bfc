//! Writes each block's exit, and the moves on its edges that give phis their values.

use super::Emitter;
use crate::analyse::spinning_loops;
use crate::code::{self, Comparison, Edge, Reg, Step};
use crate::ir::{Action, Block, Exit, Op};
use crate::lower::Lowered;
use crate::lower::lifetimes::leaves_divergently;
use crate::lower::registers::Class;
use cacl_builtins::lanes::Operands;
use rustc_hash::FxHashMap;

/// A loop counts as spinning after this many iterations in which no lane left it.
const PATIENCE: u16 = 16;
/// The same for a loop that is more likely just long, where parting the lanes would slow each later
/// barrier.
const LONG_PATIENCE: u16 = 4096;

pub(super) fn spin_latches(lowered: &Lowered) -> FxHashMap<Block, u16> {
    let Lowered { function, loops, tables, .. } = lowered;
    let synchronises = function.placed().any(|value| function[value].action.scope().is_some());
    let patience = |id: usize| match synchronises && !tables.loops[id].waits_for_memory {
        true => LONG_PATIENCE,
        false => PATIENCE,
    };
    let spinning = spinning_loops(function, loops).into_iter();
    spinning.map(|id| (loops.all[id].latch, patience(id))).collect()
}

/// The comparison that an operation makes, if any, and whether it negates that.
pub(super) fn comparison_of(op: Op, input: impl FnMut(usize) -> u32) -> Option<(Comparison, bool)> {
    use Op::*;
    let (passes_if_less, passes_if_equal) = match op {
        Eq32 | Eq64 | Ne32 | Ne64 => (false, true),
        ULt32 | ULt64 | SLt32 | SLt64 => (true, false),
        ULe32 | ULe64 | SLe32 | SLe64 => (true, true),
        _ => return None,
    };
    let is_signed = matches!(op, SLt32 | SLt64 | SLe32 | SLe64);
    let sign = if is_signed { op.inputs()[0].ones() / 2 + 1 } else { 0 };
    let comparison =
        Comparison { inputs: [0, 1].map(input), sign, passes_if_less, passes_if_equal };
    Some((comparison, matches!(op, Ne32 | Ne64)))
}

impl Emitter<'_> {
    pub(super) fn block(&mut self, block: Block) -> code::Block<Step> {
        let Lowered { function, loops, tables, .. } = self.lowered;
        let comparison = self.comparison(block);
        let count = function[block].insts.len() - usize::from(comparison.is_some());
        self.instructions(&function[block].insts[..count]);
        let mut steps = std::mem::take(&mut self.steps);
        let exit = match function[block].exit {
            Exit::Return => code::Exit::Return,
            Exit::Jump(target) => {
                let edge = self.edge(block, target);
                steps.extend(edge.moves);
                let patience = self.spin_latches.get(&block).copied();
                let is_latch = loops.position(target) <= loops.position(block);
                if patience.is_some() || (is_latch && tables.variant.observes_loops) {
                    code::Exit::Loop { header: edge.target, patience }
                } else {
                    code::Exit::Jump(edge.target)
                }
            }
            Exit::Branch(test, targets, _) => {
                let edges = targets.map(|target| self.edge(block, target));
                match comparison {
                    Some((comparison, is_negated)) => {
                        let [yes, no] = edges.map(|edge| edge.target);
                        code::Exit::Compare(
                            comparison,
                            if is_negated { [no, yes] } else { [yes, no] },
                        )
                    }
                    None => code::Exit::Branch(self.input(test), edges.into()),
                }
            }
        };
        code::Block { steps, exit, scalar: None }
    }

    /// If the block ends in a uniform comparison that only its branch uses: that comparison, which
    /// the exit can make itself, and whether it is negated.
    fn comparison(&mut self, block: Block) -> Option<(Comparison, bool)> {
        let function = &self.lowered.function;
        let Exit::Branch(test, targets, _) = function[block].exit else {
            return None;
        };
        let Action::Op(op) = function[test].action else {
            return None;
        };
        let is_own = function[block].insts.last() == Some(&test) && self.uses[test.index()] == 1;
        if !is_own
            || !self.input(test).is_uniform()
            || targets.iter().any(|&to| !self.edge(block, to).moves.is_empty())
        {
            return None;
        }
        comparison_of(op, |side| self.input(function[test].args[side]).offset)
    }

    /// Gives the phis of `to` their values, as if all at once.
    fn edge(&mut self, from: Block, to: Block) -> Edge<Step> {
        let Lowered { function, loops, uniformity, .. } = self.lowered;
        let phis = function.phis(to);
        if !phis.is_empty() {
            // Lanes that came earlier already have their values in the same registers.
            let is_later =
                function[to].preds.iter().any(|&pred| loops.position(pred) < loops.position(from));
            let is_masked = uniformity.is_join(to)
                && (is_later || leaves_divergently(loops, uniformity, from, to));
            let edge = function.pred_index(to, from);
            let moves =
                phis.iter().map(|&phi| (self.input(phi), self.input(function[phi].args[edge])));
            self.parallel_copy(moves.filter(|(to, from)| to != from).collect(), is_masked);
        }
        Edge { target: loops.position(to) as u32, moves: std::mem::take(&mut self.steps) }
    }

    /// Orders moves, given by target, so that none overwrites what a later one reads.
    pub(super) fn parallel_copy(&mut self, mut sources: FxHashMap<Reg, Reg>, is_masked: bool) {
        let mut readers = FxHashMap::<Reg, u32>::default();
        sources.values().for_each(|&source| *readers.entry(source).or_default() += 1);
        let targets: Vec<Reg> = sources.keys().copied().collect();
        for mut target in targets.iter().copied() {
            while readers.get(&target).is_none_or(|&count| count == 0)
                && let Some(source) = sources.remove(&target)
            {
                self.copy(target, source, is_masked);
                readers.entry(source).and_modify(|count| *count -= 1);
                target = source;
            }
        }
        // The moves that are left form cycles, such as a swap.
        for first in targets {
            if !sources.contains_key(&first) {
                continue;
            }
            let class = if first.is_uniform() { Class::Uniform } else { Class::Wide };
            let saved = Reg { stride: first.stride, ..self.spare(class, 0) };
            self.copy(saved, first, false);
            let mut target = first;
            while let Some(source) = sources.remove(&target) {
                self.copy(target, if source == first { saved } else { source }, is_masked);
                target = source;
            }
        }
    }

    pub(super) fn copy(&mut self, to: Reg, from: Reg, is_masked: bool) {
        let operands = Operands { out: to.offset, inputs: [from.offset, 0, 0] };
        let op = match to.stride {
            1 => Op::Copy8,
            2 => Op::Copy16,
            4 => Op::Copy32,
            _ => Op::Copy64,
        };
        self.steps.push(match op.varying(self.simd, 0) {
            _ if to.is_uniform() => Step::Lanes(op.uniform(self.simd), operands),
            Some(run) if !is_masked && !from.is_uniform() => Step::Lanes(run, operands),
            _ => Step::Move { to, from, is_masked },
        });
    }
}

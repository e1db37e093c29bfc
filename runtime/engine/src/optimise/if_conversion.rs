//! If-conversion: replaces a branch around a little pure work by selects, and merges the two branches
//! of `&&` and `||`. Splitting and joining the lanes costs more than running both sides.
//!
//! ```text
//!       branch %c, then, join
//! then: %y = Add32 %x, 1            %y = Add32 %x, 1
//! join: %z = Phi %x, %y        →    %z = Select32 %c, %y, %x
//! ```

use super::{Context, simplify_cfg};
use crate::analyse::{Dominators, Loops, Uniformity};
use crate::ir::{Action, Block, BlockData, Exit, Function, Op, Value, Width};
use crate::variant::Variant;

/// The most work on one side of a branch, counted in simple operations.
const MAX_COST: usize = 10;

pub fn run(function: &mut Function, context: &mut Context) {
    let variant = &context.variant();
    let loops = Loops::new(function, &Dominators::new(function));
    let uniformity = Uniformity::new(function, &loops, variant);
    let mut converter = Converter { function, variant, loops: &loops, uniformity };
    for &block in loops.order.iter().rev() {
        while converter.convert(block).is_some() {
            context.made_progress = true;
        }
    }
    simplify_cfg::simplify(function);
}

struct Converter<'a> {
    function: &'a mut Function,
    variant: &'a Variant,
    loops: &'a Loops,
    uniformity: Uniformity,
}

impl Converter<'_> {
    fn convert(&mut self, block: Block) -> Option<()> {
        let Exit::Branch(test, [yes, no], _) = self.function[block].exit else {
            return None;
        };
        self.uniformity.extend(self.function, self.variant);
        let is_divergent = self.uniformity.is_varying(test);
        let [yes_is_cheap, no_is_cheap] =
            [yes, no].map(|arm| self.is_cheap(block, arm, is_divergent));
        let leads_to =
            |arm: Block, target: Block| self.function[arm].exit.targets().contains(&target);
        let (arm, meeting, edges) = match self.function[yes].exit {
            Exit::Jump(meeting)
                if yes_is_cheap && no_is_cheap && self.function[no].exit == Exit::Jump(meeting) =>
            {
                (yes, meeting, [yes, no])
            }
            _ if yes_is_cheap && leads_to(yes, no) => (yes, no, [yes, block]),
            _ if no_is_cheap && leads_to(no, yes) => (no, yes, [block, no]),
            _ => return None,
        };
        let phis = self.function.phis(meeting);
        let indices = edges.map(|pred| self.function.pred_index(meeting, pred));
        let choices = |phi: Value| indices.map(|index| self.function[phi].args[index]);
        let selects = phis.iter().filter(|&&phi| choices(phi)[0] != choices(phi)[1]);
        if !is_divergent && selects.into_iter().any(|&phi| self.uniformity.is_varying(phi)) {
            return None;
        }
        for pred in edges.into_iter().filter(|&pred| pred != block) {
            let insts = std::mem::take(&mut self.function[pred].insts);
            self.function[block].insts.extend(insts);
        }
        for phi in phis {
            let [a, b] = indices.map(|index| self.function[phi].args[index]);
            let select = [Op::Select32, Op::Select64][self.function[phi].width as usize];
            let chosen = if a == b { a } else { self.op(block, select, &[test, a, b]) };
            indices.iter().for_each(|&index| self.function[phi].args[index] = chosen);
        }
        let other = if edges[0] == arm { edges[1] } else { edges[0] };
        self.function.retain_preds(meeting, |_, pred| pred != other);
        self.function.move_exit(arm, block);
        self.function[arm] = BlockData::default();
        if other != block {
            self.function[other] = BlockData::default();
        }
        if let Exit::Branch(second, targets, site) = self.function[block].exit {
            // Lanes go on only if they passed both tests.
            let onward = usize::from(targets[0] == meeting);
            let passed = [(test, arm == no), (second, onward == 1)].map(|(test, is_negated)| {
                let all = self.function.constant(u64::MAX, Width::W32);
                if is_negated { self.op(block, Op::Xor32, &[test, all]) } else { test }
            });
            let both = self.op(block, Op::And32, &passed);
            self.function[block].exit = Exit::Branch(both, [targets[onward], meeting], site);
        }
        Some(())
    }

    fn op(&mut self, block: Block, op: Op, args: &[Value]) -> Value {
        self.function.append(block, Action::Op(op), args, op.output())
    }

    /// Whether `arm` is cheap and safe enough for all lanes of `block` to run it.
    fn is_cheap(&self, block: Block, arm: Block, is_divergent: bool) -> bool {
        let data = &self.function[arm];
        let cost =
            |&value: &Value| match (self.function[value].action, self.uniformity.is_varying(value))
            {
                (Action::Op(_), false) => 1,
                (Action::Op(Op::UDiv64 | Op::SDiv64 | Op::URem64 | Op::SRem64), true) => {
                    MAX_COST + 1
                }
                (
                    Action::Op(Op::UDiv32 | Op::SDiv32 | Op::URem32 | Op::SRem32 | Op::FDiv64),
                    true,
                ) if is_divergent => 6,
                (Action::Op(_), true) if is_divergent => 1,
                _ => MAX_COST + 1,
            };
        // A uniform test that joined a divergent one would be computed for every lane.
        let keeps_kind =
            data.exit.test().is_none_or(|test| is_divergent || !self.uniformity.is_varying(test));
        data.preds == [block]
            && keeps_kind
            && self.loops.innermost(arm) == self.loops.innermost(block)
            && data.insts.iter().take(MAX_COST + 1).map(cost).sum::<usize>() <= MAX_COST
    }
}

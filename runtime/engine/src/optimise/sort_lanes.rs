//! Sorts the lanes by trip count for a loop whose bounds differ by lane, as in a sparse matrix.
//!
//! ```text
//!                                  Sorting(Begin) (%end - %start)
//!                                  %s = Sorting(Input) %start, and so for each input
//! loop from %start to %end    →    loop on the moved inputs
//!                                  Sorting(Result) for each result, then Sorting(End)
//! ```
//!
//! A chunk runs until its last lane leaves the loop. Once sorted, a chunk's lanes leave together, and
//! the chunk is skipped. The count is only an estimate: any order gives the same results. Loops must
//! be in LCSSA form.

use super::Context;
use super::gvn::{ADD, SUB};
use crate::analyse::{Dominators, LoopId, Loops, Uniformity};
use crate::ir::{Action, BatchValue, Block, Exit, Function, Op, Sorting, Value, Width, operands};
use crate::variant::Variant;
use rustc_hash::FxHashMap;

/// The most values that may enter a sorted loop. Moving each costs a pass over the lanes.
const MAX_INPUTS: usize = 16;

struct SortedLoop {
    id: LoopId,
    exit: Block,
    /// The trip count is about the second minus the first.
    bounds: [Value; 2],
    /// The varying values from before the loop that it uses.
    inputs: Vec<Value>,
}

pub fn run(function: &mut Function, context: &mut Context) {
    let variant = &context.variant();
    let loops = Loops::new(function, &Dominators::new(function));
    if loops.all.is_empty() {
        return;
    }
    let finder = Finder {
        uniformity: Uniformity::new(function, &loops, variant),
        homes: function.homes(),
        follows_ids: follows_ids(function, &loops),
        loops: &loops,
        function,
        variant,
    };
    let mut is_innermost = vec![true; loops.all.len()];
    loops.all.iter().filter_map(|each| each.parent).for_each(|id| is_innermost[id] = false);
    let innermost = (0..loops.all.len()).filter(|&id| is_innermost[id]);
    for sorted in innermost.filter_map(|id| finder.examine(id)).collect::<Vec<_>>() {
        rewrite(function, &loops, &sorted);
    }
}

/// For each value, whether it comes from a work-item's ids by arithmetic alone.
fn follows_ids(function: &Function, loops: &Loops) -> Vec<bool> {
    use BatchValue::{GroupDistance, ItemDistance, LocalId};
    let is_id =
        |action| matches!(action, Action::Batch(ItemDistance(_) | GroupDistance(_) | LocalId(_)));
    let mut follows: Vec<bool> = function.insts.iter().map(|inst| is_id(inst.action)).collect();
    for &value in loops.order.iter().flat_map(|&block| &function[block].insts) {
        let inst = &function[value];
        follows[value.index()] = matches!(inst.action, Action::Op(_) | Action::Phi)
            && inst.args.iter().any(|arg| follows[arg.index()]);
    }
    follows
}

struct Finder<'a> {
    function: &'a Function,
    variant: &'a Variant,
    loops: &'a Loops,
    uniformity: Uniformity,
    homes: Vec<Block>,
    follows_ids: Vec<bool>,
}

impl Finder<'_> {
    fn examine(&self, id: LoopId) -> Option<SortedLoop> {
        use Op::*;
        let Finder { function, loops, .. } = *self;
        let (header, blocks) = (loops.all[id].header, loops.blocks(id));
        let Exit::Branch(test, [yes, no], _) = function[header].exit else { return None };
        let Action::Op(ULt32 | ULt64 | SLt32 | SLt64 | ULe32 | ULe64 | SLe32 | SLe64) =
            function[test].action
        else {
            return None;
        };
        let [low, high] = [0, 1].map(|side| self.on_entry(id, function[test].args[side]));
        let (exit, bounds) =
            if loops.contains(id, yes) { (no, [low?, high?]) } else { (yes, [high?, low?]) };
        // All lanes must come out in one place, to be put back together.
        let stays = |&block: &Block| {
            function[block].exit.targets().iter().all(|&target| loops.contains(id, target))
        };
        let has_one_exit =
            loops.innermost(exit) == loops.all[id].parent && blocks[1..].iter().all(stays);
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts).copied();
        if !has_one_exit
            || !bounds.iter().any(|&bound| self.uniformity.is_varying(bound))
            || !insts().all(|value| self.suits_any_order(value))
        {
            return None;
        }
        let edge = function.pred_index(exit, header);
        let results = function.phis(exit).into_iter().map(|phi| function[phi].args[edge]);
        let used = insts().flat_map(|value| function[value].args.iter().copied());
        let tests = blocks.iter().filter_map(|&block| function[block].exit.test());
        let is_input =
            |&value: &Value| self.is_invariant(id, value) && self.uniformity.is_varying(value);
        let mut inputs: Vec<Value> = used.chain(tests).chain(results).filter(is_input).collect();
        inputs.sort_unstable();
        inputs.dedup();
        (inputs.len() <= MAX_INPUTS).then_some(SortedLoop { id, exit, bounds, inputs })
    }

    fn is_invariant(&self, id: LoopId, value: Value) -> bool {
        !self.loops.contains(id, self.homes[value.index()])
    }

    /// The value of a bound or a counter when the loop starts, ignoring any uniform part.
    fn on_entry(&self, id: LoopId, value: Value) -> Option<Value> {
        let (inst, this) = (&self.function[value], &self.loops.all[id]);
        let is_count = |count| !self.is_invariant(id, count) && !self.uniformity.is_varying(count);
        match (inst.action, &inst.args[..]) {
            _ if self.is_invariant(id, value) => Some(value),
            (Action::Phi, args) => {
                Some(args[self.function.pred_index(this.header, this.preheader)])
            }
            (Action::Op(op), &[start, count] | &[count, start])
                if ADD.contains(&op) && self.is_invariant(id, start) && is_count(count) =>
            {
                Some(start)
            }
            _ => None,
        }
    }

    /// Whether the instruction can run on sorted lanes, and gain from it. A lane's own copy of an
    /// object would not move with it. And an address made from the ids is often consecutive
    /// across lanes, which sorting would spoil.
    fn suits_any_order(&self, value: Value) -> bool {
        let inst = &self.function[value];
        match inst.action {
            Action::Load(access) | Action::Store(access) => {
                let is_common = |object| !self.variant.is_replicated(self.function, object);
                let operands::Access { address, .. } = inst.operands();
                access.object.is_some_and(is_common)
                    && !access.is_volatile
                    && !self.follows_ids[address.index()]
            }
            other => other.only_computes(),
        }
    }
}

fn rewrite(function: &mut Function, loops: &Loops, sorted: &SortedLoop) {
    let SortedLoop { id, exit, bounds: [low, high], .. } = *sorted;
    let (header, preheader) = (loops.all[id].header, loops.all[id].preheader);
    let width = function[low].width;
    let mut trips =
        function.append(preheader, Action::Op(SUB[width as usize]), &[high, low], width);
    if width == Width::W64 {
        trips = function.append(preheader, Action::Op(Op::Truncate), &[trips], Width::W32);
    }
    function.append(preheader, Action::Sorting(Sorting::Begin), &[trips], Width::W32);
    let mut moved = FxHashMap::default();
    for &input in &sorted.inputs {
        let (action, width) = (Action::Sorting(Sorting::Input), function[input].width);
        moved.insert(input, function.append(preheader, action, &[input], width));
    }
    let inside = |value: Value| *moved.get(&value).unwrap_or(&value);
    for &block in loops.blocks(id) {
        for value in function[block].insts.clone() {
            function[value].args.iter_mut().for_each(|arg| *arg = inside(*arg));
        }
        if let Exit::Branch(test, ..) = &mut function[block].exit {
            *test = inside(*test);
        }
    }

    let landing = function.funnel(&[header], exit);
    let (edge, phis) = (function.pred_index(exit, landing), function.phis(exit));
    for &phi in &phis {
        let (result, width) = (inside(function[phi].args[edge]), function[phi].width);
        function[phi].args[edge] = function.append(landing, Action::Phi, &[result], width);
    }
    for phi in phis {
        let (result, width) = (function[phi].args[edge], function[phi].width);
        function[phi].args[edge] =
            function.append(landing, Action::Sorting(Sorting::Result), &[result], width);
    }
    function.append(landing, Action::Sorting(Sorting::End), &[], Width::W32);
}

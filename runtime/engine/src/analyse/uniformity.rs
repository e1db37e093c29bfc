//! Divergence analysis: which values are uniform, that is, the same in all lanes that compute them
//! together. The others are varying.
//!
//! Outside a value's own loop the answer holds only in LCSSA form: lanes may leave in different
//! iterations, and the phi at the exit is what shows that.

use super::{LoopId, Loops};
use crate::ir::{Action, Block, Function, Value};
use crate::variant::Variant;
use std::collections::BTreeMap;

pub struct Uniformity {
    varying: Vec<bool>,
    joins: Vec<bool>,
    divergent_loops: Vec<bool>,
}

impl Uniformity {
    pub fn new(function: &Function, loops: &Loops, variant: &Variant) -> Self {
        let mut users = vec![smallvec::SmallVec::<[Value; 2]>::new(); function.insts.len()];
        for value in function.placed() {
            function[value].args.iter().for_each(|arg| users[arg.index()].push(value));
        }
        let mut branches = rustc_hash::FxHashMap::<Value, Vec<Block>>::default();
        for &block in &loops.order {
            if let Some(test) = function[block].exit.test() {
                branches.entry(test).or_default().push(block);
            }
        }
        let values = (0..function.insts.len() as u32).map(Value);
        let mut spread = Spread {
            function,
            loops,
            pending: values
                .filter(|&value| variant.varies(function, function[value].action))
                .collect(),
            budget: 64 * loops.order.len() + 4096,
            result: Uniformity {
                varying: vec![false; function.insts.len()],
                joins: vec![false; function.blocks.len()],
                divergent_loops: vec![false; loops.all.len()],
            },
        };
        while let Some(value) = spread.pending.pop() {
            if !std::mem::replace(&mut spread.result.varying[value.index()], true) {
                spread.pending.extend(&users[value.index()]);
                for &block in branches.get(&value).into_iter().flatten() {
                    spread.diverge(block);
                }
            }
        }
        spread.result
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.varying[value.index()]
    }

    /// Whether lanes can gather at the block from different edges or iterations.
    pub fn is_join(&self, block: Block) -> bool {
        self.joins[block.index()]
    }

    /// Whether some lanes can leave the loop while others stay.
    pub fn is_divergent(&self, id: LoopId) -> bool {
        self.divergent_loops[id]
    }

    /// Takes in the values that were added since the analysis. None of them may be a phi.
    pub fn extend(&mut self, function: &Function, variant: &Variant) {
        for inst in &function.insts[self.varying.len()..] {
            debug_assert!(inst.action != Action::Phi);
            let inherits = inst.args.iter().any(|&arg| self.is_varying(arg));
            self.varying.push(inherits || variant.varies(function, inst.action));
        }
    }
}

struct Spread<'a> {
    function: &'a Function,
    loops: &'a Loops,
    pending: Vec<Value>,
    /// Steps left before every branch is assumed to diverge, which keeps the time linear.
    budget: usize,
    result: Uniformity,
}

impl Spread<'_> {
    /// Follows the two sides of a divergent branch, in running order, until they have met. The
    /// phis of each block at which they meet are varying.
    fn diverge(&mut self, branch: Block) {
        if self.budget == 0 {
            return;
        }
        // Each block at which lanes wait, with a block that stands for the path that they took.
        let mut waiting = BTreeMap::new();
        for &target in self.function[branch].exit.targets() {
            self.arrive(&mut waiting, target, target);
        }
        while waiting.len() > 1
            && let Some((position, path)) = waiting.pop_first()
        {
            self.budget -= 1;
            if self.budget == 0 {
                return self.assume_the_worst();
            }
            let block = self.loops.order[position];
            match self.loops.innermost(block).filter(|&id| self.loops.all[id].latch == block) {
                Some(id) if self.loops.contains(id, branch) => {
                    self.result.divergent_loops[id] = true;
                    for exit in self.loops.exits(self.function, id) {
                        self.join(exit);
                        self.arrive(&mut waiting, exit, exit);
                    }
                    let length = self.loops.blocks(id).len() / 8;
                    self.budget = self.budget.saturating_sub(length).max(1);
                }
                Some(_) => {}
                None => {
                    for &target in self.function[block].exit.targets() {
                        self.arrive(&mut waiting, target, path);
                    }
                }
            }
        }
    }

    fn arrive(&mut self, waiting: &mut BTreeMap<usize, Block>, block: Block, path: Block) {
        let known = waiting.entry(self.loops.position(block)).or_insert(path);
        if *known != path {
            *known = block;
            self.join(block);
        }
    }

    fn join(&mut self, block: Block) {
        if !std::mem::replace(&mut self.result.joins[block.index()], true) {
            self.pending.extend(self.function.phis(block));
        }
    }

    fn assume_the_worst(&mut self) {
        self.result.divergent_loops.fill(true);
        for &block in &self.loops.order {
            if !self.loops.is_header(block) {
                self.join(block);
            }
        }
    }
}

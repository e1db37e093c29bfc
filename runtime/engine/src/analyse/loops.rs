//! Finds the natural loops and how they nest, and puts the blocks in the order that they run in.
//! The function must have been through `simplify_cfg`.

use super::Dominators;
use crate::ir::{Block, Function};
use std::ops::Range;

pub type LoopId = usize;

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// The header's two predecessors. Both end in a plain jump.
    pub preheader: Block,
    pub latch: Block,
    pub parent: Option<LoopId>,
    /// Its part of `Loops::order`: the header first and the latch last.
    pub span: Range<usize>,
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: Vec<Loop>,
    /// Only a latch's edge goes backward in this order, and each loop is contiguous.
    pub order: Vec<Block>,
    position: Vec<usize>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let count = function.blocks.len();
        let mut loops = Loops {
            all: Vec::new(),
            order: Vec::new(),
            position: vec![0; count],
            innermost: vec![None; count],
        };
        for &header in dominators.order.iter().rev() {
            if let [a, b] = function[header].preds[..] {
                for (preheader, latch) in [(a, b), (b, a)] {
                    if dominators.dominates(header, latch) {
                        loops.claim(
                            function,
                            Loop { header, preheader, latch, parent: None, span: 0..0 },
                        );
                    }
                }
            }
        }
        loops.arrange(dominators);
        loops
    }

    /// Walks back from the latch, stepping over the inner loops that were found before.
    fn claim(&mut self, function: &Function, new: Loop) {
        let id = self.all.len();
        let mut pending = vec![new.latch];
        self.innermost[new.header.index()] = Some(id);
        self.all.push(new);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block.index()] = Some(id);
                    pending.extend(&function[block].preds);
                }
                Some(inner) if inner != id => {
                    self.all[inner].parent = Some(id);
                    pending.push(self.all[inner].preheader);
                }
                Some(_) => {}
            }
        }
    }

    fn arrange(&mut self, dominators: &Dominators) {
        let mut size = vec![0; self.all.len()];
        let homes = dominators.order.iter().filter_map(|&block| self.innermost(block));
        homes.for_each(|id| size[id] += 1);
        for (id, inner) in self.all.iter().enumerate() {
            if let Some(parent) = inner.parent {
                size[parent] += size[id];
            }
        }
        self.order = dominators.order.clone();
        let mut next_outside = 0;
        for &block in &dominators.order {
            let mut take = |all: &mut [Loop], within: Option<LoopId>, count: usize| {
                let next = within.map_or(&mut next_outside, |id| &mut all[id].span.end);
                *next += count;
                *next - count
            };
            let home = self.innermost(block);
            if let Some(id) = home.filter(|&id| self.all[id].header == block) {
                let parent = self.all[id].parent;
                let start = take(&mut self.all, parent, size[id]);
                self.all[id].span = start..start;
            }
            let position = take(&mut self.all, home, 1);
            self.position[block.index()] = position;
            self.order[position] = block;
        }
    }

    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()]
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The loops that hold the block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.all[id].span.contains(&self.position(block))
    }

    /// The loops that hold `inside` but not `outside`, innermost first.
    pub fn between(&self, inside: Block, outside: Block) -> impl Iterator<Item = LoopId> {
        self.around(inside).take_while(move |&id| !self.contains(id, outside))
    }

    pub fn blocks(&self, id: LoopId) -> &[Block] {
        &self.order[self.all[id].span.clone()]
    }

    /// The blocks outside the loop that it branches to.
    pub fn exits(&self, function: &Function, id: LoopId) -> Vec<Block> {
        let targets = self.blocks(id).iter().flat_map(|&block| function[block].exit.targets());
        let mut exits: Vec<_> = targets.copied().filter(|&to| !self.contains(id, to)).collect();
        exits.sort_unstable();
        exits.dedup();
        exits
    }

    /// The loop's blocks that can leave it.
    pub fn exiting(&self, function: &Function, id: LoopId) -> impl Iterator<Item = Block> {
        let leaves = move |&block: &Block| {
            function[block].exit.targets().iter().any(|&to| !self.contains(id, to))
        };
        self.blocks(id).iter().copied().filter(leaves)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self.all[id].header == block)
    }
}

//! The reachable blocks in order, and which blocks every path to another passes through.

use crate::ir::{Block, Function};

pub struct Dominators {
    /// Reverse postorder.
    pub order: Vec<Block>,
    /// Each block before the blocks that it dominates, and after its forward predecessors.
    pub preorder: Vec<Block>,
    rank: Vec<u32>,
    parent: Vec<Block>,
    /// The part of `preorder` that each block dominates.
    span: Vec<(u32, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Dominators {
    pub fn reverse_postorder(function: &Function) -> Vec<Block> {
        let mut seen = vec![false; function.blocks.len()];
        let mut order = Vec::new();
        let mut stack = vec![(Function::ENTRY, 0)];
        while let Some((block, visited)) = stack.pop() {
            // Visiting the last target first keeps the order close to the source's.
            let Some(&next) = function[block].exit.targets().iter().rev().nth(visited) else {
                order.push(block);
                continue;
            };
            stack.push((block, visited + 1));
            if !std::mem::replace(&mut seen[next.index()], true) {
                stack.push((next, 0));
            }
        }
        order.reverse();
        order
    }

    /// Cooper, Harvey and Kennedy's iteration.
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let order = Self::reverse_postorder(function);
        let mut tree = Dominators {
            preorder: order.clone(),
            order,
            rank: vec![UNREACHED; count],
            parent: vec![Function::ENTRY; count],
            span: vec![(0, 1); count],
        };
        for (rank, block) in tree.order.iter().enumerate() {
            tree.rank[block.index()] = rank as u32;
        }
        let (mut is_first_pass, mut changed) = (true, true);
        let mut preds = Vec::new();
        while std::mem::take(&mut changed) {
            for index in 1..tree.order.len() {
                let block = tree.order[index];
                let known = if is_first_pass { index as u32 } else { UNREACHED };
                preds.extend(function[block].preds.iter().filter(|&&pred| tree.rank(pred) < known));
                // Latest first, so that a chain of early exits is walked only once.
                preds.sort_unstable_by_key(|&pred| std::cmp::Reverse(tree.rank(pred)));
                let parent = preds.drain(..).reduce(|a, b| tree.common(a, b)).unwrap_or_default();
                changed |= std::mem::replace(&mut tree.parent[block.index()], parent) != parent;
            }
            changed |= std::mem::take(&mut is_first_pass);
        }
        tree.number();
        tree
    }

    fn number(&mut self) {
        let mut size = vec![1; self.rank.len()];
        for block in self.order[1..].iter().rev() {
            size[self.parent[block.index()].index()] += size[block.index()];
        }
        // A span's end grows as its children claim their parts.
        for &block in &self.order[1..] {
            let parent = self.parent[block.index()].index();
            let start = self.span[parent].1;
            self.span[parent].1 += size[block.index()];
            self.span[block.index()] = (start, start + 1);
            self.preorder[start as usize] = block;
        }
    }

    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    pub fn parent(&self, block: Block) -> Block {
        self.parent[block.index()]
    }

    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank(a) > self.rank(b) {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, end) = self.span[a.index()];
        (start..end).contains(&self.span[b.index()].0)
    }
}

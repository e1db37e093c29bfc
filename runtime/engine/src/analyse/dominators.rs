//! The dominator tree, and the reachable blocks in reverse postorder. A block dominates another if
//! every path from the entry to that one passes through it.

use super::DepthFirst;
use crate::ir::{Block, Function};

pub struct Dominators {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Each block before the blocks that it dominates, and after its forward predecessors.
    pub preorder: Vec<Block>,
    rank: Vec<u32>,
    parent: Vec<Block>,
    /// The part of `preorder` that each block dominates.
    span: Vec<(u32, u32)>,
}

const UNREACHED: u32 = u32::MAX;

fn successors(function: &Function, block: usize) -> impl DoubleEndedIterator<Item = usize> {
    function.blocks[block].exit.targets().iter().map(|target| target.index())
}

fn search(function: &Function) -> DepthFirst {
    DepthFirst::new(function.blocks.len(), |block| successors(function, block))
}

fn to_blocks(indices: &[usize]) -> Vec<Block> {
    indices.iter().map(|&index| Block(index as u32)).collect()
}

/// Each block's immediate dominator, by the semi-NCA method: unlike iteration, it needs no more
/// passes for deep or irreducible loops.
fn parents(function: &Function, search: &DepthFirst) -> Vec<Block> {
    let blocks = &search.preorder;
    let mut number = vec![0; function.blocks.len()];
    blocks.iter().enumerate().for_each(|(at, &block)| number[block] = at);

    // From here on a node is a block's place in the preorder.
    let mut edges = Vec::new();
    for (from, &block) in blocks.iter().enumerate() {
        edges.extend(successors(function, block).map(|to| (number[to], from)));
    }
    edges.sort_unstable();
    let mut dominators: Vec<_> =
        blocks.iter().map(|&block| number[search.parents[block]]).collect();
    let mut link = dominators.clone();
    let mut semi: Vec<usize> = (0..blocks.len()).collect();
    // The least semidominator on the way to `link`.
    let mut least = semi.clone();
    let mut path = Vec::new();
    for incoming in edges.chunk_by(|a, b| a.0 == b.0).rev() {
        let node = incoming[0].0;
        for &(_, predecessor) in incoming {
            let mut step = predecessor;
            while step > node && link[step] > node {
                path.push(step);
                step = link[step];
            }
            while let Some(step) = path.pop() {
                least[step] = least[step].min(least[link[step]]);
                link[step] = link[link[step]];
            }
            semi[node] = semi[node].min(least[predecessor]);
        }
        least[node] = semi[node];
    }

    let mut parents = vec![Function::ENTRY; function.blocks.len()];
    for node in 1..blocks.len() {
        while dominators[node] > semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
        parents[blocks[node]] = Block(blocks[dominators[node]] as u32);
    }
    parents
}

impl Dominators {
    pub fn reverse_postorder(function: &Function) -> Vec<Block> {
        to_blocks(&search(function).reverse_postorder)
    }

    /// Finds the dominators. It reads only the blocks' exits, so their predecessors need not be
    /// filled in.
    pub fn new(function: &Function) -> Self {
        let (count, search) = (function.blocks.len(), search(function));
        let order = to_blocks(&search.reverse_postorder);
        let mut tree = Dominators {
            preorder: order.clone(),
            order,
            rank: vec![UNREACHED; count],
            parent: parents(function, &search),
            span: vec![(0, 1); count],
        };
        for (rank, block) in tree.order.iter().enumerate() {
            tree.rank[block.index()] = rank as u32;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BlockData, Exit, Site, Value};

    #[test]
    fn a_block_dominates_what_is_cut_off_without_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut function, count) = (Function::default(), random.u32(2..12));
            function.blocks.clear();
            function.blocks.resize_with(count as usize, || {
                let targets = [(); 2].map(|()| Block(random.u32(1..count)));
                let exit = match random.bool() {
                    true => Exit::Jump(targets[0]),
                    false => Exit::Branch(Value::default(), targets, Site::default()),
                };
                BlockData { exit, ..BlockData::default() }
            });
            let tree = Dominators::new(&function);
            for &removed in &tree.order {
                let mut cut = function.clone();
                cut[removed].exit = Exit::Return;
                let reached = Dominators::reverse_postorder(&cut);
                for &block in &tree.order {
                    let expected = block == removed || !reached.contains(&block);
                    assert_eq!(tree.dominates(removed, block), expected, "{function:?}");
                }
            }
        }
    }
}

//! Changes to control flow that keep predecessors and phis in step.

use super::*;

impl Exit {
    pub fn targets(&self) -> &[Block] {
        match self {
            Exit::Return => &[],
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets, _) => targets,
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Block] {
        match self {
            Exit::Return => &mut [],
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets, _) => targets,
        }
    }

    pub fn test(&self) -> Option<Value> {
        match self {
            Exit::Branch(test, ..) => Some(*test),
            _ => None,
        }
    }

    pub fn retarget(&mut self, from: Block, to: Block) {
        let targets = self.targets_mut().iter_mut();
        targets.filter(|target| **target == from).for_each(|target| *target = to);
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn block_ids(&self) -> impl Iterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Every instruction that is in a block.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.insts).copied()
    }

    pub fn phis(&self, block: Block) -> Vec<Value> {
        let insts = self[block].insts.iter().copied();
        insts.take_while(|&value| self[value].action == Action::Phi).collect()
    }

    /// The block of each value; the entry for leaves.
    pub fn homes(&self) -> Vec<Block> {
        let mut homes = vec![Self::ENTRY; self.insts.len()];
        for block in self.block_ids() {
            self[block].insts.iter().for_each(|value| homes[value.index()] = block);
        }
        homes
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        let args = self.placed().flat_map(|value| self[value].args.iter().copied());
        let tests = self.blocks.iter().filter_map(|block| block.exit.test());
        args.chain(tests).for_each(|value| counts[value.index()] += 1);
        counts
    }

    pub fn append(&mut self, block: Block, action: Action, args: &[Value], width: Width) -> Value {
        let value = self.add(action, args, width, Site::default());
        self[block].insts.push(value);
        value
    }

    pub fn replace_uses(&mut self, replacement: impl Fn(Value) -> Value) {
        for block in &mut self.blocks {
            for value in &block.insts {
                let args = self.insts[value.index()].args.iter_mut();
                args.for_each(|arg| *arg = replacement(*arg));
            }
            if let Exit::Branch(test, ..) = &mut block.exit {
                *test = replacement(*test);
            }
        }
    }

    pub fn pred_index(&self, block: Block, pred: Block) -> usize {
        let position = self[block].preds.iter().position(|&known| known == pred);
        position.expect("predecessors are kept up to date")
    }

    /// Drops the predecessors that fail the test, with their phi arguments.
    pub fn retain_preds(&mut self, block: Block, keep: impl Fn(&Function, Block) -> bool) {
        let kept: Vec<bool> = self[block].preds.iter().map(|&pred| keep(self, pred)).collect();
        if kept.contains(&false) {
            let mut flags = kept.iter();
            self[block].preds.retain(|_| flags.next() == Some(&true));
            for phi in self.phis(block) {
                let mut flags = kept.iter();
                self[phi].args.retain(|_| flags.next() == Some(&true));
            }
        }
    }

    /// Routes the edges from `preds` to `block` through a new block, which becomes its last
    /// predecessor.
    pub fn funnel(&mut self, preds: &[Block], block: Block) -> Block {
        let funnel = self.add_block();
        let indices: Vec<usize> = preds.iter().map(|&pred| self.pred_index(block, pred)).collect();
        for phi in self.phis(block) {
            let args: Args = indices.iter().map(|&index| self[phi].args[index]).collect();
            let merged = match args[..] {
                [only] => only,
                _ => self.append(funnel, Action::Phi, &args, self[phi].width),
            };
            self[phi].args.push(merged);
        }
        self[block].preds.push(funnel);
        preds.iter().for_each(|&pred| self[pred].exit.retarget(block, funnel));
        self[funnel].preds = preds.to_vec();
        self[funnel].exit = Exit::Jump(block);
        self.retain_preds(block, |function, pred| function[pred].exit.targets().contains(&block));
        funnel
    }

    /// Gives `to` the exit of `from`, which is left to return.
    pub fn move_exit(&mut self, from: Block, to: Block) {
        let exit = std::mem::take(&mut self[from].exit);
        for &target in exit.targets() {
            let index = self.pred_index(target, from);
            self[target].preds[index] = to;
        }
        self[to].exit = exit;
    }
}

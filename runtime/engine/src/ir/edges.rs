//! Edits to the control-flow graph that keep predecessors and phis up to date.

use super::{Action, Args, Block, Exit, Function, Value};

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

    /// Splits the edges from `preds` to `block` with one new block, which becomes the last
    /// predecessor of `block`.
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

//! Finds the branches that only choose between values, by a test on what a shuffle gave:
//!
//! ```c
//! float other = sub_group_shuffle_down(best, distance);
//! if (other > best) best = other;
//! ```
//!
//! The last work-items test an undefined value here, and nobody uses their result. So such a
//! branch is no use of its test, but passes its shadow on to the values that it chooses.

use crate::analyse::Dominators;
use crate::ir::{Action, Block, Collective, Function};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most blocks between a choice's branch and its join.
const MAX_BLOCKS: usize = 16;

pub struct Choice {
    /// The blocks between the branch and the join. They only compute.
    pub arms: Vec<Block>,
    pub join: Block,
}

/// The choices, by the block that branches.
pub fn find(function: &Function, dominators: &Dominators) -> FxHashMap<Block, Choice> {
    let mut is_shuffled = vec![false; function.insts.len()];
    let mut choices = FxHashMap::default();
    for &block in &dominators.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            is_shuffled[value.index()] =
                matches!(inst.action, Action::Collective(_, Collective::Shuffle(_)))
                    || inst.args.iter().any(|arg| is_shuffled[arg.index()]);
        }
        if function[block].exit.test().is_some_and(|test| is_shuffled[test.index()]) {
            choices.extend(choice_at(function, dominators, block).map(|choice| (block, choice)));
        }
    }
    choices
}

fn choice_at(function: &Function, dominators: &Dominators, start: Block) -> Option<Choice> {
    let (mut block, mut arms, mut pending) = (start, Vec::new(), BTreeMap::new());
    while arms.len() < MAX_BLOCKS {
        let targets = function[block].exit.targets();
        let goes_back = |&next: &Block| dominators.rank(next) <= dominators.rank(block);
        if targets.is_empty() || targets.iter().any(goes_back) {
            return None;
        }
        pending.extend(targets.iter().map(|&next| (dominators.rank(next), next)));
        block = pending.pop_first().map(|it| it.1).filter(|&it| dominators.dominates(start, it))?;
        if pending.is_empty() {
            return Some(Choice { arms, join: block });
        }
        if !function[block].insts.iter().all(|&value| function[value].action.only_computes()) {
            return None;
        }
        arms.push(block);
    }
    None
}

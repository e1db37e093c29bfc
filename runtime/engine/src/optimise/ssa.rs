//! SSA construction, which several passes use: replaces each `Get` and `Set` of a variable by values
//! and phis. Phis go on the iterated dominance frontier, and a walk of the dominator tree renames.

use crate::analyse::Dominators;
use crate::ir::{Action, Block, Function, Site, Value, Width};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Variables {
    widths: Vec<Width>,
    /// Blocks that get a phi for a variable even if only one value reaches them.
    pub forced_phis: Vec<(u32, Block)>,
}

impl Variables {
    pub fn count(&self) -> u32 {
        self.widths.len() as u32
    }

    pub fn add(&mut self, width: Width) -> u32 {
        self.widths.push(width);
        self.count() - 1
    }
}

type Blocks = SmallVec<[Block; 2]>;

pub fn construct(function: &mut Function, variables: &Variables) {
    let dominators = Dominators::new(function);
    let phis = place_phis(function, &dominators, variables);
    rename(function, &dominators, variables, &phis);
}

fn frontiers(function: &Function, dominators: &Dominators) -> Vec<Blocks> {
    let mut frontiers = vec![Blocks::new(); function.blocks.len()];
    for &block in &dominators.order {
        for &pred in &function[block].preds {
            let mut runner = pred;
            while runner != dominators.parent(block)
                && frontiers[runner.index()].last() != Some(&block)
            {
                frontiers[runner.index()].push(block);
                runner = dominators.parent(runner);
            }
        }
    }
    frontiers
}

/// The new phis of each block, with their variables.
fn place_phis(
    function: &mut Function,
    dominators: &Dominators,
    variables: &Variables,
) -> Vec<Vec<(u32, Value)>> {
    let count = variables.widths.len();
    let mut writers = vec![Blocks::new(); count];
    // The block that dominates every access: no phi at or above it can be needed, as long as
    // that block writes the variable before anything reads it.
    let mut scope = vec![None::<Block>; count];
    let mut is_read_across = vec![false; count];
    for &block in &dominators.preorder {
        for &value in &function[block].insts {
            let (variable, is_set) = match function[value].action {
                Action::Get(variable) => (variable as usize, false),
                Action::Set(variable) => (variable as usize, true),
                _ => continue,
            };
            let is_written_here = writers[variable].last() == Some(&block);
            is_read_across[variable] |= !is_set && !is_written_here;
            if is_set && !is_written_here {
                writers[variable].push(block);
            }
            scope[variable] = match scope[variable] {
                None if is_set => Some(block),
                Some(first) if dominators.dominates(first, block) => Some(first),
                _ => Some(Function::ENTRY),
            };
        }
    }
    let mut forced = vec![Blocks::new(); count];
    variables
        .forced_phis
        .iter()
        .for_each(|&(variable, block)| forced[variable as usize].push(block));
    let frontiers = frontiers(function, dominators);
    let mut phis = vec![Vec::<(u32, Value)>::new(); function.blocks.len()];
    for variable in (0..count).filter(|&variable| is_read_across[variable]) {
        let top = scope[variable].unwrap_or_default();
        let beyond_writers = writers[variable].iter().flat_map(|block| &frontiers[block.index()]);
        let mut pending: Vec<Block> = beyond_writers.chain(&forced[variable]).copied().collect();
        while let Some(block) = pending.pop() {
            let has_phi = phis[block.index()].last().is_some_and(|phi| phi.0 == variable as u32);
            if !has_phi && block != top && dominators.dominates(top, block) {
                let args = vec![Value::default(); function[block].preds.len()];
                let phi =
                    function.add(Action::Phi, &args, variables.widths[variable], Site::default());
                phis[block.index()].push((variable as u32, phi));
                pending.extend(&frontiers[block.index()]);
            }
        }
    }
    phis
}

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    variables: &Variables,
    phis: &[Vec<(u32, Value)>],
) {
    let undefined = variables.widths.iter().map(|&width| function.leaf(Action::Undef, width));
    let mut current: Vec<Value> = undefined.collect();
    let mut replaced: Vec<Value> = (0..function.insts.len() as u32).map(Value).collect();
    // The value that each write replaced, to restore on leaving the blocks that the write dominates.
    let mut hidden = Vec::<(Block, u32, Value)>::new();
    for &block in &dominators.preorder {
        while let Some((_, variable, old)) =
            hidden.pop_if(|write| !dominators.dominates(write.0, block))
        {
            current[variable as usize] = old;
        }
        let mut write = |current: &mut [Value], variable: u32, value: Value| {
            hidden.push((
                block,
                variable,
                std::mem::replace(&mut current[variable as usize], value),
            ));
        };
        let mut kept = Vec::new();
        for &(variable, phi) in &phis[block.index()] {
            write(&mut current, variable, phi);
            kept.push(phi);
        }
        for &value in &function[block].insts {
            match function[value].action {
                Action::Get(variable) => replaced[value.index()] = current[variable as usize],
                Action::Set(variable) => {
                    write(&mut current, variable, replaced[function[value].operand().index()])
                }
                _ => kept.push(value),
            }
        }
        function[block].insts = kept;
        let exit = function[block].exit;
        for &target in exit.targets().iter().filter(|target| !phis[target.index()].is_empty()) {
            let edge = function.pred_index(target, block);
            for &(variable, phi) in &phis[target.index()] {
                function[phi].args[edge] = current[variable as usize];
            }
        }
    }
    function.replace_uses(|value| replaced[value.index()]);
}

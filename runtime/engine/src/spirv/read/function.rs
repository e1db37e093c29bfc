//! Divides a function into blocks, and orders them so that definitions come before uses.

use super::{Index, Instruction, Position, binary::Words};
use crate::analyse::DepthFirst;
use crate::spirv::{Id, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::sync::Arc;

pub struct Function {
    pub id: Id,
    pub result_type: Id,
    /// Each parameter's type and id.
    pub params: Vec<(Id, Id)>,
    /// The body, which is empty if the function is only declared.
    pub blocks: Vec<Block>,
    /// The reachable blocks, each after those that dominate it.
    pub order: Vec<usize>,
}

#[derive(Default)]
pub struct Block {
    pub label: Id,
    /// The block's instructions. The last is the terminator.
    pub steps: Vec<Step>,
    /// For a conditional branch, the true and then the false target. For a switch, the default and
    /// then the cases.
    pub successors: Vec<usize>,
    pub cases: Vec<u64>,
    /// Each phi of a successor, and the value that it takes from this block.
    pub phi_inputs: Vec<(Id, Id)>,
    /// The headers of the loops that the source has around it, but that it cannot lead back to.
    pub exited_loops: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub position: Position,
    /// The `OpLine` that gives its source line: the latest one, even if that is in an earlier
    /// block.
    pub line: Option<Position>,
    pub line_is_inherited: bool,
}

pub struct Line {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl Index {
    pub fn line(&self, step: Step) -> Option<Line> {
        match *self.words.at(step.line?).operands {
            [file, line @ (1..), column] => {
                let file = self.string(file)?.clone();
                Some(Line { file, line, column })
            }
            _ => None,
        }
    }
}

impl Function {
    pub(super) fn read<'m>(
        header: Instruction,
        mut line: Option<Position>,
        rest: &mut impl Iterator<Item = Instruction<'m>>,
        words: &Words,
        index: &Index,
    ) -> Result<Function> {
        let mut reader = Reader::default();
        let mut line_is_inherited = false;
        for instruction in rest {
            match instruction.op {
                Op::Line => (line, line_is_inherited) = (Some(instruction.position), false),
                Op::NoLine => line = None,
                Op::FunctionEnd => {
                    let function = reader.finish(header, words, index);
                    return function.map_err(|error| header.blame(error));
                }
                op => {
                    let position = instruction.position;
                    let step = Step { position, line, line_is_inherited };
                    let added = reader.add(instruction, step, words, index);
                    added.map_err(|error| instruction.blame(error))?;
                    line_is_inherited |= is_terminator(op);
                }
            }
        }
        refuse!("the SPIR-V module is truncated: a function has no OpFunctionEnd")
    }

    /// The instructions of the reachable blocks.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let blocks = self.order.iter().map(|&block| &self.blocks[block]);
        blocks.flat_map(|block| block.steps.iter().copied())
    }
}

#[derive(Default)]
struct Reader {
    params: Vec<(Id, Id)>,
    blocks: Vec<Block>,
    open: Option<Block>,
    labels: FxHashMap<Id, usize>,
    /// The ids of integers over 32 bits wide. A switch on one has two words for each case.
    wide: FxHashSet<Id>,
    phis: Vec<Position>,
}

impl Reader {
    fn add(
        &mut self,
        instruction: Instruction,
        step: Step,
        words: &Words,
        index: &Index,
    ) -> Result<()> {
        if let [ty, id, ..] = *instruction.operands
            && is_wide(ty, words, index)
        {
            self.wide.insert(id);
        }
        match (instruction.op, &mut self.open) {
            (Op::Nop, _) => {}
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _)
                if is_debug_info(instruction, index)? => {}
            (Op::FunctionParameter, None) => {
                self.params.push((instruction.get(0)?, instruction.get(1)?));
            }
            (Op::Label, None) => {
                let label = instruction.get(0)?;
                if self.labels.insert(label, self.blocks.len()).is_some() {
                    refuse!("%{label} is defined twice");
                }
                self.open = Some(Block { label, ..Block::default() });
            }
            (Op::Label, Some(_)) => refuse!("the block before it has no terminator"),
            (_, None) => refuse!("it is outside any block"),
            (op, Some(block)) => {
                block.steps.push(step);
                if op == Op::Phi {
                    self.phis.push(step.position);
                }
                if is_terminator(op) {
                    self.blocks.extend(self.open.take());
                }
                if op == Op::Switch
                    && let Some(&position) = index.definitions.get(&instruction.get(0)?)
                    && is_wide(words.at(position).get(0)?, words, index)
                {
                    self.wide.insert(instruction.get(0)?);
                }
            }
        }
        Ok(())
    }

    fn finish(mut self, header: Instruction, words: &Words, index: &Index) -> Result<Function> {
        if self.open.is_some() {
            refuse!("its last block has no terminator");
        }
        let find = |label: Id| match self.labels.get(&label) {
            Some(&block) => Ok(block),
            None => refuse!("%{label} is not one of its blocks"),
        };
        for block in &mut self.blocks {
            let exit = words.at(block.steps[block.steps.len() - 1].position);
            let labels = match exit.op {
                Op::Branch => vec![exit.get(0)?],
                Op::BranchConditional => vec![exit.get(1)?, exit.get(2)?],
                Op::Switch => switch(exit, self.wide.contains(&exit.get(0)?), &mut block.cases)?,
                _ => Vec::new(),
            };
            block.successors = labels.into_iter().map(find).collect::<Result<_>>()?;
        }
        for &position in &self.phis {
            let phi = words.at(position);
            for &[value, label] in phi.from(2).as_chunks().0 {
                self.blocks[find(label)?].phi_inputs.push((phi.get(1)?, value));
            }
        }
        let mut blocks = self.blocks;
        let search =
            DepthFirst::new(blocks.len(), |block| blocks[block].successors.iter().copied());
        super::loop_exits::find(&mut blocks, &search.reverse_postorder, index);
        Ok(Function {
            id: header.get(1)?,
            result_type: header.get(0)?,
            params: self.params,
            order: search.reverse_postorder,
            blocks,
        })
    }
}

/// Returns a switch's target labels, and adds its case values to `cases`.
fn switch(instruction: Instruction, is_wide: bool, cases: &mut Vec<u64>) -> Result<Vec<Id>> {
    let mut labels = vec![instruction.get(1)?];
    for case in instruction.from(2).chunks(2 + usize::from(is_wide)) {
        let (high, low, label) = match *case {
            [low, label] if !is_wide => (0, low, label),
            [low, high, label] => (high, low, label),
            _ => refuse!("a case of an OpSwitch has no label"),
        };
        cases.push(u64::from(high) << 32 | u64::from(low));
        labels.push(label);
    }
    Ok(labels)
}

fn is_wide(ty: Id, words: &Words, index: &Index) -> bool {
    let definition = index.definitions.get(&ty).map(|&position| words.at(position));
    definition.is_some_and(|ty| ty.op == Op::TypeInt && matches!(ty.operands, [_, (33..), ..]))
}

fn is_debug_info(instruction: Instruction, index: &Index) -> Result<bool> {
    let set = index.string(instruction.get(2)?);
    let prefixes = ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo", "SPIRV.debug"];
    Ok(set.is_some_and(|set| prefixes.iter().any(|prefix| set.starts_with(prefix))))
}

fn is_terminator(op: Op) -> bool {
    (Op::Branch..=Op::Unreachable).contains(&op)
}

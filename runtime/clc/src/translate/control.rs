//! A function's body: the order of its blocks, and the branches and phis that join them.

use super::{Frame, Result, Translator, fault};
use crate::llvm::{Block, Function, Instruction, LocalId, Operand, Operation, Role};
use crate::writer::{Id, Line, Value};
use cacl_protocol::loop_marks;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::{cmp::Reverse, collections::BinaryHeap};

/// One of the SPIR-V specification's universal limits.
const MAX_SWITCH_CASES: usize = 16_383;

/// The phis of a function. An input is translated at the end of the block that it comes from, where
/// any cast of it belongs.
#[derive(Default)]
struct Phis<'m> {
    /// Each phi and its input, by the label of the block that the input comes from.
    waiting: FxHashMap<LocalId, Vec<(Value, &'m Operand)>>,
    input_counts: FxHashMap<Id, usize>,
    /// Each phi, its input, and the SPIR-V block that this comes from.
    translated: Vec<(Value, Value, Id)>,
}

impl<'m> Translator<'m> {
    pub(super) fn body(&mut self, function: &'m Function, parameters: &[Value]) -> Result<()> {
        self.frame = Frame { values: vec![None; function.local_count], ..Frame::default() };
        for (parameter, &value) in function.parameters.iter().zip(parameters) {
            if let Some((_, local)) = parameter.local {
                self.frame.values[local] = Some(value);
            }
        }
        let mut phis = self.find_phis(function)?;
        let (order, reachable_count) = block_order(function);
        for (position, index) in order.into_iter().enumerate() {
            self.frame.is_in_dead_code = position >= reachable_count;
            self.block(function, &function.blocks[index], &mut phis)?;
        }
        for (phi, input, block) in phis.translated {
            self.out.add_phi_input(phi, input, block);
        }
        self.mark_loops(function);
        Ok(())
    }

    fn mark_loops(&mut self, function: &Function) {
        let (mut jumped_back_to, mut marks) = (FxHashSet::default(), Vec::new());
        for block in function.blocks.iter().rev() {
            jumped_back_to.extend(successors(function, block));
            let mark = match block.role {
                Role::WhileBody if jumped_back_to.contains(&block.label) => loop_marks::START,
                Role::LoopStart => loop_marks::START,
                Role::LoopEnd => loop_marks::END,
                Role::Label => loop_marks::OUTSIDE,
                Role::WhileBody | Role::Other => continue,
            };
            marks.push((block.label, mark));
        }
        if marks.iter().any(|(_, mark)| *mark == loop_marks::START) {
            for (label, mark) in marks {
                let id = self.label(label);
                self.out.name(id, mark);
            }
        }
    }

    fn find_phis(&mut self, function: &'m Function) -> Result<Phis<'m>> {
        let mut phis = Phis::default();
        for Instruction { result, operation, .. } in &function.instructions {
            if let (&Some(result), Operation::Phi { ty, inputs }) = (result, operation) {
                let phi = Value { id: self.out.new_id(), ty: self.ty(*ty)? };
                self.frame.values[result] = Some(phi);
                // LLVM lists a block once for each of its edges, and SPIR-V just once.
                let mut sources = FxHashSet::default();
                for (input, source) in inputs.iter().filter(|(_, source)| sources.insert(*source)) {
                    phis.waiting.entry(*source).or_default().push((phi, input));
                }
                phis.input_counts.insert(phi.id, sources.len());
            }
        }
        Ok(phis)
    }

    fn block(&mut self, function: &'m Function, block: &Block, phis: &mut Phis<'m>) -> Result<()> {
        let label = self.label(block.label);
        self.out.begin_block(label);
        self.out.set_line(None);
        // The location that errors name. An instruction without one goes by the one before it.
        let mut location = None;
        let mut file = ("", 0);
        for index in block.instructions.clone() {
            let instruction = &function.instructions[index];
            if let Some(own) = instruction.location.and_then(|it| self.module.metadata.location(it))
            {
                if location.is_none() || file.0 != own.file {
                    file = (own.file, self.out.string(own.file));
                }
                self.out.set_line(Some(Line { file: file.1, line: own.line, column: own.column }));
                location = Some(own);
            }
            let is_last = index + 1 == block.instructions.end;
            let done = match is_last {
                true => self.leave(block, &instruction.operation, phis),
                false => self.instruction(instruction, phis),
            };
            done.map_err(|refusal| refusal.at(location))?;
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &'m Instruction, phis: &Phis) -> Result<()> {
        if let Operation::Phi { .. } = instruction.operation {
            if let Some(phi) = instruction.result.and_then(|result| self.frame.values[result]) {
                self.out.phi(phi, phis.input_counts[&phi.id]);
            }
            return Ok(());
        }
        let value = self.operation(&instruction.operation)?;
        if let Some(result) = instruction.result {
            self.frame.values[result] = Some(value).filter(|&value| value != Value::NONE);
        }
        Ok(())
    }

    fn label(&mut self, label: LocalId) -> Id {
        *self.frame.labels.entry(label).or_insert_with(|| self.out.new_id())
    }

    fn leave(&mut self, block: &Block, terminator: &Operation, phis: &mut Phis<'m>) -> Result<()> {
        let inputs = phis.waiting.remove(&block.label).unwrap_or_default();
        for &(phi, input) in &inputs {
            let input = self.operand_as(input, phi.ty)?;
            phis.translated.push((phi, input, self.out.current_block()));
        }
        let (op, operands) = match terminator {
            Operation::Jump(target) => (Op::Branch, vec![self.label(*target)]),
            Operation::Branch { condition, if_true, if_false } => {
                let condition = self.operand(condition)?;
                (
                    Op::BranchConditional,
                    vec![condition.id, self.label(*if_true), self.label(*if_false)],
                )
            }
            Operation::Switch { cases, .. }
                if cases.len() > MAX_SWITCH_CASES && !inputs.is_empty() =>
            {
                return fault("a switch with too many cases leads to a phi");
            }
            Operation::Switch { selector, default, cases } => {
                return self.switch(selector, *default, cases);
            }
            Operation::Return(Some(value)) => {
                let ty = self.ty(value.ty)?;
                (Op::ReturnValue, vec![self.operand_as(value, ty)?.id])
            }
            Operation::Return(None) => (Op::Return, vec![]),
            Operation::Unreachable => (Op::Unreachable, vec![]),
            Operation::Unreadable(why) => return fault(why),
            _ => return fault("a block has no terminator"),
        };
        self.out.effect(op, &operands);
        Ok(())
    }

    /// A switch with too many cases becomes several, each the default of the one before.
    fn switch(
        &mut self,
        selector: &Operand,
        default: LocalId,
        cases: &[(Operand, LocalId)],
    ) -> Result<()> {
        let mut value = self.operand(selector)?;
        // SPIR-V can't switch on a `bool`, as C++ does for an `enum class : bool`.
        if self.module.types.integer_bits(selector.ty) == Some(1) {
            value = self.resize(value, 1, 32, false)?;
        }
        let selector = value;
        let literal_words = match self.out.bits(selector.ty) {
            8..=32 => 1,
            64 => 2,
            bits => return fault(format!("a switch is on an integer of {bits} bits")),
        };
        let mut rest = cases;
        loop {
            let (now, later) = rest.split_at(rest.len().min(MAX_SWITCH_CASES));
            let otherwise = if later.is_empty() { self.label(default) } else { self.out.new_id() };
            let mut operands = vec![selector.id, otherwise];
            for (value, target) in now {
                let value = value.as_integer().unwrap_or_default();
                operands.extend(&[value as u32, (value >> 32) as u32][..literal_words]);
                operands.push(self.label(*target));
            }
            self.out.effect(Op::Switch, &operands);
            if later.is_empty() {
                return Ok(());
            }
            self.out.begin_block(otherwise);
            rest = later;
        }
    }

    /// Emits `if (condition) body`, for an instruction that takes more than one block.
    pub(super) fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let [inside, after] = [(); 2].map(|()| self.out.new_id());
        self.out.hidden_branch(condition, inside, after);
        self.out.begin_block(inside);
        body(self);
        self.out.effect(Op::Branch, &[after]);
        self.out.begin_block(after);
    }

    /// Emits a loop that runs at least once and carries one value. `body` gets the value, and
    /// returns the next one and whether to go round again. The result is the last value returned.
    pub(super) fn repeat(
        &mut self,
        first: Value,
        body: impl FnOnce(&mut Self, Value) -> (Value, Value),
    ) -> Value {
        let [inside, after, id] = [(); 3].map(|()| self.out.new_id());
        let (carried, before) = (Value { id, ty: first.ty }, self.out.current_block());
        self.out.effect(Op::Branch, &[inside]);
        self.out.begin_block(inside);
        self.out.phi(carried, 2);
        self.out.add_phi_input(carried, first, before);
        let (next, goes_on) = body(self, carried);
        let last = self.out.current_block();
        self.out.add_phi_input(carried, next, last);
        self.out.hidden_branch(goes_on, inside, after);
        self.out.begin_block(after);
        next
    }

    /// Emits `for (index = 0; index < count; index++) body`.
    pub(super) fn count_up(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.out.null(count.ty);
        let run = |this: &mut Self| {
            this.repeat(zero, |this, index| {
                body(this, index);
                let next = this.out.binary_with(Op::IAdd, index, 1);
                (next, this.out.test(Op::ULessThan, &[next, count]))
            });
        };
        match self.out.as_constant(count) {
            Some(0) => {}
            Some(_) => run(self),
            None => {
                let has_any = self.out.test_with(Op::INotEqual, count, 0);
                self.when(has_any, run);
            }
        }
    }
}

fn successors(function: &Function, block: &Block) -> Vec<LocalId> {
    let last = function.instructions[block.instructions.clone()].last();
    last.map(|it| it.operation.successors()).unwrap_or_default()
}

/// The blocks in the order to write them, and how many of them can be reached; those come first.
///
/// SPIR-V wants each block after its dominators, which holds if each comes after one of its
/// predecessors. Otherwise the order is clang's, in which coverage numbers a line's branches.
fn block_order(function: &Function) -> (Vec<usize>, usize) {
    let blocks = &function.blocks;
    let indices: FxHashMap<LocalId, usize> = blocks.iter().map(|it| it.label).zip(0..).collect();
    let mut is_seen = vec![false; blocks.len()];
    let (mut order, mut ready) = (Vec::new(), BinaryHeap::from([Reverse(0)]));
    while let Some(Reverse(index)) = ready.pop() {
        if !std::mem::replace(&mut is_seen[index], true) {
            order.push(index);
            let successors = successors(function, &blocks[index]);
            ready.extend(successors.iter().filter_map(|it| indices.get(it).copied()).map(Reverse));
        }
    }
    let reachable_count = order.len();
    order.extend((0..blocks.len()).filter(|&index| !is_seen[index]));
    (order, reachable_count)
}

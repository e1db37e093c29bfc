//! Control flow: inlines calls, and joins blocks by branches, switches and phis.

use super::{Translator, Val, blame};
use crate::ir::{self, Access, Action, Query, SiteData, Space, Storage, operands};
use crate::spirv::read::{Block, Function, Instruction, Line, Step};
use crate::spirv::scalar::{Num, Nums, Scalar};
use crate::spirv::{Id, Result, link::Symbol};
use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute::ByVal, Op};
use std::{mem, sync::Arc};

/// A switch with no more cases than this tests them in turn. A larger one is a binary search.
const LINEAR_CASES: usize = 3;

/// One inlined copy of a function.
struct Frame<'c> {
    function: &'c Function,
    name: Arc<str>,
    blocks: Vec<ir::Block>,
    /// A private variable for each scalar of each phi. Predecessors store to it, and `mem2reg`
    /// makes it a phi again.
    phis: FxHashMap<Id, Slots<'c>>,
    /// Each block that returns, and the value that it returns.
    returns: Vec<(ir::Block, Nums<'c>)>,
}

/// Private objects that carry scalars from one block to another: the address and the type of each.
pub(super) type Slots<'c> = Vec<(Num<'c>, Scalar)>;

impl<'c> Translator<'c> {
    pub(super) fn add_block(&self) -> ir::Block {
        self.nums.builder().function.add_block()
    }

    pub(super) fn enter(&self, block: ir::Block) {
        self.nums.builder().block = block;
    }

    pub(super) fn jump(&self, target: ir::Block) {
        self.nums.builder().jump(target);
    }

    pub(super) fn branch(&self, test: Num, if_true: ir::Block, if_false: ir::Block) {
        let test = test.expect(Scalar::Bool).value;
        self.nums.builder().branch(test, if_true, if_false);
    }

    pub(super) fn slots(&self, types: impl Iterator<Item = Scalar>) -> Slots<'c> {
        let slot = |ty: Scalar| {
            let size = ty.register().bytes();
            let object = self.add_object(Arc::default(), Storage::Private(size, size));
            (self.address(object), ty)
        };
        types.map(slot).collect()
    }

    pub(super) fn fill_slots(&self, slots: &Slots<'c>, parts: &[Num<'c>]) {
        self.nums.require(slots.len() == parts.len());
        for (&(address, ty), part) in slots.iter().zip(parts) {
            let store = operands::Access::store(address.value, part.expect(ty).value);
            self.nums.effect_with(Action::Store(slot_access(ty)), store);
        }
    }

    pub(super) fn read_slots(&self, slots: &Slots<'c>) -> Nums<'c> {
        let read = |&(address, ty): &(Num, Scalar)| {
            self.nums.emit_with(
                Action::Load(slot_access(ty)),
                operands::Access::load(address.value),
                ty,
            )
        };
        slots.iter().map(read).collect()
    }

    /// Emits a function's body at the current block. The current block is then the one after its
    /// return.
    pub(super) fn inline(
        &mut self,
        callee: Symbol,
        name: Arc<str>,
        arguments: Vec<Nums<'c>>,
        copies: bool,
    ) -> Result<Nums<'c>> {
        let (callee, function) = self.linker.function(callee)?;
        let caller = (mem::replace(&mut self.unit, callee.unit), mem::take(&mut self.locals));
        let bound = self.bind(function, arguments, copies);
        bound.map_err(|error| crate::BuildError(format!("the call of `{name}`: {}", error.0)))?;
        self.mark_entry(function, &name)?;
        let mut frame = Frame {
            function,
            name,
            blocks: vec![ir::Block::default(); function.blocks.len()],
            phis: FxHashMap::default(),
            returns: Vec::new(),
        };
        for &block in &function.order {
            frame.blocks[block] = self.add_block();
        }
        self.jump(frame.blocks[0]);
        for &block in &function.order {
            self.enter(frame.blocks[block]);
            self.block(&mut frame, &function.blocks[block])?;
        }
        let result = self.join_returns(frame)?;
        self.mark_return();
        (self.unit, self.locals) = caller;
        Ok(result)
    }

    /// Gives the parameters their values. With `copies`, a by-value argument points to the caller's
    /// memory, and the callee gets a copy.
    fn bind(&mut self, function: &Function, arguments: Vec<Nums<'c>>, copies: bool) -> Result<()> {
        if arguments.len() != function.params.len() {
            refuse!("it takes {} arguments, not {}", function.params.len(), arguments.len());
        }
        for (&(ty, id), parts) in function.params.iter().zip(arguments) {
            let ty = self.ty(ty)?;
            let mut value = self.typed(ty, parts)?;
            if copies && self.index().decorations.has_attribute(id, ByVal) {
                let copy = self.copy_by_value(id, &value)?;
                value.parts[0] = copy;
            }
            self.define(id, value)?;
        }
        Ok(())
    }

    fn join_returns(&mut self, mut frame: Frame<'c>) -> Result<Nums<'c>> {
        if frame.returns.len() == 1
            && let Some((block, parts)) = frame.returns.pop()
        {
            self.enter(block);
            return Ok(parts);
        }
        let ty = self.ty(frame.function.result_type)?;
        let slots = self.slots(ty.fields()?.iter().map(|field| field.scalar));
        let after = self.add_block();
        for (block, parts) in &frame.returns {
            self.enter(*block);
            self.fill_slots(&slots, parts);
            self.jump(after);
        }
        self.enter(after);
        self.nums.check()?;
        Ok(self.read_slots(&slots))
    }

    fn start_site(&self, frame: &Frame, step: Step, op: Op) -> ir::Site {
        let mut site = SiteData {
            function: frame.name.clone(),
            caller: self.caller,
            opcode: Some(op),
            word: step.position,
            ..SiteData::default()
        };
        if let Some(Line { file, line, column }) = self.index().line(step) {
            (site.file, site.line, site.column) = (Some(file), line, column);
        }
        let mut builder = self.nums.builder();
        builder.start_site(site);
        builder.site
    }

    fn block(&mut self, frame: &mut Frame<'c>, block: &'c Block) -> Result<()> {
        self.update = None;
        self.mark_block(block);
        let first = self.nums.builder().function.insts.len();
        for counter in self.linker.coverage.of(self.symbol(block.label)).lines {
            self.nums.effect(Action::Count(counter), &[]);
        }
        self.start_meter();
        for (index, &step) in block.steps.iter().enumerate() {
            let instruction = self.index().words.at(step.position);
            let site = self.start_site(frame, step, instruction.op);
            self.mark_step(step, instruction);
            let done = match instruction.op {
                Op::FunctionCall => {
                    self.call(instruction, site)?;
                    self.start_meter();
                    continue;
                }
                Op::Phi => self.phi(frame, instruction),
                _ if index + 1 == block.steps.len() => {
                    self.keep_in_loops(frame, block, first);
                    self.leave(frame, block, instruction)
                }
                _ => self.instruction(instruction),
            };
            self.at_site(site, done)?;
            self.meter(instruction);
        }
        Ok(())
    }

    /// If a block on the way out of a loop has a barrier or a collective, gives it a branch back to
    /// the header that is never taken. It then runs once for each iteration, as the source says.
    /// The block's instructions start at `first`.
    fn keep_in_loops(&self, frame: &Frame, block: &Block, first: usize) {
        let is_collective = |inst: &ir::Inst| inst.action.scope().is_some();
        if block.exited_loops.is_empty()
            || !self.nums.builder().function.insts[first..].iter().any(is_collective)
        {
            return;
        }
        for &header in block.exited_loops.iter().rev() {
            let (zero, next) = (self.query(Query::OpaqueZero), self.add_block());
            self.branch(zero.eq(zero.like(0)), next, frame.blocks[header]);
            self.enter(next);
        }
    }

    fn at_site<T>(&self, site: ir::Site, result: Result<T>) -> Result<T> {
        result.map_err(|error| blame(&self.nums.builder().function[site], error))
    }

    fn call(&mut self, instruction: Instruction<'c>, site: ir::Site) -> Result<()> {
        let callee = self.symbol(instruction.get(2)?);
        let parts = if let Some(import) = self.linker.import(callee) {
            let parts = self.operation(instruction).and_then(|call| self.import(import, &call));
            self.at_site(site, parts)?
        } else {
            let arguments = instruction.from(3).iter();
            let arguments = arguments.map(|&id| Ok(self.value(id)?.parts)).collect();
            let arguments = self.at_site(site, arguments)?;
            let name = self.linker.name(callee);
            // The wrapper that a compiler puts around a kernel is no call in the source.
            let is_wrapper =
                self.caller.is_none() && self.nums.builder().function[site].function == name;
            let outer = mem::replace(&mut self.caller, Some(site).filter(|_| !is_wrapper));
            let parts = self.deeper("calls", |this| this.inline(callee, name, arguments, true))?;
            self.caller = outer;
            parts
        };
        self.update = None;
        let defined = self.define_result(instruction, parts);
        self.at_site(site, defined)
    }

    fn define_result(&mut self, instruction: Instruction<'c>, parts: Nums<'c>) -> Result<()> {
        let operation = self.operation(instruction)?;
        let value = self.typed(operation.ty, parts)?;
        self.define(operation.id, value)
    }

    fn phi(&mut self, frame: &Frame<'c>, instruction: Instruction<'c>) -> Result<()> {
        let Some(slots) = frame.phis.get(&instruction.get(1)?) else {
            refuse!("it has no value from a block that comes before it");
        };
        self.define_result(instruction, self.read_slots(slots))
    }

    fn leave(&mut self, frame: &mut Frame<'c>, block: &Block, exit: Instruction<'c>) -> Result<()> {
        // Every phi is read as its block starts, so these stores can't disturb one another.
        for &(phi, input) in &block.phi_inputs {
            let Val { parts, .. } = self.value(input)?;
            let types = parts.iter().map(|part| part.ty);
            let slots = frame.phis.entry(phi).or_insert_with(|| self.slots(types));
            self.fill_slots(slots, &parts);
        }
        let targets = self.targets(frame, block);
        self.charge(targets.len())?;
        match exit.op {
            Op::Branch => self.jump(targets[0]),
            Op::BranchConditional => {
                let test = self.scalar(exit, 0)?;
                self.branch(test, targets[0], targets[1]);
            }
            Op::Switch => {
                let selector = self.scalar(exit, 0)?.to_bits();
                let values = block.cases.iter().map(|case| case & selector.ty.ones());
                let mut cases: Vec<_> = values.zip(targets[1..].iter().copied()).collect();
                cases.sort_by_key(|case| case.0);
                self.switch(selector, &cases, targets[0]);
            }
            Op::Return | Op::ReturnValue => {
                let parts = if exit.op == Op::Return { Nums::new() } else { self.parts(exit, 0)? };
                let ty = self.ty(frame.function.result_type)?;
                let value = self.typed(ty, parts)?;
                frame.returns.push((self.nums.builder().block, value.parts));
            }
            Op::Unreachable => {}
            _ => return super::unsupported(),
        }
        self.nums.check()
    }

    /// The blocks to branch to. With coverage on, each is a new block that counts the outcome and
    /// then goes to the successor.
    fn targets(&self, frame: &Frame, block: &Block) -> Vec<ir::Block> {
        let mut targets: Vec<_> = block.successors.iter().map(|&next| frame.blocks[next]).collect();
        let counters = self.linker.coverage.of(self.symbol(block.label)).outcomes;
        let here = self.nums.builder().block;
        for (target, counter) in targets.iter_mut().zip(counters) {
            let edge = self.add_block();
            self.enter(edge);
            self.nums.effect(Action::Count(counter), &[]);
            self.jump(mem::replace(target, edge));
        }
        self.enter(here);
        targets
    }

    fn switch(&self, selector: Num, cases: &[(u64, ir::Block)], default: ir::Block) {
        if cases.len() <= LINEAR_CASES {
            for &(value, target) in cases {
                let next = self.add_block();
                self.branch(selector.eq(selector.like(value)), target, next);
                self.enter(next);
            }
            return self.jump(default);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        let blocks = [self.add_block(), self.add_block()];
        self.branch(selector.lt(selector.like(high[0].0)), blocks[0], blocks[1]);
        for (block, half) in blocks.into_iter().zip([low, high]) {
            self.enter(block);
            self.switch(selector, half, default);
        }
    }

    /// Emits `for (i = start; i < end; i += step) body(i)`.
    pub(super) fn repeat(
        &mut self,
        [start, end, step]: [Num<'c>; 3],
        body: impl FnOnce(&mut Self, Num<'c>),
    ) {
        let slots = self.slots([start.ty].into_iter());
        let [test, inside, after] = [(); 3].map(|()| self.add_block());
        self.fill_slots(&slots, &[start]);
        self.jump(test);
        self.enter(test);
        let index = self.read_slots(&slots)[0];
        self.branch(index.lt(end), inside, after);
        self.enter(inside);
        body(self, index);
        self.fill_slots(&slots, &[index + step]);
        self.jump(test);
        self.enter(after);
    }
}

fn slot_access(ty: Scalar) -> Access {
    Access {
        bytes: ty.register().bytes() as u8,
        space: Space::Private,
        is_raw: true,
        ..Access::default()
    }
}

//! Writes the scalar form of a loop, which `code/scalar.rs` describes.

use super::Emitter;
use super::blocks::comparison_of;
use crate::analyse::LoopId;
use crate::code::{
    Comparison, Copies, Indexing, MemoryStep, Reg, Step, Target, Twin, VIEW_BYTES, ViewOf,
};
use crate::code::{ScalarAccess, ScalarBranch, ScalarLoop, ScalarStep};
use crate::ir::{Action, Block, Exit, MemoryOp, Op, QUAD, Space, Transfer, Value, Width, operands};
use crate::lower::{Lowered, held_values};
use cacl_builtins::lanes::Operands;
use rustc_hash::{FxHashMap, FxHashSet};

/// Larger or deeper loops get no scalar form, because each loop of a nest has a copy of those in it.
const MAX_INSTRUCTIONS: usize = 2000;
const MAX_DEPTH: usize = 3;

struct Writer<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    lowered: &'a Lowered,
    id: LoopId,
    code: ScalarLoop,
    twins: FxHashMap<Reg, u32>,
    written: FxHashSet<Reg>,
    /// A register that is always zero.
    zero: u32,
    /// The first step of each block that has been written.
    starts: FxHashMap<Block, u32>,
    /// The branches, with a side of each, that lead to a block's first step.
    jumps: Vec<(usize, usize, Block)>,
    /// Only steps from this one on may become part of a branch, because nothing jumps between them.
    straight_from: usize,
}

impl Emitter<'_> {
    pub(super) fn scalar_loop(&mut self, id: LoopId) -> Option<Box<ScalarLoop>> {
        let lowered = self.lowered;
        let Lowered { function, loops, tables, .. } = lowered;
        let (this, blocks, variant) = (&loops.all[id], loops.blocks(id), tables.variant);
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts);
        let is_shallow = |&block: &Block| loops.around(block).take(MAX_DEPTH).any(|it| it == id);
        let is_plain = |&value: &Value| match function[value].action {
            Action::Memory(op) => !op.access.is_volatile || op.transfer.is_atomic(),
            Action::Op(_) | Action::Math(_) | Action::Phi | Action::Part(_) => true,
            action => matches!(action, Action::Pattern(_) | Action::Signs),
        };
        let suits = variant.is_optimised
            && !(variant.observes_accesses || variant.observes_loops || variant.has_shadows)
            && !self.spin_latches.contains_key(&this.latch)
            && blocks.iter().all(is_shallow)
            && insts().nth(MAX_INSTRUCTIONS).is_none()
            && insts().all(is_plain);
        if !suits {
            return None;
        }
        let code = ScalarLoop {
            steps: Vec::new(),
            top: 0,
            held: Vec::new(),
            links: Vec::new(),
            imports: Vec::new(),
            exports: Vec::new(),
            tests: Vec::new(),
            saved: Vec::new(),
            views: Vec::new(),
            communicates: communicates(insts().map(|&value| function[value].action)),
        };
        let writer = Writer {
            zero: self.reserve(8, 8),
            emitter: self,
            lowered,
            id,
            code,
            twins: FxHashMap::default(),
            written: FxHashSet::default(),
            starts: FxHashMap::default(),
            jumps: Vec::new(),
            straight_from: 0,
        };
        Some(Box::new(writer.write()))
    }
}

/// Whether some memory that work-items share is both read and written.
fn communicates(actions: impl Iterator<Item = Action>) -> bool {
    let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
    for action in actions {
        if let Action::Memory(MemoryOp { transfer, access, .. }) = action
            && access.space != Space::Private
        {
            if transfer == Transfer::Load { &mut read } else { &mut written }.insert(access.object);
        }
    }
    let may_overlap = |a: &FxHashSet<_>, b: &FxHashSet<_>| a.contains(&None) && !b.is_empty();
    !read.is_disjoint(&written) || may_overlap(&read, &written) || may_overlap(&written, &read)
}

fn innermost_top(steps: &[ScalarStep]) -> usize {
    let jumps = steps.iter().enumerate().flat_map(|(from, step)| {
        let targets = if let ScalarStep::Branch(branch) = step { &branch.targets[..] } else { &[] };
        targets.iter().filter_map(move |&to| Some((from.checked_sub(to as usize)?, to as usize)))
    });
    jumps.min().map_or(0, |(_, to)| to)
}

impl<'a> Writer<'_, 'a> {
    fn write(mut self) -> ScalarLoop {
        let Lowered { function, loops, .. } = self.lowered;
        let (&latch, others) = loops.blocks(self.id).split_last().expect("a loop has a latch");
        // The latch comes first, and once more at the end, where the last block runs on into it.
        let order: Vec<Block> =
            [latch].into_iter().chain(others.iter().copied()).chain([latch]).collect();
        for (place, &block) in order.iter().enumerate() {
            self.starts.insert(block, self.code.steps.len() as u32);
            let is_run_into = place > 0
                && function[block].preds == [order[place - 1]]
                && self.runs_on(order[place - 1], block);
            if !is_run_into {
                self.straight_from = self.code.steps.len();
            }
            self.block(block, order.get(place + 1).copied());
        }
        for (step, side, block) in std::mem::take(&mut self.jumps) {
            self.aim(step, side, self.starts[&block]);
        }
        self.code.top = innermost_top(&self.code.steps);
        self.code.held = held_values::find(&self.code.steps);
        let mut written: Vec<Reg> = self.written.into_iter().collect();
        written.sort_unstable_by_key(|register| register.offset);
        for register in written {
            match self.twins.get(&register) {
                Some(&scalar) => self.code.exports.push(Twin { varying: register, scalar }),
                None => self.code.saved.push([register.offset, self.emitter.reserve(8, 8)]),
            }
        }
        self.code
    }

    fn runs_on(&self, from: Block, to: Block) -> bool {
        self.lowered.function[from].exit == Exit::Jump(to)
    }

    /// The uniform register that stands for this one.
    fn twin(&mut self, register: Reg, is_test: bool) -> u32 {
        if register.is_uniform() {
            return register.offset;
        }
        *self.twins.entry(register).or_insert_with(|| {
            let twin = Twin { varying: register, scalar: self.emitter.reserve(8, 8) };
            if is_test { &mut self.code.tests } else { &mut self.code.imports }.push(twin);
            twin.scalar
        })
    }

    fn input(&mut self, value: Value) -> u32 {
        let is_test = self.lowered.function[value].action == Action::Signs;
        self.twin(self.emitter.input(value), is_test)
    }

    fn output(&mut self, register: Reg) -> u32 {
        self.written.insert(register);
        self.twin(register, false)
    }

    fn operands(&mut self, value: Value) -> Operands {
        let mut inputs = [self.zero; 3];
        for (input, &arg) in inputs.iter_mut().zip(&self.lowered.function[value].args) {
            *input = self.input(arg);
        }
        Operands { out: self.output(self.emitter.input(value)), inputs }
    }

    /// The comparison that ends the block, if only its branch uses it, and the instructions before it.
    fn split_test(&self, block: Block) -> (Option<Value>, &'a [Value]) {
        let function = &self.lowered.function;
        let (mut test, mut insts) = (function[block].exit.test(), &function[block].insts[..]);
        while let Some((&last, before)) = insts.split_last()
            && Some(last) == test
            && self.emitter.uses[last.index()] == 1
        {
            match function[last].action {
                Action::Signs => (test, insts) = (Some(function[last].operand()), before),
                Action::Op(op) if comparison_of(op, |_| 0).is_some() => return (test, before),
                _ => break,
            }
        }
        (None, &function[block].insts)
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let function = &self.lowered.function;
        for &value in self.split_test(block).1 {
            let step = match function[value].action {
                Action::Op(op) => ScalarStep::Op(op, self.operands(value)),
                Action::Math(math) => ScalarStep::Math(math, self.operands(value)),
                Action::Signs => {
                    let inputs = [self.input(function[value].operand()); 3];
                    ScalarStep::Op(Op::Copy32, Operands { out: self.input(value), inputs })
                }
                Action::Memory(op) => self.access(value, op),
                _ => continue,
            };
            self.code.steps.push(step);
        }
        match function[block].exit {
            Exit::Return => unreachable!("a block that returns is in no loop"),
            Exit::Branch(..) => self.branch(block),
            Exit::Jump(target) => {
                self.moves(block, target);
                let (test, insts) = self.split_test(target);
                // Loop rotation: a header that only tests is repeated here.
                let only_tests =
                    test.is_some() && insts.iter().all(|&it| function[it].action == Action::Phi);
                if only_tests && self.is_inside(target) {
                    self.branch(target);
                } else if next != Some(target) {
                    self.jump(block, target);
                }
            }
        }
    }

    /// Gives the branch's index.
    fn push_branch(&mut self, block: Block, comparison: Comparison) -> usize {
        let steps = &mut self.code.steps;
        let is_straight = steps.len() > self.straight_from;
        let sum = match steps
            .pop_if(|last| is_straight && matches!(last, ScalarStep::Op(Op::Add32, _)))
        {
            Some(ScalarStep::Op(_, operands)) => Some(operands),
            _ => None,
        };
        let block = self.lowered.loops.position(block) as u32;
        steps.push(ScalarStep::Branch(ScalarBranch { sum, comparison, targets: [0; 2], block }));
        steps.len() - 1
    }

    fn aim(&mut self, branch: usize, side: usize, target: u32) {
        if let ScalarStep::Branch(branch) = &mut self.code.steps[branch] {
            branch.targets[side] = target;
        }
    }

    fn is_inside(&self, block: Block) -> bool {
        self.lowered.loops.contains(self.id, block)
    }

    fn jump(&mut self, from: Block, to: Block) {
        if !self.is_inside(to) {
            return self.code.steps.push(ScalarStep::Leave(self.lowered.loops.position(to) as u32));
        }
        let (always, _) = comparison_of(Op::Eq32, |_| self.zero).expect("this is a comparison");
        let branch = self.push_branch(from, always);
        self.jumps.push((branch, 0, to));
    }

    fn branch(&mut self, block: Block) {
        let function = &self.lowered.function;
        let Exit::Branch(test, targets, _) = function[block].exit else { return };
        let compared = match self.split_test(block).0.map(|test| &function[test]) {
            Some(test) if let Action::Op(op) = test.action => {
                comparison_of(op, |side| self.input(test.args[side]))
            }
            // True is negative.
            _ => comparison_of(
                Op::SLt32,
                |side| if side == 0 { self.input(test) } else { self.zero },
            ),
        };
        let (comparison, is_negated) = compared.expect("both are comparisons");
        let branch = self.push_branch(block, comparison);
        for (edge, target) in targets.into_iter().enumerate() {
            let (side, start) = (edge ^ usize::from(is_negated), self.code.steps.len());
            self.straight_from = start;
            self.moves(block, target);
            if self.code.steps.len() == start && self.is_inside(target) {
                self.jumps.push((branch, side, target));
            } else {
                self.jump(block, target);
                self.aim(branch, side, start as u32);
            }
        }
    }

    fn moves(&mut self, from: Block, to: Block) {
        let function = &self.lowered.function;
        let mut sources = FxHashMap::default();
        for phi in function.phis(to) {
            let arg = function[phi].args[function.pred_index(to, from)];
            let offsets = [self.output(self.emitter.input(phi)), self.input(arg)];
            let [target, source] = offsets.map(|offset| Reg { offset, stride: 0 });
            sources.extend((target != source).then_some((target, source)));
        }
        self.emitter.parallel_copy(sources, false);
        for step in std::mem::take(&mut self.emitter.steps) {
            if let Step::Lanes(_, operands) = step {
                self.code.steps.push(ScalarStep::Op(Op::Copy64, operands));
            }
        }
    }

    fn access(&mut self, value: Value, op: MemoryOp) -> ScalarStep {
        let function = &self.lowered.function;
        let given: operands::Memory = function[value].operands();
        let uniform = |offset| Reg { offset, stride: 0 };
        let [base, addend, index, origin, comparand, values @ ..] = [
            given.base,
            given.addend,
            given.index,
            given.origin,
            given.comparand,
            given.value,
            given.second,
            given.third,
            given.fourth,
        ]
        .map(|operand| uniform(if operand.is_present() { self.input(operand) } else { self.zero }));
        let outputs = self.emitter.outputs(value).map(|it| Some(uniform(self.output(it?))));
        let object = op.access.object.and_then(|object| self.emitter.object_number(object));
        let is_index_wide = function[given.index].width == Width::W64;
        let step = Box::new(MemoryStep {
            op,
            writes: op.transfer.writes(),
            last_field: 0,
            site: function[value].site,
            target: object.map_or(Target::Origin(origin), Target::Object),
            indexing: Indexing::new(op, [base.offset, addend.offset], is_index_wide),
            index,
            pattern: None,
            values,
            comparand,
            outputs,
            shadow: Reg::default(),
            shadow_output: None,
            discard: Reg::default(),
            ahead: None,
            trail: 0,
        });
        let moved = if step.writes { Some(values[0]) } else { outputs[0] };
        let is_plain = !op.transfer.is_atomic() && op.access.bytes != QUAD;
        let (true, Some(object), Some(moved)) = (is_plain, object, moved) else {
            return ScalarStep::Memory(step);
        };
        let copies = self.lowered.tables.objects[object as usize].copies;
        let is_zero = |value| function.as_constant(value) == Some(0);
        let is_array = is_zero(given.base)
            && !is_index_wide
            && op.scale == u32::from(op.access.bytes)
            && !matches!(copies, Copies::Interleaved(_));
        let simple_index = [(addend, given.index), (index, given.addend)]
            .into_iter()
            .find_map(|(term, other)| (is_array && is_zero(other)).then_some(term.offset));
        let (writes, bytes, after) = (step.writes, op.access.bytes, step.indexing.after);
        let view = self.view(ViewOf { place: 0, object, writes, bytes, after });
        ScalarStep::Access(ScalarAccess { view, value: moved.offset, simple_index, step })
    }

    /// The place of a view that is like this one in all else.
    fn view(&mut self, wanted: ViewOf) -> u32 {
        let known = self.code.views.iter().find(|&&view| ViewOf { place: 0, ..view } == wanted);
        known.map(|view| view.place).unwrap_or_else(|| {
            let place = self.emitter.reserve(VIEW_BYTES, 8);
            self.code.views.push(ViewOf { place, ..wanted });
            place
        })
    }
}

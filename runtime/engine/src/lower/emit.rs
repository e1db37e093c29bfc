//! Writes the steps for a given number of lanes.

use super::lifetimes::leaves_divergently;
use super::registers::Class;
use super::{Copies, Lowered};
use crate::execute::code::{
    self, Call, Code, Comparison, Edge, Factor, MemoryStep, PatternStep, ProductsStep, Reg, Step,
};
use crate::execute::{self, AHEAD_HEADER, COLUMNS, PATTERN_HEADER};
use crate::ir::{Action, Block, Exit, MemoryOp, Op, Transfer, Value, Width};
use cacl_builtins::lanes::{LaneFn, Operands, Simd};
use rustc_hash::{FxHashMap, FxHashSet};

/// Keeps registers from lying a power of two apart, where they would share cache sets.
const PADDING: usize = 64;
/// Wide registers for broadcast operands, for results that nothing reads, and for swapping.
const SCRATCH: u32 = 7;

/// Loads that may have a buffer to read ahead into.
const MAX_READ_AHEAD: usize = 16;

struct Emitter<'a> {
    lowered: &'a Lowered,
    simd: Simd,
    /// Where each class starts in the file, and how far apart its registers are.
    classes: [(usize, usize); 4],
    parts: FxHashMap<Value, [Option<Reg>; 4]>,
    homes: Vec<Block>,
    uses: Vec<u32>,
    spin_latches: FxHashSet<Block>,
    /// Those of the block or edge being written.
    steps: Vec<Step>,
    lanes: usize,
    file_size: usize,
    buffers_left: usize,
}

pub fn emit(lowered: &Lowered, lanes: usize, simd: Simd) -> Code {
    let Lowered {
        function,
        loops,
        registers,
        ..
    } = lowered;
    let strides = [
        8,
        4 * lanes + PADDING,
        8 * lanes + PADDING,
        4 * lanes + PATTERN_HEADER,
    ];
    let mut file_size = 0;
    let classes = std::array::from_fn(|class| {
        let start = file_size;
        let count = registers.counts[class] + [1, 0, SCRATCH, 1][class];
        file_size = (start + strides[class] * count as usize).next_multiple_of(64);
        (start, strides[class])
    });
    let mut emitter = Emitter {
        lowered,
        simd,
        classes,
        parts: FxHashMap::default(),
        homes: function.homes(),
        uses: function.use_counts(),
        spin_latches: spin_latches(lowered),
        steps: Vec::new(),
        lanes,
        file_size,
        buffers_left: MAX_READ_AHEAD,
    };
    for value in function.placed() {
        if let Action::Part(index) = function[value].action {
            let register = emitter.register(value);
            emitter.parts.entry(function[value].args[0]).or_default()[usize::from(index)] =
                register;
        }
    }
    let mut blocks: Vec<code::Block> = loops
        .order
        .iter()
        .map(|&block| emitter.block(block))
        .collect();
    // No lanes wait at a header, so a latch can make the header's test itself.
    for each in &loops.all {
        let [header, latch] = [each.span.start, each.span.end - 1];
        if let (true, code::Exit::Jump(_)) = (blocks[header].steps.is_empty(), &blocks[latch].exit)
        {
            blocks[latch].exit = blocks[header].exit.clone();
        }
    }
    let leaves = function
        .insts
        .iter()
        .enumerate()
        .filter(|(_, inst)| inst.action.is_leaf());
    let leaves = leaves
        .filter_map(|(index, inst)| Some((inst.action, emitter.register(Value(index as u32))?)));
    Code {
        leaves: leaves.collect(),
        spare_pattern: emitter.spare(Class::Pattern, 0).offset,
        blocks,
        file_size: emitter.file_size,
        lanes,
    }
}

/// The latches of the loops that look at an atomic, in a kernel whose lanes need not stay together.
fn spin_latches(
    Lowered {
        function,
        loops,
        registers,
        ..
    }: &Lowered,
) -> FxHashSet<Block> {
    let mut latches = FxHashSet::default();
    for &block in &loops.order {
        for &value in &function[block].insts {
            match function[value].action {
                Action::Barrier { .. } | Action::Collective(..) => return FxHashSet::default(),
                Action::Memory(memory)
                    if memory.is_atomic() && registers.assigned[value.index()].is_some() =>
                {
                    latches.extend(loops.around(block).map(|id| loops.all[id].latch));
                }
                _ => {}
            }
        }
    }
    latches
}

impl Emitter<'_> {
    fn locate(&self, class: Class, number: u32) -> Reg {
        let (start, stride) = self.classes[class as usize];
        Reg {
            offset: (start + stride * number as usize) as u32,
            stride: [0, 4, 8, 4][class as usize],
        }
    }

    fn register(&self, value: Value) -> Option<Reg> {
        self.lowered.registers.assigned[value.index()]
            .map(|(class, number)| self.locate(class, number))
    }

    fn input(&self, value: Value) -> Reg {
        self.register(value)
            .expect("a value that is read has a register")
    }

    fn spare(&self, class: Class, number: u32) -> Reg {
        self.locate(
            class,
            self.lowered.registers.counts[class as usize] + number,
        )
    }

    fn scratch(&self, number: usize, width: Width) -> Reg {
        Reg {
            stride: width.bytes() as u32,
            ..self.spare(Class::Wide, number as u32)
        }
    }

    /// The value on lanes, broadcast to the scratch register of that number if it is uniform.
    fn on_lanes(&mut self, value: Value, number: usize) -> Reg {
        let register = self.input(value);
        if !register.is_uniform() {
            return register;
        }
        let scratch = self.scratch(number, self.lowered.function[value].width);
        self.copy(scratch, register, false);
        scratch
    }

    fn outputs(&self, value: Value) -> [Option<Reg>; 4] {
        self.parts
            .get(&value)
            .copied()
            .unwrap_or([self.register(value), None, None, None])
    }

    fn block(&mut self, block: Block) -> code::Block {
        let function = &self.lowered.function;
        let comparison = self.comparison(block);
        let count = function[block].insts.len() - usize::from(comparison.is_some());
        function[block].insts[..count]
            .iter()
            .for_each(|&value| self.instruction(value));
        let mut steps = std::mem::take(&mut self.steps);
        let exit = match function[block].exit {
            Exit::Return => code::Exit::Return,
            Exit::Jump(target) => {
                let edge = self.edge(block, target);
                steps.extend(edge.copies);
                if self.spin_latches.contains(&block) {
                    code::Exit::Retry(edge.target)
                } else {
                    code::Exit::Jump(edge.target)
                }
            }
            Exit::Branch(test, targets, _) => {
                let edges = targets.map(|target| self.edge(block, target));
                match comparison {
                    Some((comparison, is_negated)) => {
                        let [yes, no] = edges.map(|edge| edge.target);
                        code::Exit::Compare(
                            comparison,
                            if is_negated { [no, yes] } else { [yes, no] },
                        )
                    }
                    None => code::Exit::Branch(self.input(test), edges.into()),
                }
            }
        };
        code::Block { steps, exit }
    }

    /// The block's last instruction, if its branch can do that itself, and whether it is negated.
    fn comparison(&mut self, block: Block) -> Option<(Comparison, bool)> {
        use Op::*;
        let function = &self.lowered.function;
        let Exit::Branch(test, targets, _) = function[block].exit else {
            return None;
        };
        let Action::Op(op) = function[test].action else {
            return None;
        };
        let is_own = function[block].insts.last() == Some(&test) && self.uses[test.index()] == 1;
        if !is_own
            || !self.input(test).is_uniform()
            || targets
                .iter()
                .any(|&to| !self.edge(block, to).copies.is_empty())
        {
            return None;
        }
        let (passes_if_less, passes_if_equal) = match op {
            Eq32 | Eq64 | Ne32 | Ne64 => (false, true),
            ULt32 | ULt64 | SLt32 | SLt64 => (true, false),
            ULe32 | ULe64 | SLe32 | SLe64 => (true, true),
            _ => return None,
        };
        let sign = if matches!(op, SLt32 | SLt64 | SLe32 | SLe64) {
            op.inputs()[0].ones() / 2 + 1
        } else {
            0
        };
        let inputs = [0, 1].map(|side| self.input(function[test].args[side]).offset);
        Some((
            Comparison {
                inputs,
                sign,
                passes_if_less,
                passes_if_equal,
            },
            matches!(op, Ne32 | Ne64),
        ))
    }

    fn instruction(&mut self, value: Value) {
        let Lowered {
            function, objects, ..
        } = self.lowered;
        let (inst, simd) = (&function[value], self.simd);
        match inst.action {
            Action::Phi | Action::Part(_) => {}
            Action::Forget(_) if !self.lowered.variant.tracks_uninitialised => {}
            Action::Op(op) => {
                self.pure(value, op.uniform(simd), |mix| op.varying(simd, mix));
                self.join_factors(value);
            }
            Action::Math(math) => {
                self.pure(value, math.uniform(simd), |mix| math.varying(simd, mix))
            }
            Action::Memory(memory) => self.memory(value, memory),
            Action::Pattern(key) => {
                let replicated = key.replicated.and_then(|object| objects.number(object));
                let copies =
                    replicated.map_or(Copies::One, |number| objects.placed[number as usize].copies);
                let step = PatternStep {
                    out: self.input(value).offset,
                    index: self.input(inst.args[0]),
                    scale: key.scale,
                    bytes: key.bytes,
                    replicated,
                    consecutive_step: PatternStep::consecutive_step(key.bytes, key.scale, copies),
                };
                self.steps.push(Step::Pattern(
                    execute::pattern_fn(step.index, simd),
                    Box::new(step),
                ));
            }
            action => {
                let first_on_lanes = match action {
                    Action::ImageRead(_) => 2,
                    Action::ImageWrite => 1,
                    _ => usize::MAX,
                };
                let input = |(number, &arg)| match number >= first_on_lanes
                    && function.as_constant(arg) != Some(0)
                {
                    true => self.on_lanes(arg, number - first_on_lanes),
                    false => self.input(arg),
                };
                let inputs = inst.args.iter().enumerate().map(input).collect();
                let call = Call {
                    action,
                    site: inst.site,
                    inputs,
                    outputs: self.outputs(value),
                };
                self.steps.push(Step::Call(Box::new(call)));
            }
        }
    }

    fn pure(&mut self, value: Value, once: LaneFn, varying: impl Fn(u8) -> Option<LaneFn>) {
        let args = &self.lowered.function[value].args;
        let out = self.input(value);
        let is_uniform =
            |(index, &arg): (usize, &Value)| u8::from(self.input(arg).is_uniform()) << index;
        let mix = args.iter().enumerate().map(is_uniform).sum();
        let direct = if out.is_uniform() {
            Some(once)
        } else {
            varying(mix)
        };
        let mut operands = Operands {
            out: out.offset,
            inputs: [0; 3],
        };
        for (index, &arg) in args.iter().enumerate() {
            let register = if direct.is_some() {
                self.input(arg)
            } else {
                self.on_lanes(arg, index)
            };
            operands.inputs[index] = register.offset;
        }
        let run = direct
            .or_else(|| varying(0))
            .expect("every operation takes varying inputs");
        self.steps.push(Step::Lanes(run, operands));
    }

    fn memory(&mut self, value: Value, op: MemoryOp) {
        let Lowered {
            function,
            objects,
            variant,
            ..
        } = self.lowered;
        let inst = &function[value];
        let [base, addend, index, pattern] = std::array::from_fn(|arg| self.input(inst.args[arg]));
        let pattern = (!pattern.is_uniform()).then_some(pattern.offset);
        let mut data = [Reg::default(); 4];
        for (number, &arg) in inst.args[4..].iter().enumerate() {
            data[number] = if pattern.is_some() {
                self.on_lanes(arg, number)
            } else {
                self.input(arg)
            };
        }
        let mut outputs = self.outputs(value);
        if variant.tracks_uninitialised {
            outputs[0] = self.register(value);
        }
        let step = MemoryStep {
            op,
            site: inst.site,
            region: op.access.object.and_then(|object| objects.number(object)),
            base: base.offset,
            addend: addend.offset,
            index,
            is_index_wide: function[inst.args[2]].width == Width::W64,
            pattern,
            data,
            outputs,
            discard: self.scratch(0, op.access.width()),
            ahead: self.read_ahead_buffer(value, op),
        };
        self.steps.push(Step::Memory(
            execute::memory_fn(&step, variant, self.simd),
            Box::new(step),
        ));
    }

    /// Makes one step of a multiply-add and the loads of its factors, which were just written.
    fn join_factors(&mut self, value: Value) {
        let Lowered {
            function, factors, ..
        } = self.lowered;
        let args = &function[value].args;
        let count = args.iter().filter(|arg| factors.contains(arg)).count();
        if count == 0 {
            return;
        }
        let plain = self.steps.split_off(self.steps.len() - 1 - count);
        let mut loads = plain.iter();
        let factors =
            [args[0], args[1]].map(|arg| match factors.contains(&arg).then(|| loads.next()) {
                Some(Some(Step::Memory(_, load))) => Factor::Load(MemoryStep::clone(load)),
                _ => Factor::Register(self.input(arg)),
            });
        let step = ProductsStep {
            factors,
            addend: self.input(args[2]).offset,
            out: self.input(value).offset,
            plain,
        };
        self.steps.push(Step::Products(
            execute::products_fn(self.simd),
            Box::new(step),
        ));
    }

    /// For a load that a loop repeats at one pattern, from an object that nothing writes.
    fn read_ahead_buffer(&mut self, value: Value, op: MemoryOp) -> Option<u32> {
        let Lowered {
            function,
            loops,
            objects,
            ..
        } = self.lowered;
        let pattern = function[value].args[3];
        let placed = objects.placed[objects.number(op.access.object?)? as usize];
        let is_repeated = loops
            .between(self.homes[value.index()], self.homes[pattern.index()])
            .next()
            .is_some();
        let is_steady =
            placed.copies == Copies::One && !placed.sharing.is_written && !objects.may_communicate;
        let is_word_load = op.transfer == Transfer::Load && op.access.bytes == 4;
        if !(is_word_load
            && is_repeated
            && is_steady
            && matches!(function[pattern].action, Action::Pattern(_)))
        {
            return None;
        }
        self.buffers_left = self.buffers_left.checked_sub(1)?;
        let start = self.file_size;
        self.file_size += AHEAD_HEADER + COLUMNS * 4 * self.lanes;
        Some(start as u32)
    }

    /// Gives the phis of `to` their values, as if all at once.
    fn edge(&mut self, from: Block, to: Block) -> Edge {
        let Lowered {
            function,
            loops,
            uniformity,
            ..
        } = self.lowered;
        let phis = function.phis(to);
        if !phis.is_empty() {
            // Lanes that came earlier already have their values in the same registers.
            let is_later = function[to]
                .preds
                .iter()
                .any(|&pred| loops.position(pred) < loops.position(from));
            let is_masked = uniformity.is_join(to)
                && (is_later || leaves_divergently(loops, uniformity, from, to));
            let edge = function.pred_index(to, from);
            let moves = phis
                .iter()
                .map(|&phi| (self.input(phi), self.input(function[phi].args[edge])));
            self.parallel_copy(moves.filter(|(to, from)| to != from).collect(), is_masked);
        }
        Edge {
            target: loops.position(to) as u32,
            copies: std::mem::take(&mut self.steps),
        }
    }

    fn parallel_copy(&mut self, mut sources: FxHashMap<Reg, Reg>, is_masked: bool) {
        let mut readers = FxHashMap::<Reg, u32>::default();
        sources
            .values()
            .for_each(|&source| *readers.entry(source).or_default() += 1);
        let targets: Vec<Reg> = sources.keys().copied().collect();
        for mut target in targets.iter().copied() {
            while readers.get(&target).is_none_or(|&count| count == 0)
                && let Some(source) = sources.remove(&target)
            {
                self.copy(target, source, is_masked);
                readers.entry(source).and_modify(|count| *count -= 1);
                target = source;
            }
        }
        // Only cycles are left.
        for first in targets {
            if !sources.contains_key(&first) {
                continue;
            }
            let class = if first.is_uniform() {
                Class::Uniform
            } else {
                Class::Wide
            };
            let saved = Reg {
                stride: first.stride,
                ..self.spare(class, 0)
            };
            self.copy(saved, first, false);
            let mut target = first;
            while let Some(source) = sources.remove(&target) {
                self.copy(
                    target,
                    if source == first { saved } else { source },
                    is_masked,
                );
                target = source;
            }
        }
    }

    fn copy(&mut self, to: Reg, from: Reg, is_masked: bool) {
        let operands = Operands {
            out: to.offset,
            inputs: [from.offset, 0, 0],
        };
        let op = if to.stride == 4 {
            Op::Copy32
        } else {
            Op::Copy64
        };
        self.steps.push(match op.varying(self.simd, 0) {
            _ if to.is_uniform() => Step::Lanes(op.uniform(self.simd), operands),
            Some(run) if !is_masked && !from.is_uniform() => Step::Lanes(run, operands),
            _ => Step::Blend(execute::blend_fn(to, from, is_masked, self.simd), operands),
        });
    }
}

//! Writes the steps for a given number of lanes.

mod accesses;
mod blocks;

use super::registers::Class;
use super::{Copies, Lowered};
use crate::execute::code::{self, Call, Code, PatternStep, Reg, Step};
use crate::execute::{self, PATTERN_HEADER};
use crate::ir::{Action, Block, Value, Width};
use cacl_builtins::lanes::{LaneFn, Operands, Simd};
use rustc_hash::{FxHashMap, FxHashSet};

/// Keeps registers from lying a power of two apart, where they would share cache sets.
const PADDING: usize = 64;
/// Wide registers for broadcast operands, for results that nothing reads, and for swapping.
const SCRATCH: u32 = 7;

struct Emitter<'a> {
    lowered: &'a Lowered,
    simd: Simd,
    /// Where each class starts in the file, and how far apart its registers are.
    classes: [(usize, usize); 4],
    parts: FxHashMap<Value, [Option<Reg>; 4]>,
    uses: Vec<u32>,
    spin_latches: FxHashSet<Block>,
    /// Those of the block or edge being written.
    steps: Vec<Step>,
    lanes: usize,
    file_size: usize,
}

pub fn emit(lowered: &Lowered, lanes: usize, simd: Simd) -> Code {
    let Lowered { function, loops, registers, .. } = lowered;
    let strides = [8, 4 * lanes + PADDING, 8 * lanes + PADDING, 4 * lanes + PATTERN_HEADER];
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
        uses: function.use_counts(),
        spin_latches: blocks::spin_latches(lowered),
        steps: Vec::new(),
        lanes,
        file_size,
    };
    for value in function.placed() {
        if let Action::Part(index) = function[value].action {
            let register = emitter.register(value);
            emitter.parts.entry(function[value].args[0]).or_default()[usize::from(index)] =
                register;
        }
    }
    let mut blocks: Vec<code::Block> =
        loops.order.iter().map(|&block| emitter.block(block)).collect();
    // No lanes wait at a header, so a latch can make the header's test itself.
    for each in &loops.all {
        let [header, latch] = [each.span.start, each.span.end - 1];
        if let (true, code::Exit::Jump(_)) = (blocks[header].steps.is_empty(), &blocks[latch].exit)
        {
            blocks[latch].exit = blocks[header].exit.clone();
        }
    }
    // Lanes with nothing left to do need not wait for each other.
    for number in (1..blocks.len()).rev() {
        if let code::Exit::Jump(target) = blocks[number].exit
            && let code::Block { steps, exit: code::Exit::Return } = &blocks[target as usize]
            && steps.is_empty()
        {
            blocks[number].exit = code::Exit::Return;
        }
    }
    let leaves = function.insts.iter().enumerate().filter(|(_, inst)| inst.action.is_leaf());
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
        self.register(value).expect("a value that is read has a register")
    }

    fn spare(&self, class: Class, number: u32) -> Reg {
        self.locate(class, self.lowered.registers.counts[class as usize] + number)
    }

    fn scratch(&self, number: usize, width: Width) -> Reg {
        Reg { stride: width.bytes() as u32, ..self.spare(Class::Wide, number as u32) }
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
        self.parts.get(&value).copied().unwrap_or([self.register(value), None, None, None])
    }

    fn instruction(&mut self, value: Value) {
        let Lowered { function, objects, .. } = self.lowered;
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
                self.steps
                    .push(Step::Pattern(execute::pattern_fn(step.index, simd), Box::new(step)));
            }
            action => {
                let first_on_lanes = match action {
                    Action::ImageRead(_) => 2,
                    Action::ImageWrite => 1,
                    Action::Sorting(_) => 0,
                    _ => usize::MAX,
                };
                let is_unused = |arg| {
                    !matches!(action, Action::Sorting(_)) && function.as_constant(arg) == Some(0)
                };
                let input = |(number, &arg)| match number >= first_on_lanes && !is_unused(arg) {
                    true => self.on_lanes(arg, number - first_on_lanes),
                    false => self.input(arg),
                };
                let inputs = inst.args.iter().enumerate().map(input).collect();
                let call = Call { action, site: inst.site, inputs, outputs: self.outputs(value) };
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
        let direct = if out.is_uniform() { Some(once) } else { varying(mix) };
        let mut operands = Operands { out: out.offset, inputs: [0; 3] };
        for (index, &arg) in args.iter().enumerate() {
            let register =
                if direct.is_some() { self.input(arg) } else { self.on_lanes(arg, index) };
            operands.inputs[index] = register.offset;
        }
        let run = direct.or_else(|| varying(0)).expect("every operation takes varying inputs");
        self.steps.push(Step::Lanes(run, operands));
    }
}

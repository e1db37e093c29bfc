//! Writes the steps for a given number of lanes.

mod accesses;
mod blocks;
mod calls;
mod chains;
mod scalar;

use super::Lowered;
use super::registers::{CLASSES, Class};
use crate::code::{self, Call, Code, Input, PATTERN_HEADER, Reg, RegisterFile, Step};
use crate::ir::{Action, Block, Object, Transfer, Value, Width, operands};
use cacl_builtins::lanes::{CHUNK, LaneFn, Operands, Simd, signs_fn};
use rustc_hash::{FxHashMap, FxHashSet};

/// Keeps registers from lying a power of two apart, where they would share cache sets.
const PADDING: usize = 64;
/// Wide registers for broadcast operands, for results that nothing reads, and for swapping.
const SCRATCH: u32 = 7;

struct Emitter<'a> {
    lowered: &'a Lowered,
    simd: Simd,
    /// Where each class starts in the file, and how far apart its registers are.
    classes: [(usize, usize); CLASSES],
    /// The registers of the parts of each instruction that has several results.
    parts: FxHashMap<Value, [Option<Reg>; 5]>,
    uses: Vec<u32>,
    /// Each pattern, with each kind of access that uses it.
    transfers: FxHashSet<(Value, Transfer)>,
    /// The size of the records, for each pattern that a bundle of fields uses.
    records: FxHashMap<Value, u8>,
    /// The patience of each loop that may spin, by its latch.
    spin_latches: FxHashMap<Block, u16>,
    /// The steps of the block or edge being written.
    steps: Vec<Step>,
    lanes: usize,
    file_size: usize,
}

pub fn emit(lowered: &Lowered, lanes: usize, simd: Simd) -> Code {
    let Lowered { function, loops, registers, .. } = lowered;
    let [bytes, shorts, narrow, wide] =
        [Width::W8, Width::W16, Width::W32, Width::W64].map(|width| {
            (width.bytes() * chains::padded(lanes, simd, width)).next_multiple_of(64) + PADDING
        });
    let signs = 4 * chains::padded(lanes, simd, Width::W32) / CHUNK;
    let strides = [8, bytes, shorts, narrow, wide, signs, 8 * lanes + PATTERN_HEADER];
    let mut file_size = 0;
    let classes = std::array::from_fn(|class| {
        let start = file_size;
        let count = registers.counts[class] + [1, 0, 0, 0, SCRATCH, 0, 1][class];
        file_size = (start + strides[class] * count as usize).next_multiple_of(64);
        (start, strides[class])
    });
    let mut emitter = Emitter {
        lowered,
        simd,
        classes,
        parts: FxHashMap::default(),
        uses: function.use_counts(),
        transfers: FxHashSet::default(),
        records: FxHashMap::default(),
        spin_latches: blocks::spin_latches(lowered),
        steps: Vec::new(),
        lanes,
        file_size,
    };
    for value in function.placed() {
        if let Action::Memory(op) = function[value].action {
            let operands::Memory { pattern, .. } = function[value].operands();
            emitter.transfers.insert((pattern, op.transfer));
            emitter
                .records
                .extend((op.fields > 0).then_some((pattern, op.fields * op.access.bytes)));
        }
        if let Action::Part(index) = function[value].action {
            let register = emitter.register(value);
            emitter.parts.entry(function[value].operand()).or_default()[usize::from(index)] =
                register;
        }
    }
    let mut blocks: Vec<code::Block<Step>> =
        loops.order.iter().map(|&block| emitter.block(block)).collect();
    for (id, each) in loops.all.iter().enumerate() {
        blocks[each.span.end - 1].scalar = emitter.scalar_loop(id);
    }
    // Loop rotation: no lanes wait at a header, so if it only tests, the latch can test instead.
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
            && let code::Block { steps, exit: code::Exit::Return, .. } = &blocks[target as usize]
            && steps.is_empty()
        {
            blocks[number].exit = code::Exit::Return;
        }
    }
    let values = (0..function.insts.len() as u32).map(Value);
    let inputs = values.filter_map(|value| emitter.input_for(value).zip(emitter.register(value)));
    let registers = RegisterFile {
        inputs: inputs.collect(),
        spare_pattern: emitter.spare(Class::Pattern, 0).offset,
        size: emitter.file_size,
        lanes,
    };
    Code { blocks, registers, tables: lowered.tables.clone() }
}

impl Emitter<'_> {
    fn locate(&self, class: Class, number: u32) -> Reg {
        let (start, stride) = self.classes[class as usize];
        Reg {
            offset: (start + stride * number as usize) as u32,
            stride: [0, 1, 2, 4, 8, 4, 4][class as usize],
        }
    }

    fn register(&self, value: Value) -> Option<Reg> {
        self.lowered.registers.assigned[value.index()]
            .map(|(class, number)| self.locate(class, number))
    }

    fn input(&self, value: Value) -> Reg {
        self.register(value).expect("a value that is read has a register")
    }

    fn optional_input(&self, value: Value) -> Reg {
        if value.is_present() { self.input(value) } else { Reg::default() }
    }

    fn object_number(&self, object: Object) -> Option<u32> {
        self.lowered.object_numbers[object.index()]
    }

    /// One of the registers that no value has.
    fn spare(&self, class: Class, number: u32) -> Reg {
        self.locate(class, self.lowered.registers.counts[class as usize] + number)
    }

    fn scratch(&self, number: usize, width: Width) -> Reg {
        Reg { stride: width.bytes() as u32, ..self.spare(Class::Wide, number as u32) }
    }

    /// The value in a varying register. A uniform one is broadcast to this scratch register.
    fn varying(&mut self, value: Value, number: usize) -> Reg {
        let register = self.input(value);
        if !register.is_uniform() {
            return register;
        }
        let scratch = self.scratch(number, self.lowered.function[value].width);
        self.copy(scratch, register, false);
        scratch
    }

    fn outputs(&self, value: Value) -> [Option<Reg>; 4] {
        match self.parts.get(&value) {
            Some(&[first, second, third, fourth, _]) => [first, second, third, fourth],
            None => [self.register(value), None, None, None],
        }
    }

    /// What the executor must put in the register of a leaf.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn input_for(&self, value: Value) -> Option<Input> {
        use Action::*;
        Some(match self.lowered.function[value].action {
            Const(bits) => Input::Const(bits),
            Absent | Undef | Unset(_) => Input::Const(0),
            Param(index, offset, bytes) => Input::Param { index, offset, bytes },
            Query(query) => Input::Query(query),
            Batch(value) => Input::Batch(value),
            Address(object) => Input::Address(self.object_number(object)?),
            Tag(object) => Input::Tag(self.object_number(object)?),
            Reach(_) | Declare(..) => return None,
            Op(_) | Math(_) | Offset | Part(_) | Phi | Get(_) | Set(_) | Pattern(_) | Load(_)
            | Store(_) | Atomic(..) | Memory(_) | Forget(_) | SpaceOf | Fence(..) | Barrier(..)
            | Collective(..) | ImageRead(_) | ImageWrite(_) | ImageQuery(_) | Clock | Printf(_)
            | Signs | Count(_) | Sorting(_) | Check(_) | Fault(_) | Poison | CopyStart(..)
            | CopyEnd(_) => {
                return None;
            }
        })
    }

    /// Writes the steps for an instruction in a block.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn instruction(&mut self, value: Value) {
        use Action::*;
        let (inst, simd) = (&self.lowered.function[value], self.simd);
        let call = match inst.action {
            Op(op) => return self.arithmetic(value, op.uniform(simd), |mix| op.varying(simd, mix)),
            Math(math) => {
                return self.arithmetic(value, math.uniform(simd), |mix| math.varying(simd, mix));
            }
            Signs => {
                let (out, test) = (self.input(value).offset, self.input(inst.operand()).offset);
                let operands = Operands { out, inputs: [test, 0, 0] };
                return self.steps.push(Step::Lanes(signs_fn(simd), operands));
            }
            Pattern(key) => return self.pattern(value, key),
            Memory(op) => return self.memory(value, op),
            // An edge writes a phi, and the whole instruction writes its parts.
            Phi | Part(_) => None,
            Barrier(scope, fenced) => Some(Call::Barrier { site: inst.site, scope, fenced }),
            Fence(semantics, fenced) => Some(Call::Fence(semantics, fenced)),
            Collective(team, collective) => Some(self.collective(value, team, collective)),
            ImageRead(sampling) => Some(self.image_read(value, sampling)),
            ImageWrite(sampling) => Some(self.image_write(value, sampling)),
            Clock => Some(Call::Clock(self.register(value))),
            ImageQuery(query) => Some(self.image_query(value, query)),
            Printf(index) => Some(self.printf(value, index)),
            SpaceOf => Some(Call::SpaceOf {
                address: self.input(inst.operand()),
                out: self.register(value),
            }),
            Sorting(part) => self.sorting(value, part),
            Count(counter) => Some(Call::Count(counter)),
            Reach(point) => Some(Call::Reach(point)),
            Declare(unit, id, is_unset) => Some(Call::Declare {
                variable: (unit, id),
                address: self.input(inst.operand()),
                is_unset,
            }),
            Check(what) => Some(Call::Check {
                site: inst.site,
                what,
                is_undefined: self.input(inst.operand()),
            }),
            Fault(fault) => Some(self.fault(value, fault)),
            CopyStart(scope, target) => Some(self.copy_start(value, scope, target)),
            CopyEnd(scope) => {
                Some(Call::CopyEnd { site: inst.site, scope, event: self.input(inst.operand()) })
            }
            Forget(object) => {
                let has_shadow = self.lowered.tables.variant.has_shadows;
                self.object_number(object).filter(|_| has_shadow).map(Call::Forget)
            }
            Absent | Const(_) | Undef | Unset(_) | Param(..) | Query(_) | Address(_) | Tag(_)
            | Batch(_) => {
                unreachable!("a leaf is in no block")
            }
            Offset | Poison | Get(_) | Set(_) | Load(_) | Store(_) | Atomic(..) => {
                unreachable!("the optimiser replaces {:?}", inst.action)
            }
        };
        self.steps.extend(call.map(|call| Step::Call(Box::new(call))));
    }

    /// `lane_loop` takes a bit for each input that is uniform, and may have no loop for that mix.
    fn arithmetic(&mut self, value: Value, once: LaneFn, lane_loop: impl Fn(u8) -> Option<LaneFn>) {
        let args = &self.lowered.function[value].args;
        let out = self.input(value);
        let is_uniform =
            |(index, &arg): (usize, &Value)| u8::from(self.input(arg).is_uniform()) << index;
        let mix = args.iter().enumerate().map(is_uniform).sum();
        let direct = if out.is_uniform() { Some(once) } else { lane_loop(mix) };
        let mut operands = Operands { out: out.offset, inputs: [0; 3] };
        for (index, &arg) in args.iter().enumerate() {
            let register =
                if direct.is_some() { self.input(arg) } else { self.varying(arg, index) };
            operands.inputs[index] = register.offset;
        }
        let run = direct.or_else(|| lane_loop(0)).expect("every operation takes varying inputs");
        self.steps.push(Step::Lanes(run, operands));
    }
}

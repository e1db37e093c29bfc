//! Instruments a function to track undefined values, as MemorySanitizer does: each value gets a
//! shadow, whose set bits mark those that are uninitialised or come from a `Poison`.
//!
//! ```text
//! %a = Load address: %p          %a = Load address: %p
//! branch %a, b1, b2         →    %shadow = Part(1) %a
//!                                Check(Branch) (Ne32 %shadow, 0)
//!                                branch %a, b1, b2
//! ```
//!
//! Shadows are ordinary instructions, so they run on all lanes at once, and fold away where a value is
//! sure to be set. `detect/shadows.rs` moves them through memory.

mod choices;

use super::Context;
use crate::analyse::Dominators;
use crate::ir::{
    Action, Block, Collective, Exit, Flow, Function, Inst, Op, Op::*, Operands, Sink, Site, Source,
    Team, Use, Value, Width, operands,
};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, context: &mut Context) {
    let (count, tracks_uninitialised) =
        (function.insts.len(), context.variant().tracks_uninitialised);
    let flow = |inst| flow_of(function, inst, tracks_uninitialised);
    function.flows.values = function.insts.iter().map(flow).collect();
    let shadow_of_leaf = |index: usize| {
        let Inst { action, width, .. } = function.insts[index];
        let is_set = tracks_uninitialised && matches!(action, Action::Undef | Action::Unset(_));
        function.constant(if is_set { u64::MAX } else { 0 }, width)
    };
    let shadows = (0..count).map(shadow_of_leaf).collect();
    let dominators = Dominators::new(function);
    let choices = choices::find(function, &dominators);
    // For a choice's arms and for its join, the tests that lead there.
    let [mut guards, mut choosers] = [(); 2].map(|()| FxHashMap::<Block, Vec<Value>>::default());
    let mut writer = Writer { function, block: Function::ENTRY, shadows };
    let mut phis = Vec::new();
    for &block in &dominators.order {
        writer.block = block;
        let mut insts = std::mem::take(&mut writer.function[block].insts);
        let is_phi = |value: &&Value| writer.function[**value].action == Action::Phi;
        let others = insts.split_off(insts.iter().take_while(is_phi).count());
        for &phi in &insts {
            phis.extend(writer.visit(phi).inspect(|&shadow| writer.shadows[phi.index()] = shadow));
        }
        if let Some(tests) = choosers.get(&block) {
            insts.iter().for_each(|&phi| writer.spoil_by(phi, tests));
        }
        for value in others {
            if let Some(shadow) = writer.visit(value) {
                writer.shadows[value.index()] = shadow;
            }
        }
        if let Exit::Branch(test, _, site) = writer.function[block].exit {
            if let Some(choice) = choices.get(&block) {
                choice.arms.iter().for_each(|&arm| guards.entry(arm).or_default().push(test));
                choosers.entry(choice.join).or_default().push(test);
            } else {
                let guards = guards.get(&block).map_or(&[][..], Vec::as_slice);
                writer.check_unless(Use::Branch, &[test], guards, site);
            }
        }
    }
    for phi in phis {
        writer.function[phi].args.iter_mut().for_each(|arg| *arg = writer.shadows[arg.index()]);
    }
}

fn flow_of(function: &Function, inst: &Inst, tracks_uninitialised: bool) -> Flow {
    let here = Some(Source::Site(inst.site));
    match inst.action {
        Action::Unset(object) if tracks_uninitialised => Flow {
            source: Some(Source::Variable(function[object].name.clone())),
            ..Flow::default()
        },
        Action::Load(_) | Action::Atomic(..) | Action::ImageRead(_) => {
            Flow { source: here, ..Flow::default() }
        }
        Action::Poison => Flow { inputs: inst.args.clone(), source: here },
        _ => Flow { inputs: inst.args.clone(), source: None },
    }
}

struct Writer<'a> {
    function: &'a mut Function,
    block: Block,
    shadows: Vec<Value>,
}

impl Writer<'_> {
    /// Puts the instruction back with its checks, and gives its shadow unless that is zero.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn visit(&mut self, value: Value) -> Option<Value> {
        use Action::*;
        self.check_uses(value);
        self.function[self.block].insts.push(value);
        let Inst { action, args, width, .. } = self.function[value].clone();
        Some(match action {
            Phi => self.function.append(self.block, action, &args, width),
            Load(_) | Atomic(..) => self.function.append(self.block, Part(1), &[value], width),
            Op(op) => self.of_operation(op, &args),
            Math(_) | Offset => self.spread(&args, width),
            Collective(team, collective) => self.of_collective(value, team, collective),
            Poison => {
                let operands::Poison { value: plain, test } = self.function[value].operands();
                let all = if width == Width::W64 { self.op(SignExtend, &[test]) } else { test };
                self.op([Or32, Or64][width as usize], &[self.shadows[plain.index()], all])
            }
            ImageRead(_) => self.function.append(self.block, Part(4), &[value], Width::W32),
            // The only parts so far are the channels of an image read.
            Part(_) => self.shadows[self.function[value].operand().index()],
            // These results count as initialised.
            SpaceOf | ImageQuery(_) | Printf(_) | Clock => return None,
            // These have no result.
            Store(_) | Forget(_) | Fence(..) | Barrier(..) | ImageWrite(_) | Count(_) => {
                return None;
            }
            Fault(_) | CopyStart(..) | CopyEnd(_) | Reach(_) | Declare(..) => return None,
            Absent | Const(_) | Undef | Unset(_) | Param(..) | Query(_) | Address(_) | Tag(_)
            | Batch(_) => {
                unreachable!("a leaf is in no block")
            }
            Get(_) | Set(_) | Pattern(_) | Signs | Memory(_) | Sorting(_) | Check(_) => {
                unreachable!("only later passes make {action:?}")
            }
        })
    }

    /// Checks the operands that must be initialised, and gives a write the shadow of its value.
    fn check_uses(&mut self, value: Value) {
        let inst = self.function[value].clone();
        match inst.action {
            Action::Load(_) | Action::Store(_) | Action::Atomic(..) => {
                let mut access: operands::Access = inst.operands();
                self.check(Use::Address, &[access.address], inst.site);
                if access.value.is_present() {
                    access.shadow = self.shadows[access.value.index()];
                    self.function[value].args = access.args();
                    self.add_sink(Sink::Store(inst.site), &[access.value]);
                }
            }
            Action::ImageRead(_) => {
                let operands::ImageRead { sampler, x, y, z, .. } = inst.operands();
                self.check(Use::Address, &[sampler, x, y, z], inst.site);
            }
            Action::ImageWrite(_) => {
                let operands::ImageWrite { x, y, z, red, green, blue, alpha, .. } = inst.operands();
                self.check(Use::Address, &[x, y, z], inst.site);
                self.check(Use::ImageWrite, &[red, green, blue, alpha], inst.site);
            }
            Action::Printf(_) => self.check(Use::Printf, &inst.args, inst.site),
            Action::CopyEnd(_) => self.check(Use::Event, &inst.args, inst.site),
            _ => {}
        }
    }

    fn add_sink(&mut self, sink: Sink, values: &[Value]) {
        self.function.flows.sinks.entry(sink).or_default().extend(values);
    }

    /// The same collective on the shadows, with `or` as its operation.
    fn of_collective(&mut self, value: Value, team: Team, collective: Collective) -> Value {
        let Inst { width, site, .. } = self.function[value];
        let or = [Or32, Or64][width as usize];
        let mut shadows: operands::Collective = self.function[value].operands();
        shadows.value = self.shadows[shadows.value.index()];
        let collective = match collective {
            Collective::Shuffle(_) => collective,
            Collective::Reduce(_) => Collective::Reduce(or),
            Collective::InclusiveScan(_) => Collective::InclusiveScan(or),
            Collective::ExclusiveScan(_) => Collective::ExclusiveScan(or),
        };
        let action = Action::Collective(Team { allows_absent: true, ..team }, collective);
        let shadow = self.function.append(self.block, action, &shadows.args(), width);
        self.function[shadow].site = site;
        if !shadows.source.is_present() {
            return shadow;
        }
        let of_source = self.spread(&[shadows.source], width);
        self.op(or, &[shadow, of_source])
    }

    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let is_zero = |value: Value| self.function.as_constant(value) == Some(0);
        match (op, args, self.function.constants(args)) {
            (.., Some(inputs)) => self.function.constant(op.evaluate(inputs), op.output()),
            (Or32 | Or64, &[zero, other] | &[other, zero], _) if is_zero(zero) => other,
            (And32 | And64, &[zero, _] | &[_, zero], _) if is_zero(zero) => zero,
            _ => self.function.append(self.block, Action::Op(op), args, op.output()),
        }
    }

    /// All ones if any bit of any of the values is uninitialised.
    fn spread(&mut self, values: &[Value], width: Width) -> Value {
        let mut any = self.function.constant(0, Width::W32);
        for value in values {
            let shadow = self.shadows[value.index()];
            let width = self.function[shadow].width;
            let zero = self.function.constant(0, width);
            let is_set = self.op([Ne32, Ne64][width as usize], &[shadow, zero]);
            any = self.op(Or32, &[any, is_set]);
        }
        if width == Width::W64 { self.op(SignExtend, &[any]) } else { any }
    }

    fn of_operation(&mut self, op: Op, args: &[Value]) -> Value {
        let width = op.output();
        let [or, and, xor] =
            [[Or32, Or64], [And32, And64], [Xor32, Xor64]].map(|pair| pair[width as usize]);
        let shadows: Vec<Value> = args.iter().map(|arg| self.shadows[arg.index()]).collect();
        let (direct, indirect) = match op {
            Copy32 | Copy64 | ZeroExtend | SignExtend | Truncate => return self.op(op, &shadows),
            Xor32 | Xor64 | Add32 | Add64 | Sub32 | Sub64 => return self.op(or, &shadows),
            // A known 0 in `and`, or a known 1 in `or`, decides the result whatever the other bit is.
            And32 | And64 | Or32 | Or64 => {
                let flip = self.function.constant(if op == or { u64::MAX } else { 0 }, width);
                let [a, b] = [0, 1].map(|side| {
                    let undecided = self.op(xor, &[args[side], flip]);
                    self.op(or, &[undecided, shadows[side]])
                });
                (self.op(and, &[shadows[0], b]), self.op(and, &[shadows[1], a]))
            }
            // So does a factor that is known to be 0.
            Mul32 | Mul64 => {
                let (zero, mut shadow) =
                    (self.function.constant(0, width), self.spread(args, width));
                for side in 0..2 {
                    let undecided = self.op(or, &[args[side], shadows[side]]);
                    let mut counts = self.op([Ne32, Ne64][width as usize], &[undecided, zero]);
                    if width == Width::W64 {
                        counts = self.op(SignExtend, &[counts]);
                    }
                    shadow = self.op(and, &[shadow, counts]);
                }
                return shadow;
            }
            Shl32 | Shl64 | UShr32 | UShr64 | SShr32 | SShr64 | RotateLeft32 | RotateLeft64 => {
                (self.op(op, &[shadows[0], args[1]]), self.spread(&args[1..], width))
            }
            Select32 | Select64 => {
                (self.op(op, &[args[0], shadows[1], shadows[2]]), self.spread(&args[..1], width))
            }
            _ => return self.spread(args, width),
        };
        self.op(or, &[direct, indirect])
    }

    /// Makes a phi undefined where one of the tests that chose its value is.
    fn spoil_by(&mut self, phi: Value, tests: &[Value]) {
        let width = self.function[phi].width;
        let shadows = [self.shadows[phi.index()], self.spread(tests, width)];
        self.shadows[phi.index()] = self.op([Or32, Or64][width as usize], &shadows);
        self.function.flows.values[phi.index()].inputs.extend(tests.iter().copied());
    }

    fn check(&mut self, what: Use, values: &[Value], site: Site) {
        self.check_unless(what, values, &[], site);
    }

    /// Leaves out the lanes in which one of `guards` is undefined.
    fn check_unless(&mut self, what: Use, values: &[Value], guards: &[Value], site: Site) {
        let mut any = self.spread(values, Width::W32);
        if !guards.is_empty() {
            let ones = self.function.constant(u64::MAX, Width::W32);
            let spoilt = self.spread(guards, Width::W32);
            let sound = self.op(Xor32, &[spoilt, ones]);
            any = self.op(And32, &[any, sound]);
        }
        if self.function.as_constant(any) != Some(0) {
            let check = self.function.append(self.block, Action::Check(what), &[any], Width::W32);
            self.function[check].site = site;
            self.add_sink(Sink::Use(site, what), values);
        }
    }
}

//! Gives each value a shadow whose set bits are its uninitialised ones. Shadows are ordinary
//! instructions, so they run on all lanes at once, and fold away where a value is sure to be set.

use crate::analyse::Dominators;
use crate::ir::{
    Action, Block, Collective, Exit, Function, Inst, Op, Op::*, Site, Use, Value, Width,
};

pub fn instrument(function: &mut Function) {
    let count = function.insts.len();
    let shadow_of_leaf = |index: usize| {
        let Inst { action, width, .. } = function.insts[index];
        function.constant(if action == Action::Undef { u64::MAX } else { 0 }, width)
    };
    let shadows = (0..count).map(shadow_of_leaf).collect();
    let mut writer = Writer { function, block: Function::ENTRY, shadows };
    let mut phis = Vec::new();
    for block in Dominators::reverse_postorder(writer.function) {
        writer.block = block;
        for value in std::mem::take(&mut writer.function[block].insts) {
            if let Some(shadow) = writer.visit(value) {
                writer.shadows[value.index()] = shadow;
                if writer.function[value].action == Action::Phi {
                    phis.push(shadow);
                }
            }
        }
        if let Exit::Branch(test, _, site) = writer.function[block].exit {
            writer.check(Use::Branch, &[test], site);
        }
    }
    for phi in phis {
        writer.function[phi].args.iter_mut().for_each(|arg| *arg = writer.shadows[arg.index()]);
    }
}

struct Writer<'a> {
    function: &'a mut Function,
    block: Block,
    shadows: Vec<Value>,
}

impl Writer<'_> {
    /// Puts the instruction back with its checks, and gives its shadow unless that is zero.
    fn visit(&mut self, value: Value) -> Option<Value> {
        let Inst { action, args, width, site } = self.function[value].clone();
        match action {
            Action::Load(_) | Action::Store(_) | Action::Atomic(..) => {
                self.check(Use::Address, &args[..1], site)
            }
            Action::ImageRead(_) => self.check(Use::Address, &args[1..], site),
            Action::ImageWrite => {
                self.check(Use::Address, &args[1..4], site);
                self.check(Use::ImageWrite, &args[4..], site);
            }
            _ => {}
        }
        if let Action::Store(_) | Action::Atomic(..) = action {
            // The shadow of the data always comes third among it.
            let zero = self.function.constant(0, width);
            self.function[value].args.resize(3, zero);
            self.function[value]
                .args
                .push(args.get(1).map_or(zero, |data| self.shadows[data.index()]));
        }
        self.function[self.block].insts.push(value);
        Some(match action {
            Action::Phi => self.function.append(self.block, action, &args, width),
            Action::Load(_) | Action::Atomic(..) => {
                self.function.append(self.block, Action::Part(1), &[value], width)
            }
            Action::Op(op) => self.of_operation(op, &args),
            Action::Math(_) | Action::Offset => self.spread(&args, width),
            Action::Collective(scope, collective) => {
                let or = [Or32, Or64][width as usize];
                let mut args = args.clone();
                args[0] = self.shadows[args[0].index()];
                let collective = match collective {
                    Collective::Broadcast => collective,
                    Collective::Reduce(_) => Collective::Reduce(or),
                    Collective::InclusiveScan(_) => Collective::InclusiveScan(or),
                    Collective::ExclusiveScan(_) => {
                        args[1] = self.function.constant(0, width);
                        Collective::ExclusiveScan(or)
                    }
                };
                let shadow = self.function.append(
                    self.block,
                    Action::Collective(scope, collective),
                    &args,
                    width,
                );
                self.function[shadow].site = site;
                shadow
            }
            _ => return None,
        })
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
        let (direct, doubt) = match op {
            Copy32 | Copy64 | ZeroExtend | SignExtend | Truncate => return self.op(op, &shadows),
            Xor32 | Xor64 | Add32 | Add64 | Sub32 | Sub64 => return self.op(or, &shadows),
            // A known bit that decides the result hides the other's doubt.
            And32 | And64 | Or32 | Or64 => {
                let flip = self.function.constant(if op == or { u64::MAX } else { 0 }, width);
                let [a, b] = [0, 1].map(|side| {
                    let undecided = self.op(xor, &[args[side], flip]);
                    self.op(or, &[undecided, shadows[side]])
                });
                (self.op(and, &[shadows[0], b]), self.op(and, &[shadows[1], a]))
            }
            Shl32 | Shl64 | UShr32 | UShr64 | SShr32 | SShr64 | RotateLeft32 | RotateLeft64 => {
                (self.op(op, &[shadows[0], args[1]]), self.spread(&args[1..], width))
            }
            Select32 | Select64 => {
                (self.op(op, &[args[0], shadows[1], shadows[2]]), self.spread(&args[..1], width))
            }
            _ => return self.spread(args, width),
        };
        self.op(or, &[direct, doubt])
    }

    fn check(&mut self, what: Use, values: &[Value], site: Site) {
        let any = self.spread(values, Width::W32);
        if self.function.as_constant(any) != Some(0) {
            let check = self.function.append(self.block, Action::Check(what), &[any], Width::W32);
            self.function[check].site = site;
        }
    }
}

//! Pointer provenance at compile time: finds the object that each access's pointer came from. The access
//! then takes an offset, which is checked against that object alone.
//!
//! ```text
//! %p = Offset Address(@a), %i
//! Load address: %p                →    Load(object=@a) address: %i
//! ```
//!
//! `add_origins` deals with the pointers that can come from several objects.

use super::Context;
use crate::analyse::Dominators;
use crate::ir::{Action, Args, Function, Inst, Object, Op, Value, Width, operands};

#[derive(Clone, Copy, PartialEq)]
enum Target {
    NotYetKnown,
    Object(Object),
    Unknown,
}

/// The operands whose object a pointer can inherit.
pub fn pointer_sources(inst: &Inst) -> Args {
    match (inst.action, &inst.args[..]) {
        (Action::Offset, _) => Args::from_slice(&[inst.operands::<operands::Offset>().pointer]),
        (Action::Op(Op::Select64), [_test, choices @ ..]) => choices.into(),
        (Action::Phi, all) if inst.width == Width::W64 => all.into(),
        _ => Args::new(),
    }
}

/// What each value points into. `carriers` are the values that have sources.
fn targets(function: &Function, carriers: &[Value]) -> Vec<Target> {
    let initial = function.insts.iter().map(|inst| match inst.action {
        Action::Address(object) => Target::Object(object),
        Action::Undef | Action::Unset(_) => Target::NotYetKnown,
        _ => Target::Unknown,
    });
    let mut targets: Vec<Target> = initial.collect();
    carriers.iter().for_each(|value| targets[value.index()] = Target::NotYetKnown);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in carriers {
            let known =
                pointer_sources(&function[value]).into_iter().map(|source| targets[source.index()]);
            let target = known.fold(Target::NotYetKnown, |a, b| match (a, b) {
                (Target::NotYetKnown, only) | (only, Target::NotYetKnown) => only,
                _ if a == b => a,
                _ => Target::Unknown,
            });
            changed |= std::mem::replace(&mut targets[value.index()], target) != target;
        }
    }
    targets
}

pub fn run(function: &mut Function, context: &mut Context) {
    let order = Dominators::reverse_postorder(function);
    let placed = order.iter().flat_map(|&block| &function[block].insts).copied();
    let carriers: Vec<Value> =
        placed.filter(|&value| !pointer_sources(&function[value]).is_empty()).collect();
    let targets = targets(function, &carriers);
    let zero = function.constant(0, Width::W64);
    // Each traced pointer gets a twin that computes its offset. Other values stand for themselves.
    let twin_or_self = |(index, target): (usize, &Target)| match target {
        Target::Object(_) => zero,
        _ => Value(index as u32),
    };
    let mut twins: Vec<Value> = targets.iter().enumerate().map(twin_or_self).collect();
    let mut phis = Vec::new();
    for block in order {
        for value in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(value);
            if let Target::Object(_) = targets[value.index()] {
                let (action, args) = twin_of(&function[value], &twins);
                twins[value.index()] = match (action, function.constants(&args)) {
                    (Action::Op(op), Some(inputs)) => {
                        function.constant(op.evaluate(inputs), Width::W64)
                    }
                    _ => function.append(block, action, &args, Width::W64),
                };
                if action == Action::Phi {
                    phis.push(twins[value.index()]);
                }
            }
            let inst = &mut function[value];
            if inst.action.access().is_some_and(|access| access.object.is_none())
                && let operands::Access { address, .. } = inst.operands()
                && let Target::Object(object) = targets[address.index()]
                && let Some(access) = inst.action.access_mut()
            {
                access.object = Some(object);
                inst.edit_operands(|it: &mut operands::Access| it.address = twins[address.index()]);
                context.made_progress = true;
            }
        }
    }
    // A loop's phi can take a pointer that comes later, so phis get their operands last.
    for phi in phis {
        function[phi].args.iter_mut().for_each(|arg| *arg = twins[arg.index()]);
    }
}

/// The instruction that computes a pointer's offset into its object.
fn twin_of(pointer: &Inst, twins: &[Value]) -> (Action, Args) {
    let twin = |value: &Value| twins[value.index()];
    match (pointer.action, &pointer.args[..]) {
        (Action::Offset, _) => {
            let operands::Offset { pointer, bytes } = pointer.operands();
            (Action::Op(Op::Add64), Args::from_slice(&[twin(&pointer), bytes]))
        }
        (select @ Action::Op(_), [test, a, b]) => {
            (select, Args::from_slice(&[*test, twin(a), twin(b)]))
        }
        (phi, args) => (phi, args.into()),
    }
}

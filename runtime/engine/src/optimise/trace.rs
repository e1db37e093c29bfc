//! Traces each access to the object that its pointer came from. The access then takes an offset,
//! which is checked against that object alone.

use crate::analyse::Dominators;
use crate::ir::{Action, Args, Function, Object, Op, Value, Width};

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    NotYetKnown,
    Object(Object),
    Unknown,
}

/// The arguments through which a pointer can pass.
fn sources(function: &Function, value: Value) -> &[Value] {
    let inst = &function[value];
    match inst.action {
        Action::Offset => &inst.args[..1],
        Action::Op(Op::Select64) => &inst.args[1..],
        Action::Phi if inst.width == Width::W64 => &inst.args,
        _ => &[],
    }
}

fn origins(function: &Function, carriers: &[Value]) -> Vec<Origin> {
    let initial = function.insts.iter().map(|inst| match inst.action {
        Action::Address(object) => Origin::Object(object),
        Action::Undef => Origin::NotYetKnown,
        _ => Origin::Unknown,
    });
    let mut origins: Vec<Origin> = initial.collect();
    carriers.iter().for_each(|value| origins[value.index()] = Origin::NotYetKnown);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in carriers {
            let known = sources(function, value).iter().map(|source| origins[source.index()]);
            let origin = known.fold(Origin::NotYetKnown, |a, b| match (a, b) {
                (Origin::NotYetKnown, only) | (only, Origin::NotYetKnown) => only,
                _ if a == b => a,
                _ => Origin::Unknown,
            });
            changed |= std::mem::replace(&mut origins[value.index()], origin) != origin;
        }
    }
    origins
}

/// Returns whether any access was traced.
pub fn trace_objects(function: &mut Function) -> bool {
    let order = Dominators::reverse_postorder(function);
    let placed = order.iter().flat_map(|&block| &function[block].insts).copied();
    let carriers: Vec<Value> =
        placed.filter(|&value| !sources(function, value).is_empty()).collect();
    let origins = origins(function, &carriers);
    let zero = function.constant(0, Width::W64);
    // Each traced pointer gets a twin that computes its offset. Other values stand for themselves.
    let twin_or_self = |(index, origin): (usize, &Origin)| match origin {
        Origin::Object(_) => zero,
        _ => Value(index as u32),
    };
    let mut twins: Vec<Value> = origins.iter().enumerate().map(twin_or_self).collect();
    let (mut phis, mut traced) = (Vec::new(), false);
    for block in order {
        for value in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(value);
            if let Origin::Object(_) = origins[value.index()] {
                let mut args: Args = function[value].args.clone();
                let action = match function[value].action {
                    Action::Offset => {
                        args[0] = twins[args[0].index()];
                        Action::Op(Op::Add64)
                    }
                    Action::Phi => Action::Phi,
                    select => {
                        args[1..].iter_mut().for_each(|arg| *arg = twins[arg.index()]);
                        select
                    }
                };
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
            if let Some(access) = inst.action.access_mut()
                && access.object.is_none()
                && let Origin::Object(object) = origins[inst.args[0].index()]
            {
                access.object = Some(object);
                inst.args[0] = twins[inst.args[0].index()];
                traced = true;
            }
        }
    }
    for phi in phis {
        function[phi].args.iter_mut().for_each(|arg| *arg = twins[arg.index()]);
    }
    traced
}

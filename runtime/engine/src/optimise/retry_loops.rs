//! Turns the compare-and-exchange loop that stands in for a missing atomic, such as the sum of
//! floats, into that atomic. In lockstep only one lane per address would succeed in each round.

use super::tidy;
use crate::analyse::{Dominators, Loop, Loops};
use crate::ir::{Action, Atomic, Exit, Function, Op, Value};

pub fn replace_retry_loops(function: &mut Function) {
    let loops = Loops::new(function, &Dominators::new(function));
    for each in loops.all.iter().filter(|each| each.span.len() == 2) {
        replace(function, each);
    }
    tidy::tidy(function);
}

/// The loop computes `new = op(expected, operand)`, exchanges it, and leaves if that succeeded.
fn replace(function: &mut Function, each: &Loop) -> Option<()> {
    let insts = function[each.header].insts.clone();
    let exchange =
        *insts.iter().find(|&&value| matches!(function[value].action, Action::Atomic(..)))?;
    let &[address, new, expected] = &function[exchange].args[..] else {
        return None;
    };
    let Exit::Branch(test, targets, _) = function[each.header].exit else {
        return None;
    };
    let (own, rest): (Vec<Value>, Vec<Value>) =
        insts.iter().partition(|value| [expected, new, exchange, test].contains(value));
    let Action::Atomic(access, Atomic::CompareExchange, order) = function[exchange].action else {
        return None;
    };
    let (Action::Op(op), Action::Op(comparison)) = (function[new].action, function[test].action)
    else {
        return None;
    };
    let on_success = match comparison {
        Op::Eq32 | Op::Eq64 => targets[0],
        Op::Ne32 | Op::Ne64 => targets[1],
        _ => return None,
    };
    let commutes =
        matches!(op, Op::FAdd32 | Op::FAdd64 | Op::FMul32 | Op::FMul64 | Op::Add32 | Op::Add64);
    let operand = match function[new].args[..] {
        [first, operand] if first == expected => operand,
        [operand, second] if second == expected && commutes => operand,
        _ => return None,
    };
    // Either way of retrying ends up expecting what is in memory.
    let back = function.pred_index(each.header, each.latch);
    let expects_memory = match function[expected].action {
        Action::Phi => function[expected].args[back] == exchange,
        Action::Load(read) => {
            (read.object, read.bytes, function[expected].args[0])
                == (access.object, access.bytes, address)
        }
        _ => false,
    };
    let is_invariant = |value: Value| !own.contains(&value);
    let is_bystander = |&value: &Value| {
        matches!(function[value].action, Action::Op(_) | Action::Math(_) | Action::Load(_))
            && function[value].args.iter().all(|&arg| is_invariant(arg))
    };
    let compared = &function[test].args;
    let is_retry = expects_memory
        && (own.len() == 4 && rest.iter().all(is_bystander))
        && (compared.contains(&exchange) && compared.contains(&expected))
        && (is_invariant(operand) && is_invariant(address))
        && (on_success != each.latch && function[each.latch].insts.is_empty());
    if is_retry {
        function[exchange].action = Action::Atomic(access, Atomic::Update(op), order);
        function[exchange].args = [address, operand][..].into();
        function[expected].action = Action::Op([Op::Copy32, Op::Copy64][access.width() as usize]);
        function[expected].args = [exchange][..].into();
        function[each.header].insts = [rest, vec![exchange, expected, new, test]].concat();
        function[each.header].exit = Exit::Jump(on_success);
    }
    Some(())
}

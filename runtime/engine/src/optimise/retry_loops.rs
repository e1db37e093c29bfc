//! Turns a compare-and-exchange loop that stands in for a missing atomic, such as a sum of floats,
//! into that atomic. In lockstep only one lane for each address would succeed in each iteration.
//!
//! ```text
//! loop: %old = Load %p
//!       %new = FAdd32 %old, %x                          →    %old = Atomic(Update(FAdd32)) %p, %x
//!       %seen = Atomic(CompareExchange) %p, %new, %old
//!       branch (%seen == %old), done, loop
//! ```

use super::{Context, simplify_cfg};
use crate::analyse::{Dominators, Loop, Loops};
use crate::ir::{
    Action, Atomic, Exit, Function, Object, Op, Operands, Space, Storage, Value, operands,
};
use rustc_hash::FxHashSet;

pub fn run(function: &mut Function, context: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    let writes = Writes::of(function, context.variant().may_alias);
    for each in loops.all.iter().filter(|each| each.span.len() == 2) {
        replace(function, each, &writes);
    }
    simplify_cfg::simplify(function);
}

/// The objects that the kernel writes. `None` stands for writes through untraced pointers.
struct Writes {
    objects: FxHashSet<Option<Object>>,
    may_alias: bool,
}

impl Writes {
    fn of(function: &Function, may_alias: bool) -> Self {
        let objects = function.placed().filter_map(|value| match function[value].action {
            Action::Store(access) | Action::Atomic(access, ..) => Some(access.object),
            _ => None,
        });
        Writes { objects: objects.collect(), may_alias }
    }

    /// Whether no other work-item can change the object while this one runs.
    fn spare(&self, function: &Function, object: Object) -> bool {
        let is_unwritten = !self.objects.contains(&Some(object)) && !self.objects.contains(&None);
        match function[object].storage {
            Storage::Private(..) => true,
            Storage::Argument(_, Space::Global | Space::Constant) => {
                is_unwritten && !self.may_alias
            }
            _ => is_unwritten,
        }
    }
}

/// The loop must compute `new = op(expected, operand)`, exchange it, and leave if that succeeded.
fn replace(function: &mut Function, each: &Loop, writes: &Writes) -> Option<()> {
    let insts = function[each.header].insts.clone();
    let (exchange, access, semantics) =
        insts.iter().find_map(|&value| match function[value].action {
            Action::Atomic(access, Atomic::CompareExchange, semantics) => {
                Some((value, access, semantics))
            }
            _ => None,
        })?;
    let operands::Access { address, origin, value: new, comparand: expected, .. } =
        function[exchange].operands();
    let Exit::Branch(test, [if_true, if_false], _) = function[each.header].exit else {
        return None;
    };
    let on_success = match function[test].action {
        Action::Op(Op::Eq32 | Op::Eq64) => if_true,
        Action::Op(Op::Ne32 | Op::Ne64) => if_false,
        _ => return None,
    };
    let Action::Op(op) = function[new].action else { return None };
    let commutes =
        matches!(op, Op::FAdd32 | Op::FAdd64 | Op::FMul32 | Op::FMul64 | Op::Add32 | Op::Add64);
    let operand = match function[new].args[..] {
        [first, operand] if first == expected => operand,
        [operand, second] if second == expected && commutes => operand,
        _ => return None,
    };
    // A retry expects either what the failed exchange saw, or a fresh load of the same word.
    let expects_memory = match function[expected].action {
        Action::Phi => {
            function[expected].args[function.pred_index(each.header, each.latch)] == exchange
        }
        Action::Load(read) => {
            let loaded: operands::Access = function[expected].operands();
            (read.object, read.bytes, loaded.address) == (access.object, access.bytes, address)
        }
        _ => false,
    };

    let (own, rest): (Vec<Value>, Vec<Value>) =
        insts.iter().partition(|value| [expected, new, exchange, test].contains(value));
    let is_independent = |value: Value| !own.contains(&value);
    // The rest will run once, so it must give the same in every iteration.
    let is_invariant = |&value: &Value| {
        let is_repeatable = match function[value].action {
            Action::Op(_) | Action::Math(_) => true,
            Action::Load(read) => {
                !read.is_volatile && read.object.is_some_and(|it| writes.spare(function, it))
            }
            _ => false,
        };
        is_repeatable && function[value].args.iter().all(|&arg| is_independent(arg))
    };
    let compared = &function[test].args;
    let is_retry = expects_memory
        && (own.len() == 4 && rest.iter().all(is_invariant))
        && (compared.contains(&exchange) && compared.contains(&expected))
        && [operand, address, origin].into_iter().all(is_independent)
        && function[operand].width == access.width()
        && (on_success != each.latch && function[each.latch].insts.is_empty());
    if is_retry {
        let update = operands::Access { origin, ..operands::Access::store(address, operand) };
        let copy = [Op::Copy32, Op::Copy64][access.width() as usize];
        function[exchange]
            .rewrite(Action::Atomic(access, Atomic::Update(op), semantics), &update.args());
        function[expected].rewrite(Action::Op(copy), &[exchange]);
        function[each.header].insts = [rest, vec![exchange, expected, new, test]].concat();
        function[each.header].exit = Exit::Jump(on_success);
    }
    Some(())
}

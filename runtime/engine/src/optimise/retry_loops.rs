//! Turns a compare-and-exchange loop that stands in for a missing atomic, such as a sum of floats,
//! into that atomic. In lockstep only one lane for each address would succeed in each iteration.
//!
//! ```text
//! loop: %old = Load %p
//!       %new = FAdd32 %old, %x                          →    %old = Atomic(Update(FAdd32)) %p, %x
//!       %seen = Atomic(CompareExchange) %p, %new, %old
//!       branch (%seen == %old), done, loop
//! ```
//!
//! If the new value takes several operations, as a compensated sum does, those become the atomic's *formula*.

use super::{Context, simplify_cfg};
use crate::analyse::{Dominators, Loop, Loops};
use crate::ir::{
    Access, Action, Atomic, Exit, Formula, Function, MAX_FORMULA_OPERANDS, MAX_FORMULA_STEPS,
    Object, Op, Operands, Space, Storage, Term, Value, Width, operands,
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

/// The loop must compute a new value from the expected one, exchange it, and leave if that succeeded.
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

    // The operations that follow from the expected value, and all that does not depend on the word.
    let (mut own, mut steps, mut rest) =
        (FxHashSet::from_iter([expected, exchange, test]), Vec::new(), Vec::new());
    for &value in insts.iter().filter(|value| ![expected, exchange, test].contains(value)) {
        let args = &function[value].args;
        let is_repeatable = match function[value].action {
            _ if args.contains(&exchange) || args.contains(&test) => false,
            Action::Op(_) if args.iter().any(|arg| own.contains(arg)) => {
                own.insert(value);
                steps.push(value);
                continue;
            }
            _ if args.iter().any(|arg| own.contains(arg)) => false,
            // The rest will run once, so it must give the same in every iteration.
            Action::Op(_) | Action::Math(_) => true,
            Action::Load(read) => {
                !read.is_volatile && read.object.is_some_and(|it| writes.spare(function, it))
            }
            _ => false,
        };
        rest.push(Some(value).filter(|_| is_repeatable)?);
    }
    let compared = &function[test].args;
    let is_retry = expects_memory
        && insts.contains(&expected)
        && (compared.contains(&exchange) && compared.contains(&expected))
        && !(own.contains(&address) || own.contains(&origin))
        && (on_success != each.latch && function[each.latch].insts.is_empty());
    let needed = 1 + steps.iter().position(|&step| step == new).filter(|_| is_retry)?;
    let (atomic, [value, comparand, second, third, fourth]) =
        update_for(function, expected, &steps[..needed], access)?;
    let update = operands::Access {
        origin,
        comparand,
        second,
        third,
        fourth,
        ..operands::Access::store(address, value)
    };
    let copy = [Op::Copy32, Op::Copy64][access.width() as usize];
    function[exchange].rewrite(Action::Atomic(access, atomic, semantics), &update.args());
    function[expected].rewrite(Action::Op(copy), &[exchange]);
    function[each.header].insts = [rest, vec![exchange, expected], steps, vec![test]].concat();
    function[each.header].exit = Exit::Jump(on_success);
    Some(())
}

/// The atomic that stores the last step's result where the word is `old`, and its operands.
fn update_for(
    function: &mut Function,
    old: Value,
    steps: &[Value],
    access: Access,
) -> Option<(Atomic, [Value; MAX_FORMULA_OPERANDS])> {
    let mut operands = [Value::ABSENT; MAX_FORMULA_OPERANDS];
    if let [step] = *steps
        && let Action::Op(op) = function[step].action
    {
        let commutes =
            matches!(op, Op::FAdd32 | Op::FAdd64 | Op::FMul32 | Op::FMul64 | Op::Add32 | Op::Add64);
        let operand = match function[step].args[..] {
            [first, operand] if first == old => operand,
            [operand, second] if second == old && commutes => operand,
            _ => old,
        };
        if operand != old && function[operand].width == access.width() {
            operands[0] = operand;
            return Some((Atomic::Update(op), operands));
        }
    }
    if steps.len() > MAX_FORMULA_STEPS || access.bytes < 4 {
        return None;
    }
    let args = || steps.iter().flat_map(|&step| function[step].args.iter().copied());
    let mut given: Vec<Value> = args()
        .filter(|&arg| arg != old && !steps.contains(&arg) && function.as_constant(arg).is_none())
        .collect();
    // Only the first two operands may have 64 bits.
    given.sort_by_key(|&value| (function[value].width != Width::W64, value));
    given.dedup();
    operands.get_mut(..given.len())?.copy_from_slice(&given);
    if given.get(2).is_some_and(|&third| function[third].width == Width::W64) {
        return None;
    }
    let term = |arg: Value| {
        let place = |values: &[Value]| values.iter().position(|&it| it == arg);
        let found = place(steps).map(Term::Step).or(place(&given).map(Term::Operand));
        found.or(function.as_constant(arg).map(Term::Const)).unwrap_or(Term::Old)
    };
    let step = |&step: &Value| match function[step].action {
        Action::Op(op) => (op, function[step].args.iter().copied().map(term).collect()),
        _ => unreachable!("a step is an operation"),
    };
    let formula = Formula { steps: steps.iter().map(step).collect() };
    function.formulas.push(formula);
    Some((Atomic::Apply(function.formulas.len() as u32 - 1), operands))
}

//! Specialises a function for its variant: work-item ids become sums of batch values, and what only
//! earlier passes needed (`Undef`, `Offset`, `Poison`) becomes plain arithmetic.
//!
//! ```text
//! Query(GlobalId(0))     →    Add64 (ZeroExtend Batch(ItemDistance(0))), Batch(FirstItem(0))
//! Query(LocalId(1))      →    0L, if the batch has just one work-item of a group in y
//! ```

use super::Context;
use crate::ir::{Action, BatchValue, Function, Op, Query, Site, Value, Width, operands};
use crate::variant::Variant;

pub fn run(function: &mut Function, context: &mut Context) {
    let variant = &context.variant();
    let counts = function.use_counts();
    let mut replaced: Vec<Value> = (0..counts.len() as u32).map(Value).collect();
    let mut ids = Ids { function, variant, start: Vec::new() };
    for value in replaced.iter_mut().filter(|value| counts[value.index()] > 0) {
        match ids.function[*value].action {
            Action::Undef => *value = ids.function.constant(0, ids.function[*value].width),
            Action::Unset(_) => {
                let garbage = u64::from(variant.garbage) * (1 << 32 | 1);
                *value = ids.function.constant(garbage, ids.function[*value].width)
            }
            Action::Poison => {
                let inst = &mut ids.function[*value];
                let operands::Poison { value: plain, .. } = inst.operands();
                inst.rewrite(Action::Op([Op::Copy32, Op::Copy64][inst.width as usize]), &[plain]);
            }
            Action::Offset => ids.function[*value].action = Action::Op(Op::Add64),
            Action::Query(Query::IsObserved) => {
                *value = ids.function.constant(variant.observes_accesses.into(), Width::W64)
            }
            Action::Query(Query::SubGroupSize) => {
                *value = ids.function.constant(variant.sub_group_size.into(), Width::W64)
            }
            Action::Query(Query::LocalSize(d)) if let Some(size) = variant.group.along(d) => {
                *value = ids.function.constant(size, Width::W64)
            }
            Action::Query(query) => *value = ids.compute(query).unwrap_or(*value),
            _ => {}
        }
    }
    let start = ids.start;
    function.replace_uses(|value| replaced[value.index()]);
    function[Function::ENTRY].insts.splice(0..0, start);
}

struct Ids<'a> {
    function: &'a mut Function,
    variant: &'a Variant,
    /// Instructions for the start of the kernel.
    start: Vec<Value>,
}

impl Ids<'_> {
    fn compute(&mut self, query: Query) -> Option<Value> {
        let (spans_items, spans_groups) =
            (self.variant.spans_items.flags(), self.variant.spans_groups.flags());
        let (first, distance, is_spanned) = match query {
            Query::GlobalId(d) => (
                Some(BatchValue::FirstItem(d)),
                // With one name for both, `get_global_id - get_local_id` is seen to be uniform.
                match spans_groups[d as usize] {
                    true => BatchValue::ItemDistance(d),
                    false => BatchValue::LocalId(d),
                },
                spans_items[d as usize] || spans_groups[d as usize],
            ),
            Query::GroupId(d) => (
                Some(BatchValue::FirstGroup(d)),
                BatchValue::GroupDistance(d),
                spans_groups[d as usize],
            ),
            Query::LocalId(d) => (None, BatchValue::LocalId(d), spans_items[d as usize]),
            _ => return None,
        };
        let first = self.function.leaf(first.map_or(Action::Const(0), Action::Batch), Width::W64);
        if !is_spanned {
            return Some(first);
        }
        let distance = self.function.leaf(Action::Batch(distance), Width::W32);
        let distance = self.op(Op::ZeroExtend, &[distance]);
        Some(self.op(Op::Add64, &[distance, first]))
    }

    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let value = self.function.add(Action::Op(op), args, op.output(), Site::default());
        self.start.push(value);
        value
    }
}

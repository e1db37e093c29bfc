//! Interleaved access: brings together the loads or the stores of a small record's fields, where each lane
//! has the next record. Pixels and complex numbers are such records. They can then be moved whole, and
//! shuffled between memory and the registers. That pays even for a load of just one field.
//!
//! ```text
//! %i = Mul32 %lane, 3                             %b = Memory(bundle=2 fields=3) index: %i
//! %r = Memory(displacement=2) index: %i      →    %r = Memory(displacement=2) index: %i
//! %b = Memory index: %i
//! ```
//!
//! Each access stays an instruction of its own, and runs as one if the lanes turn out to lie otherwise.

use super::Context;
use crate::analyse::{Strides, distance, plain_access};
use crate::ir::{Action, Function, Transfer, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far an access may move. Moving it further would keep its value alive for too long.
const REACH: usize = 64;

pub fn run(function: &mut Function, context: &mut Context) {
    let strides = Strides::new(function, &context.variant());
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        // Each bundle by the member whose place it takes.
        let (mut bundles, mut bundled) = (FxHashMap::default(), FxHashSet::default());
        for (place, &first) in insts.iter().enumerate() {
            let record = Record::of(function, &strides, first);
            let Some(record) = record.filter(|_| !bundled.contains(&first)) else { continue };
            let later = insts[place + 1..].iter().copied().take(REACH);
            let Some(members) = record.members(function, later.clone(), &bundled) else { continue };
            let anchor = match record.transfer {
                Transfer::Load => first,
                _ => later.rev().find(|it| members.contains(it)).unwrap_or(first),
            };
            if let Action::Memory(op) = &mut function[members[0]].action {
                (op.bundle, op.fields) = (members.len() as u8, record.fields as u8);
            }
            bundled.extend(&members);
            bundles.insert(anchor, members);
        }
        for value in insts {
            match bundles.remove(&value) {
                Some(members) => function[block].insts.extend(members),
                None => function[block].insts.extend((!bundled.contains(&value)).then_some(value)),
            }
        }
    }
}

/// What an access to one field says of the record.
struct Record {
    first: Value,
    transfer: Transfer,
    /// The size of a field.
    bytes: usize,
    fields: usize,
}

impl Record {
    fn of(function: &Function, strides: &Strides, first: Value) -> Option<Record> {
        let (transfer, bytes) = plain_access(function, first).filter(|access| access.1 <= 8)?;
        let stride = strides.of(function, first)?;
        // More words than two are loaded quicker by `bundle_loads`.
        let most = if (transfer, bytes) == (Transfer::Load, 4) { 2 } else { 4 };
        let fields = (2..=most).find(|fields| (fields * bytes) as u64 == stride)?;
        Some(Record { first, transfer, bytes, fields })
    }

    /// The accesses to bundle, in the order of their fields. Stores must fill the record.
    fn members(
        &self,
        function: &Function,
        later: impl Iterator<Item = Value>,
        bundled: &FxHashSet<Value>,
    ) -> Option<Vec<Value>> {
        let mut members = vec![self.first];
        for value in later {
            let action = function[value].action;
            if !bundled.contains(&value) && self.add(function, &mut members, value).is_some() {
                continue;
            }
            let is_arithmetic =
                matches!(action, Action::Op(_) | Action::Math(_) | Action::Pattern(_));
            if !(is_arithmetic || (self.transfer == Transfer::Load && action.keeps_memory())) {
                break;
            }
        }
        (self.transfer == Transfer::Load || members.len() == self.fields).then_some(members)
    }

    /// Adds the value to the members, if it is a like access to another field of their record.
    fn add(&self, function: &Function, members: &mut Vec<Value>, value: Value) -> Option<()> {
        plain_access(function, value).filter(|&access| access == (self.transfer, self.bytes))?;
        let lowest =
            if distance(function, value, members[0]).is_some() { value } else { members[0] };
        let field = |member: Value| {
            let offset = distance(function, lowest, member)?.bytes as usize;
            (0..self.fields).find(|field| field * self.bytes == offset).map(|field| (field, member))
        };
        let mut fields: Vec<_> =
            members.iter().copied().chain([value]).map(field).collect::<Option<_>>()?;
        fields.sort_unstable();
        fields
            .is_sorted_by(|a, b| a.0 < b.0)
            .then(|| *members = fields.iter().map(|it| it.1).collect())
    }
}

//! Writes the steps that touch memory.

use super::Emitter;
use crate::analyse::distance;
use crate::code::{
    AHEAD_HEADER, Copies, Distance, Factors, Indexing, MemoryStep, PatternStep, ProductsStep, Reg,
    Step, TRAIL_BYTES, Target, columns,
};
use crate::ir::{MemoryOp, PatternKey, Transfer, Value, Width, operands};
use crate::lower::Lowered;
use crate::lower::products::Sum;

impl Emitter<'_> {
    pub(super) fn pattern(&mut self, value: Value, key: PatternKey) {
        let Lowered { function, tables, .. } = self.lowered;
        let replicated = key.replicated.and_then(|object| self.object_number(object));
        let copies =
            replicated.map_or(Copies::One, |number| tables.objects[number as usize].copies);
        self.steps.push(Step::Pattern(Box::new(PatternStep {
            out: self.input(value).offset,
            index: self.input(function[value].operand()),
            scale: key.scale,
            bytes: key.bytes,
            replicated,
            consecutive_step: PatternStep::consecutive_step(key.bytes, key.scale, copies),
            is_loaded: self.transfers.contains(&(value, Transfer::Load)),
            is_stored: self.transfers.contains(&(value, Transfer::Store)),
            record: self.records.get(&value).copied(),
        })));
    }

    pub(super) fn memory(&mut self, value: Value, op: MemoryOp) {
        let Lowered { function, tables, .. } = self.lowered;
        let given: operands::Memory = function[value].operands();
        let pattern = given.pattern.is_present().then(|| self.input(given.pattern).offset);
        let written = [given.value, given.second, given.third, given.fourth];
        let values = std::array::from_fn(|part| match written[part] {
            Value::ABSENT => Reg::default(),
            value if pattern.is_some() => self.varying(value, part),
            value => self.input(value),
        });
        // With shadows, a load is its own value, and its second part is the shadow.
        let (outputs, shadow_output) = match self.outputs(value) {
            [_, shadow, ..] if tables.variant.has_shadows => {
                ([self.register(value), None, None, None], shadow)
            }
            parts => (parts, None),
        };
        let object = op.access.object.and_then(|object| self.object_number(object));
        let step = MemoryStep {
            op,
            writes: op.transfer.writes(),
            last_field: 0,
            site: function[value].site,
            target: object.map_or_else(|| Target::Origin(self.input(given.origin)), Target::Object),
            indexing: Indexing::new(
                op,
                [given.base, given.addend].map(|it| self.input(it).offset),
                function[given.index].width == Width::W64,
            ),
            index: self.input(given.index),
            pattern,
            values,
            comparand: self.optional_input(given.comparand),
            outputs,
            shadow: self.optional_input(given.shadow),
            shadow_output,
            discard: self.scratch(0, op.access.width()),
            ahead: self.read_ahead_buffer(value, op),
            trail: pattern.map_or(0, |_| self.reserve(TRAIL_BYTES, 8)),
        };
        self.steps.push(Step::Memory(Box::new(step)));
    }

    /// If the values start with a bundle, writes it and gives its length.
    pub(super) fn bundle(&mut self, values: &[Value]) -> Option<usize> {
        let (function, start) = (&self.lowered.function, self.steps.len());
        let members =
            values.get(..function[values[0]].action.bundle()).filter(|it| !it.is_empty())?;
        members.iter().for_each(|&member| self.instruction(member));
        let singly = self.steps.split_off(start);
        let whole = singly.iter().find_map(|step| match step {
            Step::Memory(first) => Some(first.clone()),
            _ => None,
        });
        let mut whole = whole.expect("a bundle has accesses");
        for &member in members {
            let place = distance(function, members[0], member).expect("members are alike").bytes;
            let field = (place / u32::from(whole.op.access.bytes)) as usize;
            whole.last_field = field as u8;
            match function[member].operands::<operands::Memory>().value {
                Value::ABSENT => whole.outputs[field] = self.register(member),
                stored => whole.values[field] = self.varying(stored, field),
            }
        }
        self.steps.push(Step::Bundle(whole, singly));
        Some(members.len())
    }

    /// If the values start with a sum of products, writes it and gives its length.
    pub(super) fn sum(&mut self, values: &[Value]) -> Option<usize> {
        let Lowered { function, sums, .. } = self.lowered;
        let Sum { products, has_loads } = sums.get(&values[0])?;
        let (start, loads) = (self.steps.len(), has_loads.iter().filter(|&&it| it).count());
        let count = products.len() * (1 + loads);
        values[..count].iter().for_each(|&value| self.instruction(value));
        let unfused = self.steps.split_off(start);

        let (mut places, mut first_loads) = (vec![[0; 2]; products.len()], unfused.iter());
        let factors = [0, 1].map(|side| {
            let factors: Vec<Value> = products.iter().map(|&it| function[it].args[side]).collect();
            let mut further = Distance::default();
            for (place, &factor) in places.iter_mut().zip(&factors) {
                let distance = distance(function, factors[0], factor).filter(|_| has_loads[side]);
                place[side] = distance.map_or(self.input(factor).offset, |it| it.bytes);
                further = further.max(distance.unwrap_or_default());
            }
            match has_loads[side].then(|| first_loads.next()) {
                Some(Some(Step::Memory(load))) => Factors::Loads(load.clone(), further),
                _ => Factors::Registers { are_uniform: self.input(factors[0]).is_uniform() },
            }
        });
        let addend = self.input(function[products[0]].args[2]).offset;
        let step = ProductsStep { factors, places, addend, out: self.input(values[count - 1]) };
        self.steps.push(Step::Products(Box::new(step), unfused));
        Some(count)
    }

    fn read_ahead_buffer(&mut self, value: Value, op: MemoryOp) -> Option<u32> {
        self.lowered.row_walks.iter().find(|&&walk| walk == value)?;
        Some(self.reserve(AHEAD_HEADER + columns(op.access.bytes) * 4 * self.lanes, AHEAD_HEADER))
    }

    /// Room in the file for what a step keeps from one run to the next.
    pub(super) fn reserve(&mut self, size: usize, align: usize) -> u32 {
        let start = self.file_size.next_multiple_of(align);
        self.file_size = start + size;
        start as u32
    }
}

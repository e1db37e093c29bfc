//! Writes the steps that touch memory.

use super::Emitter;
use crate::execute::code::{Factor, MemoryStep, ProductsStep, Reg, Step};
use crate::execute::{self, AHEAD_HEADER, COLUMNS};
use crate::ir::{Action, MemoryOp, Transfer, Value, Width};
use crate::lower::{Copies, Lowered};

impl Emitter<'_> {
    pub(super) fn memory(&mut self, value: Value, op: MemoryOp) {
        let Lowered {
            function,
            objects,
            variant,
            ..
        } = self.lowered;
        let inst = &function[value];
        let [base, addend, index, pattern] = std::array::from_fn(|arg| self.input(inst.args[arg]));
        let pattern = (!pattern.is_uniform()).then_some(pattern.offset);
        let mut data = [Reg::default(); 4];
        for (number, &arg) in inst.args[4..].iter().enumerate() {
            data[number] = if pattern.is_some() {
                self.on_lanes(arg, number)
            } else {
                self.input(arg)
            };
        }
        let mut outputs = self.outputs(value);
        if variant.tracks_uninitialised {
            outputs[0] = self.register(value);
        }
        let step = MemoryStep {
            op,
            site: inst.site,
            region: op.access.object.and_then(|object| objects.number(object)),
            base: base.offset,
            addend: addend.offset,
            index,
            is_index_wide: function[inst.args[2]].width == Width::W64,
            pattern,
            data,
            outputs,
            discard: self.scratch(0, op.access.width()),
            ahead: self.read_ahead_buffer(value, op),
        };
        self.steps.push(Step::Memory(
            execute::memory_fn(&step, variant, self.simd),
            Box::new(step),
        ));
    }

    /// Makes one step of a multiply-add and the loads of its factors, which were just written.
    pub(super) fn join_factors(&mut self, value: Value) {
        let Lowered {
            function, factors, ..
        } = self.lowered;
        let args = &function[value].args;
        let count = args.iter().filter(|arg| factors.contains(arg)).count();
        if count == 0 {
            return;
        }
        let plain = self.steps.split_off(self.steps.len() - 1 - count);
        let mut loads = plain.iter();
        let factors =
            [args[0], args[1]].map(|arg| match factors.contains(&arg).then(|| loads.next()) {
                Some(Some(Step::Memory(_, load))) => Factor::Load(MemoryStep::clone(load)),
                _ => Factor::Register(self.input(arg)),
            });
        let step = ProductsStep {
            factors,
            addend: self.input(args[2]).offset,
            out: self.input(value).offset,
            plain,
        };
        self.steps.push(Step::Products(
            execute::products_fn(self.simd),
            Box::new(step),
        ));
    }

    /// For a load that a loop repeats at one pattern, from an object that nothing writes.
    fn read_ahead_buffer(&mut self, value: Value, op: MemoryOp) -> Option<u32> {
        let Lowered {
            function,
            loops,
            objects,
            ..
        } = self.lowered;
        let pattern = function[value].args[3];
        let placed = objects.placed[objects.number(op.access.object?)? as usize];
        let is_repeated = loops
            .between(self.homes[value.index()], self.homes[pattern.index()])
            .next()
            .is_some();
        let is_steady =
            placed.copies == Copies::One && !placed.sharing.is_written && !objects.may_communicate;
        let is_word_load = op.transfer == Transfer::Load && op.access.bytes == 4;
        if !(is_word_load
            && is_repeated
            && is_steady
            && matches!(function[pattern].action, Action::Pattern(_)))
        {
            return None;
        }
        self.buffers_left = self.buffers_left.checked_sub(1)?;
        let start = self.file_size;
        self.file_size += AHEAD_HEADER + COLUMNS * 4 * self.lanes;
        Some(start as u32)
    }
}

//! Writes the steps that touch memory.

use super::Emitter;
use crate::execute::code::{Factor, MemoryStep, ProductsStep, Reg, Step};
use crate::execute::{self, AHEAD_HEADER, COLUMNS};
use crate::ir::{MemoryOp, Value, Width};
use crate::lower::Lowered;

impl Emitter<'_> {
    pub(super) fn memory(&mut self, value: Value, op: MemoryOp) {
        let Lowered { function, objects, variant, .. } = self.lowered;
        let inst = &function[value];
        let [base, addend, index, pattern] = std::array::from_fn(|arg| self.input(inst.args[arg]));
        let pattern = (!pattern.is_uniform()).then_some(pattern.offset);
        let mut data = [Reg::default(); 4];
        for (number, &arg) in inst.args[4..].iter().enumerate() {
            data[number] =
                if pattern.is_some() { self.on_lanes(arg, number) } else { self.input(arg) };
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
            ahead: self.read_ahead_buffer(value),
            last_origin: pattern
                .map_or(0, |_| self.reserve(size_of::<usize>(), align_of::<usize>())),
        };
        self.steps
            .push(Step::Memory(execute::memory_fn(&step, variant, self.simd), Box::new(step)));
    }

    /// Makes one step of a multiply-add and the loads of its factors, which were just written.
    pub(super) fn join_factors(&mut self, value: Value) {
        let Lowered { function, factors, .. } = self.lowered;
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
        self.steps.push(Step::Products(execute::products_fn(self.simd), Box::new(step)));
    }

    fn read_ahead_buffer(&mut self, value: Value) -> Option<u32> {
        self.lowered.row_walks.iter().find(|&&walk| walk == value)?;
        Some(self.reserve(AHEAD_HEADER + COLUMNS * 4 * self.lanes, AHEAD_HEADER))
    }

    /// Room in the file for what a step keeps from one run to the next.
    fn reserve(&mut self, size: usize, align: usize) -> u32 {
        let start = self.file_size.next_multiple_of(align);
        self.file_size = start + size;
        start as u32
    }
}

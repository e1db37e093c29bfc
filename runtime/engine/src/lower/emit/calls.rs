//! Writes the steps that are calls: collectives, images, `printf`, sorting, and those for observers.

use super::Emitter;
use crate::code::{
    Call, CollectiveStep, CopyStep, FaultStep, ImageOperation, ImageStep, PrintfStep, Reg,
};
use crate::ir::{
    Collective, Fault, ImageQuery, Sampling, Scope, Sorting, Space, Team, Value, operands,
};

impl Emitter<'_> {
    pub(super) fn collective(&mut self, value: Value, team: Team, collective: Collective) -> Call {
        let inst = &self.lowered.function[value];
        let given: operands::Collective = inst.operands();
        Call::Collective(CollectiveStep {
            site: inst.site,
            team,
            collective,
            value: self.varying(given.value, 0),
            // Strands take a work-group's step together, and may differ even in a uniform register.
            source: match team.scope == Scope::WorkGroup && given.source.is_present() {
                true => self.varying(given.source, 1),
                false => self.optional_input(given.source),
            },
            out: self.register(value),
        })
    }

    pub(super) fn image_read(&mut self, value: Value, sampling: Sampling) -> Call {
        let operands::ImageRead { image, sampler, x, y, z } =
            self.lowered.function[value].operands();
        let at = self.varying_or_zero([x, y, z], 0);
        self.image(
            value,
            image,
            at,
            ImageOperation::Read { sampling, sampler: self.input(sampler) },
        )
    }

    pub(super) fn image_write(&mut self, value: Value, sampling: Sampling) -> Call {
        let operands::ImageWrite { image, x, y, z, red, green, blue, alpha } =
            self.lowered.function[value].operands();
        let at = self.varying_or_zero([x, y, z], 0);
        let texel = self.varying_or_zero([red, green, blue, alpha], at.len());
        self.image(value, image, at, ImageOperation::Write { sampling, texel })
    }

    pub(super) fn image_query(&self, value: Value, query: ImageQuery) -> Call {
        let image = self.lowered.function[value].operand();
        self.image(value, image, Default::default(), ImageOperation::Query(query))
    }

    fn image(&self, value: Value, image: Value, at: [Reg; 3], operation: ImageOperation) -> Call {
        let (site, outputs) = (self.lowered.function[value].site, self.outputs(value));
        let shadow_output = self.parts.get(&value).and_then(|parts| parts[4]);
        Call::Image(ImageStep {
            site,
            image: self.input(image),
            at,
            is_one_place: self.lowered.function[value]
                .args
                .iter()
                .all(|&arg| !arg.is_present() || self.input(arg).is_uniform()),
            operation,
            outputs,
            shadow_output,
        })
    }

    /// Broadcasts each uniform value but zero, to the scratch registers from `first` on.
    fn varying_or_zero<const N: usize>(&mut self, values: [Value; N], first: usize) -> [Reg; N] {
        std::array::from_fn(|index| match self.lowered.function.as_constant(values[index]) {
            Some(0) => self.input(values[index]),
            _ => self.varying(values[index], first + index),
        })
    }

    pub(super) fn printf(&self, value: Value, index: u32) -> Call {
        let inst = &self.lowered.function[value];
        let (&format, components) = inst.args.split_first().expect("printf has a format");
        Call::Printf(PrintfStep {
            site: inst.site,
            index,
            format: self.input(format),
            components: components.iter().map(|&component| self.input(component)).collect(),
            out: self.register(value),
        })
    }

    pub(super) fn fault(&self, value: Value, fault: Fault) -> Call {
        let inst = &self.lowered.function[value];
        let operands::Fault { test, first, second } = inst.operands();
        let numbers = [first, second].map(|number| self.optional_input(number));
        Call::Fault(FaultStep { site: inst.site, fault, test: self.input(test), numbers })
    }

    pub(super) fn copy_start(&self, value: Value, scope: Scope, target: Space) -> Call {
        let inst = &self.lowered.function[value];
        let operands::Copy { event, local, global, count, stride } = inst.operands();
        let [event, local, global, count, stride] =
            [event, local, global, count, stride].map(|it| self.input(it));
        Call::CopyStart(CopyStep {
            site: inst.site,
            scope,
            target,
            event,
            local,
            global,
            count,
            stride,
        })
    }

    /// `None` for a value that nothing reads.
    pub(super) fn sorting(&mut self, value: Value, part: Sorting) -> Option<Call> {
        let inst = &self.lowered.function[value];
        Some(match part {
            Sorting::Begin => Call::Sort { trips: self.varying(inst.operand(), 0) },
            Sorting::Input | Sorting::Result => Call::Permute {
                to: self.register(value)?,
                from: self.varying(inst.operand(), 0),
                is_back: part == Sorting::Result,
            },
            Sorting::End => Call::Unsort,
        })
    }
}

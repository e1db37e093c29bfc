//! Puts a faulty access into words.

use crate::execute::code::MemoryStep;
use crate::execute::{Machine, Seen};
use crate::ir::{Atomic, Space, Storage, Transfer};
use cacl_protocol::{Finding, Kind};

fn verb(transfer: Transfer) -> &'static str {
    match transfer {
        Transfer::Load => "read",
        Transfer::Store => "write",
        Transfer::Atomic(Atomic::Load, _) => "atomic read",
        Transfer::Atomic(..) => "atomic write",
    }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Machine<'_> {
    /// What the region is, and its name if it has one.
    fn name_of(&self, number: usize) -> (&'static str, Option<String>) {
        let region = &self.regions.all[number];
        let Some(placed) = region.placed else {
            return ("memory behind a stored pointer", None);
        };
        let object = &self.job.lowered.function[placed.object];
        let noun = match (object.storage, region.space) {
            (Storage::Argument(index, space), _) => {
                let noun = if space == Space::Local { "local argument" } else { "argument" };
                return (noun, Some(self.job.argument_name(index as usize)));
            }
            (_, Space::Private) => "private variable",
            (_, Space::Local) => "local variable",
            (_, Space::Constant) => "constant",
            _ => "global variable",
        };
        (noun, Some(object.name.to_string()).filter(|name| !name.is_empty()))
    }

    /// The source's whole access, of which the lane's step is a part, and then `fault`.
    pub fn describe(&self, kind: Kind, step: &MemoryStep, lane: usize, fault: &str) -> Finding {
        let (size, (number, offset)) = (self.whole_size(step), self.locate(step, lane));
        let Some(number) = number else {
            let message = format!(
                "{} of {} at address {offset:#x}{fault}",
                verb(step.op.transfer),
                bytes(size)
            );
            return Finding { size: Some(size), ..Finding::new(kind, message) };
        };
        let offset = offset
            .wrapping_sub(step.op.access.part.into())
            .wrapping_sub(self.regions.all[number].shift) as i64;
        let (noun, object) = self.name_of(number);
        let name = object.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
        let message = format!(
            "{} of {} at offset {offset} of {noun}{name}{fault}",
            verb(step.op.transfer),
            bytes(size)
        );
        Finding { object, offset: Some(offset), size: Some(size), ..Finding::new(kind, message) }
    }

    fn whole_size(&self, step: &MemoryStep) -> u64 {
        self.job.lowered.function[step.site].bytes.max(step.op.access.bytes.into()).into()
    }

    /// `offset` is that of the step, and the fault is `within` bytes further on.
    #[cold]
    pub fn out_of_bounds(
        &mut self,
        step: &MemoryStep,
        lane: usize,
        number: Option<usize>,
        offset: u64,
        within: u32,
    ) {
        // A vector counts once, at its first scalar that is outside.
        let (part, start) = (step.op.access.part + within, offset.wrapping_add(within.into()));
        let follows_inside =
            number.is_some_and(|number| self.regions.all[number].holds(start.wrapping_sub(1), 1));
        let seen = Seen { site: step.site, kind: Kind::OutOfBounds, other: None };
        self.report(seen, lane, part == 0 || follows_inside, |machine| {
            let fault = match number.map(|number| &machine.regions.all[number]) {
                None => ", which is in no object of this launch".to_owned(),
                Some(region) if region.start.is_null() => ", which is null".to_owned(),
                Some(region) => {
                    format!(", which has {}", bytes(region.size.saturating_sub(region.shift)))
                }
            };
            machine.describe(Kind::OutOfBounds, step, lane, &fault)
        });
    }
}

//! Puts a faulty access into words.

use super::machine::{Location, Machine};
use super::reports::FindingKey;
use crate::code::{Atomic, MemoryStep, Space, Storage, Transfer};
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

/// What the region is, and its name if it has one.
fn name_of(machine: &Machine, number: usize) -> (&'static str, Option<String>) {
    let Some(object) = machine.job.tables.objects.get(number) else {
        return ("memory behind a stored pointer", None);
    };
    let noun = match (object.storage, machine.regions.all[number].space) {
        (Storage::Argument(index, space), _) => {
            let noun = if space == Space::Local { "local argument" } else { "argument" };
            return (noun, Some(machine.job.argument_name(index as usize)));
        }
        (_, Space::Private) => "private variable",
        (_, Space::Local) => "local variable",
        (_, Space::Constant) => "constant",
        _ => "global variable",
    };
    (noun, Some(object.name.to_string()).filter(|name| !name.is_empty()))
}

/// Such as "argument `in`".
pub fn describe_region(machine: &Machine, number: usize) -> String {
    match name_of(machine, number) {
        (noun, Some(name)) => format!("{noun} `{name}`"),
        (noun, None) => noun.into(),
    }
}

/// Describes the source's whole access, of which the step may be one scalar. `fault` ends the
/// message.
pub fn describe_access(
    machine: &Machine,
    kind: Kind,
    step: &MemoryStep,
    (number, offset): Location,
    fault: &str,
) -> Finding {
    let size = machine.job.tables.site(step.site).bytes.max(step.op.access.bytes.into()).into();
    let what = format!("{} of {}", verb(step.op.transfer), bytes(size));
    let Some(number) = number else {
        let message = format!("{what} at address {offset:#x}{fault}");
        return Finding { size: Some(size), ..Finding::new(kind, message) };
    };
    let start = machine.regions.all[number].shift + u64::from(step.op.access.part);
    let offset = offset.wrapping_sub(start) as i64;
    let (region, (_, object)) = (describe_region(machine, number), name_of(machine, number));
    let message = format!("{what} at offset {offset} of {region}{fault}");
    Finding { object, offset: Some(offset), size: Some(size), ..Finding::new(kind, message) }
}

/// Reports an access that its region does not admit. The scalar at fault is `within` bytes after the
/// step's location.
#[cold]
pub fn report_refused_access(
    machine: &mut Machine,
    step: &MemoryStep,
    lane: usize,
    location: Location,
    within: u32,
) {
    let (part, start) = (step.op.access.part + within, location.1.wrapping_add(within.into()));
    let region = location.0.map(|number| machine.regions.all[number]);
    let is_protected =
        region.is_some_and(|it| it.is_write_protected && step.writes && it.holds(start, 1));
    let kind = if is_protected { Kind::Access } else { Kind::OutOfBounds };
    // A vector counts once, at its first scalar that is refused.
    let follows_inside =
        !is_protected && region.is_some_and(|it| it.holds(start.wrapping_sub(1), 1));
    machine.report(
        FindingKey::new(kind, step.site),
        lane,
        part == 0 || follows_inside,
        |machine| {
            let fault = match region {
                None => ", which is in no object of this launch".to_owned(),
                Some(_) if is_protected => ", which is read-only memory of the host".to_owned(),
                Some(region) if region.start.is_null() => ", which is null".to_owned(),
                Some(region) => {
                    format!(", which has {}", bytes(region.size.saturating_sub(region.shift)))
                }
            };
            describe_access(machine, kind, step, location, &fault)
        },
    );
}

//! The `mapped` findings, other than a kernel's: a transfer of a region that is mapped, and a write
//! by the host to one that is mapped for reading.

use super::command::{Command, MemoryUse};
use super::context::Context;
use super::rect::Rect;
use super::settings::detects;
use super::storage::Access;
use super::task::Task;
use super::watches::Watches;
use super::window::Window;
use cacl_protocol::{Finding, Kind};
use std::ops::Range;

/// By the addresses of each map's region.
pub type ReadMaps = Watches<Range<usize>>;

/// The steps of a replay are checked one by one.
fn applies_to(command: &Command) -> bool {
    detects(Kind::Mapped) && !matches!(command, Command::Replay(_))
}

pub fn before(context: &Context, task: &Task) {
    if !applies_to(&task.command) {
        return;
    }
    let fault = match &task.command {
        Command::Unmap { region, .. } => end_read_map(context, region),
        Command::Copy { .. } | Command::Fill { .. } => check_transfer(task),
        _ => None,
    };
    if let Some(message) = fault {
        task.caller.report(context, Finding::new(Kind::Mapped, message));
    }
    context.read_maps.excuse(&task.command);
}

pub fn after(context: &Context, command: &Command) {
    if !applies_to(command) {
        return;
    }
    context.read_maps.excuse(command);
    if let Command::Map { region, for_writing: false, view: None } = command {
        watch_read_map(context, region, region.rect());
    }
}

/// `given` is where the host sees the region.
pub fn watch_read_map(context: &Context, region: &Window, given: &Rect) {
    let span = region.rect().span();
    let mut maps = region.storage().into_iter().flat_map(|it| it.maps_within(span.clone()));
    if detects(Kind::Mapped) && !maps.any(|map| map.for_writing) {
        context.read_maps.add(context, span.clone(), given.ranges());
    }
}

fn end_read_map(context: &Context, region: &Window) -> Option<String> {
    let given = region.rect().span();
    let is_its_map =
        |map: &Range<usize>| *map == given || given.is_empty() && map.start == given.start;
    let ended = context.read_maps.end(is_its_map);
    let size = ended.into_iter().find(|(_, has_changed)| *has_changed)?.0.len();
    Some(format!("the host wrote to a region of {size} bytes that was mapped only for reading"))
}

/// A command may read what is mapped for reading, and do nothing else to a mapped region.
fn check_transfer(task: &Task) -> Option<String> {
    let mut fault = None;
    task.command.visit_memory(|MemoryUse { rect, storage, access }| {
        let Some(storage) = storage else { return };
        let clash = storage.maps_within(rect.span()).into_iter().find(|map| {
            (map.for_writing || access != Access::Reads)
                && rect.overlaps(&Rect::spanning(map.addresses.clone()))
        });
        if let Some(map) = clash {
            let verb = if access == Access::Reads { "reads" } else { "writes" };
            let purpose = if map.for_writing { "writing" } else { "reading" };
            let offset = map.addresses.start - storage.address;
            fault = Some(format!(
                "{} {verb} memory that is still mapped for {purpose}, at offset {offset} of an allocation of {}",
                task.name, storage.size
            ));
        }
    });
    fault
}

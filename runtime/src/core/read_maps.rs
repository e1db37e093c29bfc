//! Finds a write by the host to a region that is mapped for reading.

use super::command::Command;
use super::context::Context;
use super::settings::detects;
use super::watches::Watches;
use cacl_protocol::{Finding, Kind};
use std::ops::Range;

/// By the addresses of each map.
pub type ReadMaps = Watches<Range<usize>>;

pub fn before(context: &Context, command: &Command) {
    if !detects(Kind::Mapped) {
        return;
    }
    if let Command::Unmap(region, caller) = command {
        let given = region.rect().span();
        let is_its_map =
            |map: &Range<usize>| *map == given || given.is_empty() && map.start == given.start;
        let ended = context.read_maps.end(is_its_map);
        if let Some((map, _)) = ended.into_iter().find(|(_, has_changed)| *has_changed) {
            let size = map.len();
            let message = format!(
                "the host wrote to a region of {size} bytes that was mapped only for reading"
            );
            caller.report(context, Finding::new(Kind::Mapped, message));
        }
    }
    context.read_maps.excuse(command);
}

pub fn after(context: &Context, command: &Command) {
    if !detects(Kind::Mapped) {
        return;
    }
    context.read_maps.excuse(command);
    if let Command::Map { region, for_writing: false } = command {
        let span = region.rect().span();
        let mut maps = region.storage().into_iter().flat_map(|it| it.maps_within(span.clone()));
        if !maps.any(|map| map.for_writing) {
            context.read_maps.add(context, span.clone(), region.rect().ranges());
        }
    }
}

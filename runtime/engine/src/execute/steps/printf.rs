//! `printf`: gathers each lane's arguments, and keeps its text until the launch ends.

use crate::PRINTF_BUFFER_SIZE;
use crate::code::{PrintfStep, Site};
use crate::execute::state::Machine;
use cacl_builtins::printf::{Argument, format};
use cacl_protocol::Kind;
use std::sync::atomic::Ordering::Relaxed;

/// # Safety
/// The launch's memory is valid.
pub unsafe fn printf(machine: &mut Machine, step: &PrintfStep) {
    let job = machine.job;
    let has_room =
        |bytes: usize| job.printed.fetch_add(bytes, Relaxed) + bytes <= PRINTF_BUFFER_SIZE;
    machine.active().each(|lane| {
        let words: Vec<u64> = step.components.iter().map(|&it| machine.read(it, lane)).collect();
        let mut rest = &words[..];
        let arguments = job.tables.printfs[step.index as usize].iter().map(|shape| Argument {
            components: rest.split_off(..usize::from(shape.components)).unwrap_or_default(),
            bytes: shape.bytes,
            is_float: shape.is_float,
        });
        let arguments: Vec<_> = arguments.collect();
        let format_address = machine.read(step.format, lane);
        // SAFETY: the caller vouches for the launch's memory.
        let mut string_at = |address| unsafe { string_at(machine, step.site, address, lane) };
        let mut text = Vec::new();
        let succeeded = string_at(format_address)
            .is_some_and(|pattern| format(&pattern, &arguments, &mut string_at, &mut text))
            && has_room(text.len());
        if succeeded && !text.is_empty() {
            machine.reports.print(lane, text);
        }
        machine.write(step.out, lane, if succeeded { 0 } else { u32::MAX.into() });
    });
}

unsafe fn string_at(
    machine: &mut Machine,
    site: Site,
    address: u64,
    lane: usize,
) -> Option<Vec<u8>> {
    let (number, offset) = machine.locate_address(address, address, lane);
    let region = number.map(|number| &machine.regions.all[number]);
    let text = region.filter(|region| offset < region.size).and_then(|region| {
        let (start, length) = (machine.address(region, offset, lane), region.size - offset);
        // SAFETY: these are the region's bytes from `offset` on.
        let rest = unsafe { std::slice::from_raw_parts(start, length as usize) };
        Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_bytes().to_vec())
    });
    if text.is_none() {
        let message = "printf reads a string that does not end within an object";
        machine.report_plainly(Kind::OutOfBounds, site, lane, message);
    }
    text
}

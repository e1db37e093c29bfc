//! Dispatches the steps that have no lane loop of their own, and runs the simple ones.

use super::code::Call;
use super::machine::Machine;
use crate::PRINTF_BUFFER_SIZE;
use crate::ir::{Action, Site, Space};
use cacl_builtins::printf;
use cacl_protocol::Kind;
use std::sync::atomic::{self, Ordering};

impl Machine<'_> {
    /// # Safety
    /// The launch's memory is valid.
    pub unsafe fn call(&mut self, call: &Call) {
        match call.action {
            Action::Barrier { scope, local, global } => {
                self.barrier(call.site, scope, local, global)
            }
            Action::Collective(scope, collective) => self.collective(call, scope, collective),
            Action::Sorting(part) => self.sorting(call, part),
            Action::Fence(order) => {
                atomic::fence(Ordering::SeqCst);
                self.watch_fence(order);
            }
            Action::Count(counter) => self.reports.count(counter, self.mask.count()),
            Action::Check(what) => self.check_initialised(call, what),
            Action::Forget(object) => {
                self.job
                    .lowered
                    .objects
                    .number(object)
                    .inspect(|&number| self.forget(number as usize));
            }
            Action::SpaceOf => self.active().each(|lane| {
                let number = self.regions.find(self.read(call.inputs[0], lane));
                let space = number.map_or(Space::Generic, |number| self.regions.all[number].space);
                self.write(call.outputs[0], lane, space as u64);
            }),
            Action::Printf(index) => {
                // SAFETY: as the caller promises.
                self.active().each(|lane| unsafe { self.printf(call, index, lane) })
            }
            // SAFETY: as the caller promises.
            _ => unsafe { self.image_call(call) },
        }
    }

    unsafe fn printf(&mut self, call: &Call, index: u32, lane: usize) {
        let job = self.job;
        let words: Vec<u64> = call.inputs.iter().map(|&input| self.read(input, lane)).collect();
        let mut rest = &words[1..];
        let arguments =
            job.lowered.function.printfs[index as usize].iter().map(|shape| printf::Argument {
                components: rest.split_off(..usize::from(shape.components)).unwrap_or_default(),
                bytes: shape.bytes,
                is_float: shape.is_float,
            });
        let arguments: Vec<_> = arguments.collect();
        // SAFETY: the caller vouches for the launch's memory.
        let mut string_at = |address| unsafe { self.string_at(call.site, address, lane) };
        let mut text = Vec::new();
        let has_room = |bytes: usize| {
            job.printed.fetch_add(bytes, Ordering::Relaxed) + bytes <= PRINTF_BUFFER_SIZE
        };
        let succeeded = string_at(words[0])
            .is_some_and(|format| printf::format(&format, &arguments, &mut string_at, &mut text))
            && has_room(text.len());
        if succeeded && !text.is_empty() {
            self.reports.print(lane, text);
        }
        self.write(call.outputs[0], lane, if succeeded { 0 } else { u32::MAX.into() });
    }

    unsafe fn string_at(&mut self, site: Site, address: u64, lane: usize) -> Option<Vec<u8>> {
        let (number, offset) = self.locate_address(address, lane);
        let region =
            number.map(|number| &self.regions.all[number]).filter(|region| offset < region.size);
        let text = region.and_then(|region| {
            // SAFETY: these are the region's bytes from `offset` on.
            let rest = unsafe {
                std::slice::from_raw_parts(
                    self.address(region, offset, lane),
                    (region.size - offset) as usize,
                )
            };
            Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_bytes().to_vec())
        });
        if text.is_none() {
            self.report_plainly(Kind::OutOfBounds, site, lane, || {
                "printf reads a string that does not end within an object".into()
            });
        }
        text
    }
}

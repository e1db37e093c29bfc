//! The findings about a kernel's arguments, which the runtime makes and not the engine.

use super::{Bound, Launch};
use crate::core::reachable::Reachable;
use cacl_protocol::{Finding, Kind, Note};
use std::ops::Range;

/// An argument's index, a part of it that is mapped for reading, and the digest of that part.
type ReadMap = (usize, Range<usize>, u64);

impl Launch {
    /// Adds to an access out of bounds what the runtime knows of the kernel's pointers.
    pub(super) fn explain(&self, mut finding: Finding, reachable: &Reachable) -> Finding {
        if finding.kind == Kind::OutOfBounds {
            let params = &self.function.kernel().signature().params;
            let strays = self.strays.iter().filter(|index| params[**index].name == finding.object);
            let strays = strays.map(|index| {
                let param = self.function.describe_param(*index);
                format!(
                    "{param} points into no allocation: it was freed, or is the host's own memory"
                )
            });
            let messages = strays.chain(reachable.explanations().map(Into::into));
            let notes: Vec<_> =
                messages.map(|message| Note { message, place: None, work_item: None }).collect();
            finding.notes.extend(notes);
        }
        finding
    }

    /// Reports arguments that are mapped for writing. Those mapped for reading are only wrong if
    /// the kernel writes them, so for these it returns a digest to compare afterwards.
    pub(super) fn check_maps(&self) -> Vec<ReadMap> {
        let mut watched = Vec::new();
        for Bound { index, window, .. } in &self.bound {
            for map in
                window.storage().into_iter().flat_map(|it| it.maps_within(window.rect().span()))
            {
                match map.for_writing {
                    true => {
                        self.report_argument(Kind::Mapped, *index, "is still mapped for writing")
                    }
                    false => watched.push((*index, map.addresses.clone(), digest(map.addresses))),
                }
            }
        }
        watched
    }

    pub(super) fn check_read_maps(&self, watched: Vec<ReadMap>) {
        for (index, addresses, before) in watched {
            if digest(addresses) != before {
                self.report_argument(
                    Kind::Mapped,
                    index,
                    "was written while it is mapped for reading",
                );
            }
        }
    }

    pub(super) fn report_released(&self, index: usize) {
        self.report_argument(Kind::Released, index, "was released before the kernel was enqueued");
    }

    fn report_argument(&self, kind: Kind, index: usize, fault: &str) {
        let signature = self.function.kernel().signature();
        let finding = Finding {
            kernel: Some(signature.name.clone()),
            object: signature.params[index].name.clone(),
            ..Finding::new(kind, format!("{} {fault}", self.function.describe_param(index)))
        };
        self.reporter.finding(finding);
    }
}

fn digest(mapped: Range<usize>) -> u64 {
    // SAFETY: a map lies in a bound storage, and nothing may write it while it is mapped for reading.
    let bytes = unsafe { std::slice::from_raw_parts(mapped.start as *const u8, mapped.len()) };
    xxhash_rust::xxh3::xxh3_64(bytes)
}

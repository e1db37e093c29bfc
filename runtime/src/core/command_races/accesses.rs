//! The exact bytes that a command touches.

use super::history::Mode;
use crate::core::command::Command;
use crate::core::context::Context;
use crate::core::launch::Touched;
use crate::core::storage::Storage;
use crate::core::window::Window;
use opencl_sys::CL_MEM_SVM_FINE_GRAIN_BUFFER;
use std::ops::Range;
use std::sync::Arc;

pub struct Access {
    /// `None` for the application's own memory.
    pub storage: Option<Arc<Storage>>,
    pub mode: Mode,
    /// Sorted addresses.
    pub ranges: Vec<Range<usize>>,
}

/// The parts of some sorted ranges that lie within a span.
pub fn clip(ranges: &[Range<usize>], span: Range<usize>) -> Vec<Range<usize>> {
    let from_first = &ranges[ranges.partition_point(|it| it.end <= span.start)..];
    let inside = from_first.iter().take_while(|it| it.start < span.end);
    inside.map(|it| it.start.max(span.start)..it.end.min(span.end)).collect()
}

/// What a command is about to touch. For a kernel that is known only afterwards, and for a native
/// kernel never. A map and its unmap stand for what the host does between them.
pub fn planned(context: &Context, command: &Command) -> Vec<Access> {
    let access = |window: &Window, mode| {
        let in_svm = || Some(context.svm.find(window.rect().span().start)?.storage);
        let storage = window.shared_storage().cloned().or_else(in_svm);
        Access { storage, mode, ranges: window.rect().ranges() }
    };
    let of_map = |for_writing| if for_writing { Mode::Write } else { Mode::Read };
    match command {
        Command::Nothing | Command::Launch(_) | Command::Native(_) | Command::Replay(_) => {
            Vec::new()
        }
        Command::Copy { to, from } if to.rect() == from.rect() => vec![access(to, Mode::Read)],
        Command::Copy { to, from } => vec![access(from, Mode::Read), access(to, Mode::Write)],
        Command::Fill { to, .. } => vec![access(to, Mode::Write)],
        Command::Map { region, for_writing, .. } => vec![access(region, of_map(*for_writing))],
        Command::Unmap { region, .. } => {
            let map = region.storage().and_then(|it| it.map_at(region.rect().span()));
            Vec::from_iter(map.map(|map| {
                let given = access(region, of_map(map.for_writing));
                if given.ranges.is_empty() {
                    Access { ranges: Vec::from([map.addresses]), ..given }
                } else {
                    given
                }
            }))
        }
        Command::FreeSvm { pointers, .. } => {
            let freed = pointers.iter().filter_map(|&pointer| context.svm.find(pointer));
            freed.map(|svm| access(&Window::whole_storage(svm.storage), Mode::Write)).collect()
        }
    }
}

pub fn of_kernel(Touched { footprint, storages }: &Touched) -> Vec<Access> {
    let lists = [
        (Mode::Write, &footprint.writes),
        (Mode::AtomicWrite, &footprint.atomic_writes),
        (Mode::AtomicRead, &footprint.atomic_reads),
        (Mode::Read, &footprint.reads),
    ];
    let in_storage = |storage: &Arc<Storage>| {
        lists.map(|(mode, ranges)| Access {
            storage: Some(storage.clone()),
            mode,
            ranges: clip(ranges, storage.addresses()),
        })
    };
    storages.iter().flat_map(in_storage).filter(|it| !it.ranges.is_empty()).collect()
}

/// Whether a kernel used atomics in fine-grained SVM. Through those it can synchronise with the host
/// or with another kernel, unseen. The device does not offer that for USM.
pub fn signals(context: &Context, touched: &Touched) -> bool {
    let atomics = [&touched.footprint.atomic_reads, &touched.footprint.atomic_writes];
    touched.storages.iter().filter_map(|it| context.svm.find(it.address)).any(|svm| {
        svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0
            && svm.usm.is_none()
            && atomics.iter().any(|it| !clip(it, svm.storage.addresses()).is_empty())
    })
}

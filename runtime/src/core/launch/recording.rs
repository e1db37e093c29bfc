//! What a launch does for `cacl replay`: it records itself, and says who wrote a watched element.

use super::Launch;
use crate::core::reachable::Reachable;
use crate::core::record::{self, Capture};
use crate::core::settings::{detects, settings};
use crate::core::storage::{Access, Storage};
use cacl_engine::{Argument as Passed, Footprint, Outcome};
use cacl_protocol::recording::{self, Watch};
use cacl_protocol::{DeviceProfile, Kind};
use std::ops::Range;
use std::sync::Arc;

impl Launch {
    /// `None` if this launch is not to be recorded.
    pub(super) fn start_recording(&self) -> Option<Capture> {
        let (recorder, executable) = (record::recorder()?, &self.function.executable);
        // Any kernel of the program may set the variables that a wanted one reads.
        let prepares_another = executable.variable_bytes() > 0
            && executable.kernels().iter().any(|it| recorder.wants(&it.signature().name));
        if !recorder.wants(self.kernel_name()) && !prepares_another {
            return None;
        }
        let windows = self.bound.iter().map(|bound| &bound.window);
        let capture = Capture::start(&self.context, windows, &self.addressed, recorder.limit);
        if capture.is_none() {
            recorder.stop_at(self.kernel_name());
        }
        capture
    }

    /// Whether the launch must note what it writes, for the recording to say which bytes stay unset.
    pub(super) fn may_leave_bytes_unset(&self, capture: &Capture) -> bool {
        capture.has_unset_bytes() || !self.context.svm.is_empty()
    }

    /// `outcome` is `None` if the launch did not end.
    pub(super) fn finish_recording(
        &self,
        reachable: &Reachable,
        outcome: Option<&Outcome>,
        has_footprint: bool,
    ) -> Option<()> {
        let recorder = record::recorder()?;
        // The detector keeps the shadows up to date itself.
        if !detects(Kind::Uninitialised) {
            self.mark_written(reachable, outcome.filter(|_| has_footprint).map(|it| &it.footprint));
        }
        let (capture, executable) = (reachable.capture.as_ref()?, &self.function.executable);
        let program = executable.recorded.as_ref()?;
        let Some((memory, mut data)) = capture.finish(outcome.is_some()) else {
            recorder.stop_at(self.kernel_name());
            return None;
        };
        data.add_all(&program.data);
        let used = |sizes: [u64; 3]| {
            sizes.iter().take(self.range.dimensions as usize).map(|it| *it as usize).collect()
        };
        let arguments = self.function.kernel().signature().params.iter().zip(&self.arguments);
        let describe = |(param, passed)| record::describe_argument(param, passed, capture);
        let launch = recording::Launch {
            kernel: self.kernel_name().into(),
            origin: self.caller().test(),
            program: program.digest,
            instance: (executable.variable_bytes() > 0).then(|| program.instance.clone()),
            device: Some(settings().profile.clone()).filter(|it| *it != DeviceProfile::default()),
            schedule: settings().schedule,
            offset: used(self.range.offset),
            global: used(self.range.global),
            local: self.has_given_local_size.then(|| used(self.range.local)),
            arguments: arguments.map(describe).collect(),
            memory,
        };
        recorder.add(&launch, &data);
        Some(())
    }

    /// Without a footprint, all that the kernel could have written counts as written.
    fn mark_written(&self, reachable: &Reachable, footprint: Option<&Footprint>) {
        let writable = self.bound.iter().filter(|bound| bound.access != Access::Reads);
        let windows =
            writable.filter_map(|it| Some((it.window.storage()?, it.window.rect().span())));
        let mut found = reachable.found();
        found.sort_by_key(Arc::as_ptr);
        found.dedup_by_key(|it| Arc::as_ptr(it));
        for (storage, addresses) in windows.chain(found.iter().map(|it| (&**it, it.addresses()))) {
            match footprint {
                None => storage.mark_initialised(addresses),
                Some(Footprint { writes, atomic_writes, .. }) => {
                    mark_within(storage, &addresses, writes);
                    mark_within(storage, &addresses, atomic_writes);
                }
            }
        }
    }

    /// The addresses that the tool asks about, in a file that it writes just before the launch.
    pub(super) fn watched(&self) -> Option<Range<usize>> {
        let request = std::fs::read(settings().watch.as_ref()?).ok()?;
        let Watch { argument, offset, size } = serde_json::from_slice(&request).ok()?;
        let base = match argument.map(|index| self.arguments.get(index)) {
            None => 0,
            Some(Some(Passed::Pointer(memory, shift))) => memory.start.addr() + shift,
            Some(Some(Passed::Image(image, _))) => image.data.addr(),
            Some(_) => return None,
        };
        let start = base.checked_add(offset)?;
        Some(start..start.checked_add(size)?)
    }
}

/// `written` is sorted.
fn mark_within(storage: &Storage, within: &Range<usize>, written: &[Range<usize>]) {
    let first = written.partition_point(|it| it.end <= within.start);
    for range in written[first..].iter().take_while(|it| it.start < within.end) {
        storage.mark_initialised(range.start.max(within.start)..range.end.min(within.end));
    }
}

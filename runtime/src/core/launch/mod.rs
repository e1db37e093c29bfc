//! One run of a kernel: captures its arguments when it is enqueued, runs it, and reports its
//! findings.

mod bind;
mod findings;
mod recording;

use super::context::Context;
use super::debugger::Attachment;
use super::device::Device;
use super::kernel::{Argument, Arguments, Function, Kernel};
use super::memory::Memory;
use super::range::{GroupRules, Sizes, SubGroups};
use super::reachable::Reachable;
use super::report::{Caller, Reporter};
use super::settings::{detects, settings};
use super::storage::{Access, Storage};
use super::window::Window;
use crate::error::Result;
use cacl_engine::{Argument as Passed, Footprint, Outcome, ParamKind};
use cacl_protocol::Kind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Launch {
    pub range: cacl_engine::Range,
    pub records_footprint: bool,
    /// Present after a run that recorded its footprint.
    pub touched: Option<Touched>,
    pub reaches_usm: bool,
    has_given_local_size: bool,
    function: Function,
    context: Arc<Context>,
    arguments: Vec<Passed>,
    bound: Vec<Bound>,
    /// The arguments whose memory had been released. The kernel gets them as null pointers.
    released: Vec<usize>,
    /// The arguments that point into nothing.
    strays: Vec<usize>,
    /// The buffers that the kernel may reach by their device addresses, sorted by those.
    addressed: Vec<Arc<Memory>>,
    sub_group_size: u32,
    threads: u32,
    reporter: Reporter,
}

/// The bytes that a kernel touched, and the storages that it could reach, each once.
pub struct Touched {
    pub footprint: Footprint,
    pub storages: Vec<Arc<Storage>>,
}

/// The memory behind an argument, kept alive until the kernel has run.
struct Bound {
    index: usize,
    window: Window,
    access: Access,
}

impl Launch {
    /// Checks the sizes, and those of the arguments that are set. `None` when there are no work-items.
    pub fn range(
        kernel: &Kernel,
        arguments: &Arguments,
        device: &Device,
        sizes: &Sizes,
    ) -> Result<Option<cacl_engine::Range>> {
        let function = kernel.function_on(device)?;
        let (signature, limits) = (function.kernel().signature(), &device.limits);
        let rules = GroupRules {
            largest: limits.work_group_size,
            required: signature.required_work_group_size,
            sub_groups: signature.required_sub_groups.map(|count| SubGroups {
                count: count as usize,
                size: kernel.sub_group_size(device) as usize,
            }),
            uniform: function.executable.uniform_work_groups,
        };
        let Some(range) = sizes.range(&rules, function.kernel())? else {
            return Ok(None);
        };
        let (needed, room) = (function.local_memory(arguments), limits.local_memory);
        ensure!(
            needed <= room,
            CL_OUT_OF_RESOURCES,
            "kernel `{}` needs {needed} bytes of local memory, and the device has {room}",
            signature.name
        );
        let is_unusable = |it: &Option<Argument>| matches!(it, Some(Argument::SystemPointer));
        if let Some(index) = arguments.values.iter().position(is_unusable) {
            let param = kernel.describe_param(index);
            fail!(CL_INVALID_OPERATION, "{param} does not point into memory from clSVMAlloc");
        }
        Ok(Some(range))
    }

    /// `None` when the range has no work-items.
    pub fn prepare(
        kernel: &Kernel,
        arguments: Arguments,
        device: &Device,
        sizes: &Sizes,
        caller: Caller,
    ) -> Result<Option<Launch>> {
        let function = kernel.function_on(device)?;
        let signature = function.kernel().signature();
        kernel.check_all_set(&arguments)?;
        let Some(range) = Launch::range(kernel, &arguments, device, sizes)? else {
            return Ok(None);
        };
        let mut launch = Launch {
            range,
            records_footprint: false,
            touched: None,
            reaches_usm: arguments.reaches_usm,
            has_given_local_size: sizes.local.is_some(),
            function: function.clone(),
            context: kernel.program.context.clone(),
            arguments: Vec::with_capacity(arguments.values.len()),
            bound: Vec::new(),
            released: Vec::new(),
            strays: Vec::new(),
            addressed: Vec::new(),
            sub_group_size: kernel.sub_group_size(device),
            threads: device.compute_units,
            reporter: Reporter::new(&kernel.program.context, &function.executable, caller),
        };
        for (index, argument) in arguments.values.into_iter().flatten().enumerate() {
            let is_image = matches!(signature.params[index].kind, ParamKind::Image { .. });
            if detects(Kind::Released) && launch.is_released(&argument) {
                launch.report_released(index);
            }
            let passed = launch.bind(index, argument);
            if passed.is_none() {
                launch.released.push(index);
                ensure!(
                    !is_image,
                    CL_INVALID_KERNEL_ARGS,
                    "the image in {} has been released",
                    kernel.describe_param(index)
                );
            }
            launch.arguments.push(passed.unwrap_or(Passed::Null));
        }
        let listed = arguments.buffers.iter().filter_map(|it| it.upgrade());
        launch.addressed.extend(listed.filter(|it| !it.is_released()));
        launch.addressed.sort_by_key(|it| (it.address, it.size));
        Ok(Some(launch))
    }

    /// The memory behind the arguments, with what their flags and types let the kernel do to it.
    pub fn memory(&self) -> impl Iterator<Item = (&Window, Access)> {
        self.bound.iter().map(|bound| (&bound.window, bound.access))
    }

    pub fn addressed(&self) -> &[Arc<Memory>] {
        &self.addressed
    }

    pub fn kernel_name(&self) -> &str {
        &self.function.kernel().signature().name
    }

    pub fn caller(&self) -> &Caller {
        &self.reporter.caller
    }

    pub fn run(&mut self) -> Result<()> {
        let kernel = self.function.kernel();
        let signature = kernel.signature();
        let watched = if detects(Kind::Mapped) { self.check_maps() } else { Vec::new() };
        let (capture, watched_bytes) = (self.start_recording(), self.watched());
        let records_footprint = self.records_footprint
            || capture.as_ref().is_some_and(|capture| self.may_leave_bytes_unset(capture));
        let reachable = Reachable::new(&self.context, &self.addressed, capture);
        let debugger = Attachment::new(&self.function, self.caller());
        let launch = cacl_engine::Launch {
            range: self.range,
            arguments: &self.arguments,
            reachable: &reachable,
            debugger: debugger.as_ref().map(|it| it as _),
            sub_group_size: self.sub_group_size,
            threads: self.threads as usize,
            detect: settings().detect,
            schedule: settings().schedule,
            records_footprint,
            watched: watched_bytes.as_ref(),
            stop: settings().stop(),
        };
        let linked = &self.function.executable.linked;
        let outcome = self.reporter.observe(&signature.name, || {
            // SAFETY: `bound` and `reachable` keep all the memory alive, and each argument was
            // checked against its parameter when it was set.
            let outcome = unsafe { linked.run(kernel, &launch) };
            let was_stopped = launch.stop.load(Relaxed);
            let finished = outcome.as_ref().ok().filter(|_| !was_stopped);
            self.finish_recording(&reachable, finished, records_footprint);
            if !was_stopped {
                return Some(outcome);
            }
            // The tool waits for these reports only while the kernel is named as running.
            outcome.into_iter().for_each(|outcome| self.report_stopped(outcome));
            None
        });
        // The program must not go on with the results of half a launch.
        let Some(outcome) = outcome else { super::process::wait_to_be_ended() };
        let outcome = outcome
            .map_err(|why| error!(CL_OUT_OF_RESOURCES, "kernel `{}`: {}", signature.name, why.0))?;

        if !outcome.printed.is_empty() {
            crate::os::write_stdout(&outcome.printed);
        }
        drop(debugger);
        self.reporter.costs(&signature.name, self.sub_group_size, outcome.costs);
        self.check_read_maps(watched);
        outcome.last_write.into_iter().for_each(|write| self.reporter.last_write(write));
        // Say that the argument was released, or a report of a null pointer would puzzle the
        // reader.
        if !detects(Kind::Released)
            && outcome.findings.iter().any(|it| it.kind == Kind::OutOfBounds)
        {
            self.released.iter().for_each(|index| self.report_released(*index));
        }
        for finding in outcome.findings {
            self.reporter.finding(self.explain(finding, &reachable));
        }
        if self.records_footprint {
            let mut storages = reachable.found();
            storages.extend(self.bound.iter().flat_map(|it| it.window.shared_storage().cloned()));
            storages.sort_by_key(|it| (it.address, Arc::as_ptr(it)));
            storages.dedup_by_key(|it| Arc::as_ptr(it));
            self.touched = Some(Touched { footprint: outcome.footprint, storages });
        }
        self.reporter.conclude()
    }

    fn report_stopped(&self, outcome: Outcome) {
        self.reporter.stalls(self.kernel_name(), outcome.stalls);
        outcome.findings.into_iter().for_each(|finding| self.reporter.finding(finding));
        crate::os::write_stdout(&outcome.printed);
    }
}

//! A *task* is a command together with the call that asked for it, which findings name.

use super::command::Command;
use super::context::Context;
use super::mapped;
use super::report::Caller;
use super::settings::{detects, settings};
use crate::error::Result;
use cacl_protocol::{Finding, Kind};
use opencl_sys::*;

pub struct Task {
    pub command: Command,
    /// What findings call it, unless it is a kernel.
    pub name: &'static str,
    pub caller: Caller,
}

impl Task {
    /// Call this on the thread that enqueues the command.
    pub fn new(kind: cl_command_type, command: Command) -> Task {
        let caller = match &command {
            Command::Nothing => Caller::default(),
            Command::Launch(launch) => launch.caller().clone(),
            _ if settings().detect.contains_any(&[
                Kind::Mapped,
                Kind::Released,
                Kind::CommandRace,
            ]) =>
            {
                Caller::current()
            }
            _ => Caller::default(),
        };
        Task { command, name: call_name(kind), caller }
    }

    /// Reports a transfer of SVM that has been freed. Call this when the task is enqueued.
    pub fn check_freed(&self, context: &Context) {
        let windows = match &self.command {
            _ if !detects(Kind::Released) => return,
            Command::Copy { to, from } => [to, from],
            Command::Fill { to, .. } => [to, to],
            _ => return,
        };
        if windows.iter().flat_map(|it| it.svm_storage()).any(|it| !context.svm.holds(it)) {
            let message =
                format!("{} uses memory that was freed before it was enqueued", self.name);
            self.caller.report(context, Finding::new(Kind::Released, message));
        }
    }

    pub fn run(&mut self, context: &Context) -> Result<()> {
        self.run_with(context, |command| command.run(context))
    }

    /// Checks the command as `run` does, but lets `perform` do its work.
    pub fn run_with(
        &mut self,
        context: &Context,
        perform: impl FnOnce(&mut Command) -> Result<()>,
    ) -> Result<()> {
        mapped::before(context, self);
        let outcome = perform(&mut self.command);
        mapped::after(context, &self.command);
        outcome
    }
}

fn call_name(kind: cl_command_type) -> &'static str {
    match kind {
        CL_COMMAND_READ_BUFFER => "clEnqueueReadBuffer",
        CL_COMMAND_WRITE_BUFFER => "clEnqueueWriteBuffer",
        CL_COMMAND_COPY_BUFFER => "clEnqueueCopyBuffer",
        CL_COMMAND_FILL_BUFFER => "clEnqueueFillBuffer",
        CL_COMMAND_READ_BUFFER_RECT => "clEnqueueReadBufferRect",
        CL_COMMAND_WRITE_BUFFER_RECT => "clEnqueueWriteBufferRect",
        CL_COMMAND_COPY_BUFFER_RECT => "clEnqueueCopyBufferRect",
        CL_COMMAND_READ_IMAGE => "clEnqueueReadImage",
        CL_COMMAND_WRITE_IMAGE => "clEnqueueWriteImage",
        CL_COMMAND_COPY_IMAGE => "clEnqueueCopyImage",
        CL_COMMAND_FILL_IMAGE => "clEnqueueFillImage",
        CL_COMMAND_COPY_IMAGE_TO_BUFFER => "clEnqueueCopyImageToBuffer",
        CL_COMMAND_COPY_BUFFER_TO_IMAGE => "clEnqueueCopyBufferToImage",
        CL_COMMAND_MAP_BUFFER => "clEnqueueMapBuffer",
        CL_COMMAND_MAP_IMAGE => "clEnqueueMapImage",
        CL_COMMAND_UNMAP_MEM_OBJECT => "clEnqueueUnmapMemObject",
        CL_COMMAND_SVM_FREE => "clEnqueueSVMFree",
        CL_COMMAND_SVM_MEMCPY => "clEnqueueSVMMemcpy",
        CL_COMMAND_SVM_MEMFILL => "clEnqueueSVMMemFill",
        CL_COMMAND_SVM_MAP => "clEnqueueSVMMap",
        CL_COMMAND_SVM_UNMAP => "clEnqueueSVMUnmap",
        CL_COMMAND_MEMCPY_INTEL => "clEnqueueMemcpyINTEL",
        CL_COMMAND_MEMFILL_INTEL => "clEnqueueMemFillINTEL",
        CL_COMMAND_COMMAND_BUFFER_KHR => "clEnqueueCommandBufferKHR",
        _ => "a command",
    }
}

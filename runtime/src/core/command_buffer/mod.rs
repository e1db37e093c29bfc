//! Command buffers: commands that are recorded once, and enqueued any number of times.
//!
//! Each enqueue makes a [`Replay`], which holds ordinary commands. They run, and are checked, as if
//! each had been enqueued alone.

mod dispatch;
mod replay;

pub use dispatch::{Dispatch, MutableCommand};
pub use replay::Replay;

use super::command_races::Submissions;
use super::handle::{self, Id, object};
use super::lock;
use super::queue::Queue;
use super::report::CallSite;
use super::settings::detects_more;
use super::window::Window;
use crate::error::Result;
use opencl_sys::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

pub struct CommandBuffer {
    id: Id,
    pub queue: Arc<Queue>,
    pub properties: Vec<cl_command_buffer_properties_khr>,
    pub flags: cl_command_buffer_flags_khr,
    pub asserts: cl_mutable_dispatch_asserts_khr,
    is_in_order: bool,
    submissions: Arc<Submissions>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_finalized: bool,
    commands: Vec<Recorded>,
    /// The index of the latest barrier.
    barrier: Option<usize>,
    /// The index of the latest command that follows all those before it, or else 0.
    follows_all: usize,
    /// The handles that the application was given, which last as long as the buffer.
    handles: Vec<Arc<MutableCommand>>,
}

#[derive(Clone)]
struct Recorded {
    work: Work,
    /// The function that recorded it, and where that was called.
    name: &'static str,
    call: CallSite,
    sync_point: cl_sync_point_khr,
    /// The indices of the commands that it waits for.
    after: Vec<usize>,
}

#[derive(Clone)]
pub enum Work {
    Barrier,
    Copy { to: Window, from: Window },
    Fill { to: Window, pattern: Vec<u8> },
    Kernel(Box<Dispatch>),
}

/// Where a command went in its buffer.
pub struct Receipt {
    pub index: usize,
    pub sync_point: cl_sync_point_khr,
}

impl CommandBuffer {
    pub fn new(
        queue: Arc<Queue>,
        properties: Vec<cl_command_buffer_properties_khr>,
        flags: cl_command_buffer_flags_khr,
        asserts: cl_mutable_dispatch_asserts_khr,
    ) -> Result<Arc<CommandBuffer>> {
        Ok(Arc::new(CommandBuffer {
            id: Id::new()?,
            is_in_order: queue.is_in_order(),
            queue,
            properties,
            flags,
            asserts,
            submissions: Arc::default(),
            state: Mutex::default(),
        }))
    }

    pub fn is_mutable(&self) -> bool {
        self.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        let state = lock(&self.state);
        match state.is_finalized {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if state.check_complete().is_err() => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            true => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        }
    }

    fn recording(&self) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        ensure!(!state.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        Ok(state)
    }

    fn finalized(&self) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        ensure!(
            state.is_finalized,
            CL_INVALID_OPERATION,
            "the command buffer has not been finalized"
        );
        Ok(state)
    }

    pub fn check_recording(&self) -> Result<()> {
        self.recording().map(drop)
    }

    pub fn finalize(&self) -> Result<()> {
        self.recording().map(|mut state| state.is_finalized = true)
    }

    pub fn record(
        &self,
        name: &'static str,
        work: Work,
        wait_list: &[cl_sync_point_khr],
    ) -> Result<Receipt> {
        // All buffers share the numbers, so that one from another buffer is refused.
        static NEXT_SYNC_POINT: AtomicU32 = AtomicU32::new(1);
        let call = CallSite::current_if(detects_more());
        let state = &mut *self.recording()?;
        let mut after =
            wait_list.iter().map(|it| state.index_of(*it)).collect::<Result<Vec<_>>>()?;
        let (index, is_barrier) = (state.commands.len(), matches!(work, Work::Barrier));
        if self.is_in_order || is_barrier && wait_list.is_empty() {
            after.extend(std::mem::replace(&mut state.follows_all, index)..index);
        } else {
            after.extend(state.barrier);
        }
        if is_barrier {
            state.barrier = Some(index);
        }
        let sync_point = NEXT_SYNC_POINT.fetch_add(1, Relaxed);
        state.commands.push(Recorded { work, name, call, sync_point, after });
        Ok(Receipt { index, sync_point })
    }

    /// Makes the handle by which the application can change a kernel's command.
    pub fn mutable_command(self: &Arc<Self>, index: usize) -> Result<Arc<MutableCommand>> {
        let command = MutableCommand::new(self, index)?;
        handle::lend(&command);
        lock(&self.state).handles.push(command.clone());
        Ok(command)
    }

    pub fn dispatch(&self, command: &MutableCommand) -> Result<Dispatch> {
        Ok(lock(&self.state).dispatch(command.index_in(self)?).clone())
    }

    /// Changes some kernels' commands, or none of them if a change fails.
    pub fn update<T>(
        &self,
        changes: &[(Arc<MutableCommand>, T)],
        apply: impl Fn(&mut Dispatch, &T) -> Result<()>,
    ) -> Result<()> {
        let state = &mut *self.finalized()?;
        ensure!(
            self.is_mutable(),
            CL_INVALID_OPERATION,
            "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR"
        );
        let mut changed = std::collections::BTreeMap::new();
        for (command, change) in changes {
            let index = command.index_in(self)?;
            apply(changed.entry(index).or_insert_with(|| state.dispatch(index).clone()), change)?;
        }
        changed.into_iter().for_each(|(index, new)| *state.dispatch(index) = new);
        Ok(())
    }

    /// The commands as they are now. Call this on the thread that enqueues them.
    pub fn replay(&self) -> Result<Replay> {
        let commands = {
            let state = self.finalized()?;
            state.check_complete()?;
            state.commands.clone()
        };
        Replay::new(self, commands)
    }
}

impl State {
    fn index_of(&self, sync_point: cl_sync_point_khr) -> Result<usize> {
        // The numbers rise, and may wrap around.
        let first = self.commands.first().map_or(0, |it| it.sync_point);
        let rank = |number: u32| number.wrapping_sub(first);
        self.commands.binary_search_by_key(&rank(sync_point), |it| rank(it.sync_point)).map_err(
            |_| {
                error!(
                    CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                    "{sync_point} is not a sync point of this command buffer"
                )
            },
        )
    }

    fn dispatch(&mut self, index: usize) -> &mut Dispatch {
        match &mut self.commands[index].work {
            Work::Kernel(dispatch) => dispatch,
            _ => unreachable!("only a kernel's command has a handle"),
        }
    }

    fn check_complete(&self) -> Result<()> {
        let complete = self.commands.iter().try_for_each(|command| match &command.work {
            Work::Kernel(dispatch) => dispatch.kernel.check_all_set(&dispatch.arguments),
            _ => Ok(()),
        });
        complete.map_err(|why| error!(CL_INVALID_OPERATION, "{}", why.reason))
    }
}

object!(
    CommandBuffer,
    CL_INVALID_COMMAND_BUFFER_KHR,
    "command buffer",
    |it| Some(&it.queue.context),
    |_| Some("a command buffer".into())
);

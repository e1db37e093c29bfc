//! One submission of a command buffer.

use super::{CommandBuffer, Dispatch, Recorded, Work};
use crate::core::command::Command;
use crate::core::command_races::Submissions;
use crate::core::launch::Launch;
use crate::core::report::Caller;
use crate::core::task::Task;
use crate::error::Result;
use opencl_sys::CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
use std::sync::Arc;

pub struct Replay {
    /// In the order of recording, which is one that the sync points allow.
    pub steps: Vec<Step>,
    pub is_in_order: bool,
    /// Present if the buffer's submissions must not overlap.
    pub submissions: Option<Arc<Submissions>>,
}

pub struct Step {
    pub task: Task,
    /// The indices of the steps that it waits for.
    pub after: Vec<usize>,
}

impl Replay {
    pub(super) fn new(buffer: &CommandBuffer, commands: Vec<Recorded>) -> Result<Replay> {
        let (queue, enqueuer) = (&buffer.queue, Caller::of_kernel());
        let step = |Recorded { work, name, call, after, .. }| {
            let caller = enqueuer.replaying(call);
            let command = match work {
                Work::Barrier => Command::Nothing,
                Work::Copy { to, from } => Command::Copy { to, from },
                Work::Fill { to, pattern } => Command::Fill { to, pattern },
                Work::Kernel(dispatch) => {
                    let Dispatch { kernel, arguments, sizes, .. } = *dispatch;
                    let launch =
                        Launch::prepare(&kernel, arguments, &queue.device, &sizes, caller.clone())?;
                    launch.map_or(Command::Nothing, |it| Command::Launch(Box::new(it)))
                }
            };
            let task = Task { command, name, caller };
            task.check_freed(&queue.context);
            Ok(Step { task, after })
        };
        let may_overlap = buffer.flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR != 0;
        Ok(Replay {
            steps: commands.into_iter().map(step).collect::<Result<_>>()?,
            is_in_order: buffer.is_in_order,
            submissions: (!may_overlap).then(|| buffer.submissions.clone()),
        })
    }

    /// Gives each step to `run`, with its index. As in a queue, the rest still run after one has
    /// failed. Returns the first error.
    pub fn run(&mut self, mut run: impl FnMut(usize, &mut Step) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        for (index, step) in self.steps.iter_mut().enumerate() {
            outcome = outcome.and(run(index, step));
        }
        outcome
    }
}

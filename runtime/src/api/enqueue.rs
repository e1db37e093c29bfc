//! What every `clEnqueue*` shares: the wait list, blocking, and the returned event.

use super::prelude::*;
use crate::core::command::Command;
use crate::core::command_races::{self, Ticket};
use crate::core::event::Event;
use crate::core::scheduler;
use crate::core::settings::settings;
use crate::core::task::Task;
use cacl_protocol::OnFinding;

/// A validated command.
pub struct Request {
    kind: cl_command_type,
    command: Command,
    blocking: bool,
}

impl Request {
    pub fn new(kind: cl_command_type, command: Command) -> Request {
        Request { kind, command, blocking: false }
    }

    /// A command that does no work, and only orders other commands.
    pub fn empty(kind: cl_command_type) -> Request {
        Request::new(kind, Command::Nothing)
    }

    pub fn blocking(self, blocking: cl_bool) -> Request {
        let blocking = blocking != CL_FALSE;
        Request { blocking, ..self }
    }

    pub fn into_command(self) -> Command {
        self.command
    }

    pub fn submit(
        self,
        queue: &Arc<Queue>,
        wait_list: &[Arc<Event>],
        returned: Out<Handle<Event>>,
    ) -> Result<()> {
        self.command.check_protection()?;
        let waits = self.blocking || self.runs_under_debugger(queue, wait_list);
        let task = Task::new(self.kind, self.command);
        task.check_freed(&queue.context);
        let ticket = Ticket::new(queue, &task, self.blocking);
        let event = scheduler::enqueue(queue, self.kind, task, ticket, wait_list, waits)?;
        if self.blocking {
            command_races::observe_event(&event);
            queue.context.owed_errors.collect()?;
            check_completed(&event)?;
        }
        if !returned.is_null() {
            returned.set(Handle::publish(&event));
        }
        Ok(())
    }

    /// With `CACL_ON_FINDING=abort` a kernel runs inside the call that enqueues it, so that the
    /// backtrace shows that call. The exception is a kernel that may be waiting for the host,
    /// through a user event or SVM, which would deadlock.
    fn runs_under_debugger(&self, queue: &Queue, wait_list: &[Arc<Event>]) -> bool {
        settings().on_finding == OnFinding::Abort
            && matches!(
                self.kind,
                CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK | CL_COMMAND_COMMAND_BUFFER_KHR
            )
            && wait_list.iter().all(|event| event.queue.is_some() || event.has_ended())
            && !scheduler::awaits_user_event()
            && queue.context.svm.is_empty()
    }
}

pub fn check_completed(event: &Event) -> Result<()> {
    match event.status() {
        CL_COMPLETE => Ok(()),
        status => fail!(
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event ended with status {status}"
        ),
    }
}

pub fn events_of(
    context: &Context,
    handles: impl IntoIterator<Item = Handle<Event>>,
) -> Result<Vec<Arc<Event>>> {
    let event = |handle: Handle<Event>| {
        let event = handle.get()?;
        context.check_owns(&*event, "event").map(|()| event)
    };
    handles.into_iter().map(event).collect()
}

pub fn wait_list(
    queue: &Queue,
    count: cl_uint,
    list: In<Handle<Event>>,
) -> Result<Vec<Arc<Event>>> {
    let handles = list.optional_list(count, "event_wait_list");
    let events = handles.and_then(|handles| events_of(&queue.context, handles));
    events.map_err(|error| match error.code {
        CL_INVALID_CONTEXT => error,
        _ => error!(CL_INVALID_EVENT_WAIT_LIST, "{}", error.reason),
    })
}

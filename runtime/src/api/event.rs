//! Events: waiting, user events, callbacks and profiling.

use super::enqueue::{check_completed, events_of};
use super::prelude::*;
use crate::core::{command_races, event::Event, scheduler};

counted!(Event, clRetainEvent, clReleaseEvent);

#[apply(call)]
fn clWaitForEvents(count: cl_uint, events: In<Handle<Event>>) -> Result<()> {
    let handles = events.list(count, "event_list")?;
    let events = events_of(&handles[0].get()?.context, handles)?;
    events.iter().for_each(scheduler::wait);
    events[0].context.owed_errors.collect()?;
    events.iter().try_for_each(|event| check_completed(event))
}

#[apply(create)]
fn clCreateUserEvent(context: Handle<Context>) -> Result<Arc<Event>> {
    scheduler::user_event(&context.get()?)
}

#[apply(call)]
fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> Result<()> {
    let event = event.get()?;
    ensure!(event.queue.is_none(), CL_INVALID_EVENT, "the event is not a user event");
    ensure!(
        status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "status {status} is neither CL_COMPLETE nor negative"
    );
    scheduler::end_user_event(event, status)
}

#[apply(call)]
fn clSetEventCallback(
    handle: Handle<Event>,
    when: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let event = handle.get()?;
    let callback = require_callback(callback)?;
    let valid = matches!(when, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
    ensure!(valid, CL_INVALID_VALUE, "status {when} has no callbacks");
    let callback = Box::new(move |status| callback(handle, status, user_data));
    scheduler::on_status(&event, when, callback);
    Ok(())
}

#[apply(query)]
fn clGetEventInfo(event: Handle<Event>, name: cl_event_info) -> Result<Info> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::handle_or_null(event.queue.as_ref()),
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Info::of(event.command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            let status = event.status();
            if status <= CL_RUNNING {
                command_races::observe_event(&event);
            }
            Info::of(status)
        }
        CL_EVENT_REFERENCE_COUNT => Info::references(&event),
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(query)]
fn clGetEventProfilingInfo(event: Handle<Event>, name: cl_profiling_info) -> Result<Info> {
    let event = event.get()?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(Info::unknown(name)),
    };
    // Only a command that has completed has times.
    event.time(status).map(Info::of).inspect(|_| command_races::observe_event(&event))
}

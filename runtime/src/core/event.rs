//! Events: a command's status and profiling times. Only the scheduler changes the status.

use super::command_races::{self, SharedClock};
use super::context::Context;
use super::handle::{Id, object};
use super::queue::Queue;
use crate::error::Result;
use opencl_sys::*;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

pub struct Event {
    id: Id,
    pub context: Arc<Context>,
    /// User events have none.
    pub queue: Option<Arc<Queue>>,
    pub command: cl_command_type,
    /// The event's key in the scheduler, which rises in the order of enqueueing.
    pub(super) serial: AtomicU64,
    /// While command races are detected: the commands that are known to have ended if this has.
    pub(super) clock: Option<SharedClock>,
    status: AtomicI32,
    /// When each status was reached, indexed by status.
    times: Option<[AtomicU64; 4]>,
}

/// Nanoseconds on the clock that host and device share. Never 0, which tools read as "no time".
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

impl Event {
    pub(super) fn new(
        context: &Arc<Context>,
        queue: Option<&Arc<Queue>>,
        command: cl_command_type,
    ) -> Result<Arc<Event>> {
        let profiled = queue.is_some_and(|queue| queue.is_profiling());
        let event = Event {
            id: Id::new()?,
            context: context.clone(),
            queue: queue.cloned(),
            command,
            serial: AtomicU64::new(0),
            clock: command_races::new_event(),
            status: AtomicI32::new(CL_QUEUED),
            times: profiled.then(Default::default),
        };
        event.set_status(queue.map_or(CL_SUBMITTED, |_| CL_QUEUED));
        Ok(Arc::new(event))
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Acquire)
    }

    /// Whether the command has completed or failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub(super) fn set_status(&self, status: cl_int) {
        if let Some(times) = &self.times {
            times[status.max(CL_COMPLETE) as usize].store(now(), Relaxed);
        }
        self.status.store(status, Release);
    }

    /// When the command reached a status.
    pub fn time(&self, status: cl_int) -> Result<u64> {
        let Some(times) = &self.times else {
            fail!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a queue with profiling");
        };
        let complete = self.status() == CL_COMPLETE;
        ensure!(complete, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
        Ok(times[status as usize].load(Relaxed))
    }
}

object!(Event, CL_INVALID_EVENT, "event", |it| Some(&it.context), |_| Some("an event".into()));

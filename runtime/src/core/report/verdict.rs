//! `CACL_ON_FINDING=fail`: the errors that turn a finding into a failure of its own test.

use super::{FAILS_PROCESS, origin::Origin};
use crate::core::{context::Context, lock, settings::settings};
use crate::error::{Error, Result};
use cacl_protocol::OnFinding;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

const REASON: &str = "a kernel made a finding";

/// The tests that get an error from their next blocking call in a context. `None` is a thread that
/// belongs to no known test.
#[derive(Default)]
pub struct OwedErrors(Mutex<BTreeSet<Option<Arc<str>>>>);

impl OwedErrors {
    /// Call this at the end of a blocking call: it returns the error that the calling test is owed,
    /// if any. Tests may share a context, and none gets another's error.
    pub fn collect(&self) -> Result<()> {
        if settings().on_finding != OnFinding::Fail {
            return Ok(());
        }
        let (test, mut owed) = (Origin::current().test, lock(&self.0));
        let is_owed = match test {
            Some(_) => owed.remove(&test) | owed.remove(&None),
            None => !std::mem::take(&mut *owed).is_empty(),
        };
        // PyOpenCL would hide CL_OUT_OF_RESOURCES: it collects garbage and makes the call again.
        ensure!(!is_owed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{REASON}");
        Ok(())
    }
}

/// Returns the error that ends the command.
pub fn fail_command(context: &Context, origin: &Origin) -> Error {
    lock(&context.owed_errors.0).insert(origin.test.clone());
    error!(CL_OUT_OF_RESOURCES, "{REASON}")
}

/// Whether the error was returned because of a finding, or by a wait for an event that a finding
/// failed. Such an error must not be reported again as an `api-error`.
pub fn stands_for_finding(error: &Error) -> bool {
    let is_wait = error.code == opencl_sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    error.reason == REASON || is_wait && FAILS_PROCESS.load(Relaxed)
}

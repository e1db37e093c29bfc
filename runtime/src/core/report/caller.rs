//! Who enqueued a command, for the findings that the host side makes about it later.

use super::{CallSite, findings, origin::Origin, verdict};
use crate::core::{context::Context, settings::detects_more};
use cacl_protocol::Finding;

#[derive(Clone, Default)]
pub struct Caller {
    pub(super) origin: Origin,
    pub call: CallSite,
}

impl Caller {
    /// The test and the call that this thread is in.
    pub fn current() -> Caller {
        Caller { origin: Origin::current(), call: CallSite::current_if(true) }
    }

    /// The same, but with the call only if some detector was asked for.
    pub fn of_kernel() -> Caller {
        Caller { origin: Origin::current(), call: CallSite::current_if(detects_more()) }
    }

    /// Reports a finding at the call. If it must fail its test, the next blocking call fails.
    pub fn report(&self, context: &Context, finding: Finding) {
        if findings::report(self.place(finding), &self.origin, Some(context), None) {
            verdict::fail_command(context, &self.origin);
        }
    }

    /// The same, when the context and its callback's data may be gone.
    pub fn report_at_exit(&self, finding: Finding) {
        findings::report(self.place(finding), &self.origin, None, None);
    }

    fn place(&self, finding: Finding) -> Finding {
        Finding { place: self.call.place(), ..finding }
    }
}

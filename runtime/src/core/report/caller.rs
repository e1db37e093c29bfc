//! Who enqueued a command, for the findings that the host side makes about it later.

use super::{CallSite, findings, origin::Origin, verdict};
use crate::core::context::Context;
use cacl_protocol::Finding;

#[derive(Default)]
pub struct Caller {
    origin: Origin,
    pub call: CallSite,
}

impl Caller {
    /// The test and the call that this thread is in.
    pub fn current() -> Caller {
        Caller::at(CallSite::current_if(true))
    }

    /// The same, for a call that has been recorded already.
    pub fn at(call: CallSite) -> Caller {
        Caller { origin: Origin::current(), call }
    }

    /// Reports a finding at the call. If it must fail its test, the next blocking call fails.
    pub fn report(&self, context: &Context, finding: Finding) {
        let finding = Finding { place: self.call.place(), ..finding };
        if findings::report(finding, &self.origin, Some(context), None) {
            verdict::fail_command(context, &self.origin);
        }
    }
}

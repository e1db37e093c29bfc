//! Who enqueued a command, for the findings that the host side makes about it later.

use super::{CallSite, findings, origin::Origin, verdict};
use crate::core::{context::Context, settings::detects_more};
use cacl_protocol::{Finding, Note};

#[derive(Clone, Default)]
pub struct Caller {
    pub(super) origin: Origin,
    /// The call that enqueued the command, or that recorded it in a command buffer.
    pub call: CallSite,
    /// For a recorded command, the call that enqueued its buffer.
    submission: Option<CallSite>,
}

impl Caller {
    /// The test and the call that this thread is in.
    pub fn current() -> Caller {
        Caller { origin: Origin::current(), call: CallSite::current_if(true), submission: None }
    }

    /// The same, but with the call only if some detector was asked for.
    pub fn of_kernel() -> Caller {
        Caller {
            origin: Origin::current(),
            call: CallSite::current_if(detects_more()),
            submission: None,
        }
    }

    /// The test, or else the command line of the process.
    pub fn test(&self) -> String {
        self.origin.name()
    }

    /// The caller of a command in the buffer that this one enqueues.
    pub fn replaying(&self, recording: CallSite) -> Caller {
        Caller { origin: self.origin.clone(), call: recording, submission: Some(self.call.clone()) }
    }

    /// The test that it is in, or else the command line; and the working directory.
    pub fn whereabouts(&self) -> (String, std::path::PathBuf) {
        (self.origin.name(), super::origin::directory())
    }

    /// Where a recorded command's buffer was enqueued. `whose` starts the message.
    pub fn submission_note(&self, whose: &str) -> Option<Note> {
        self.submission.as_ref()?.note(&format!("{whose} command buffer was enqueued here"))
    }

    /// The calls behind a kernel's finding.
    pub(super) fn kernel_notes(&self) -> impl Iterator<Item = Note> {
        let verb = if self.submission.is_some() { "recorded" } else { "enqueued" };
        let own = self.call.note(&format!("the kernel was {verb} here"));
        own.into_iter().chain(self.submission_note("its"))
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

    fn place(&self, mut finding: Finding) -> Finding {
        finding.notes.extend(self.submission_note("its"));
        Finding { place: self.call.place(), ..finding }
    }
}

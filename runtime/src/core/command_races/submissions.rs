//! Finds *simultaneous use*: two submissions of a command buffer that nothing orders.

use super::Enqueued;
use super::clock::{Clock, Time};
use super::history::{History, Mode, Touch};
use crate::core::context::Context;
use crate::core::lock;
use cacl_protocol::{Finding, Kind};
use std::sync::{Arc, Mutex};

/// The history of one imaginary byte, which every submission of a buffer writes.
#[derive(Default)]
pub struct Submissions(Mutex<History>);

impl Submissions {
    /// Call this when a submission has run.
    pub(super) fn add(&self, context: &Context, own: &Arc<Enqueued>, time: Time, clock: &Clock) {
        let (touch, byte) = (Touch { command: own.clone(), time, mode: Mode::Write }, 0..1);
        let race = {
            let (history, byte) = (&mut *lock(&self.0), std::slice::from_ref(&byte));
            let race = history.find_race(Mode::Write, byte, clock);
            history.add(&touch, byte);
            race
        };
        let Some((other, _)) = race else { return };
        let mut sides = [own, &other.command];
        sides.sort_by_key(|side| side.number);
        let message = "a command buffer is enqueued while it may still be running, \
            and was made without CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR";
        let notes = sides[0].notes_as_other();
        sides[1].report(context, Finding { notes, ..Finding::new(Kind::CommandRace, message) });
    }
}

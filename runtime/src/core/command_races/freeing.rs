//! The host's side of a race: it frees SVM that a command uses, and has not waited for that.

use super::Enqueued;
use crate::core::command::Command;
use crate::core::context::Context;
use crate::core::lock;
use crate::core::report::Caller;
use crate::core::storage::Storage;
use cacl_protocol::{Finding, Kind};
use std::sync::Arc;

/// An allocation remembers only so many of the latest commands that name it.
const MAX_COMMANDS: usize = 16;

/// Call this when a command is enqueued.
pub(super) fn remember(context: &Context, own: &Arc<Enqueued>, command: &Command) {
    if !matches!(command, Command::Copy { .. } | Command::Fill { .. } | Command::Launch(_)) {
        return;
    }
    command.visit_memory(|used| {
        if let Some(storage) = used.storage.filter(|it| context.svm.holds(it)) {
            let latest = &mut *lock(&storage.races.latest);
            latest.push_front(own.clone());
            latest.truncate(MAX_COMMANDS);
        }
    });
}

/// Call this when the host frees an allocation.
pub fn check_free(context: &Context, storage: &Storage) {
    let (latest, observed) = (lock(&storage.races.latest).clone(), context.races.observed.get());
    let is_over = |it: &Enqueued| {
        it.time.get().is_some_and(|time| time.is_none_or(|it| observed.includes(it)))
    };
    if let Some(user) = latest.iter().find(|it| !is_over(it)) {
        let message =
            format!("the host frees memory that {} uses, without waiting for it to end", user.name);
        let finding =
            Finding { notes: user.notes_as_other(), ..Finding::new(Kind::CommandRace, message) };
        Caller::current().report(context, finding);
    }
}

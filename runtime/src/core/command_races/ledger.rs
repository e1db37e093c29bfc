//! The host's side of a race: it reads the result of a command that it has not waited for.
//!
//! The runtime cannot see a read of the application's memory. So it keeps back the result of a
//! non-blocking read or map until the host has waited, or until a later command needs it. A host
//! that looks earlier never sees the result, however fast the command was. The *ledger* lists the
//! commands that use host memory and have not been waited for, with the results that are due.

use super::Enqueued;
use super::clock::{Clock, Time};
use super::host::{self, Pending};
use super::withheld::{self, Withheld};
use crate::core::command::Command;
use crate::core::context::Context;
use crate::core::map_view::MapView;
use crate::core::report::REPORTS;
use crate::core::{lock, mapped, process};
use cacl_protocol::{Finding, Kind};
use opencl_sys::CL_MEM_SVM_ATOMICS;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// Beyond this, results are not kept back, as every command looks through all the entries. Commands
/// without a result may fill only half.
const MAX_ENTRIES: usize = 512;

#[derive(Default)]
pub struct Ledger {
    entries: Mutex<Vec<Entry>>,
    /// A destination may be in use until its read starts, in ways that the entries do not show.
    must_not_poison: AtomicBool,
    is_checked_at_exit: AtomicBool,
}

struct Entry {
    command: Arc<Enqueued>,
    span: Range<usize>,
    /// `None` until the command has run.
    time: Option<Time>,
    due: Due,
}

enum Due {
    Nothing,
    /// The data is absent before the command has run, and once a later command has needed it.
    Read(Option<Withheld>),
    Map {
        view: Weak<MapView>,
        /// Only the host can have touched the view.
        is_guarded: bool,
    },
}

/// A finding, to be reported once the ledger is unlocked.
type Fault = fn(&Context, &Enqueued);

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// The memory that a command uses and that the host can address.
fn host_spans(command: &Command) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    match command {
        // Its steps have entries of their own.
        Command::Replay(_) => {}
        Command::Map { view: Some(view), .. } | Command::Unmap { view: Some(view), .. } => {
            spans.push(view.rect().span())
        }
        Command::Map { region, .. } | Command::Unmap { region, .. } => {
            spans.push(region.rect().span())
        }
        _ => command.visit_memory(|used| {
            if used.storage.is_none_or(|it| it.is_borrowed()) {
                spans.push(used.rect.span());
            }
        }),
    }
    spans
}

/// Lets the runtime write host memory without the host being blamed.
fn write_unwatched<T>(context: &Context, span: &Range<usize>, write: impl FnOnce() -> T) -> T {
    let excuse = || {
        context.races.watches.excuse_span(span);
        context.read_maps.excuse_span(span);
    };
    excuse();
    let result = write();
    excuse();
    result
}

fn touched_early(command: &Enqueued) -> Finding {
    let name = &command.name;
    let message =
        format!("the host touched memory that {name} uses, without waiting for it to end");
    Finding::new(Kind::CommandRace, message)
}

impl Ledger {
    /// Call this when the host may hold a command back, or run code of its own in a queue.
    pub fn stop_poisoning(&self) {
        self.must_not_poison.store(true, Relaxed);
    }

    pub fn has_room(&self) -> bool {
        lock(&self.entries).len() < MAX_ENTRIES
    }

    /// Call this when a non-blocking command is enqueued, before its memory is watched. Returns
    /// whether it is a read whose data is to be kept back.
    pub fn add(
        self: &Arc<Self>,
        context: &Context,
        own: &Arc<Enqueued>,
        command: &Command,
    ) -> bool {
        if command.calls_host() || context.svm.has_any(CL_MEM_SVM_ATOMICS) {
            self.stop_poisoning();
        }
        let spans = host_spans(command);
        let has_view = matches!(command, Command::Map { view: Some(_), .. });
        let destination = withheld::destination(context, command);
        if has_view || destination.is_some() {
            self.check_at_exit();
        }
        let entries = &mut *lock(&self.entries);
        let mut is_shared = false;
        for earlier in entries.iter_mut().filter(|it| spans.iter().any(|x| overlap(x, &it.span))) {
            is_shared = true;
            // Watching a transfer's memory reads it.
            if let (Due::Map { is_guarded, .. }, Command::Copy { .. }) = (&mut earlier.due, command)
            {
                *is_guarded = false;
            }
        }
        // A view is always listed, as it would get no data otherwise.
        let room = if destination.is_some() { MAX_ENTRIES } else { MAX_ENTRIES / 2 };
        if !spans.is_empty() && entries.len() >= room && !has_view {
            self.stop_poisoning();
            return false;
        }
        for span in spans {
            let due = match (command, &destination) {
                (Command::Map { view: Some(view), .. }, _) => {
                    Due::Map { view: Arc::downgrade(view), is_guarded: true }
                }
                (_, Some(ranges)) if ranges[0].start == span.start => {
                    if !is_shared && !self.must_not_poison.load(Relaxed) {
                        write_unwatched(context, &span, || withheld::poison(ranges));
                    }
                    Due::Read(None)
                }
                _ => Due::Nothing,
            };
            entries.push(Entry { command: own.clone(), span, time: None, due });
        }
        destination.is_some()
    }

    /// Call this before a command runs. It gets the results of earlier ones that it may use.
    pub fn begin(&self, context: &Context, command: &Command) {
        let spans = host_spans(command);
        if !spans.is_empty() {
            self.deliver(context, |it| spans.iter().any(|span| overlap(span, &it.span)), false);
        }
    }

    /// Call this when a command has run, with its data if that was kept back.
    pub fn end(&self, command: &Arc<Enqueued>, time: Time, mut data: Option<Withheld>) {
        let mut entries = lock(&self.entries);
        for entry in entries.iter_mut().filter(|it| Arc::ptr_eq(&it.command, command)) {
            entry.time = Some(time);
            if let Due::Read(kept) = &mut entry.due {
                *kept = data.take();
            }
        }
    }

    /// Forgets a command that will never run.
    pub fn cancel(&self, command: &Arc<Enqueued>) {
        lock(&self.entries).retain(|it| !Arc::ptr_eq(&it.command, command));
    }

    /// The host is about to learn that these commands have ended.
    pub fn observe(&self, context: &Context, clock: &Clock) {
        self.deliver(context, |it| it.time.is_some_and(|time| clock.includes(time)), true);
    }

    fn deliver(&self, context: &Context, is_wanted: impl Fn(&Entry) -> bool, has_waited: bool) {
        let mut faults = Vec::new();
        lock(&self.entries).retain_mut(|entry| {
            if entry.time.is_none() || !is_wanted(entry) {
                return true;
            }
            let fault = entry.deliver(context, has_waited);
            faults.extend(fault.map(|fault| (fault, entry.command.clone())));
            !has_waited
        });
        faults.into_iter().for_each(|(report, command)| report(context, &command));
    }

    fn check_at_exit(self: &Arc<Self>) {
        if !self.is_checked_at_exit.swap(true, Relaxed) {
            let ledgers = &mut lock(&REPORTS).ledgers;
            ledgers.retain(|it| Arc::strong_count(it) > 1 || !lock(&it.entries).is_empty());
            ledgers.push(self.clone());
        }
    }

    /// A read that was never waited for either had its result used too early, or is still free to
    /// write memory that is going away. Returns whether the entries could be read.
    pub fn report_at_exit(&self) -> bool {
        if process::is_abandoned(&self.entries) {
            return false;
        }
        let fault = |Entry { command, due, .. }: &Entry| {
            let finding = match due {
                Due::Read(_) => {
                    let name = &command.name;
                    let message =
                        format!("the host never waited for {name}, so it never got the data");
                    Finding::new(Kind::CommandRace, message)
                }
                Due::Map { view, is_guarded: true } if view.upgrade()?.was_touched() => {
                    touched_early(command)
                }
                _ => return None,
            };
            Some((command.clone(), finding))
        };
        // The entries stay, as other threads may still wait.
        let faults: Vec<_> = lock(&self.entries).iter().filter_map(fault).collect();
        faults.into_iter().for_each(|(command, finding)| command.caller.report_at_exit(finding));
        true
    }
}

impl Entry {
    fn deliver(&mut self, context: &Context, has_waited: bool) -> Option<Fault> {
        match &mut self.due {
            Due::Nothing => None,
            Due::Read(kept) => {
                let kept = kept.take()?;
                let had_changed = write_unwatched(context, &self.span, || kept.deliver());
                if !has_waited {
                    let pending = Pending { command: self.command.clone(), time: self.time };
                    context.races.watches.add(context, pending, kept.ranges);
                }
                had_changed.then_some(host::report)
            }
            Due::Map { view, is_guarded } => {
                let (view, is_guarded) = (view.upgrade()?, *is_guarded);
                self.due = Due::Nothing;
                let was_touched = is_guarded && view.was_touched();
                write_unwatched(context, &self.span, || view.fill());
                if !view.for_writing {
                    mapped::watch_read_map(context, &view.region, view.rect());
                }
                was_touched.then_some(|context, map| map.report(context, touched_early(map)))
            }
        }
    }
}

//! The `command-race` detector: two commands, or a command and the host, touch the same bytes, one
//! writes, and nothing orders them.
//!
//! A command comes after its wait list, after what its queue puts before it, and after all that the
//! host had *observed* to have ended when it was enqueued. Only that counts, and not the order in
//! which commands happened to run. The host has one clock for all its threads, since they can
//! synchronise in ways that the runtime never sees.

mod accesses;
mod clock;
mod freeing;
mod history;
mod host;
mod ledger;
mod submissions;
mod ticket;
mod withheld;

pub use clock::SharedClock;
pub use freeing::check_free;
pub use ledger::Ledger;
pub use submissions::Submissions;
pub use ticket::Ticket;

use super::context::Context;
use super::event::Event;
use super::lock;
use super::memory::Memory;
use super::queue::Queue;
use super::report::Caller;
use super::settings::detects;
use super::storage::Storage;
use super::watches::Watches;
use cacl_protocol::{Finding, Kind, Note};
use clock::{Chains, Clock, Time};
use history::History;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// What the detector keeps for a context.
#[derive(Default)]
pub struct ContextState {
    observed: SharedClock,
    chains: Mutex<Chains>,
    /// Of the application's own memory, which transfers read and write.
    host_history: Mutex<History>,
    watches: Watches<host::Pending>,
    ledger: Arc<Ledger>,
    /// Includes every kernel that was said to follow pointers into USM.
    indirect_users: SharedClock,
    enqueued: AtomicU64,
    /// How many commands have been enqueued, and have not ended.
    pending: AtomicUsize,
    has_queue: AtomicBool,
    /// It has had a second queue, or commands in an out-of-order queue or command buffer.
    is_concurrent: AtomicBool,
}

/// What the detector keeps for a queue.
#[derive(Default)]
pub struct QueueState {
    /// The commands since the latest one that follows all the others, and that one itself.
    batch: Option<SharedClock>,
    barrier: Option<SharedClock>,
}

/// What the detector keeps for a storage. It goes with it, as its addresses will be used again.
#[derive(Default)]
pub struct StorageState {
    history: Mutex<History>,
    /// Includes every command that has held the storage.
    users: Mutex<Clock>,
    /// For SVM, the latest commands that name it, the last first.
    latest: Mutex<VecDeque<Arc<Enqueued>>>,
}

/// A command, as a finding names it.
pub struct Enqueued {
    /// Rises in the order of enqueueing.
    number: u64,
    name: String,
    kernel: Option<String>,
    caller: Caller,
    /// For a map, the address of its region.
    mapped_at: Option<usize>,
    /// Set when it begins, or to `None` when it fails without running.
    time: OnceLock<Option<Time>>,
}

impl Enqueued {
    fn report(&self, context: &Context, finding: Finding) {
        self.caller.report(context, Finding { kernel: self.kernel.clone(), ..finding });
    }

    /// Points to it as the other side of a race.
    fn notes_as_other(&self) -> Vec<Note> {
        let message = format!("the other command is {}; nothing orders the two", self.name);
        let own = Note { message, place: self.caller.call.place(), work_item: None };
        [own].into_iter().chain(self.caller.submission_note("the other's")).collect()
    }
}

pub fn new_queue(context: &Context) -> Mutex<QueueState> {
    if context.races.has_queue.swap(true, Relaxed) {
        context.races.is_concurrent.store(true, Relaxed);
    }
    Mutex::default()
}

/// The clock for a new event, while the detector is on.
pub fn new_event() -> Option<SharedClock> {
    detects(Kind::CommandRace).then(SharedClock::default)
}

/// The host is about to learn that these commands have ended.
fn observe(context: &Context, clock: &Clock) {
    let is_due = |it: &host::Pending| it.time.is_some_and(|time| clock.includes(time));
    let ended = context.races.watches.end(is_due);
    context.races.ledger.observe(context, clock);
    context.races.observed.join(clock);
    for (pending, _) in ended.into_iter().filter(|(_, has_changed)| *has_changed) {
        host::report(context, &pending.command);
    }
}

/// Call this before the host learns that a command has ended, or that it is running, which means
/// that those before it have ended.
pub fn observe_event(event: &Event) {
    event.clock.iter().for_each(|clock| observe(&event.context, &clock.get()));
}

/// Call this before the host learns that all of a context's commands have ended.
pub fn observe_all(context: &Context) {
    let all = lock(&context.races.chains).all();
    observe(context, &all);
}

/// Runs `finish`, which waits for all the commands that a queue has now.
pub fn observe_queue(queue: &Queue, finish: impl FnOnce()) {
    let batch = detects(Kind::CommandRace).then(|| lock(&queue.races).batch.clone()).flatten();
    finish();
    batch.iter().for_each(|clock| observe(&queue.context, &clock.get()));
}

/// Call this before the host learns that the commands which may use some USM have ended.
pub fn observe_users(context: &Context, storage: &Storage) {
    let mut users = context.races.indirect_users.get();
    users.join(&lock(&storage.races.users));
    observe(context, &users);
}

/// Gives what to call before a destructor callback, which tells the host that the object's commands
/// have ended.
pub fn destructor_observer(object: &Memory) -> impl FnOnce() + Send + use<> {
    let held = detects(Kind::CommandRace).then(|| (object.context.clone(), object.storage.clone()));
    move || {
        if let Some((context, storage)) = held {
            let users = lock(&storage.races.users).clone();
            observe(&context, &users);
        }
    }
}

/// Whether a non-blocking map should get a view.
pub fn wants_view(context: &Context) -> bool {
    detects(Kind::CommandRace) && context.races.ledger.has_room()
}

pub fn new_user_event(context: &Context) {
    context.races.ledger.stop_poisoning();
}

/// Call this before a user event's status is set. What waits for it comes after all that the host
/// has observed, and after all that it has written.
pub fn release_user_event(event: &Event) {
    if let Some(clock) = &event.clock {
        clock.join(&event.context.races.observed.get());
        event.context.races.watches.end(|pending| pending.time.is_none());
    }
}

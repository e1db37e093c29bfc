//! Follows one command from its enqueue to its end.

use super::accesses::{self, Access, clip};
use super::clock::{Clock, SharedClock, Time};
use super::history::Touch;
use super::host::{self, Pending, Snapshot};
use super::withheld::Withheld;
use super::{Enqueued, freeing, observe};
use crate::core::command::Command;
use crate::core::command_buffer::Replay;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::launch::Touched;
use crate::core::queue::Queue;
use crate::core::task::Task;
use crate::core::{lock, settings::detects};
use crate::error::Result;
use cacl_protocol::{Finding, Kind};
use opencl_sys::*;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

/// Kernels take snapshots only while fewer commands than this are pending, to bound their memory.
const MAX_PENDING_FOR_SNAPSHOT: usize = 64;

pub struct Ticket {
    command: Arc<Enqueued>,
    pub is_blocking: bool,
    /// Some thread was waiting for it when it began.
    is_awaited: bool,
    /// It is a read whose data the ledger keeps back.
    withholds: bool,
    has_run: bool,
    /// What the host had observed at the enqueue.
    observed: Clock,
    /// The clocks of the commands that it waits for. They are final once it is ready.
    after: Vec<SharedClock>,
    batch: SharedClock,
    /// Once it has begun: all that comes before it, and then itself too.
    clock: Clock,
    snapshots: Vec<Snapshot>,
    /// For a command buffer, one for each of its steps.
    steps: Vec<Ticket>,
}

impl Ticket {
    /// Call this on the thread that enqueues the command. `None` while the detector is off.
    pub fn new(queue: &Queue, task: &Task, is_blocking: bool) -> Option<Box<Ticket>> {
        if !detects(Kind::CommandRace) {
            return None;
        }
        let (context, state) = (&*queue.context, &queue.context.races);
        state.is_concurrent.fetch_or(!queue.is_in_order(), Relaxed);
        let pending = state.pending.fetch_add(1, Relaxed);
        let mut ticket = Ticket::of_task(context, task, is_blocking, pending);
        if let Command::Replay(replay) = &task.command {
            state.is_concurrent.fetch_or(!replay.is_in_order, Relaxed);
            let steps = replay.steps.iter().zip(pending..);
            ticket.steps.extend(
                steps.map(|(it, pending)| Ticket::of_task(context, &it.task, false, pending)),
            );
        }
        Some(Box::new(ticket))
    }

    /// `pending` is the number of earlier commands that have not ended.
    fn of_task(context: &Context, task: &Task, is_blocking: bool, pending: usize) -> Ticket {
        let state = &context.races;
        let number = state.enqueued.fetch_add(1, Relaxed);
        let (command, caller) = (&task.command, task.caller.clone());
        let kernel = match command {
            Command::Launch(launch) => Some(launch.kernel_name().to_owned()),
            _ => None,
        };
        let name = kernel.as_ref().map_or(task.name.into(), |it| format!("kernel `{it}`"));
        let mapped_at = match command {
            Command::Map { region, .. } => Some(region.rect().span().start),
            _ => None,
        };
        let own =
            Arc::new(Enqueued { number, name, kernel, caller, mapped_at, time: OnceLock::new() });
        freeing::remember(context, &own, command);
        let mut ticket = Ticket {
            withholds: !is_blocking && state.ledger.add(context, &own, command),
            command: own,
            is_blocking,
            is_awaited: false,
            has_run: false,
            observed: state.observed.get(),
            after: Vec::new(),
            batch: SharedClock::default(),
            clock: Clock::default(),
            snapshots: Vec::new(),
            steps: Vec::new(),
        };
        if let Command::Launch(launch) = command {
            if pending < MAX_PENDING_FOR_SNAPSHOT {
                for addresses in host::shared_arguments(context, launch) {
                    ticket.watch(context, None, Vec::from([addresses.clone()]));
                    ticket.snapshots.extend(Snapshot::take(addresses));
                }
            }
        } else if let Some((ranges, _)) = ticket.exposed(command) {
            ticket.watch(context, None, ranges);
        }
        ticket
    }

    fn exposed(&self, command: &Command) -> Option<(Vec<Range<usize>>, bool)> {
        if self.is_blocking { None } else { host::exposed(command) }
    }

    fn watch(&self, context: &Context, time: Option<Time>, ranges: Vec<Range<usize>>) {
        context.races.watches.add(context, Pending { command: self.command.clone(), time }, ranges);
    }

    /// Whether each of its watches from before the run has changed. One that was excused is absent.
    fn end_early_watches(&self, context: &Context) -> Vec<bool> {
        let is_own = |it: &Pending| it.time.is_none() && Arc::ptr_eq(&it.command, &self.command);
        context.races.watches.end(is_own).into_iter().map(|(_, has_changed)| has_changed).collect()
    }

    /// Call this under the scheduler's lock, so that both agree on the order of the queue.
    pub fn join_queue(
        &mut self,
        queue: &Queue,
        event: &Event,
        wait_list: &[Arc<Event>],
        follows_all: bool,
    ) {
        let state = &mut *lock(&queue.races);
        self.after.extend(wait_list.iter().flat_map(|it| it.clock.clone()));
        self.after.extend(if follows_all { state.batch.take() } else { state.barrier.clone() });
        self.batch = state.batch.get_or_insert_default().clone();
        if event.command == CL_COMMAND_BARRIER {
            state.barrier = event.clock.clone();
        }
    }

    /// Call this once the command is ready, before its status changes.
    pub fn begin(&mut self, event: &Event, is_awaited: bool) {
        (self.clock, self.is_awaited) = (self.observed.clone(), is_awaited);
        self.after.drain(..).for_each(|earlier| self.clock.join(&earlier.get()));
        event.clock.iter().for_each(|clock| clock.join(&self.clock));
    }

    /// Call this before the event ends, whether the command ran or not.
    pub fn end(&self, event: &Event) {
        event.clock.iter().chain([&self.batch]).for_each(|clock| clock.join(&self.clock));
        event.context.races.pending.fetch_sub(1, Relaxed);
        for ticket in self.steps.iter().chain([self]).filter(|it| !it.has_run) {
            ticket.command.time.get_or_init(|| None);
            event.context.races.ledger.cancel(&ticket.command);
        }
    }

    /// Recording what a kernel touches slows it. That is of no use if its context has just one
    /// in-order queue, and the host will know that it has ended before it can make another.
    fn needs_footprint(&self, context: &Context) -> bool {
        !self.is_awaited
            || context.races.is_concurrent.load(Relaxed)
            || context.svm.has_any(CL_MEM_SVM_FINE_GRAIN_BUFFER)
    }

    pub fn run(&mut self, context: &Context, task: &mut Task) -> Result<()> {
        let state = &context.races;
        match &mut task.command {
            Command::Replay(replay) => return self.run_replay(context, replay),
            Command::Launch(launch) => launch.records_footprint = self.needs_footprint(context),
            _ => {}
        }
        let command = &task.command;
        // These can tell the host, by ways of their own, that they have begun.
        let may_signal = match command {
            Command::Launch(_) => context.svm.has_any(CL_MEM_SVM_ATOMICS),
            _ => command.calls_host(),
        };
        if may_signal {
            observe(context, &self.clock);
        }
        state.ledger.begin(context, command);
        let time = lock(&state.chains).extend(&self.clock);
        self.clock.add(time);
        self.command.time.get_or_init(|| Some(time));
        if matches!(command, Command::Launch(launch) if launch.reaches_usm) {
            state.indirect_users.join(&self.clock);
        }
        command.visit_memory(|used| {
            used.storage.iter().for_each(|it| lock(&it.races.users).join(&self.clock));
        });
        self.check(context, time, &accesses::planned(context, command));

        let exposed = self.exposed(command);
        // A source or a map is watched without a break.
        if let Some((ranges, true)) = &exposed {
            self.watch(context, Some(time), ranges.clone());
        }
        self.snapshots.iter_mut().for_each(Snapshot::kernel_begins);
        let early = self.end_early_watches(context);
        if exposed.is_some() && early.contains(&true) {
            host::report(context, &self.command);
        }
        // A snapshot proves nothing once another command may have written its memory.
        if early.len() != self.snapshots.len() {
            self.snapshots.clear();
        }
        if let Command::Unmap { region, .. } = command {
            host::check_unmap(context, region);
        }
        let own = self.command.clone();
        let is_own_map = |it: &Pending| own.mapped_at.is_some() && Arc::ptr_eq(&it.command, &own);
        state.watches.excuse_others(command, is_own_map);
        for snapshot in &self.snapshots {
            self.watch(context, None, Vec::from([snapshot.addresses.clone()]));
        }

        let mut withheld = None;
        let outcome = task.run_with(context, |command| {
            withheld = self.withholds.then(|| Withheld::run(context, command)).flatten();
            if withheld.is_some() { Ok(()) } else { command.run(context) }
        });

        let command = &mut task.command;
        let ran_alone = self.end_early_watches(context).len() == self.snapshots.len();
        state.watches.excuse_others(command, is_own_map);
        match (command, exposed) {
            (Command::Launch(launch), _) => {
                if let Some(touched) = launch.touched.take() {
                    let shared = host::shared_arguments(context, launch);
                    self.check_kernel(context, time, &touched, shared, ran_alone);
                }
            }
            (Command::Native(_), _) => self.clock.join(&state.observed.get()),
            (_, Some((ranges, false))) if withheld.is_none() => {
                self.watch(context, Some(time), ranges)
            }
            _ => {}
        }
        state.ledger.end(&self.command, time, withheld);
        self.has_run = true;
        outcome
    }

    /// Each step comes after all that the command buffer comes after, and after its sync points.
    fn run_replay(&mut self, context: &Context, replay: &mut Replay) -> Result<()> {
        let outcome = replay.run(|index, step| {
            let mut clock = self.clock.clone();
            step.after.iter().for_each(|&earlier| clock.join(&self.steps[earlier].clock));
            let ticket = &mut self.steps[index];
            (ticket.clock, ticket.is_awaited) = (clock, self.is_awaited);
            ticket.run(context, &mut step.task)
        });
        self.steps.iter().for_each(|step| self.clock.join(&step.clock));
        let time = lock(&context.races.chains).extend(&self.clock);
        self.clock.add(time);
        replay.submissions.iter().for_each(|it| it.add(context, &self.command, time, &self.clock));
        self.has_run = true;
        outcome
    }

    fn check_kernel(
        &mut self,
        context: &Context,
        time: Time,
        touched: &Touched,
        shared: Vec<Range<usize>>,
        ran_alone: bool,
    ) {
        if accesses::signals(context, touched) {
            // The host may have seen it finish its work, and it may have waited for the host.
            observe(context, &self.clock);
            return self.clock.join(&context.races.observed.get());
        }
        self.check(context, time, &accesses::of_kernel(touched));
        let footprint = &touched.footprint;
        // The watches begin before the snapshots end, so that no write falls between them.
        for addresses in shared {
            for list in [&footprint.reads, &footprint.writes] {
                self.watch(context, Some(time), clip(list, addresses.clone()));
            }
        }
        if self.snapshots.iter().any(|it| it.shows_race(footprint, ran_alone)) {
            host::report(context, &self.command);
        }
    }

    /// Compares its accesses with the earlier ones, and adds them. Of two commands that race, the
    /// second to get here finds the other.
    fn check(&self, context: &Context, time: Time, accesses: &[Access]) {
        let state = &context.races;
        // One finding for each other command is enough.
        let mut blamed = Vec::new();
        for access in accesses {
            let Access { storage, mode, ranges } = access;
            let own = Touch { command: self.command.clone(), time, mode: *mode };
            let race = {
                let history = storage.as_ref().map_or(&state.host_history, |it| &it.races.history);
                let history = &mut *lock(history);
                // With nothing else pending, every later command follows what the host has observed.
                if state.pending.load(Relaxed) == 1 {
                    history.forget(&self.observed);
                }
                let race = history.find_race(*mode, ranges, &self.clock);
                history.add(&own, ranges);
                race
            };
            if let Some((other, bytes)) = race.filter(|it| !blamed.contains(&it.0.command.number)) {
                blamed.push(other.command.number);
                report(context, [own, other], access, bytes);
            }
        }
    }
}

/// The finding is at the command that was enqueued later, whichever ran first.
fn report(context: &Context, mut sides: [Touch; 2], access: &Access, bytes: Range<usize>) {
    sides.sort_by_key(|side| side.command.number);
    let [earlier, later] =
        sides.each_ref().map(|it| format!("{} by {}", it.mode.noun(), it.command.name));
    let offset = access.storage.as_ref().map(|it| bytes.start as i64 - it.address as i64);
    let memory = match (offset, &access.storage) {
        (Some(offset), Some(storage)) => {
            format!("at offset {offset} of an allocation of {}", storage.size)
        }
        _ => "of host memory".into(),
    };
    let size = bytes.len() as u64;
    let message = format!("{later} races with an earlier {earlier}, on {size} bytes {memory}");
    let notes = sides[0].command.notes_as_other();
    let finding = Finding::new(Kind::CommandRace, message);
    let finding = Finding { offset, size: Some(size), notes, ..finding };
    sides[1].command.report(context, finding);
}

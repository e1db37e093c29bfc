//! Runs each command once the events that it waits for have ended.
//!
//! Handing a command to another thread costs more than a small kernel does, so a thread that
//! blocks on a command runs it itself. Worker threads run the rest: at once after a flush, and
//! otherwise at their next *tick*, a poll every millisecond, so that a program which never flushes
//! still makes progress.
//!
//! One lock covers all queues and events. No command, callback or destructor runs under it.

use super::command_races::{self, Ticket};
use super::context::Context;
use super::event::Event;
use super::handle::Object;
use super::queue::Queue;
use super::storage::Storage;
use super::task::Task;
use super::{lock, report};
use crate::error::{Result, catch_panic};
use opencl_sys::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(1);
/// A worker stops ticking after this many ticks without a new command.
const IDLE_TICKS: u32 = 10;
/// How many commands can run at once. Each kernel also spreads over the engine's threads.
const MAX_WORKERS: usize = 4;

/// Gets the status that it was registered for, or the error that ended the command.
pub type Callback = Box<dyn FnOnce(cl_int) + Send>;

/// An event that has not ended.
struct Node {
    event: Arc<Event>,
    /// Taken when it starts to run. A user event has none.
    task: Option<Task>,
    /// Taken with the task. Present while command races are detected.
    ticket: Option<Box<Ticket>>,
    blockers: usize,
    /// An event of the wait list failed.
    doomed: bool,
    /// The events that wait for this one, and whether each fails if this one does. A failure passes
    /// through a wait list, but not through queue order alone.
    dependents: Vec<(u64, bool)>,
    callbacks: Vec<(cl_int, Callback)>,
}

/// A queue's handle and an event's serial number.
type Position = (usize, u64);

#[derive(PartialEq)]
enum Sequencing {
    /// Ends after every earlier command of its queue, so waiting for it is waiting for them all.
    AfterAll,
    Free,
}

pub(super) struct Graph {
    serial: u64,
    nodes: BTreeMap<u64, Node>,
    pending: BTreeMap<Position, Sequencing>,
    barriers: BTreeSet<Position>,
    /// With their queues' priorities, the most urgent first.
    ready: VecDeque<(u64, Position)>,
    /// What each blocked thread will know to have ended when it goes on.
    awaited: Vec<RangeInclusive<Position>>,
    workers: usize,
    ticking: usize,
    asleep: usize,
    waiters: usize,
}

type Guard = MutexGuard<'static, Graph>;

pub(super) static GRAPH: Mutex<Graph> = Mutex::new(Graph {
    serial: 0,
    nodes: BTreeMap::new(),
    pending: BTreeMap::new(),
    barriers: BTreeSet::new(),
    ready: VecDeque::new(),
    awaited: Vec::new(),
    workers: 0,
    ticking: 0,
    asleep: 0,
    waiters: 0,
});
static WORK_READY: Condvar = Condvar::new();
static PROGRESS: Condvar = Condvar::new();

fn position(event: &Event) -> Position {
    let queue = event.queue.as_ref().map_or(0, |queue| queue.id().address());
    (queue, event.serial.load(Relaxed))
}

impl Graph {
    /// The node of an event that has not ended. A user event gets one only when something waits for
    /// it, so that it is still destroyed if it is released without ever being set.
    fn node(&mut self, event: &Arc<Event>) -> Option<&mut Node> {
        let node = || Node {
            event: event.clone(),
            task: None,
            ticket: None,
            blockers: 0,
            doomed: false,
            dependents: Vec::new(),
            callbacks: Vec::new(),
        };
        (!event.has_ended()).then(|| self.nodes.entry(position(event).1).or_insert_with(node))
    }

    fn number(&mut self, event: &Event) -> Position {
        self.serial += 1;
        event.serial.store(self.serial, Relaxed);
        position(event)
    }

    fn make_ready(&mut self, priority: u64, at: Position) {
        let index = self.ready.partition_point(|(other, _)| *other <= priority);
        self.ready.insert(index, (priority, at));
    }

    /// Wakes a worker to take a ready command now.
    fn wake_worker(&mut self) {
        if self.ready.is_empty() {
            return;
        }
        if self.ticking + self.asleep > 0 {
            WORK_READY.notify_one();
        } else if self.workers < MAX_WORKERS {
            let thread = std::thread::Builder::new().name("cacl-queue".into());
            if thread.spawn(work).is_ok() {
                self.workers += 1;
                self.ticking += 1;
            }
        }
    }

    /// Makes sure that a worker takes a ready command within a tick. That usually needs no system
    /// call.
    fn alert_worker(&mut self) {
        if self.ticking == 0 {
            self.wake_worker();
        }
    }

    /// In the child of a `fork`, which has none of its parent's threads.
    pub(super) fn leave_to_parent(&mut self) {
        (self.workers, self.ticking, self.asleep, self.waiters) = (0, 0, 0, 0);
        // The parent runs the commands; here they would repeat its output and findings. They fail
        // instead, so that nothing waits for them for ever.
        for node in std::mem::take(&mut self.nodes).into_values() {
            if node.event.queue.is_some() && !node.event.has_ended() {
                node.event.set_status(CL_INVALID_OPERATION);
            }
            // Dropping it could call the parent's destructors, and take the locks that are held.
            std::mem::forget(node);
        }
        self.pending.clear();
        self.barriers.clear();
        self.ready.clear();
        self.awaited.clear();
    }
}

/// Adds a command to a queue. With `blocking`, returns when the command has ended.
pub fn enqueue(
    queue: &Arc<Queue>,
    kind: cl_command_type,
    task: Task,
    mut ticket: Option<Box<Ticket>>,
    wait_list: &[Arc<Event>],
    blocking: bool,
) -> Result<Arc<Event>> {
    let event = Event::new(&queue.context, Some(queue), kind)?;
    let in_order = queue.is_in_order();
    let is_marker = matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
    let follows_all = in_order || (is_marker && wait_list.is_empty());
    let mut guard = lock(&GRAPH);
    let graph = &mut *guard;
    let at @ (key, serial) = graph.number(&event);
    for earlier in wait_list {
        graph.node(earlier);
    }

    ticket.iter_mut().for_each(|it| it.join_queue(queue, &event, wait_list, follows_all));

    let mut blockers = 0;
    let mut wait_for = |earlier: u64, inherits_failure: bool| {
        let node = graph.nodes.get_mut(&earlier);
        if let Some(node) = node.filter(|node| !node.event.has_ended()) {
            node.dependents.push((serial, inherits_failure));
            blockers += 1;
        }
    };
    if follows_all {
        for (earlier, order) in graph.pending.range((key, 0)..at).rev() {
            wait_for(earlier.1, false);
            if *order == Sequencing::AfterAll {
                break;
            }
        }
    } else if let Some(barrier) = graph.barriers.range((key, 0)..at).next_back() {
        wait_for(barrier.1, false);
    }
    for earlier in wait_list {
        wait_for(position(earlier).1, true);
    }

    let learns = ticket.as_ref().is_some_and(|it| it.is_blocking);
    let node = graph.node(&event).expect("the command has not run");
    node.doomed = wait_list.iter().any(|earlier| earlier.status() < 0);
    (node.task, node.ticket, node.blockers) = (Some(task), ticket, blockers);
    let order = if follows_all { Sequencing::AfterAll } else { Sequencing::Free };
    graph.pending.insert(at, order);
    if kind == CL_COMMAND_BARRIER {
        graph.barriers.insert(at);
    }
    if blockers == 0 {
        graph.make_ready(queue.priority(), at);
    }
    match blocking {
        true => wait_locked(guard, &event, learns),
        false => guard.alert_worker(),
    }
    Ok(event)
}

/// Whether some command or thread is waiting for a user event.
pub fn awaits_user_event() -> bool {
    lock(&GRAPH).nodes.values().any(|node| node.event.queue.is_none())
}

pub fn flush() {
    lock(&GRAPH).wake_worker();
}

/// Returns when every command enqueued so far has ended.
pub fn finish(queue: &Queue) {
    command_races::observe_queue(queue, || wait_for_queue(queue));
}

fn wait_for_queue(queue: &Queue) {
    let graph = lock(&GRAPH);
    let commands = (queue.id().address(), 0)..=(queue.id().address(), graph.serial);
    let done = |graph: &Graph| graph.pending.range(commands.clone()).next().is_none();
    help_until(graph, done, &commands, true);
}

/// Returns when the commands that may use a storage have ended.
pub fn wait_for_users(context: &Context, storage: &Storage) {
    // A running command cannot be asked, but it waits for nothing.
    let may_use = |node: &&Node| {
        std::ptr::eq(&*node.event.context, context)
            && node.event.queue.is_some()
            && node.task.as_ref().is_none_or(|task| task.command.may_use(storage))
    };
    let users: Vec<_> =
        lock(&GRAPH).nodes.values().filter(may_use).map(|it| it.event.clone()).collect();
    users.iter().for_each(|event| wait_locked(lock(&GRAPH), event, false));
    command_races::observe_users(context, storage);
}

pub fn wait(event: &Arc<Event>) {
    if !event.has_ended() {
        wait_locked(lock(&GRAPH), event, true);
    }
    command_races::observe_event(event);
}

fn wait_locked(mut graph: Guard, event: &Arc<Event>, learns: bool) {
    if graph.node(event).is_none() {
        return;
    }
    let own @ (key, serial) = position(event);
    let in_order = event.queue.as_ref().is_some_and(|it| it.is_in_order());
    let needed = if in_order { (key, 0) } else { own }..=own;
    let done = |graph: &Graph| !graph.nodes.contains_key(&serial);
    help_until(graph, done, &needed, learns);
}

/// Blocks until `done`, running the ready commands that it is known to need. Any other command
/// might take long, or wait for something that this thread does next. `learns` says whether the
/// application may then rely on them having ended.
fn help_until(
    mut graph: Guard,
    done: impl Fn(&Graph) -> bool,
    needed: &RangeInclusive<Position>,
    learns: bool,
) {
    graph.awaited.extend(learns.then(|| needed.clone()));
    while !done(&graph) {
        let mut next = graph.ready.iter().position(|(_, at)| needed.contains(at));
        if next.is_none() {
            graph.wake_worker();
            // No thread could be started.
            next = (graph.workers == 0 && !graph.ready.is_empty()).then_some(0);
        }
        if let Some((_, (_, serial))) = next.and_then(|index| graph.ready.remove(index)) {
            graph = run(graph, serial);
        } else {
            graph.waiters += 1;
            graph = PROGRESS.wait(graph).unwrap_or_else(PoisonError::into_inner);
            graph.waiters -= 1;
        }
    }
    if let Some(index) = graph.awaited.iter().position(|it| learns && it == needed) {
        graph.awaited.swap_remove(index);
    }
    graph.alert_worker();
}

fn work() {
    let mut graph = lock(&GRAPH);
    graph.ticking -= 1;
    let (mut idle_ticks, mut seen) = (0, 0);
    loop {
        while let Some((_, (_, serial))) = graph.ready.pop_front() {
            graph = run(graph, serial);
        }
        if std::mem::replace(&mut seen, graph.serial) != graph.serial {
            idle_ticks = 0;
        }
        if idle_ticks < IDLE_TICKS && graph.ticking == 0 {
            idle_ticks += 1;
            graph.ticking += 1;
            let woken = WORK_READY.wait_timeout(graph, TICK);
            graph = woken.unwrap_or_else(PoisonError::into_inner).0;
            graph.ticking -= 1;
        } else {
            graph.asleep += 1;
            graph = WORK_READY.wait(graph).unwrap_or_else(PoisonError::into_inner);
            graph.asleep -= 1;
        }
    }
}

fn run(mut graph: Guard, serial: u64) -> Guard {
    graph.alert_worker();
    let node = graph.nodes.get_mut(&serial).expect("a ready command has a node");
    let (event, task, doomed) = (node.event.clone(), node.task.take(), node.doomed);
    let mut ticket = node.ticket.take();
    if let Some(ticket) = &mut ticket {
        ticket.begin(&event, graph.awaited.iter().any(|it| it.contains(&position(&event))));
    }
    if !doomed {
        graph = advance(graph, &event, CL_SUBMITTED);
        graph = advance(graph, &event, CL_RUNNING);
    }
    drop(graph);
    let mut run = |mut task: Task| match &mut ticket {
        Some(ticket) => ticket.run(&event.context, &mut task),
        None => task.run(&event.context),
    };
    // The command lets go of its buffers before anyone sees the command end.
    let status = match task.filter(|_| !doomed) {
        None => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        Some(task) => match catch_panic(|| run(task)).flatten() {
            Ok(()) => CL_COMPLETE,
            Err(error) => report::failed_command(&event.context, &error),
        },
    };
    ticket.iter().for_each(|it| it.end(&event));
    end(lock(&GRAPH), event, status)
}

/// Sets an event's status and calls the callbacks that are due.
fn advance(mut graph: Guard, event: &Event, status: cl_int) -> Guard {
    event.set_status(status);
    let node = graph.nodes.get_mut(&position(event).1);
    let Some(node) = node.filter(|node| !node.callbacks.is_empty()) else {
        return graph;
    };
    let due = node.callbacks.extract_if(.., |(when, _)| status <= *when);
    let due: Vec<_> = due.collect();
    drop(graph);
    for (when, callback) in due {
        call_back(event, status, when, callback);
    }
    lock(&GRAPH)
}

fn call_back(event: &Event, status: cl_int, when: cl_int, callback: Callback) {
    if when <= CL_RUNNING {
        command_races::observe_event(event);
    }
    callback(if status < 0 { status } else { when });
}

fn end(graph: Guard, event: Arc<Event>, status: cl_int) -> Guard {
    let mut graph = advance(graph, &event, status);
    let at = position(&event);
    graph.pending.remove(&at);
    graph.barriers.remove(&at);
    let node = graph.nodes.remove(&at.1).expect("an event ends once");
    for &(serial, inherits_failure) in &node.dependents {
        let later = graph.nodes.get_mut(&serial).expect("a blocked command has a node");
        later.doomed |= inherits_failure && status < 0;
        later.blockers -= 1;
        if later.blockers == 0 {
            let priority = later.event.queue.as_ref().map_or(0, |queue| queue.priority());
            let at = position(&later.event);
            graph.make_ready(priority, at);
        }
    }
    if graph.waiters > 0 {
        PROGRESS.notify_all();
    }
    // Dropped outside the lock: releasing an event may release its context, which runs the
    // application's destructor callbacks.
    drop(node);
    if let Some(last) = Arc::into_inner(event) {
        drop(graph);
        drop(last);
        graph = lock(&GRAPH);
    }
    graph
}

pub fn user_event(context: &Arc<Context>) -> Result<Arc<Event>> {
    let event = Event::new(context, None, CL_COMMAND_USER)?;
    command_races::new_user_event(context);
    lock(&GRAPH).number(&event);
    Ok(event)
}

pub fn end_user_event(event: Arc<Event>, status: cl_int) -> Result<()> {
    command_races::release_user_event(&event);
    let mut graph = lock(&GRAPH);
    let unset = graph.node(&event).is_some();
    ensure!(unset, CL_INVALID_OPERATION, "the event's status has already been set");
    end(graph, event, status).wake_worker();
    Ok(())
}

/// Calls back when the event reaches a status, or at once if it has.
pub fn on_status(event: &Arc<Event>, when: cl_int, callback: Callback) {
    let mut graph = lock(&GRAPH);
    let status = event.status();
    if status <= when {
        drop(graph);
        call_back(event, status, when, callback);
    } else if let Some(node) = graph.node(event) {
        node.callbacks.push((when, callback));
    }
}

//! The observer behind the debugger. It passes a run's events to a [`Debugger`], which stops the run
//! by not returning, and may meanwhile look at the [`Group`].
//!
//! A debugged launch runs on one thread, with one work-group in each batch. So a lane's number is its
//! work-item's position in the group.

mod group;

pub use group::{Group, Object};

use crate::code::{FaultStep, Fenced, Reg, Scope, Site, Space, Use};
use crate::execute::{Accesses, FindingKey, Machine, Observer, TexelAccesses};
use cacl_protocol::debug::{DebugInfo, Item, Point};
use cacl_protocol::{Finding, Place};
use group::Memory;
use rustc_hash::FxHashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

/// How a kernel's code relates to its source.
pub struct SourceTable {
    /// Tells this table from every other, also in other processes.
    pub key: u64,
    pub points: Vec<Point>,
    /// For each of the program's modules. It is empty for one that was built without `-g`.
    pub units: Vec<Arc<DebugInfo>>,
}

impl SourceTable {
    pub(crate) fn new(points: Vec<Point>, units: Vec<Arc<DebugInfo>>) -> Self {
        SourceTable { key: RandomState::new().hash_one(()), points, units }
    }
}

pub trait Debugger: Sync {
    fn notice(&self, group: &Group, event: Event);
}

pub enum Event<'a> {
    GroupStarted,
    /// The active work-items are about to run the code at this one of [`SourceTable::points`].
    Reached(u32),
    /// The bytes are about to be written. A vector or a struct takes several of these.
    Writing(&'a Writes<'a>),
    /// The kernel is doing anything else, so the last writes are complete.
    Running,
    /// Each is passed once, before the event that follows it.
    Found(&'a Finding),
    GroupEnded,
}

pub struct Writes<'a> {
    accesses: &'a Accesses<'a>,
    machine: &'a Machine<'a>,
}

impl Writes<'_> {
    /// Visits each work-item with the addresses that it writes.
    pub fn each(&self, mut visit: impl FnMut(Item, Range<u64>)) {
        let bytes = u64::from(self.accesses.step.op.access.bytes);
        self.accesses.each(|lane, address| visit(lane, address as u64..address as u64 + bytes));
    }

    /// It is the same for all writes of one instruction.
    pub fn instruction(&self) -> u32 {
        self.accesses.step.site.0
    }

    pub fn place(&self) -> Place {
        self.machine.job.tables.place(self.accesses.step.site)
    }
}

/// It must come after the detectors, to pass on their findings at once.
pub struct DebugObserver<'a> {
    debugger: &'a dyn Debugger,
    memory: Memory,
    found: FxHashSet<FindingKey>,
}

impl<'a> DebugObserver<'a> {
    pub fn new(debugger: &'a dyn Debugger) -> Self {
        DebugObserver { debugger, memory: Memory::default(), found: FxHashSet::default() }
    }

    fn tell(&mut self, machine: &Machine, event: Event) {
        let (group, findings) = (Group::new(machine, &self.memory), machine.reports.findings());
        if findings.len() > self.found.len() {
            let mut new: Vec<_> =
                findings.iter().filter(|(key, _)| self.found.insert(**key)).collect();
            new.sort_by_key(|(key, _)| **key);
            new.into_iter().for_each(|(_, it)| self.debugger.notice(&group, Event::Found(it)));
        }
        self.debugger.notice(&group, event);
    }
}

impl Observer for DebugObserver<'_> {
    fn start_batch(&mut self, machine: &mut Machine) {
        self.memory.start_group(machine);
        self.tell(machine, Event::GroupStarted);
    }

    fn reach(&mut self, machine: &mut Machine, point: u32) {
        self.tell(machine, Event::Reached(point));
    }

    fn declare(
        &mut self,
        machine: &mut Machine,
        variable: (u32, u32),
        address: Reg,
        is_unset: bool,
    ) {
        self.tell(machine, Event::Running);
        self.memory.declare(machine, variable, address, is_unset);
    }

    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        if !accesses.step.writes {
            return self.tell(machine, Event::Running);
        }
        self.tell(machine, Event::Writing(&Writes { accesses, machine }));
        if matches!(accesses.region.space, Space::Private | Space::Local) {
            self.memory.note_writes(accesses);
        }
    }

    fn texels(&mut self, machine: &mut Machine, _: &TexelAccesses) {
        self.tell(machine, Event::Running);
    }

    fn barrier(&mut self, machine: &mut Machine, _: Scope, _: Fenced) {
        self.tell(machine, Event::Running);
    }

    fn undefined_use(&mut self, machine: &mut Machine, _: usize, _: Site, _: Use) {
        self.tell(machine, Event::Running);
    }

    fn fault(&mut self, machine: &mut Machine, _: usize, _: &FaultStep) {
        self.tell(machine, Event::Running);
    }

    fn end_batch(&mut self, machine: &mut Machine) {
        self.tell(machine, Event::GroupEnded);
    }
}

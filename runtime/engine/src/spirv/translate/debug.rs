//! In a program that is built for the debugger: marks where lines start, and keeps each of the
//! source's variables in memory, where the debugger can read it.
//!
//! A variable that is only loaded and stored whole gets a *mirror*: a second object that each store
//! also goes to. The variable itself still becomes SSA values, so pointers keep their objects and the
//! findings are those of a normal run.

use super::Translator;
use super::memory::Location;
use crate::ir::{Action, Space, Storage};
use crate::spirv::read::{Block, Function, Instruction, Line, Step};
use crate::spirv::{Id, Result};
use cacl_protocol::debug::{self, Point};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::sync::Arc;

#[derive(Default)]
pub struct Marks<'c> {
    pub points: Vec<Point>,
    /// The functions being inlined, outermost first.
    calls: Vec<Call<'c>>,
}

struct Call<'c> {
    function: &'c Function,
    described: Option<&'c debug::Function>,
    name: Arc<str>,
    unit: usize,
    caller: Option<u32>,
    /// The ids that are used other than as the address of a load or a store.
    escaping: FxHashSet<Id>,
    mirrors: FxHashMap<Id, Location<'c>>,
    /// The lines that have more than a branch.
    working_lines: FxHashSet<u32>,
    /// The lines that have a point in the function, and in the current block.
    marked: FxHashSet<u32>,
    marked_in_block: FxHashSet<u32>,
    /// The block's latest point.
    latest: Option<u32>,
    /// The block joins the branches of a `?:`, an `&&` or an `||`, in the middle of a statement.
    is_join: bool,
}

fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

impl<'c> Translator<'c> {
    fn own_line(&self, step: Step) -> Option<Line> {
        self.index().line(step).filter(|_| !step.line_is_inherited)
    }

    fn current_call(&mut self) -> Option<&mut Call<'c>> {
        self.marks.calls.last_mut()
    }

    /// Call this once the function's parameters have their values.
    pub(super) fn mark_entry(&mut self, function: &'c Function, name: &Arc<str>) -> Result<()> {
        let Some(info) = self.linker.debug_info.get(self.unit) else { return Ok(()) };
        let described = info.functions.iter().find(|it| it.id == function.id);
        let (mut escaping, mut working_lines) = (FxHashSet::default(), FxHashSet::default());
        for step in function.steps() {
            let instruction = self.index().words.at(step.position);
            escaping.extend(match instruction.op {
                Op::Load => &[][..],
                Op::Store => instruction.operands.get(1..2).unwrap_or_default(),
                Op::Variable => instruction.from(3),
                _ => instruction.operands,
            });
            working_lines.extend(
                self.own_line(step).filter(|_| !is_branch(instruction.op)).map(|it| it.line),
            );
        }
        let outer = self.marks.calls.last();
        let is_new_unit = outer.is_none_or(|outer| outer.unit != self.unit);
        self.marks.calls.push(Call {
            function,
            described,
            name: described.map_or(name.clone(), |it| it.name.as_str().into()),
            unit: self.unit,
            caller: outer.and_then(|outer| outer.latest),
            escaping,
            mirrors: FxHashMap::default(),
            working_lines,
            marked: FxHashSet::default(),
            marked_in_block: FxHashSet::default(),
            latest: None,
            is_join: false,
        });
        let of_program = info.scopes.iter().take(is_new_unit.into()).flat_map(|it| &it.variables);
        let own = described.iter().flat_map(|it| &it.variables).copied();
        for id in of_program.map(|it| it.id).chain(own) {
            if self.locals.contains_key(&id) || self.index().definition(id).is_ok() {
                self.declare(id)?;
            }
        }
        Ok(())
    }

    /// Call this in the block after the function's return.
    pub(super) fn mark_return(&mut self) {
        let caller = self.marks.calls.pop().and_then(|call| call.caller);
        caller.inspect(|&point| self.nums.effect(Action::Reach(point), &[]));
    }

    pub(super) fn mark_block(&mut self, block: &Block) {
        let words = &self.index().words;
        let Some(call) = self.current_call() else { return };
        call.is_join = block.steps.iter().any(|step| words.at(step.position).op == Op::Phi);
        call.latest = None;
        call.marked_in_block.clear();
    }

    /// Adds a point before the step if it is in another line or scope than the step before.
    pub(super) fn mark_step(&mut self, step: Step, instruction: Instruction) {
        let op = instruction.op;
        if self.marks.calls.is_empty() || op == Op::Variable {
            return;
        }
        let Some(Line { file, line, column }) = self.own_line(step) else { return };
        let Marks { points, calls } = &mut self.marks;
        let Some(call) = calls.last_mut() else { return };
        // A function's first stop comes after its arguments are stored in their variables.
        let is_argument = |id: &Id| call.function.params.iter().any(|param| param.1 == *id);
        if call.marked.is_empty()
            && op == Op::Store
            && instruction.operands.get(1).is_some_and(is_argument)
        {
            return;
        }
        // clang puts a branch at the start of its statement, or at the end of one that is over.
        if is_branch(op) && call.working_lines.contains(&line) && !call.marked.is_empty() {
            return;
        }
        let places = call.described.map_or(&[][..], |it| &it.places);
        let found = places.binary_search_by_key(&(line, column), |it| it.0);
        let mut point = Point {
            file: Some(file),
            line,
            column,
            function: call.name.clone(),
            caller: call.caller,
            depth: call.caller.map_or(0, |caller| points[caller as usize].depth + 1),
            unit: call.unit as u32,
            scope: found.map_or(0, |index| places[index].1),
            is_start: false,
            entry: call.marked.is_empty().then(|| call.described.map_or(line, |it| it.line)),
        };
        let key = |it: &Point| (it.file.clone(), it.line, it.scope);
        if call.latest.is_none_or(|latest| key(&points[latest as usize]) != key(&point)) {
            let is_continued = !call.marked.insert(line) && call.is_join;
            let is_start = call.marked_in_block.insert(line) && !is_continued;
            call.latest = Some(points.len() as u32);
            self.nums.effect(Action::Reach(points.len() as u32), &[]);
            points.push(Point { is_start, ..point.clone() });
        }
        if op == Op::FunctionCall {
            // The caller is here during the call, and reaches it when that returns.
            point.entry = None;
            call.latest = Some(points.len() as u32);
            points.push(point);
        }
    }

    /// Call this after a function's `OpVariable`.
    pub(super) fn mark_variable(&mut self, instruction: Instruction) -> Result<()> {
        let Some(call) = self.current_call() else { return Ok(()) };
        let id = instruction.get(1)?;
        if !call.described.is_some_and(|it| it.variables.contains(&id)) {
            return Ok(());
        }
        let (escapes, address) = (call.escaping.contains(&id), self.scalar(instruction, 1)?);
        let mut kept = address;
        let has_initialiser = instruction.get(3).is_ok();
        if let Action::Address(object) = address.action()
            && !escapes
            && !has_initialiser
        {
            let original = self.nums.builder().function[object].clone();
            if let Storage::Private(..) = original.storage {
                kept = self.address(self.add_object(original.name, original.storage));
                let mirror = Location { address: kept, space: Space::Private, is_raw: true };
                self.current_call().map(|call| call.mirrors.insert(id, mirror));
            }
        }
        self.nums.effect(Action::Declare(self.unit as u32, id, !has_initialiser), &[kept]);
        Ok(())
    }

    /// For a variable that has its value already.
    fn declare(&mut self, id: Id) -> Result<()> {
        if let [address] = self.value(id)?.parts[..]
            && address.ty == crate::spirv::types::POINTER
        {
            self.nums.effect(Action::Declare(self.unit as u32, id, false), &[address]);
        }
        Ok(())
    }

    /// Where a store through this id must go too.
    pub(super) fn mirror(&self, id: Id) -> Option<Location<'c>> {
        self.marks.calls.last()?.mirrors.get(&id).copied()
    }
}

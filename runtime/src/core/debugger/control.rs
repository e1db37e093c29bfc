//! Follows each work-item through the source, and decides where a step or a breakpoint stops.

use super::scope::Scope;
use super::watches::Watches;
use cacl_engine::debug::{Event, Group, SourceTable};
use cacl_protocol::debug::expression::{self, Expression};
use cacl_protocol::debug::{self, Cause, Frame, Item, Motion, Orders};

pub struct Control<'a> {
    pub items: Items<'a>,
    motion: Motion,
    breakpoints: Vec<Breakpoint>,
    watches: Watches,
}

struct Breakpoint {
    /// Sorted.
    points: Vec<u32>,
    filter: Filter,
}

/// Which work-items a breakpoint or a watch is for.
pub struct Filter {
    pub id: u32,
    work_item: Option<[u64; 3]>,
    condition: Option<Result<Expression, String>>,
}

/// Where the work-items of the running group are.
pub struct Items<'a> {
    source: &'a SourceTable,
    trails: Vec<Option<Trail>>,
}

#[derive(Clone, Copy)]
struct Trail {
    latest: u32,
    /// The point at which it came to this line, or last went round a loop within it.
    arrival: u32,
}

/// What passing a point means for one work-item.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    WithinLine,
    NewLine,
    /// It starts another round of a loop that is all on one line. Breakpoints stop there, and steps don't.
    NewRound,
}

impl Filter {
    pub fn new(id: u32, filter: debug::Filter) -> Self {
        let condition = filter.condition.map(|text| expression::parse(&text));
        Filter { id, work_item: filter.work_item, condition }
    }

    pub fn is_for(&self, group: &Group, item: Item) -> bool {
        self.work_item.is_none_or(|id| id == group.work_item(item).global)
    }

    /// Keeps the work-items that pass. A condition that fails for any is a cause to stop by itself.
    pub fn narrow(&self, group: &Group, items: &Items, chosen: &mut Vec<Item>) -> Option<Cause> {
        let mut failure = None;
        chosen.retain(|&item| {
            if !self.is_for(group, item) {
                return false;
            }
            let Some(condition) = &self.condition else { return true };
            let holds = condition.as_ref().map_err(Clone::clone).and_then(|condition| {
                items.scope(group, Frame { item, depth: u32::MAX })?.holds(condition)
            });
            holds.unwrap_or_else(|why| {
                failure.get_or_insert(Cause::BadCondition { id: self.id, item, why });
                false
            })
        });
        failure
    }
}

impl<'a> Items<'a> {
    pub fn point_of(&self, item: Item) -> Option<u32> {
        Some((*self.trails.get(item)?)?.latest)
    }

    /// A depth beyond the work-item's means its innermost call.
    pub fn scope<'g>(&self, group: &'g Group<'g>, frame: Frame) -> Result<Scope<'g>, String>
    where
        'a: 'g,
    {
        if frame.item >= group.size() {
            return Err("the work-group has no such work-item".into());
        }
        let points = &self.source.points;
        let innermost = self.point_of(frame.item).map(|point| &points[point as usize]);
        let mut calls = std::iter::successors(innermost, |it| Some(&points[it.caller? as usize]));
        Ok(Scope::new(group, self.source, frame.item, calls.find(|it| it.depth <= frame.depth)))
    }

    fn advance(&mut self, item: Item, to: u32) -> Progress {
        let (trail, point) = (&mut self.trails[item], &self.source.points[to as usize]);
        let on_same_line = trail.filter(|trail| {
            let last = &self.source.points[trail.latest as usize];
            (last.line, last.caller) == (point.line, point.caller) && last.file == point.file
        });
        // Points are in the order of the code, so only a loop leads back to an earlier one.
        let (arrival, progress) = match on_same_line {
            Some(Trail { arrival, latest }) if (arrival..=latest).contains(&to) => {
                (to, Progress::NewRound)
            }
            Some(Trail { arrival, .. }) => (arrival, Progress::WithinLine),
            None => (to, Progress::NewLine),
        };
        *trail = Some(Trail { latest: to, arrival });
        if point.is_start { progress } else { Progress::WithinLine }
    }
}

impl<'a> Control<'a> {
    pub fn new(source: &'a SourceTable) -> Self {
        Control {
            items: Items { source, trails: Vec::new() },
            motion: Motion::Continue,
            breakpoints: Vec::new(),
            watches: Watches::default(),
        }
    }

    pub fn obey(&mut self, orders: Orders) {
        self.motion = orders.motion.unwrap_or(self.motion);
        let breakpoint = |debug::Breakpoint { id, mut points, filter }| {
            points.sort_unstable();
            Breakpoint { points, filter: Filter::new(id, filter) }
        };
        self.breakpoints = orders.breakpoints.into_iter().map(breakpoint).collect();
        self.watches.replace(orders.watches);
    }

    /// The writes to watched memory that this event shows to be complete.
    pub fn finished_writes(&mut self, group: &Group, event: &Event) -> Vec<Cause> {
        self.watches.finished(group, &self.items, event)
    }

    /// Takes note of an event, and gives the causes to stop at it.
    pub fn follow(&mut self, group: &Group, event: &Event) -> Vec<Cause> {
        match *event {
            Event::GroupStarted => {
                self.items.trails.clear();
                self.items.trails.resize(group.size(), None);
            }
            Event::Reached(point) => return self.reach(group, point),
            Event::Found(finding) => {
                let is_culprit = |&item: &Item| Some(group.work_item(item)) == finding.work_item;
                let item = (0..group.size()).find(is_culprit).unwrap_or(0);
                return vec![Cause::Finding(item, finding.clone().into())];
            }
            Event::GroupEnded => return self.watches.end_group(),
            Event::Writing(_) | Event::Running => {}
        }
        Vec::new()
    }

    /// Gets ready for what follows an event. It comes after any stop there, which may bring new orders.
    pub fn prepare(&mut self, group: &Group, event: &Event) {
        match event {
            Event::Writing(writes) => self.watches.begin(group, writes),
            Event::GroupEnded if self.motion != Motion::Continue => self.motion = Motion::AnyLine,
            _ => {}
        }
    }

    fn reach(&mut self, group: &Group, to: u32) -> Vec<Cause> {
        let is_here = |it: &&Breakpoint| it.points.binary_search(&to).is_ok();
        let has_breakpoint = self.breakpoints.iter().any(|it| is_here(&it));
        let depth = self.items.source.points[to as usize].depth;
        let (mut causes, mut arrived) = (Vec::new(), Vec::new());
        group.each_active(|item| {
            let progress = self.items.advance(item, to);
            if has_breakpoint && progress != Progress::WithinLine {
                arrived.push(item);
            }
            let is_new_line = progress == Progress::NewLine;
            let (from, is_far_enough) = match self.motion {
                Motion::AnyLine if is_new_line && causes.is_empty() => {
                    return causes.push(Cause::AnyLine(item));
                }
                Motion::Continue | Motion::AnyLine => return,
                Motion::Into(from) => (from, is_new_line),
                Motion::Over(from) => (from, is_new_line && depth == from.depth),
                Motion::Out(from) => (from, false),
            };
            if from.item == item && (is_far_enough || depth < from.depth) {
                causes.push(Cause::Stepped(item));
            }
        });
        // The arguments have their values at the kernel's first point.
        if to == 0 {
            self.watches.tie_pending(group, &self.items);
        }
        for Breakpoint { filter, .. } in self.breakpoints.iter().filter(is_here) {
            let mut items = arrived.clone();
            causes.extend(filter.narrow(group, &self.items, &mut items));
            causes
                .extend((!items.is_empty()).then_some(Cause::Breakpoint { id: filter.id, items }));
        }
        causes
    }
}

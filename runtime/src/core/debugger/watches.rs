//! Notices writes to watched memory. Every write counts, even of the value that is there already.

use super::control::{Filter, Items};
use super::scope::{Data, Scope, Value};
use super::types::Types;
use crate::core::lock;
use cacl_engine::Space;
use cacl_engine::debug::{Event, Group, Writes};
use cacl_protocol::Place;
use cacl_protocol::debug::{self, Cause, Frame, Item};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The memory that each watch is tied to, by its id. A watch on a buffer outlives its launch.
static TARGETS: Mutex<BTreeMap<u32, Arc<Target>>> = Mutex::new(BTreeMap::new());

struct Target {
    value: Value,
    types: Types,
    addresses: Range<u64>,
    /// Private and local memory goes to another work-group when this one ends.
    ends_with_group: bool,
}

#[derive(Default)]
pub struct Watches(Vec<Watch>);

struct Watch {
    filter: Filter,
    pending: Option<String>,
    target: Option<Arc<Target>>,
    write: Option<Write>,
}

/// One instruction's writes to a target, which may not be complete yet.
struct Write {
    instruction: u32,
    place: Place,
    items: Vec<Item>,
    old: String,
}

/// Ties a watch to the memory that the expression means, and gives the value that is there.
pub fn tie(mut scope: Scope, id: u32, expression: &str) -> Result<debug::Value, String> {
    let value = scope.evaluate_text(expression)?;
    let Data::Memory(address) = value.data else {
        return Err(format!(
            "`{expression}` is not in memory; watch a variable, a member or an element"
        ));
    };
    let bytes = scope.types.size(value.ty);
    let space = scope.object_holding(value.origin, address, bytes)?.space;
    let described = scope.describe(&value, false);
    let ends_with_group = matches!(space, Space::Private | Space::Local);
    let target =
        Target { value, types: scope.types, addresses: address..address + bytes, ends_with_group };
    lock(&TARGETS).insert(id, target.into());
    Ok(described)
}

impl Target {
    fn text(&self, group: &Group) -> String {
        Scope::of_types(group, self.types.clone()).show(&self.value, false)
    }
}

impl Watches {
    pub fn replace(&mut self, ordered: Vec<debug::Watch>) {
        let mut old = std::mem::take(&mut self.0);
        for debug::Watch { id, pending, filter } in ordered {
            let write = old.iter_mut().find(|it| it.filter.id == id).and_then(|it| it.write.take());
            let target = lock(&TARGETS).get(&id).cloned();
            self.0.push(Watch { filter: Filter::new(id, filter), pending, target, write });
        }
    }

    pub fn tie_pending(&mut self, group: &Group, items: &Items) {
        for watch in self.0.iter_mut().filter(|it| it.target.is_none()) {
            let (id, Some(expression)) = (watch.filter.id, &watch.pending) else { continue };
            let is_chosen = |&item: &Item| watch.filter.is_for(group, item);
            let item = (0..group.size()).find(is_chosen).unwrap_or(0);
            if items
                .scope(group, Frame { item, depth: 0 })
                .and_then(|it| tie(it, id, expression))
                .is_ok()
            {
                watch.target = lock(&TARGETS).get(&id).cloned();
            }
        }
    }

    pub fn begin(&mut self, group: &Group, writes: &Writes) {
        for Watch { target, write, .. } in &mut self.0 {
            let Some(target) = target else { continue };
            writes.each(|item, written| {
                if written.start < target.addresses.end && target.addresses.start < written.end {
                    let write = write.get_or_insert_with(|| Write {
                        instruction: writes.instruction(),
                        place: writes.place(),
                        items: Vec::new(),
                        old: target.text(group),
                    });
                    if let Err(gap) = write.items.binary_search(&item) {
                        write.items.insert(gap, item);
                    }
                }
            });
        }
    }

    /// The writes that are complete, now that the kernel has come to this event.
    pub fn finished(&mut self, group: &Group, all: &Items, event: &Event) -> Vec<Cause> {
        let is_over = |write: &mut Write| !matches!(event, Event::Writing(more) if more.instruction() == write.instruction);
        let mut causes = Vec::new();
        for Watch { filter, target, write, .. } in &mut self.0 {
            let (Some(target), Some(write)) = (target, write.take_if(is_over)) else { continue };
            let Write { place, mut items, old, .. } = write;
            causes.extend(filter.narrow(group, all, &mut items));
            if !items.is_empty() {
                let (id, place, new) = (filter.id, place.into(), target.text(group));
                causes.push(Cause::Written { id, items, place, old, new });
            }
        }
        causes
    }

    /// A watch that was set outside any kernel is tied anew in the next group. The others end.
    pub fn end_group(&mut self) -> Vec<Cause> {
        lock(&TARGETS).retain(|_, target| !target.ends_with_group);
        let mut causes = Vec::new();
        for watch in &mut self.0 {
            if watch.target.take_if(|it| it.ends_with_group).is_some() {
                causes
                    .extend(watch.pending.is_none().then_some(Cause::WatchEnded(watch.filter.id)));
            }
        }
        causes
    }
}

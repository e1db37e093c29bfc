//! A stop: why the program has halted, and where its work-items are.

use super::kernel::Kernel;
use cacl_protocol::debug::{Frame, Item, ItemState};
use cacl_protocol::{Place, WorkItem};
use std::rc::Rc;

/// How many work-items a message lists.
const MAX_LISTED: usize = 4;

pub struct Stop {
    /// The weightiest first. There is at least one.
    pub reasons: Vec<Reason>,
    /// The work-item that the first reason is about.
    pub item: Item,
    /// Empty at a finding outside any kernel.
    pub items: Vec<ItemState>,
    pub kernel: Option<Rc<Kernel>>,
    /// For such a finding, the host's call.
    pub host_place: Option<Place>,
}

pub struct Reason {
    pub kind: Kind,
    /// Empty for a step that ends as it should.
    pub text: String,
    /// The work-items that it is about.
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finding,
    Watch(u32),
    Breakpoint(u32),
    Step,
    Entry,
    Pause,
}

impl Stop {
    /// A work-item's calls, innermost first.
    pub fn calls(&self, item: Item) -> Vec<Place> {
        match (&self.kernel, self.items.get(item)) {
            (Some(kernel), Some(state)) => kernel.calls(state.point),
            _ => self.host_place.iter().flat_map(Place::chain).cloned().collect(),
        }
    }

    /// The call that is this many levels out from the innermost.
    pub fn frame(&self, item: Item, level: usize) -> Frame {
        Frame { item, depth: self.calls(item).len().saturating_sub(level + 1) as u32 }
    }

    pub fn call(&self, frame: Frame) -> Option<Place> {
        self.calls(frame.item).into_iter().nth_back(frame.depth as usize)
    }
}

/// Such as `(3, 0, 0)`.
pub fn global_id(WorkItem { global: [x, y, z], .. }: WorkItem) -> String {
    format!("({x}, {y}, {z})")
}

/// Such as "2 work-items: (3, 0, 0), (4, 0, 0)".
pub fn list(items: &[Item], states: &[ItemState]) -> String {
    let ids =
        items.iter().take(MAX_LISTED).filter_map(|&item| Some(global_id(states.get(item)?.id)));
    let ids = Vec::from_iter(ids).join(", ");
    match items.len() {
        1 => format!("work-item {ids}"),
        count @ ..=MAX_LISTED => format!("{count} work-items: {ids}"),
        count => format!("{count} work-items: {ids}, …"),
    }
}

//! The facts about a launch that a kernel is compiled for, beyond its source.

use crate::ir::{Action, BatchValue, Function, Object, Space, Storage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// For each dimension, whether a batch holds more than one work-item of a group.
    pub spans_items: [bool; 3],
    /// For each dimension, whether a batch holds more than one group.
    pub spans_groups: [bool; 3],
    /// Every id and size is below `SMALL_RANGE`.
    pub is_small: bool,
    /// Detectors see each work-item's every access.
    pub is_watched: bool,
    pub tracks_uninitialised: bool,
    pub is_optimised: bool,
}

pub const SMALL_RANGE: u64 = 1 << 30;

impl Variant {
    /// Whether lanes of one batch have different copies of the object.
    pub fn is_replicated(&self, function: &Function, object: Object) -> bool {
        match function[object].storage {
            Storage::Private { .. } => true,
            Storage::Local { .. } | Storage::Argument(_, Space::Local) => {
                self.spans_groups.contains(&true)
            }
            Storage::Argument(..) | Storage::Variable(_) => false,
        }
    }

    /// Whether lanes can get different results from the same arguments.
    pub fn varies(&self, function: &Function, action: Action) -> bool {
        use Action::*;
        let replicated = |object| self.is_replicated(function, object);
        match action {
            Batch(value) => !matches!(value, BatchValue::FirstItem(_) | BatchValue::FirstGroup(_)),
            Address(object) => replicated(object),
            Load(access) => self.is_watched || access.object.is_some_and(replicated),
            Memory(memory) => {
                memory.is_atomic()
                    || self.is_watched
                    || memory.access.object.is_some_and(replicated)
            }
            Atomic(..) | Collective(..) | ImageRead(_) | Printf(_) => true,
            Pattern(_) | Sorting(_) => true,
            _ => false,
        }
    }
}

//! A variant of a kernel: the facts about a launch that the kernel is optimised for. Launches that
//! agree in all of them share their code.

use crate::ir::{Action, BatchValue, Function, Object, Space, Storage};

text_struct! {
    pub struct Variant {
        /// The dimensions in which a batch holds more than one work-item of a group.
        pub spans_items: Dimensions,
        /// The dimensions in which a batch holds more than one group.
        pub spans_groups: Dimensions,
        /// The size of the batch's work-groups; zeros if the code has to suit any size.
        pub group: GroupSize,
        pub sub_group_size: u32,
        /// Every id and size is below `SMALL_RANGE`.
        pub is_small: bool,
        /// Two buffer arguments may share bytes.
        pub may_alias: bool,
        /// Observers see each work-item's every access.
        pub observes_accesses: bool,
        /// Observers see each iteration of each loop.
        pub observes_loops: bool,
        /// Each value has a shadow, whose set bits mark its undefined ones.
        pub has_shadows: bool,
        /// Variables and memory start with their shadows set.
        pub tracks_uninitialised: bool,
        /// What a variable holds before it is set.
        pub garbage: u32,
        pub is_optimised: bool,
        /// Neighbouring lanes are neighbours in y, and not in x.
        pub is_along_y: bool,
    }

    pub struct GroupSize {
        pub width: u32,
        pub height: u32,
        pub depth: u32,
    }

    pub struct Dimensions {
        pub x: bool,
        pub y: bool,
        pub z: bool,
    }
}

/// How the lanes of a batch should lie, where their order does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    AlongX,
    AlongY,
    /// Some accesses run each way, as in a transposition.
    Tiled,
}

pub const SMALL_RANGE: u64 = 1 << 30;

impl From<[bool; 3]> for Dimensions {
    fn from([x, y, z]: [bool; 3]) -> Self {
        Dimensions { x, y, z }
    }
}

impl Dimensions {
    pub fn flags(self) -> [bool; 3] {
        [self.x, self.y, self.z]
    }
}

impl From<[u64; 3]> for GroupSize {
    fn from(sizes: [u64; 3]) -> Self {
        let [width, height, depth] = sizes.map(|size| size as u32);
        GroupSize { width, height, depth }
    }
}

impl GroupSize {
    pub fn along(self, dimension: u8) -> Option<u64> {
        let size = [self.width, self.height, self.depth][usize::from(dimension)];
        (size > 0).then_some(size.into())
    }
}

impl Variant {
    /// Whether lanes of one batch have different copies of the object.
    pub fn is_replicated(&self, function: &Function, object: Object) -> bool {
        match function[object].storage {
            Storage::Private(..) => true,
            Storage::Local(..) | Storage::Argument(_, Space::Local) => {
                self.spans_groups.flags().contains(&true)
            }
            Storage::Argument(..) | Storage::Variable(_) => false,
        }
    }

    /// Whether lanes can get different results from the same operands.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn varies(&self, function: &Function, action: Action) -> bool {
        use Action::*;
        let is_replicated = |object| self.is_replicated(function, object);
        let reads_by_lane =
            |object: Option<Object>| self.observes_accesses || object.is_some_and(is_replicated);
        match action {
            Batch(value) => !matches!(value, BatchValue::FirstItem(_) | BatchValue::FirstGroup(_)),
            Address(object) => is_replicated(object),
            Load(access) => reads_by_lane(access.object),
            Memory(op) => op.transfer.is_atomic() || reads_by_lane(op.access.object),
            Atomic(..) | Collective(..) | ImageRead(_) | Printf(_) => true,
            Pattern(_) | Signs | Sorting(_) => true,
            // The ids among the queries are batch values by the time that anything asks.
            Absent | Const(_) | Undef | Unset(_) | Param(..) | Query(_) | Tag(_) => false,
            Op(_) | Math(_) | Offset | Poison | Part(_) | Phi | Get(_) => false,
            SpaceOf | ImageQuery(_) | Clock => false,
            // These have no result.
            Store(_) | Forget(_) | Fence(..) | Barrier(..) | ImageWrite(_) => false,
            Reach(_) | Declare(..) => false,
            Count(_) | Set(_) | Check(_) | Fault(_) | CopyStart(..) | CopyEnd(_) => false,
        }
    }
}

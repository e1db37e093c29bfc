//! What an instruction does. Each variant's comment lists its arguments in brackets.

use super::{BatchValue, Math, MemoryOp, Object, Op, PatternKey, Sorting, Space, Use};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Const(u64),
    /// An uninitialised value. It runs as zero.
    Undef,
    /// Up to 8 bytes of the kernel's by-value argument at `index`, zero-extended. A sampler
    /// argument is 4 bytes: its OpenCL C bit field.
    Param {
        index: u32,
        offset: u32,
        bytes: u8,
    },
    Query(Query),
    /// Where the object starts, for this work-item.
    Address(Object),

    Op(Op),
    Math(Math),
    /// `[pointer, bytes]`: a sum that stays within the pointer's object.
    Offset,
    /// One argument for each predecessor. Only the optimiser makes these.
    Phi,
    /// `[tuple]`: one result of an instruction that has several. It directly follows that
    /// instruction or its other parts.
    Part(u8),

    /// `[address]`, zero-extended.
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[address, value, comparand]`, as far as the operation needs them; gives the old value.
    Atomic(Access, Atomic, Order),
    /// The private object's life starts again: its contents are uninitialised.
    Forget(Object),
    /// `[address]`: the `Space` that a generic pointer points into, as 32 bits; `Generic` if none.
    SpaceOf,

    Fence(Order),
    /// Waits for the scope's work-items, and orders the given memory among them.
    Barrier {
        scope: Scope,
        local: bool,
        global: bool,
    },
    Collective(Scope, Collective),

    /// `[image, sampler, x, y, z]`; four 32-bit parts, typed by the image's format. An image is
    /// its argument's index, and an array's layer is the coordinate after its last dimension.
    /// Unused arguments are zero.
    ImageRead(Sampling),
    /// `[image, x, y, z, r, g, b, a]`, all 32 bits.
    ImageWrite,
    /// `[image]`; 32 bits.
    ImageQuery(ImageQuery),
    /// `[format, components…]`, shaped by the function's `printfs` at this index; 32 bits.
    Printf(u32),
    /// Adds the number of work-items that get here to the coverage counter at this index.
    Count(u32),

    // Only the optimiser makes the rest.
    Batch(BatchValue),
    /// A variable on its way to becoming phis.
    Get(u32),
    /// `[value]`
    Set(u32),
    /// `[index]`
    Pattern(PatternKey),
    Memory(MemoryOp),
    Sorting(Sorting),
    /// `[boolean]`: true where an uninitialised value is used.
    Check(Use),
}

impl Action {
    /// Leaves have one value for a work-item's whole run, and belong to no block.
    pub fn is_leaf(self) -> bool {
        use Action::*;
        matches!(self, Const(_) | Undef | Param { .. } | Query(_) | Address(_) | Batch(_))
    }

    /// Whether it neither touches memory nor cares which lane a work-item is in.
    pub fn only_computes(self) -> bool {
        use Action::*;
        matches!(self, Op(_) | Math(_) | Phi | Part(_) | Count(_))
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Action::Load(access) | Action::Store(access) | Action::Atomic(access, ..) => {
                Some(access)
            }
            _ => None,
        }
    }

    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }
}

/// The work-item functions, by dimension 0 to 2. All give 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId(u8),
    LocalId(u8),
    GroupId(u8),
    GlobalSize(u8),
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    NumGroups(u8),
    GlobalOffset(u8),
    WorkDim,
    /// Sub-groups are runs of this many work-items in local linear order; the last may be short.
    MaxSubGroupSize,
    /// 1 if detectors see every access, else 0.
    IsWatched,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// 1, 2, 4 or 8.
    pub bytes: u8,
    /// Where this scalar starts within the site's whole access.
    pub part: u32,
    /// The address space of the pointer that the program used.
    pub space: Space,
    /// Part of a copy of raw bytes, or padding: it may be uninitialised without being a bug.
    pub is_raw: bool,
    /// A volatile load, which is how OpenCL 1.2 reads an atomic.
    pub is_volatile: bool,
    /// If the optimiser merged several scalars into this one word, the size of each.
    pub merged_from: Option<u8>,
    /// Set by the optimiser once it knows the object. The address is then an offset into it.
    pub object: Option<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    CompareExchange,
    /// Stores `op(old, value)`.
    Update(Op),
}

/// How an atomic or a fence orders other accesses. Relaxed is neither acquire nor release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    pub acquire: bool,
    pub release: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    SubGroup,
    WorkGroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// `[value, index]`: the value of the work-item at that 32-bit linear index in the scope.
    /// The index may differ between work-items.
    Broadcast,
    /// `[value]`
    Reduce(Op),
    /// `[value]`
    InclusiveScan(Op),
    /// `[value, identity]`
    ExclusiveScan(Op),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    /// Integer coordinates, which must be inside the image.
    None,
    Integer,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageQuery {
    Width,
    Height,
    Depth,
    ArraySize,
    /// The host API's `cl_channel_order`.
    ChannelOrder,
    /// The host API's `cl_channel_type`.
    ChannelType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArg {
    pub components: u8,
    /// Of one component.
    pub bytes: u8,
    pub is_float: bool,
}

//! The attributes of the actions that do not access memory.

text_enum! {
    /// The work-item functions, with dimensions from 0 to 2. All give 64 bits.
    pub enum Query {
        GlobalId(dimension: u8),
        LocalId(dimension: u8),
        GroupId(dimension: u8),
        GlobalSize(dimension: u8),
        LocalSize(dimension: u8),
        EnqueuedLocalSize(dimension: u8),
        NumGroups(dimension: u8),
        GlobalOffset(dimension: u8),
        WorkDim,
        /// Sub-groups are runs of this many work-items in local linear order; the last may be short.
        MaxSubGroupSize,
        /// 1 if observers see every access, else 0.
        IsObserved,
    }

    /// The pieces of a work-item's ids. An id is that of the batch's first work-item plus the lane's
    /// distance from it. The distances are the same in every batch, so whatever depends on them
    /// alone is computed once.
    pub enum BatchValue {
        /// These two have 64 bits, and change from batch to batch.
        FirstItem(dimension: u8),
        FirstGroup(dimension: u8),
        /// The rest have 32 bits, and count as different in each lane.
        ItemDistance(dimension: u8),
        GroupDistance(dimension: u8),
        LocalId(dimension: u8),
        Zero,
    }

    /// The work-items that take part in a barrier or a collective.
    pub enum Scope {
        SubGroup,
        WorkGroup,
    }

    pub enum Collective {
        Broadcast,
        Reduce(op: super::Op),
        InclusiveScan(op: super::Op),
        ExclusiveScan(op: super::Op),
    }

    /// The coordinates of an image read.
    pub enum Sampling {
        /// Integers, with no sampler. They must be inside the image.
        None,
        Integer,
        Float,
    }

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

    /// The instructions around a loop whose work-items are sorted by trip count.
    pub enum Sorting {
        /// Chooses a new lane for each active work-item, by the 32-bit estimate that it takes.
        Begin,
        /// Moves a value from the work-items' own lanes to their new ones.
        Input,
        /// Moves a value back.
        Result,
        End,
    }

    /// A use at which an uninitialised value is a finding.
    pub enum Use {
        Branch,
        Address,
        ImageWrite,
        Printf,
        /// A wait for an asynchronous copy.
        Event,
    }

    /// Something that OpenCL C leaves undefined. `detect/faults.rs` has the words for each.
    pub enum Fault {
        DivisionByZero,
        DivisionOverflow,
        Conversion,
        Beyond24Bits,
        ReversedClamp,
        ReversedEdges,
        MixWeight,
        NanOperand,
        HalfDomain,
        VectorRead,
        BroadcastId,
        BroadcastIdsDiffer,
        SignedOverflow,
        NotFinite,
        // Those above spoil a result, and matter only if it is used. The rest matter at once.
        VectorWrite,
        ArrayIndex,
        CopyArguments,
        WaitArguments,
        NotAnEvent,
    }
}

text_struct! {
    /// The memory whose accesses a barrier or a fence orders.
    pub struct Fenced {
        pub local: bool,
        pub global: bool,
    }

    pub struct PrintfArg {
        pub components: u8,
        /// The size of one component.
        pub bytes: u8,
        pub is_float: bool,
    }
}

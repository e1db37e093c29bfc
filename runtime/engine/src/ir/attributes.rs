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
        SubGroupSize,
        /// 1 if observers see every access, else 0.
        IsObserved,
        /// 0, which the optimiser does not know. A branch on it stays.
        OpaqueZero,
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
    #[derive(Default)]
    pub enum Scope {
        SubGroup,
        #[default]
        WorkGroup,
    }

    /// What a team does with its active lanes' values.
    pub enum Collective {
        /// Each lane gets the value of another, or zero if that is not active. The other's index
        /// wraps at the team's size.
        Shuffle(route: Route),
        Reduce(op: super::Op),
        InclusiveScan(op: super::Op),
        /// The first lane gets the number that the operation ignores, such as 1 for a product.
        ExclusiveScan(op: super::Op),
    }

    /// How a shuffle's `source` names the lane to read.
    pub enum Route {
        Index,
        /// Its bits flip those of the lane's own index.
        Xor,
        /// It is added to the lane's own index.
        Ahead,
    }

    /// The coordinates of an access to an image.
    pub enum Sampling {
        /// Integers, with no sampler. They must be inside the image.
        None,
        Integer,
        Float,
        /// `x` counts bytes. Up to four of them are moved in the first channel, unconverted.
        Raw(bytes: u8),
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
        ShuffleId,
        InactiveLane,
        ArgumentsDiffer,
        ClusterSize,
        BallotBit,
        EmptyBallot,
        BitField,
        SignedOverflow,
        NotFinite,
        // Those above spoil a result, and matter only if it is used. The rest matter at once.
        VectorWrite,
        ArrayIndex,
        CopyArguments,
        WaitArguments,
        NotAnEvent,
        BlockArguments,
        BlockAlignment,
        ShortSubGroup,
        FalseAssumption,
    }
}

text_struct! {
    /// The work-items that take part in a collective.
    pub struct Team {
        pub scope: Scope,
        /// Splits each sub-group into teams of this size, which is a power of two.
        pub cluster: Option<u8>,
        /// It is no bug if only some of them get here.
        pub allows_absent: bool,
    }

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

impl From<Scope> for Team {
    fn from(scope: Scope) -> Team {
        Team { scope, ..Team::default() }
    }
}

impl Route {
    /// The index of the lane that this one reads, before it wraps.
    #[inline(always)]
    pub fn follow(self, own: u32, source: u32) -> u32 {
        match self {
            Route::Index => source,
            Route::Xor => own ^ source,
            Route::Ahead => own.wrapping_add(source),
        }
    }
}

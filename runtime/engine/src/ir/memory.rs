//! Objects, and the attributes of the actions that access them.

use super::{Object, Op, Width};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct ObjectData {
    /// The name in the source, or empty.
    pub name: Arc<str>,
    pub storage: Storage,
}

/// The `bytes` of an access that moves four 32-bit values at once. A load gives them as parts.
pub const QUAD: u8 = 16;

text_enum! {
    /// An address space.
    #[derive(Default)]
    pub enum Space {
        Private,
        Global,
        Constant,
        Local,
        #[default]
        Generic,
    }

    pub enum Storage {
        /// What the kernel's pointer argument at this index points to.
        Argument(index: u32, space: Space),
        /// The program-scope variable at this index.
        Variable(index: u32),
        Local(size: u64, align: u64, initially: Initially),
        Private(size: u64, align: u64),
    }

    /// What a local variable holds when its work-group starts.
    pub enum Initially {
        Undefined,
        Zero,
    }

    pub enum Atomic {
        Load,
        Store,
        Exchange,
        CompareExchange,
        /// Stores `op(old, value)`. Two bytes are a half, which `op` gets as a float.
        Update(op: Op),
        /// Stores the result of this one of `Function::formulas`.
        Apply(formula: u32),
    }

    /// The work-items, from few to all, with which an atomic or a fence synchronises.
    #[derive(Default, PartialOrd, Ord)]
    pub enum MemoryScope {
        WorkItem,
        SubGroup,
        WorkGroup,
        #[default]
        Device,
        /// Other devices and the host too.
        AllDevices,
    }

    #[derive(Default)]
    pub enum Transfer {
        #[default]
        Load,
        Store,
        Atomic(atomic: Atomic, semantics: Semantics),
    }
}

text_struct! {
    /// One scalar's load, store or atomic.
    pub struct Access {
        /// 1, 2, 4, 8 or `QUAD`.
        pub bytes: u8,
        /// Where this scalar starts within the whole vector or struct that the source accesses.
        pub part: u32,
        /// The address space of the pointer that the program used.
        pub space: Space,
        /// It is padding, or part of a copy of raw bytes, so an uninitialised value is no bug.
        pub is_raw: bool,
        /// A volatile load, which is how OpenCL 1.2 reads an atomic.
        pub is_volatile: bool,
        /// If the optimiser merged several scalars into this one word, the size of each.
        pub merged_from: Option<u8>,
        /// Set by the optimiser once it knows the object. The address is then an offset into it.
        pub object: Option<Object>,
    }

    /// How an atomic or a fence orders other accesses. Sequential consistency needs no flag,
    /// because all that acquires or releases runs with it.
    pub struct Semantics {
        pub acquires: bool,
        pub releases: bool,
        pub scope: MemoryScope,
        /// The program stated this order. OpenCL 1.2's atomics can't, so more is assumed of them.
        pub is_stated: bool,
    }

    /// An access whose address has been split, as `operands::Memory` describes.
    pub struct MemoryOp {
        pub transfer: Transfer,
        pub scale: u32,
        /// Whether a 32-bit index is extended by its sign.
        pub is_signed: bool,
        /// The constant parts of the base and of the addend, which then take no step of their own.
        pub displacement: i32,
        pub index_displacement: i32,
        /// For the first of a bundle's loads or stores, which follow each other: their number.
        pub bundle: u8,
        /// If those are fields of an array's records, and each lane has the next record: the fields in one.
        pub fields: u8,
        pub access: Access,
    }

    /// What accesses must have in common, besides their index, to share a pattern.
    pub struct PatternKey {
        pub scale: u32,
        pub bytes: u8,
        /// The object, if lanes have different copies of it.
        pub replicated: Option<Object>,
    }
}

/// How far one access lies beyond another that differs from it only in its displacements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Distance {
    pub indices: u32,
    pub bytes: u32,
}

impl Distance {
    pub fn max(self, other: Distance) -> Distance {
        Distance { indices: self.indices.max(other.indices), bytes: self.bytes.max(other.bytes) }
    }
}

impl Access {
    pub fn width(self) -> Width {
        if self.bytes == 8 { Width::W64 } else { Width::W32 }
    }
}

impl Semantics {
    pub fn is_relaxed(self) -> bool {
        !self.acquires && !self.releases
    }
}

impl Transfer {
    pub fn is_atomic(self) -> bool {
        matches!(self, Transfer::Atomic(..))
    }

    pub fn reads(self) -> bool {
        !matches!(self, Transfer::Store | Transfer::Atomic(Atomic::Store, _))
    }

    pub fn writes(self) -> bool {
        !matches!(self, Transfer::Load | Transfer::Atomic(Atomic::Load, _))
    }
}

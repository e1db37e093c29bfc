//! The parts of the intermediate form that speak of batches, which only the optimiser makes.

use super::{Access, Atomic, Object, Order};

/// A batch is a box of work-groups. An id is the batch's first plus the lane's step from it, so
/// whatever depends on the steps alone is computed once for all batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BatchValue {
    /// These two have 64 bits, and change from batch to batch.
    FirstItem(u8),
    FirstGroup(u8),
    /// The rest have 32 bits, and differ from lane to lane.
    ItemStep(u8),
    GroupStep(u8),
    LocalId(u8),
    Zero,
}

/// A memory access in its final form. Its arguments are `[base, addend, index, pattern, data…]`,
/// and it is `base + (addend + index) * scale` bytes into its object. The base and the addend are
/// uniform, and the sum in brackets has the index's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOp {
    pub access: Access,
    pub transfer: Transfer,
    pub scale: u32,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    Load,
    Store,
    Atomic(Atomic, Order),
}

impl MemoryOp {
    pub fn is_atomic(self) -> bool {
        matches!(self.transfer, Transfer::Atomic(..))
    }
}

/// The `bytes` of an access that moves four 32-bit values: parts of a load, or data of a store.
pub const QUAD: u8 = 16;

/// What the accesses that share a pattern have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PatternKey {
    pub scale: u32,
    pub bytes: u8,
    /// The object, if lanes have different copies of it.
    pub replicated: Option<Object>,
}

/// Between `Begin` and `End`, the active work-items are in other lanes than their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sorting {
    /// `[trips]`: the 32-bit estimate to sort by.
    Begin,
    /// `[value]`: moves it from the work-items' own lanes.
    Input,
    /// `[value]`: moves it back.
    Result,
    End,
}

/// A use at which an uninitialised value is a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Branch,
    Address,
    ImageWrite,
}

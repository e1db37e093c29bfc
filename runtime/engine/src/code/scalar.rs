//! The scalar form of a loop, for when so few lanes are left in it that they are quicker one by one.
//!
//! It has only uniform registers. Each varying register that the loop uses has a uniform *twin*, which
//! holds the running lane's value. A `u32` is a register's offset in the file, unless it says otherwise.

use super::{Comparison, Extension, MemoryStep, Op, Reg};
use cacl_builtins::lanes::{LaneFn, Operands};

/// Room for what one access needs to know of the running lane's copy of its object.
pub const VIEW_BYTES: usize = 32;

pub struct ScalarLoop {
    /// They start with those of the latch.
    pub steps: Vec<ScalarStep>,
    /// The twins to fill before a lane runs, and those to copy back after it.
    pub imports: Vec<Twin>,
    pub exports: Vec<Twin>,
    /// Twins of the registers that have a bit for each lane.
    pub tests: Vec<Twin>,
    /// The uniform registers that the loop changes, each with a place to keep it for the next lane.
    pub saved: Vec<[u32; 2]>,
    pub views: Vec<ViewOf>,
    /// It may read what another lane writes. Lanes of one work-group then stay in lockstep, as code
    /// that was written for a GPU's warps expects.
    pub communicates: bool,
}

#[derive(Clone, Copy)]
pub struct Twin {
    pub varying: Reg,
    pub scalar: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ViewOf {
    pub place: u32,
    /// An index into `Tables::objects`.
    pub object: u32,
    pub writes: bool,
    pub bytes: u8,
    /// The access's base, if the view is to include it.
    pub base: Option<u32>,
}

#[repr(u8)]
pub enum ScalarStep {
    Op(Op, Operands),
    /// A load of 4 bytes from an object that is not interleaved, and whose view includes its base.
    LoadWord(ScalarAccess),
    /// A branch whose sum is the left side of its comparison, which is "less than" in 32 bits.
    Count(ScalarBranch),
    Load(ScalarAccess),
    Branch(ScalarBranch),
    Store(ScalarAccess),
    Math(LaneFn, Operands),
    /// Any other access. Its registers are all uniform.
    Memory(Box<MemoryStep>),
    /// The lane leaves the loop for this block.
    Leave(u32),
}

/// A plain access of up to 8 bytes to a known object.
pub struct ScalarAccess {
    pub view: u32,
    pub base: u32,
    pub addend: u32,
    pub index: u32,
    /// What is read or written.
    pub value: u32,
    pub scale: u32,
    pub bytes: u8,
    pub extension: Extension,
    /// For an access that is out of bounds.
    pub fallback: Box<MemoryStep>,
}

/// Adds two registers of 32 bits, as a counted loop does, and then compares two. Where there is nothing
/// to add, the sum is of zeros.
pub struct ScalarBranch {
    pub sum: Operands,
    pub comparison: Comparison,
    /// Indices of steps.
    pub targets: [u32; 2],
    /// The block that it ends, for the report of a time-out.
    pub block: u32,
}

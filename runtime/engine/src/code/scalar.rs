//! The scalar form of a loop, for when so few lanes are left in it that they are quicker one by one.
//!
//! It has only uniform registers. Each varying register that the loop uses has a uniform *twin*, which
//! holds the running lane's value. A `u32` is a register's offset in the file, unless it says otherwise.

use super::{Comparison, MemoryStep, Op, Reg};
use cacl_builtins::Math;
use cacl_builtins::lanes::{Operands, ScalarLink};

/// Room for what one access needs to know of the running lane's copy of its object.
pub const VIEW_BYTES: usize = 32;

pub struct ScalarLoop {
    /// They start with those of the latch.
    pub steps: Vec<ScalarStep>,
    /// The step that the shortest backward branch leads to.
    pub top: usize,
    /// For each step: the register of the last operation's result, if that is the same on all paths to it.
    pub held: Vec<Option<u32>>,
    /// The same steps as threaded code, once the executor has bound them.
    pub links: Vec<ScalarLink>,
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
    /// The access's `Indexing::after`, which the view includes.
    pub after: u64,
}

pub enum ScalarStep {
    Op(Op, Operands),
    Math(Math, Operands),
    Access(ScalarAccess),
    Branch(ScalarBranch),
    /// Any other access. Its registers are all uniform.
    Memory(Box<MemoryStep>),
    /// The lane leaves the loop for this block.
    Leave(u32),
}

/// A plain load or store of up to 8 bytes in a known object.
pub struct ScalarAccess {
    pub view: u32,
    /// What is read or written.
    pub value: u32,
    /// The address is `array[index]` for this register of 32 bits, in an object that is not interleaved.
    pub simple_index: Option<u32>,
    /// It runs as this step if it is out of bounds.
    pub step: Box<MemoryStep>,
}

/// Compares two registers. Before that it may add two of 32 bits, as a counted loop does.
pub struct ScalarBranch {
    pub sum: Option<Operands>,
    pub comparison: Comparison,
    /// Indices of steps.
    pub targets: [u32; 2],
    /// The block that it ends, for the report of a time-out.
    pub block: u32,
}

//! The register file: one allocation for each thread, which holds every value of a batch.

use super::{BatchValue, Query};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reg {
    /// Where the register starts, in bytes from the start of the register file.
    pub offset: u32,
    /// Bytes from lane to lane: 1 to 8, or 0 for a uniform register, which is one `u64`.
    pub stride: u32,
}

impl Reg {
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }
}

pub struct RegisterFile {
    pub size: usize,
    /// How many lanes a varying register holds: a whole number of chunks.
    pub lanes: usize,
    /// The registers that no step writes, and what the executor must put in each.
    pub inputs: Vec<(Input, Reg)>,
    /// A register in which an access may work out a pattern of its own.
    pub spare_pattern: u32,
}

/// What the executor puts in a register before the kernel runs. Objects are indices into
/// `Tables::objects`.
#[derive(Clone, Copy)]
pub enum Input {
    Const(u64),
    /// Bytes of an argument that is passed by value.
    Param {
        index: u32,
        offset: u32,
        bytes: u8,
    },
    Query(Query),
    Batch(BatchValue),
    Address(u32),
    Tag(u32),
}

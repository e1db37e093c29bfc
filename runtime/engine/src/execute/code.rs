//! The form in which a kernel runs.

use super::{Machine, mask::Mask};
use crate::ir::{Action, MemoryOp, Site};
use cacl_builtins::lanes::{LaneFn, Operands};
use std::ops::Range;

pub struct Code {
    pub steps: Vec<Step>,
    /// In running order. The first runs once for all batches, and jumps to the second.
    pub blocks: Vec<Block>,
    /// The registers that the worker fills in.
    pub leaves: Vec<(Action, Reg)>,
    /// Where an access may work out a pattern of its own.
    pub spare_pattern: u32,
    pub file_size: usize,
    /// How many lanes a register holds: a whole number of chunks.
    pub lanes: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reg {
    /// Bytes into the file.
    pub offset: u32,
    /// Bytes from lane to lane: 4, 8, or 0 for a uniform register, which is one `u64`.
    pub stride: u32,
}

impl Reg {
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }
}

pub struct Block {
    pub steps: Range<usize>,
    pub exit: Exit,
}

pub enum Exit {
    Return,
    Jump(u32),
    Branch(Reg, [Edge; 2]),
}

pub struct Edge {
    pub target: u32,
    /// The steps that set the target's phis.
    pub copies: Range<usize>,
}

pub type BlendFn = unsafe fn(*mut u8, &Operands, &Mask);
pub type PatternFn = unsafe fn(&mut Machine<'_>, &PatternStep);
pub type MemoryFn = unsafe fn(&mut Machine<'_>, &MemoryStep);

#[repr(u8)]
pub enum Step {
    Lanes(LaneFn, Operands),
    Blend(BlendFn, Operands),
    Pattern(PatternFn, Box<PatternStep>),
    Memory(MemoryFn, Box<MemoryStep>),
    /// Whatever is too rare or too heavy for its dispatch to matter.
    Call(Box<Call>),
}

#[derive(Debug)]
pub struct PatternStep {
    pub out: u32,
    pub index: Reg,
    pub scale: u32,
    pub bytes: u8,
    /// The region, if lanes have different copies of it.
    pub replicated: Option<u32>,
}

#[derive(Debug)]
pub struct MemoryStep {
    pub op: MemoryOp,
    pub site: Site,
    /// Without one, the offset is an address.
    pub region: Option<u32>,
    /// Two uniform registers.
    pub base: u32,
    pub addend: u32,
    pub index: Reg,
    pub is_index_wide: bool,
    pub pattern: Option<u32>,
    /// All varying if there is a pattern.
    pub data: [Reg; 4],
    pub outputs: [Option<Reg>; 4],
    /// Takes the lanes of a result that nothing reads.
    pub discard: Reg,
}

#[derive(Debug)]
pub struct Call {
    pub action: Action,
    pub site: Site,
    pub inputs: Vec<Reg>,
    pub outputs: [Option<Reg>; 4],
}

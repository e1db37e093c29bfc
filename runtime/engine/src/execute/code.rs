//! The form in which a kernel runs.

use super::{Machine, mask::Mask};
use crate::ir::{Action, MemoryOp, Site};
use cacl_builtins::lanes::{LaneFn, Operands};
use std::sync::Arc;

pub struct Code {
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
    pub steps: Vec<Step>,
    pub exit: Exit,
}

#[derive(Clone)]
pub enum Exit {
    Return,
    Jump(u32),
    /// Back to the header of a loop that may be waiting for another lane.
    Retry(u32),
    Branch(Reg, Arc<[Edge; 2]>),
    /// A branch on two uniform registers, with no copies on its edges.
    Compare(Comparison, [u32; 2]),
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub inputs: [u32; 2],
    /// Toggled in both inputs, which makes a signed comparison an unsigned one.
    pub sign: u64,
    pub passes_if_less: bool,
    pub passes_if_equal: bool,
}

pub struct Edge {
    pub target: u32,
    /// The steps that set the target's phis.
    pub copies: Vec<Step>,
}

pub type BlendFn = unsafe fn(*mut u8, &Operands, &Mask);
pub type PatternFn = unsafe fn(&mut Machine<'_>, &PatternStep);
pub type ProductsFn = unsafe fn(&mut Machine<'_>, &ProductsStep);
pub type MemoryFn = unsafe fn(&mut Machine<'_>, &MemoryStep);

#[repr(u8)]
pub enum Step {
    Lanes(LaneFn, Operands),
    Blend(BlendFn, Operands),
    Pattern(PatternFn, Box<PatternStep>),
    Memory(MemoryFn, Box<MemoryStep>),
    Products(ProductsFn, Box<ProductsStep>),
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
    pub consecutive_step: Option<u32>,
}

#[derive(Clone, Debug)]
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
    /// The load's own buffer for reading ahead.
    pub ahead: Option<u32>,
    /// If there is a pattern, where the step keeps its last window's origin.
    pub last_origin: u32,
}

/// `out = factors[0] * factors[1] + addend`, on two varying registers of floats.
pub struct ProductsStep {
    pub factors: [Factor; 2],
    pub addend: u32,
    pub out: u32,
    /// The loads and the multiply-add by themselves, for when the lanes are not in runs.
    pub plain: Vec<Step>,
}

pub enum Factor {
    Register(Reg),
    Load(MemoryStep),
}

#[derive(Debug)]
pub struct Call {
    pub action: Action,
    pub site: Site,
    pub inputs: Vec<Reg>,
    pub outputs: [Option<Reg>; 4],
}

//! Blocks and their exits. They are generic in the step, so that the executor can swap each `Step`
//! for one that carries its function.

use super::{Reg, ScalarLoop};

pub struct Block<S> {
    pub steps: Vec<S>,
    pub exit: Exit<S>,
    /// For a loop's latch: the rest of the loop in the form that runs one lane at a time.
    pub scalar: Option<Box<ScalarLoop>>,
}

/// How a block ends. Targets are indices into `Code::blocks`.
#[derive(Clone)]
#[repr(u8)]
pub enum Exit<S> {
    Return,
    Jump(u32),
    /// A jump back to a loop's header, at which the executor has more to do.
    Loop {
        header: u32,
        /// If the lanes may be waiting for others: after how many iterations those get a turn.
        patience: Option<u16>,
    },
    /// Takes the first edge where the boolean is true. A varying one has a bit for each lane.
    Branch(Reg, Box<[Edge<S>; 2]>),
    /// A branch on two uniform registers, with no moves on its edges.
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

impl Comparison {
    #[inline(always)]
    pub fn passes(&self, a: u64, b: u64) -> bool {
        let (a, b) = (a ^ self.sign, b ^ self.sign);
        (self.passes_if_less && a < b) || (self.passes_if_equal && a == b)
    }
}

#[derive(Clone)]
pub struct Edge<S> {
    pub target: u32,
    /// The steps that give the target's phis their values.
    pub moves: Vec<S>,
}

impl<S> Block<S> {
    pub fn map<T>(self, convert: impl Fn(S) -> T) -> Block<T> {
        let convert_all = |steps: Vec<S>| steps.into_iter().map(&convert).collect();
        let exit = match self.exit {
            Exit::Return => Exit::Return,
            Exit::Jump(target) => Exit::Jump(target),
            Exit::Loop { header, patience } => Exit::Loop { header, patience },
            Exit::Compare(comparison, targets) => Exit::Compare(comparison, targets),
            Exit::Branch(test, edges) => {
                let edge = |Edge { target, moves }| Edge { target, moves: convert_all(moves) };
                Exit::Branch(test, edges.map(edge).into())
            }
        };
        Block { steps: convert_all(self.steps), exit, scalar: self.scalar }
    }
}

//! The form in which a kernel runs: blocks of steps over registers. It is plain data, which `lower`
//! writes and `execute` reads, so that neither needs to know the other.

mod blocks;
mod registers;
mod scalar;
mod steps;
mod tables;

pub use blocks::{Block, Comparison, Edge, Exit};
pub use registers::{Input, Reg, RegisterFile};
pub use scalar::{ScalarAccess, ScalarBranch, ScalarLoop, ScalarStep, Twin, VIEW_BYTES, ViewOf};
pub use steps::*;
pub use tables::{Copies, Formula, LoopLayout, ObjectLayout, Sharing, Tables};

// The types that the code shares with the IR.
pub use crate::ir::{Atomic, Initially, MemoryOp, MemoryScope, QUAD, Semantics, Transfer};
pub use crate::ir::{BatchValue, Collective, Fenced, ImageQuery, Query, Sampling, Scope, Use};
pub use crate::ir::{Distance, Route, Team};
pub use crate::ir::{Fault, Flows, Op, PrintfArg, Sink, Site, SiteData, Source, Space, Storage};

use std::sync::Arc;

/// One variant of a kernel, for batches of one size.
pub struct Code {
    /// In running order. The first is the prologue, which each thread runs once for all its batches.
    pub blocks: Vec<Block<Step>>,
    pub registers: RegisterFile,
    pub tables: Arc<Tables>,
}

//! What a caller passes to run a kernel, and what comes back.

use crate::Shadow;
use cacl_builtins::image::Image;
use cacl_protocol::{Finding, Kinds};
use std::sync::Arc;

/// Unused dimensions have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// The product fits in 64 bits, and so does each sum with the offset.
    pub global: [u64; 3],
    /// Need not divide `global`. The product is from 1 to `MAX_WORK_GROUP_SIZE`.
    pub local: [u64; 3],
}

/// A buffer, a sub-buffer or a whole SVM allocation.
#[derive(Clone, Debug)]
pub struct Memory {
    pub start: *mut u8,
    pub size: usize,
    pub readable: bool,
    pub writable: bool,
    /// Which bytes are initialised, and where `start` lies in that. Without it, all count as so.
    pub shadow: Option<(Arc<Shadow>, usize)>,
}

// SAFETY: this only describes memory; `Kernel::run` is where the caller vouches for it.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

#[derive(Clone, Debug)]
pub enum Argument {
    /// The bytes of a scalar, vector or struct, or the four of a sampler's OpenCL C bit field.
    Value(Vec<u8>),
    Null,
    /// Points this many bytes into the memory.
    Pointer(Memory, usize),
    /// Bytes of local memory.
    Local(usize),
    Image(Image),
}

pub struct Launch<'a> {
    pub range: Range,
    pub arguments: &'a [Argument],
    /// Memory that the kernel may reach through stored pointers: the context's SVM allocations.
    pub reachable: &'a [Memory],
    pub sub_group_size: u32,
    pub detect: Kinds,
    /// At least one.
    pub threads: usize,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// One for each site, with its count. `Place::text` is left for the caller to fill in.
    pub findings: Vec<Finding>,
    pub printed: Vec<u8>,
}

/// The launch needs more memory than the stated limit, or than the machine gives.
#[derive(Debug)]
pub struct OutOfResources(pub String);

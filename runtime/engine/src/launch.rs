//! What a caller passes to run a kernel, and what comes back.

use crate::Shadow;
use crate::debug::Debugger;
use cacl_builtins::image::Image;
use cacl_protocol::{Finding, Kinds, Note, Place, WorkItem};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The work-items of a launch. Unused dimensions have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// The product fits in 64 bits, and so does each sum with the offset.
    pub global: [u64; 3],
    /// Need not divide `global`. The product is from 1 to `MAX_WORK_GROUP_SIZE`.
    pub local: [u64; 3],
}

impl Range {
    /// How many work-groups there are in each dimension.
    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.global[d].div_ceil(self.local[d]))
    }
}

/// A buffer, a sub-buffer or a whole SVM allocation.
#[derive(Clone, Debug)]
pub struct Memory {
    pub start: *mut u8,
    pub size: usize,
    /// What the application allows kernels to do. Doing more is a finding, if the launch asks.
    pub readable: bool,
    pub writable: bool,
    /// The pages are read-only. A write is dropped, and is always a finding.
    pub is_write_protected: bool,
    /// The host can look at it while the kernel runs.
    pub is_seen_by_host: bool,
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
    /// With its shadow, as for `Memory`.
    Image(Image, Option<(Arc<Shadow>, usize)>),
}

/// The memory that a kernel may reach through pointers that it loads: the context's SVM allocations.
pub trait Reachable: Sync {
    /// The allocation that the address points into, or just past.
    fn find(&self, address: usize) -> Option<Memory>;
}

pub struct Launch<'a> {
    pub range: Range,
    pub arguments: &'a [Argument],
    pub reachable: &'a dyn Reachable,
    /// It sees lines and variables only in a program that was built for it.
    pub debugger: Option<&'a dyn Debugger>,
    pub sub_group_size: u32,
    pub detect: Kinds,
    /// How many threads may run the launch: at least one.
    pub threads: usize,
    /// A seed. With it, groups and sub-groups run one at a time in a shuffled order, and unset local
    /// and private memory holds garbage.
    pub schedule: Option<u64>,
    /// Whether to fill in `Outcome::footprint`.
    pub records_footprint: bool,
    /// The addresses for which to fill in `Outcome::last_write`.
    pub watched: Option<&'a std::ops::Range<usize>>,
    /// Once this is set the launch ends early, and fills in `Outcome::stalls`.
    pub stop: &'a AtomicBool,
}

impl Launch<'_> {
    /// The shadow of the argument or the SVM allocation that starts at this address.
    pub(crate) fn shadow_at(&self, start: *mut u8) -> Option<Arc<Shadow>> {
        let of_argument = self.arguments.iter().find_map(|argument| match argument {
            Argument::Pointer(memory, _) if memory.start == start => memory.shadow.clone(),
            Argument::Image(image, shadow) if image.data == start => shadow.clone(),
            _ => None,
        });
        Some(of_argument.or_else(|| self.reachable.find(start.addr())?.shadow)?.0)
    }

    /// Whether one thread runs the work-groups, each as a batch by itself.
    pub(crate) fn runs_groups_alone(&self) -> bool {
        self.schedule.is_some() || self.debugger.is_some()
    }

    /// Whether two of the buffer arguments share any bytes.
    pub(crate) fn has_aliases(&self) -> bool {
        let spans = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Pointer(memory, _) => Some((memory.start.addr(), memory.size)),
            _ => None,
        });
        let mut spans: Vec<_> = spans.collect();
        spans.sort_unstable();
        spans.array_windows().any(|[(start, size), (next, _)]| start + size > *next)
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// One for each site, with its count. `Place::text` is left for the caller to fill in.
    pub findings: Vec<Finding>,
    pub printed: Vec<u8>,
    pub footprint: Footprint,
    pub last_write: Option<LastWrite>,
    /// If the launch was stopped: where its work-items were, and what they were doing.
    pub stalls: Vec<Note>,
    /// Empty unless the program was built to count them.
    pub costs: Vec<cacl_protocol::costs::Cost>,
}

/// The last of `count` writes to some bytes.
#[derive(Debug)]
pub struct LastWrite {
    pub place: Place,
    pub work_item: WorkItem,
    pub count: u64,
}

/// The addresses of global memory that a launch touched. Each list is sorted, with gaps between its
/// ranges. An atomic operation is only in one of the last two.
#[derive(Debug, Default)]
pub struct Footprint {
    pub reads: Vec<std::ops::Range<usize>>,
    pub writes: Vec<std::ops::Range<usize>>,
    pub atomic_reads: Vec<std::ops::Range<usize>>,
    pub atomic_writes: Vec<std::ops::Range<usize>>,
}

/// The launch needs more memory than the stated limit, or than the machine gives.
#[derive(Debug)]
pub struct OutOfResources(pub String);

//! The steps. Each does one thing for all active lanes of a batch.
//!
//! A `u32` that stands for a register is its offset in the file. A result that nothing reads has no
//! register, so outputs are `Option`s.

use super::{
    Collective, Copies, Distance, Fault, Fenced, ImageQuery, MemoryOp, QUAD, Reg, Sampling, Scope,
    Semantics, Site, Space, Team, Use,
};
use cacl_builtins::lanes::{Chain, LaneFn, Operands, ScalarLink};

/// Room for the summary at the start of a pattern's register. Two tables follow, each with a
/// 32-bit entry for each lane.
pub const PATTERN_HEADER: usize = 128;
/// Room for the state at the start of a read-ahead buffer. The columns follow, chunk by chunk.
pub const AHEAD_HEADER: usize = 64;
/// Room for what an access remembers of where it has been.
pub const TRAIL_BYTES: usize = 16;

/// How many words of each row a read-ahead buffer keeps, for loads of this size.
pub const fn columns(bytes: u8) -> usize {
    if bytes == QUAD { 16 } else { 8 }
}

#[derive(Clone)]
pub enum Step {
    /// Arithmetic: one of the lane loops of `cacl-builtins`.
    Lanes(LaneFn, Operands),
    /// Several of those, which hand their results on in the CPU's registers.
    Chain(Box<Chain>),
    /// Several operations on uniform values, as threaded code with no branch.
    ThreadedCode(Box<[ScalarLink]>),
    /// A move to a varying register that a lane loop can't do, because it broadcasts a uniform
    /// value or must leave the inactive lanes as they are.
    Move {
        to: Reg,
        from: Reg,
        is_masked: bool,
    },
    Pattern(Box<PatternStep>),
    Memory(Box<MemoryStep>),
    /// With the loads and the multiply-adds as steps of their own, for when the fused form fails.
    Products(Box<ProductsStep>, Vec<Step>),
    /// Neighbouring loads or stores: the first with the registers of all, and then each as a step of its own.
    Bundle(Box<MemoryStep>, Vec<Step>),
    Call(Box<Call>),
}

#[derive(Clone, Debug)]
pub struct PatternStep {
    pub out: u32,
    pub index: Reg,
    pub scale: u32,
    pub bytes: u8,
    /// The object, if lanes have different copies of it.
    pub replicated: Option<u32>,
    pub consecutive_step: Option<u32>,
    /// Whether any plain load uses it, and any plain store.
    pub is_loaded: bool,
    pub is_stored: bool,
    /// The size of a record, if a bundle of fields uses it.
    pub record: Option<u8>,
}

impl PatternStep {
    /// How far apart the indices of neighbouring lanes are when their bytes are neighbours too.
    pub fn consecutive_step(bytes: u8, scale: u32, copies: Copies) -> Option<u32> {
        match copies {
            Copies::One => u32::from(bytes).is_multiple_of(scale).then(|| u32::from(bytes) / scale),
            Copies::Interleaved(_) => Some(0),
            Copies::PerGroup | Copies::PerLane => None,
        }
    }
}

/// A load, a store or an atomic. The fields that most accesses need come first, in one cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct MemoryStep {
    pub indexing: Indexing,
    pub pattern: Option<u32>,
    pub target: Target,
    /// If there is a pattern: where in the file the step remembers where it last accessed memory.
    pub trail: u32,
    /// The registers that receive what is read.
    pub outputs: [Option<Reg>; 4],
    /// What is written: one value, or four for a `QUAD`. They are varying if there is a pattern.
    pub values: [Reg; 4],
    pub index: Reg,
    pub op: MemoryOp,
    pub writes: bool,
    /// For a whole bundle: which field the last of its accesses has.
    pub last_field: u8,
    pub site: Site,
    pub comparand: Reg,
    /// While uninitialised bits are tracked: those of the value written, and of the value read.
    pub shadow: Reg,
    pub shadow_output: Option<Reg>,
    /// A scratch register for a result that nothing reads.
    pub discard: Reg,
    /// The load's own buffer for reading ahead.
    pub ahead: Option<u32>,
}

/// How an index becomes an offset: `base + (addend + index) * scale`, with the access's displacements. A
/// sum of 32 bits wraps there, and is then extended. This form of all that needs no branch.
#[derive(Clone, Copy, Debug)]
pub struct Indexing {
    /// Two uniform registers.
    pub base: u32,
    pub addend: u32,
    pub scale: u32,
    /// Added to the sum before it is masked. It makes a signed sum unsigned, which `after` undoes.
    pub before: u32,
    pub mask: u64,
    pub after: u64,
}

impl Indexing {
    pub fn new(op: MemoryOp, [base, addend]: [u32; 2], is_index_wide: bool) -> Self {
        debug_assert!(!is_index_wide || op.index_displacement == 0);
        let bias = u32::from(op.is_signed && !is_index_wide) << 31;
        Indexing {
            base,
            addend,
            scale: op.scale,
            before: bias.wrapping_add_signed(op.index_displacement),
            mask: if is_index_wide { u64::MAX } else { u32::MAX.into() },
            after: (i64::from(op.displacement) - i64::from(bias) * i64::from(op.scale)) as u64,
        }
    }

    /// The offset from the base, for this sum of the addend and the index.
    #[inline(always)]
    pub fn offset(&self, sum: u64) -> u64 {
        self.masked(sum).wrapping_mul(self.scale.into()).wrapping_add(self.after)
    }

    /// Whether the sum wraps if it grows by this much. A sum of 64 bits may, as the address does too.
    #[inline(always)]
    pub fn wraps(&self, sum: u64, growth: u64) -> bool {
        self.masked(sum).wrapping_add(growth) > self.mask
    }

    #[inline(always)]
    fn masked(&self, sum: u64) -> u64 {
        sum.wrapping_add(self.before.into()) & self.mask
    }
}

/// The memory that an access must stay within.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// This one of `Tables::objects`. The address is an offset into it.
    Object(u32),
    /// The object that this register has the tag of, or points into.
    Origin(Reg),
}

/// Adds products to `addend` one after another, each with a fused multiply-add. `addend` and `out` are
/// varying floats.
#[derive(Clone)]
pub struct ProductsStep {
    pub factors: [Factors; 2],
    /// For each product, where its two factors are.
    pub places: Vec<[u32; 2]>,
    pub addend: u32,
    pub out: Reg,
}

/// The first factors of all products, or the second ones.
#[derive(Clone)]
pub enum Factors {
    /// Each place is a register.
    Registers { are_uniform: bool },
    /// Each place is a number of bytes beyond this load, which has a pattern and a known object. None is
    /// further than the distance.
    Loads(Box<MemoryStep>, Distance),
}

/// A step that is too rare or too heavy for the cost of its dispatch to matter.
#[derive(Clone, Debug)]
pub enum Call {
    Barrier {
        site: Site,
        scope: Scope,
        fenced: Fenced,
    },
    Fence(Semantics, Fenced),
    Collective(CollectiveStep),
    Image(ImageStep),
    Printf(PrintfStep),
    SpaceOf {
        address: Reg,
        out: Option<Reg>,
    },
    Clock(Option<Reg>),
    /// Chooses a new lane for each active work-item, by its trip count.
    Sort {
        trips: Reg,
    },
    /// Moves a value to the sorted lanes, or back.
    Permute {
        from: Reg,
        to: Reg,
        is_back: bool,
    },
    Unsort,
    /// This call and those below compute nothing: they only tell the observers.
    Count(u32),
    Reach(u32),
    Declare {
        variable: (u32, u32),
        address: Reg,
        is_unset: bool,
    },
    Check {
        site: Site,
        what: Use,
        is_undefined: Reg,
    },
    Forget(u32),
    Fault(FaultStep),
    CopyStart(CopyStep),
    CopyEnd {
        site: Site,
        scope: Scope,
        event: Reg,
    },
}

/// The registers are those of `operands::Fault`.
#[derive(Clone, Copy, Debug)]
pub struct FaultStep {
    pub site: Site,
    pub fault: Fault,
    pub test: Reg,
    pub numbers: [Reg; 2],
}

/// The registers are those of `operands::Copy`. The site has the size of an element.
#[derive(Clone, Debug)]
pub struct CopyStep {
    pub site: Site,
    pub scope: Scope,
    pub target: Space,
    pub event: Reg,
    pub local: Reg,
    pub global: Reg,
    pub count: Reg,
    pub stride: Reg,
}

/// The registers are those of `operands::Collective`, and `value` is varying.
#[derive(Clone, Debug)]
pub struct CollectiveStep {
    pub site: Site,
    pub team: Team,
    pub collective: Collective,
    pub value: Reg,
    pub source: Reg,
    pub out: Option<Reg>,
}

/// A coordinate or a channel is a varying register of 32 bits, or else uniform and zero.
#[derive(Clone, Debug)]
pub struct ImageStep {
    pub site: Site,
    /// The index of the kernel's argument.
    pub image: Reg,
    pub at: [Reg; 3],
    /// All lanes have the same coordinates.
    pub is_one_place: bool,
    pub operation: ImageOperation,
    pub outputs: [Option<Reg>; 4],
    /// While there are shadows: the one that a read's channels share.
    pub shadow_output: Option<Reg>,
}

#[derive(Clone, Copy, Debug)]
pub enum ImageOperation {
    Read { sampling: Sampling, sampler: Reg },
    Write { sampling: Sampling, texel: [Reg; 4] },
    Query(ImageQuery),
}

#[derive(Clone, Debug)]
pub struct PrintfStep {
    pub site: Site,
    /// An index into `Tables::printfs`.
    pub index: u32,
    pub format: Reg,
    pub components: Vec<Reg>,
    pub out: Option<Reg>,
}

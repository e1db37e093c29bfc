//! LLVM's instructions. A constant expression is an [`Operation`] too.

use super::{LocalId, NodeId, Operand, TypeId};
use spirv::{FPFastMathMode, Op, Scope};

pub struct Instruction {
    pub result: Option<LocalId>,
    pub operation: Operation,
    /// The `!dbg` attachment.
    pub location: Option<NodeId>,
}

pub enum Operation {
    Alloca {
        name: String,
        ty: TypeId,
        count: Option<Operand>,
        align: Option<u32>,
    },
    Load {
        ty: TypeId,
        pointer: Operand,
        access: Access,
    },
    Store {
        value: Operand,
        pointer: Operand,
        access: Access,
    },
    /// `getelementptr`. The first index steps over whole values of `ty`.
    ElementPointer {
        ty: TypeId,
        base: Operand,
        indices: Vec<Operand>,
        is_in_bounds: bool,
    },
    /// `atomicrmw`.
    AtomicUpdate {
        update: Update,
        pointer: Operand,
        value: Operand,
        ordering: Ordering,
    },
    /// `cmpxchg`.
    CompareExchange {
        result: TypeId,
        pointer: Operand,
        expected: Operand,
        desired: Operand,
        ordering: Ordering,
        failure: MemoryOrder,
    },
    Fence(Ordering),

    Binary {
        op: Op,
        left: Operand,
        right: Operand,
        fast_math: FastMath,
        /// `nsw`: the operands are signed, so an overflow is undefined.
        must_not_wrap: bool,
    },
    /// `fneg`.
    Negate(Operand),
    /// `icmp` or `fcmp`.
    Compare {
        op: Op,
        result: TypeId,
        left: Operand,
        right: Operand,
    },
    Cast {
        cast: Cast,
        value: Operand,
        to: TypeId,
    },
    Select {
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Freeze(Operand),

    ExtractElement {
        vector: Operand,
        index: Operand,
    },
    InsertElement {
        vector: Operand,
        element: Operand,
        index: Operand,
    },
    /// `shufflevector`. The mask counts through both vectors; `None` is an undefined component.
    Shuffle {
        result: TypeId,
        first: Operand,
        second: Operand,
        mask: Vec<Option<u32>>,
    },
    ExtractValue {
        aggregate: Operand,
        path: Vec<u32>,
    },
    InsertValue {
        aggregate: Operand,
        member: Operand,
        path: Vec<u32>,
    },

    /// Metadata arguments are left out.
    Call {
        result: TypeId,
        callee: Operand,
        arguments: Vec<Argument>,
    },
    InlineAssembly,
    /// Each input comes with the label of the block that it is from.
    Phi {
        ty: TypeId,
        inputs: Vec<(Operand, LocalId)>,
    },

    Jump(LocalId),
    Branch {
        condition: Operand,
        if_true: LocalId,
        if_false: LocalId,
    },
    Switch {
        selector: Operand,
        default: LocalId,
        cases: Vec<(Operand, LocalId)>,
    },
    Return(Option<Operand>),
    Unreachable,

    /// An instruction that the parser can't read, and why. The error waits for the translator,
    /// because source locations come at the end of the text.
    Unreadable(String),
}

pub struct Argument {
    pub value: Operand,
    /// The alignment that a pointer is promised to have.
    pub align: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct FastMath {
    pub mode: FPFastMathMode,
    /// The operation may be fused with another.
    pub may_contract: bool,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub align: Option<u32>,
    pub is_volatile: bool,
    pub atomic: Option<Ordering>,
}

#[derive(Clone, Copy)]
pub struct Ordering {
    pub order: MemoryOrder,
    pub scope: Scope,
}

/// The numbers are those of OpenCL C's `memory_order`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryOrder {
    Relaxed = 0,
    Acquire = 2,
    Release = 3,
    AcquireRelease = 4,
    SequentiallyConsistent = 5,
}

/// What an `atomicrmw` does.
#[derive(Clone, Copy)]
pub enum Update {
    /// One of SPIR-V's atomic instructions does the same.
    Native(Op),
    Nand,
    FloatAdd,
    FloatSubtract,
    FloatMin,
    FloatMax,
}

#[derive(Clone, Copy)]
pub enum Cast {
    /// `trunc`, `zext` or `sext`.
    Resize {
        is_signed: bool,
    },
    /// `fptrunc` or `fpext`.
    ResizeFloat,
    FloatToInt {
        is_signed: bool,
    },
    IntToFloat {
        is_signed: bool,
    },
    PointerToInt,
    IntToPointer,
    /// `bitcast`.
    Bits,
    /// `addrspacecast`.
    Space,
}

impl Operation {
    /// The labels that a terminator may go to.
    pub fn successors(&self) -> Vec<LocalId> {
        match self {
            Operation::Jump(target) => vec![*target],
            Operation::Branch { if_true, if_false, .. } => vec![*if_true, *if_false],
            Operation::Switch { default, cases, .. } => {
                cases.iter().map(|(_, target)| *target).chain([*default]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The operands, if this is an operation that a constant expression may use.
    pub(super) fn constant_operands(&self) -> Vec<&Operand> {
        use Operation::*;
        match self {
            ElementPointer { base, indices, .. } => indices.iter().chain([base]).collect(),
            Cast { value, .. } | Negate(value) => vec![value],
            Binary { left, right, .. } | Compare { left, right, .. } => vec![left, right],
            Select { condition, if_true, if_false } => vec![condition, if_true, if_false],
            ExtractElement { vector, index } => vec![vector, index],
            InsertElement { vector, element, index } => vec![vector, element, index],
            Shuffle { first, second, .. } => vec![first, second],
            _ => Vec::new(),
        }
    }
}

//! The table of actions: what an instruction can do.
//!
//! To add one, add a row. The text form, the verifier and the general passes read the row. The few
//! places that need to know more match on every action by name, so the compiler lists them.

use super::operands::{self, Format, Operands};
use super::{Access, Atomic, MemoryOp, Object, PatternKey, Semantics, Transfer};
use super::{BatchValue, Collective, Fenced, ImageQuery, Query, Sampling, Scope, Sorting, Use};
use super::{Fault, Math, Op, Space, Team, Width::*};

/// What a pass may do with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Has no operands and one value for a work-item's whole run. It belongs to no block.
    Leaf,
    /// Depends on its operands alone. It can be moved, merged with its equal, or removed.
    Pure,
    /// Can be removed if nothing uses it, but not moved.
    Pinned,
    /// Must run, but does not touch the kernel's memory.
    Counts,
    /// Reads memory. It must run even if nothing uses it, because it may be out of bounds.
    Reads,
    /// Anything else. It must run, and memory may be different afterwards.
    Other,
}

macro_rules! actions {
    ($($(#[$about:meta])* $name:ident $(($($field:ident: $ty:ty),*))? => $effect:expr, $format:expr;)*) => {
        text_enum! {
            pub enum Action { $($(#[$about])* $name $(($($field: $ty),*))?,)* }
        }

        #[allow(unused_variables, reason = "few rows need their fields")]
        impl Action {
            pub fn effect(self) -> Effect {
                use Effect::*;
                match self { $(Action::$name $(($($field),*))? => $effect),* }
            }

            pub fn format(self) -> Format {
                use Format::*;
                match self { $(Action::$name $(($($field),*))? => $format),* }
            }
        }
    };
}

// Each row is `Name(attributes) => effect, operands`.
actions! {
    /// See `Value::ABSENT`.
    Absent => Leaf, Fixed(&[]);
    Const(bits: u64) => Leaf, Fixed(&[]);
    /// An uninitialised value. It runs as zero.
    Undef => Leaf, Fixed(&[]);
    /// The same for a part of this variable, so that a finding can name it.
    Unset(variable: Object) => Leaf, Fixed(&[]);
    /// Up to 8 bytes of the kernel's by-value argument at `index`, zero-extended. A sampler
    /// argument is the 4 bytes of its OpenCL C bit field.
    Param(index: u32, offset: u32, bytes: u8) => Leaf, Fixed(&[]);
    /// A work-item function, such as `get_global_id(0)`.
    Query(query: Query) => Leaf, Fixed(&[]);
    /// Where this work-item's copy of the object starts.
    Address(object: Object) => Leaf, Fixed(&[]);

    Op(op: Op) => Pure, Fixed(op.inputs());
    Math(math: Math) => Pure, Fixed(math.inputs());
    /// Pointer arithmetic: an addition whose result points into the same object.
    Offset => Pure, operands::Offset::FORMAT;
    /// One result of an instruction that has several, which is its operand. It follows that
    /// instruction in the same block.
    Part(index: u8) => Pure, One;

    /// Gives the bytes, zero-extended.
    Load(access: Access) => Reads, operands::Access::FORMAT;
    Store(access: Access) => Other, operands::Access::FORMAT;
    /// Gives the old value.
    Atomic(access: Access, atomic: Atomic, semantics: Semantics) => Other, operands::Access::FORMAT;
    /// A private variable comes into scope again, so its contents are uninitialised.
    Forget(object: Object) => Other, Fixed(&[]);
    /// The `Space` that a generic pointer points into, as 32 bits. `Generic` if there is none.
    SpaceOf => Pure, Fixed(&[W64]);

    Fence(semantics: Semantics, fenced: Fenced) => Other, Fixed(&[]);
    /// Waits for the other work-items of the scope.
    Barrier(scope: Scope, fenced: Fenced) => Other, Fixed(&[]);
    Collective(team: Team, collective: Collective) => Other, operands::Collective::FORMAT;

    /// Gives four 32-bit parts, whose type depends on the image's format. A fifth is their shadow.
    ImageRead(sampling: Sampling) => Other, operands::ImageRead::FORMAT;
    ImageWrite(sampling: Sampling) => Other, operands::ImageWrite::FORMAT;
    ImageQuery(query: ImageQuery) => Pure, Fixed(&[W32]);
    /// Takes the format string, then the components that `Function::printfs[index]` describes.
    Printf(index: u32) => Other, List;
    /// Nanoseconds since some moment, by a clock that never goes back.
    Clock => Other, Fixed(&[]);
    /// Adds the number of work-items that get here to a coverage counter or a `Meter`.
    Count(counter: u32) => Counts, Fixed(&[]);

    // The next two are only in a program that was built for the debugger.

    /// Tells the observers that the work-items are at this point of the source.
    Reach(point: u32) => Other, Fixed(&[]);
    /// Tells them the address of the variable that has this id in this module.
    Declare(unit: u32, id: u32, is_unset: bool) => Other, Fixed(&[W64]);

    // The next four are only in a program that was built for their detectors.

    /// Tells the observers of the lanes that do something undefined.
    Fault(fault: Fault) => Other, operands::Fault::FORMAT;
    /// Gives the value. Where the test is true its shadow is set, as if it were uninitialised.
    Poison => Pure, operands::Poison::FORMAT;
    /// Tells the observers that an asynchronous copy into this address space has begun.
    CopyStart(scope: Scope, target: Space) => Other, operands::Copy::FORMAT;
    /// Tells them that the copies with this event have been waited for.
    CopyEnd(scope: Scope) => Other, Fixed(&[W32]);

    // Only the optimiser makes the rest.

    /// Takes one operand for each predecessor.
    Phi => Pinned, List;
    /// Reads a variable that SSA construction is about to turn into phis.
    Get(variable: u32) => Pinned, Fixed(&[]);
    Set(variable: u32) => Other, One;
    /// Names an object at run time, as the `origin` of an access.
    Tag(object: Object) => Leaf, Fixed(&[]);
    Batch(value: BatchValue) => Leaf, Fixed(&[]);
    /// Examines an index across the lanes, for the accesses at that index.
    Pattern(key: PatternKey) => Pure, One;
    /// A varying boolean as one bit for each lane, which is what a branch takes once it is lowered.
    Signs => Pure, Fixed(&[W32]);
    /// A load, a store or an atomic whose address has been split.
    Memory(op: MemoryOp) =>
        if op.transfer == Transfer::Load { Reads } else { Other }, operands::Memory::FORMAT;
    Sorting(part: Sorting) => Other, if part == Sorting::End { Fixed(&[]) } else { One };
    /// Reports the lanes in which its operand is true as using an uninitialised value.
    Check(what: Use) => Other, Fixed(&[W32]);
}

impl Action {
    pub fn is_leaf(self) -> bool {
        self.effect() == Effect::Leaf
    }

    /// Whether it neither touches memory nor cares which lane a work-item is in.
    pub fn only_computes(self) -> bool {
        matches!(self.effect(), Effect::Pure | Effect::Pinned | Effect::Counts)
    }

    /// The work-items that must take this action together, if it is a barrier or a collective.
    pub fn scope(self) -> Option<Scope> {
        match self {
            Action::Barrier(scope, _) | Action::Collective(Team { scope, .. }, _) => Some(scope),
            _ => None,
        }
    }

    /// Whether a load may move past it.
    pub fn keeps_memory(self) -> bool {
        matches!(self.effect(), Effect::Pure | Effect::Reads)
    }

    /// How many accesses the bundle has that starts with this action; zero if none does.
    pub fn bundle(self) -> usize {
        if let Action::Memory(op) = self { op.bundle.into() } else { 0 }
    }

    /// What a `Load`, a `Store` or an `Atomic` accesses.
    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Action::Load(access) | Action::Store(access) | Action::Atomic(access, ..) => {
                Some(access)
            }
            _ => None,
        }
    }
}

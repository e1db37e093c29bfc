//! A row for each built-in function, in files that follow the chapters of the OpenCL C
//! specification. A row has its names, the types that `T` may be, its signatures, and its SPIR-V:
//!
//! ```text
//! row("ldexp", FLOATS, &[&[T, AsLong(Int)], &[T, Just(Int)]], Library(ldexp))
//! ```

mod arithmetic;
mod groups;
mod memory;
mod synchronisation;

use super::Call;
use super::demangle::Scalar::{self, *};
use super::signature::{Family, Memory, Pattern, Pattern::*};
use crate::llvm::Function;
use crate::translate::{Result, Translator};
use crate::writer::Value;
use Lowering::*;
use spirv::{BuiltIn, Op, OpenclStd100Op as Std, Scope, StorageClass};

pub struct Row {
    /// With spaces between them. A name may hold `{n}` for a vector length, `{n?}` for an optional
    /// one, `{sat}`, `{rounding}`, `{explicit}`, and `{scan}` for `reduce` or either kind of scan.
    pub names: &'static str,
    pub family: Family,
    pub signatures: Signatures,
    pub lowering: Lowering,
}

type Signatures = &'static [&'static [Pattern]];

#[derive(Clone, Copy)]
pub enum Lowering {
    /// An instruction of `OpenCL.std` with the same arguments.
    Library(Std),
    /// The same, with one instruction for a signed `T` and one for an unsigned.
    BySign(Std, Std),
    /// An instruction of SPIR-V itself with the same arguments.
    Core(Op),
    /// The same, with a scope before them.
    Group(Scope, Op),
    /// An instruction whose `bool` result becomes 1 for a scalar, or -1 in a vector.
    Test(Op),
    /// The value of a built-in variable.
    Input(BuiltIn),
    /// A component of a built-in variable, and the result past the third dimension.
    PerAxis(BuiltIn, u64),
    /// An atomic instruction, ordered as in OpenCL 1.x. The signed minimum and maximum stand for
    /// the unsigned ones too.
    OldAtomic(Op),
    /// The same, ordered as the arguments say. It also stands for the instruction on floats.
    C11Atomic(Op),
    /// A reduction or a scan, with the instructions for a signed, an unsigned and a float `T`.
    Collective(Scope, [Op; 3]),
    /// Code of its own.
    With(fn(&mut Translator, &Call) -> Result<Value>),
}

const fn row(
    names: &'static str,
    family: Family,
    signatures: Signatures,
    lowering: Lowering,
) -> Row {
    Row { names, family, signatures, lowering }
}

pub fn rows() -> impl Iterator<Item = &'static Row> {
    let chapters = [
        arithmetic::MATH,
        arithmetic::INTEGER,
        arithmetic::BITS_AND_DOT_PRODUCTS,
        arithmetic::COMMON_AND_GEOMETRIC,
        arithmetic::RELATIONAL,
        arithmetic::CONVERSIONS,
        memory::VECTOR_DATA,
        memory::COPIES,
        memory::IMAGES,
        synchronisation::WORK_ITEMS,
        synchronisation::BARRIERS,
        synchronisation::ATOMICS,
        synchronisation::CLOCKS,
        groups::WORK_GROUPS,
        groups::SUB_GROUPS,
        groups::NON_UNIFORM,
        groups::BALLOTS,
        groups::INTEL,
    ];
    chapters.into_iter().flatten()
}

/// The built-ins that clang calls by plain names. Their signatures give only a number of parameters.
const UNMANGLED: &[Row] = &[
    row("printf", NO_T, ONE, With(|t, c| t.printf(c))),
    row("__to_global", NO_T, ONE, With(|t, c| t.cast_to_space(c, StorageClass::CrossWorkgroup))),
    row("__to_local", NO_T, ONE, With(|t, c| t.cast_to_space(c, StorageClass::Workgroup))),
    row("__to_private", NO_T, ONE, With(|t, c| t.cast_to_space(c, StorageClass::Function))),
    row("__translate_sampler_initializer", NO_T, ONE, With(|t, c| t.constant_sampler(c))),
];

pub fn unmangled(function: &Function) -> Option<&'static Row> {
    let row = UNMANGLED.iter().find(|row| row.names == function.name)?;
    (row.signatures[0].len() == function.parameters.len()).then_some(row)
}

const NONE: Signatures = &[&[]];
const ONE: Signatures = &[&[T]];
const TWO: Signatures = &[&[T, T]];
const THREE: Signatures = &[&[T, T, T]];
const SIZE_T: Pattern = Just(ULong);

// clang's numbers for the address spaces.
const PRIVATE: u32 = 0;
const GLOBAL: u32 = 1;
const CONSTANT: u32 = 2;
const LOCAL: u32 = 3;
const GENERIC: u32 = 4;

const fn mutable(spaces: &'static [u32]) -> Memory {
    Memory { spaces, is_const: false, is_volatile: false }
}

const fn constant(spaces: &'static [u32]) -> Memory {
    Memory { is_const: true, ..mutable(spaces) }
}

/// For a pointer that a function reads through, and for one that it writes through.
const IN: Memory = constant(&[PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC]);
const OUT: Memory = mutable(&[PRIVATE, GLOBAL, LOCAL, GENERIC]);

const ANY_LENGTH: &[u32] = &[1, 2, 3, 4, 8, 16];
const INTEGER_TYPES: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const FLOAT_TYPES: &[Scalar] = &[Half, Float, Double];
const ALL_TYPES: &[Scalar] =
    &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];

/// Scalars, and vectors of any length.
const fn all_lengths(components: &'static [Scalar]) -> Family {
    Family { components, lengths: ANY_LENGTH }
}

const fn scalars(components: &'static [Scalar]) -> Family {
    Family { components, lengths: &[1] }
}

/// For a row whose signatures have no `T`.
const NO_T: Family = scalars(&[]);
const INTEGERS: Family = all_lengths(INTEGER_TYPES);
const FLOATS: Family = all_lengths(FLOAT_TYPES);
const NUMBERS: Family = all_lengths(ALL_TYPES);

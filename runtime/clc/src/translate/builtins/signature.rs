//! Matches a function's parameters with a row's signatures.

use super::demangle::{Number, Parameter, Qualifiers, Scalar};
use super::name::Suffixes;
use super::table::Row;
use crate::llvm::Image;

/// The types that `T` may be: what the OpenCL C specification calls `gentype`.
#[derive(Clone, Copy)]
pub struct Family {
    pub components: &'static [Scalar],
    pub lengths: &'static [u32],
}

/// The address spaces that a pointer parameter may point into, and the qualifiers that it has.
#[derive(Clone, Copy)]
pub struct Memory {
    pub spaces: &'static [u32],
    pub is_const: bool,
    pub is_volatile: bool,
}

impl Memory {
    fn accepts(self, given: Qualifiers) -> bool {
        self.spaces.contains(&given.space)
            && (self.is_const, self.is_volatile) == (given.is_const, given.is_volatile)
    }
}

/// What one parameter may be.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// The row's generic type. It is the same throughout a signature.
    T,
    /// A scalar of `T`'s component type.
    Component,
    /// This scalar.
    Just(Scalar),
    /// As many of these components as `T` has.
    AsLong(Scalar),
    /// Integers as wide and as many as `T`'s components, with either sign.
    AnySign,
    /// `T`, or at 64 bits either sign, because an `atomic_uintptr_t` takes a `ptrdiff_t`.
    Operand,
    /// Unsigned integers as wide and as many as `T`'s components.
    Unsigned,
    /// A vector of any length, of unsigned integers as wide as `T`'s components.
    Mask,
    /// `atomic_int` and so on, for `T`.
    Atomic,
    Void,
    Pointer(Memory, &'static Pattern),
    /// An enum or an opaque type, by its mangled name.
    Named(&'static str),
    /// An image of a type that passes this test.
    ImageIf(fn(Image) -> bool),
    /// As many of these components as the image's coordinates have.
    Coordinates(Scalar),
    /// Four of these components, or one for a depth image.
    Texel(Scalar),
}

impl Row {
    /// The component type of `T`, if the parameters fit a signature. It is `int` if there is no `T`.
    pub fn read_parameters(&self, parameters: &[Parameter], suffixes: Suffixes) -> Option<Scalar> {
        let signatures = self.signatures.iter().filter(|it| it.len() == parameters.len());
        signatures.into_iter().find_map(|signature| {
            let pairs = || signature.iter().zip(parameters);
            let generic = pairs().find_map(|(pattern, parameter)| pattern.generic(parameter));
            let fits_family = |it: Number| {
                self.family.components.contains(&it.component)
                    && self.family.lengths.contains(&it.length)
            };
            // A length in the name is that of the first argument, as in `vstore4` but not `vload4`.
            let fits_name = |it: Number| {
                !matches!(signature[0], Pattern::T)
                    || suffixes.length.is_none_or(|n| n == it.length)
            };
            let t = generic.unwrap_or(Number { component: Scalar::Int, length: 1 });
            let image = parameters.first().and_then(image_of);
            let fits = generic.is_none_or(|it| fits_family(it) && fits_name(it))
                && pairs().all(|(pattern, parameter)| pattern.accepts(parameter, t, image));
            fits.then_some(t.component)
        })
    }
}

impl Pattern {
    /// The type that this parameter makes `T`.
    fn generic(self, parameter: &Parameter) -> Option<Number> {
        match (self, parameter) {
            (Pattern::T, &Parameter::Number(number)) => Some(number),
            (Pattern::Atomic, &Parameter::Atomic(component)) => {
                Some(Number { component, length: 1 })
            }
            (Pattern::Pointer(_, pattern), Parameter::Pointer(_, pointee)) => {
                pattern.generic(pointee)
            }
            _ => None,
        }
    }

    fn accepts(self, parameter: &Parameter, t: Number, image: Option<Image>) -> bool {
        match (self, parameter) {
            (_, &Parameter::Number(number)) => self.accepts_number(number, t, image),
            (Pattern::Atomic, Parameter::Atomic(component)) => *component == t.component,
            (Pattern::Void, Parameter::Void) => true,
            (Pattern::Pointer(memory, pattern), Parameter::Pointer(qualifiers, pointee)) => {
                memory.accepts(*qualifiers) && pattern.accepts(pointee, t, image)
            }
            (Pattern::Named(wanted), Parameter::Named(name)) => wanted == name,
            (Pattern::ImageIf(passes), _) => {
                image_of(parameter).is_some_and(|it| passes(it) && !it.is_multisampled)
            }
            _ => false,
        }
    }

    fn accepts_number(self, number: Number, t: Number, image: Option<Image>) -> bool {
        let is = |component, length| number == Number { component, length };
        let is_as_wide =
            !number.component.is_float() && number.component.bits() == t.component.bits();
        let is_unsigned = is_as_wide && number.component.is_unsigned();
        match (self, image) {
            (Pattern::T, _) => number == t,
            (Pattern::Component, _) => is(t.component, 1),
            (Pattern::Just(scalar), _) => is(scalar, 1),
            (Pattern::AsLong(scalar), _) => is(scalar, t.length),
            (Pattern::AnySign, _) => is_as_wide && number.length == t.length,
            (Pattern::Operand, _) => {
                number == t || is_as_wide && is(number.component, 1) && t.component.bits() == 64
            }
            (Pattern::Unsigned, _) => is_unsigned && number.length == t.length,
            (Pattern::Mask, _) => is_unsigned && matches!(number.length, 2 | 4 | 8 | 16),
            (Pattern::Coordinates(scalar), Some(image)) => {
                is(scalar, image.axes().next_power_of_two())
            }
            (Pattern::Texel(scalar), Some(image)) => is(scalar, if image.is_depth { 1 } else { 4 }),
            _ => false,
        }
    }
}

fn image_of(parameter: &Parameter) -> Option<Image> {
    match parameter {
        Parameter::Named(name) => Image::from_name(name.strip_prefix("ocl_")?),
        _ => None,
    }
}

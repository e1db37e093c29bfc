//! Describes what a kernel's pointer argument points to, so that its memory can be read as numbers.

use super::Translator;
use crate::spirv::Id;
use crate::spirv::scalar::Scalar as Bits;
use crate::spirv::types::{Shape, Type};
use cacl_protocol::recording::{Element, Field, Scalar};

/// A type with more parts than this is not described.
const MAX_PARTS: usize = 4096;

impl Translator<'_> {
    /// `spelling` is the parameter's type without typedefs, if the compiler recorded it. It tells
    /// what SPIR-V does not: an integer's sign, and the target of a pointer that clang left untyped.
    pub(super) fn element(&mut self, pointer: Id, spelling: Option<&str>) -> Option<Element> {
        if !self.linker.describes_elements {
            return None;
        }
        let spelling = spelling.and_then(|it| it.strip_suffix('*'));
        if let Some(element) = spelling.and_then(built_in) {
            return Some(element);
        }
        let Shape::Pointer(_, pointee) = self.ty(pointer).ok()?.shape else { return None };
        let mut ty = self.ty(pointee).ok()?;
        if let (Some(name), Shape::Scalar(Bits::Int(8))) = (spelling, &ty.shape) {
            let id = self.index().record_named(name.rsplit(' ').next()?)?;
            ty = self.ty(id).ok()?;
        }
        let (mut fields, mut budget) = (Vec::new(), MAX_PARTS);
        add_fields(&ty, 0, &mut fields, &mut budget)?;
        (!fields.is_empty()).then(|| Element { size: ty.size as usize, fields })
    }
}

/// Reads `uint`, `float4`, or clang's `float __attribute__((ext_vector_type(4)))`.
fn built_in(spelling: &str) -> Option<Element> {
    let (name, count) = match spelling.split_once(" __attribute__((ext_vector_type(") {
        Some((name, rest)) => (name, rest.strip_suffix(")))")?),
        None => spelling.split_at(spelling.trim_end_matches(|c: char| c.is_ascii_digit()).len()),
    };
    let count = if count.is_empty() { 1 } else { count.parse().ok()? };
    [1, 2, 3, 4, 8, 16].contains(&count).then_some(Element::vector(Scalar::named(name)?, count))
}

/// Integers count as signed, since SPIR-V does not say.
fn scalar_of(ty: &Type) -> Option<Scalar> {
    Some(match ty.shape {
        Shape::Pointer(..) => Scalar::Ulong,
        Shape::Scalar(Bits::Float(16)) => Scalar::Half,
        Shape::Scalar(Bits::Float(32)) => Scalar::Float,
        Shape::Scalar(Bits::Float(_)) => Scalar::Double,
        Shape::Scalar(_) => {
            let integers = [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long];
            integers.into_iter().find(|it| it.size() as u64 == ty.size)?
        }
        _ => return None,
    })
}

fn add_fields(ty: &Type, offset: usize, fields: &mut Vec<Field>, budget: &mut usize) -> Option<()> {
    *budget = budget.checked_sub(1)?;
    let (item, count) = match &ty.shape {
        Shape::Vector(item, length) | Shape::Array(item, length) => (&**item, *length as usize),
        _ => (ty, 1),
    };
    if let Some(scalar) = scalar_of(item) {
        fields.push(Field { offset, scalar, count });
    }
    let members =
        (0..).map_while(|index| ty.member(index)).take_while(|_| scalar_of(item).is_none());
    for member in members {
        add_fields(&member.ty, offset + member.offset as usize, fields, budget)?;
    }
    Some(())
}

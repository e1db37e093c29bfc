//! Reads the declarations of types.

use super::{Translator, Val};
use crate::Space;
use crate::spirv::read::{Instruction, describe};
use crate::spirv::scalar::{Num, Scalar};
use crate::spirv::types::{Image, Shape, Type};
use crate::spirv::{Id, Result};
use cacl_builtins::image::Kind;
use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use std::rc::Rc;

pub struct Pointer<'c> {
    pub address: Num<'c>,
    pub space: Space,
    pub pointee: Rc<Type>,
}

impl<'c> Translator<'c> {
    pub(super) fn ty(&mut self, id: Id) -> Result<Rc<Type>> {
        let symbol = self.symbol(id);
        if let Some(ty) = self.linker.types.borrow().get(&symbol) {
            return Ok(ty.clone());
        }
        let declaration = self.index().definition(id)?;
        let ty = Rc::new(self.deeper("types", |this| this.declared_type(id, declaration))?);
        self.linker.types.borrow_mut().insert(symbol, ty.clone());
        Ok(ty)
    }

    fn declared_type(&mut self, id: Id, declaration: Instruction) -> Result<Type> {
        let operand = |index| declaration.get(index);
        Type::new(match declaration.op {
            Op::TypeVoid | Op::TypeOpaque => Shape::Nothing,
            Op::TypeBool => Shape::Scalar(Scalar::Bool),
            Op::TypeInt => match operand(1)? {
                bits @ 1..=64 => Shape::Scalar(Scalar::Int(bits as u8)),
                bits => refuse!("integers of {bits} bits are not supported"),
            },
            Op::TypeFloat => match *declaration.from(1) {
                [bits @ (16 | 32 | 64)] => Shape::Scalar(Scalar::Float(bits as u8)),
                _ => refuse!("floats other than half, float and double are not supported"),
            },
            Op::TypeVector => {
                let (element, length) = (self.ty(operand(1)?)?, operand(2)?);
                if !matches!(element.shape, Shape::Scalar(_)) || !(1..=16).contains(&length) {
                    refuse!("vector %{id} must have 1 to 16 scalars");
                }
                Shape::Vector(element, length.into())
            }
            Op::TypeArray => Shape::Array(self.ty(operand(1)?)?, self.integer(operand(2)?)?),
            Op::TypeRuntimeArray => Shape::Array(self.ty(operand(1)?)?, 0),
            Op::TypeStruct => {
                let members = declaration.from(1).iter().map(|&member| self.ty(member));
                let members = members.collect::<Result<_>>()?;
                let is_packed = self.index().decorations.has(id, Decoration::CPacked);
                // Only clang's name for it tells a struct from a union.
                let is_struct =
                    self.index().name(id).is_some_and(|name| name.starts_with("struct."));
                return Type::structure(members, is_packed, !is_struct);
            }
            Op::TypePointer => Shape::Pointer(space(operand(1)?)?, operand(2)?),
            Op::TypeImage => Shape::Image(image(declaration)?),
            Op::TypeSampledImage => match self.ty(operand(1)?)?.shape {
                Shape::Image(image) => Shape::SampledImage(image),
                _ => refuse!("sampled image %{id} is not made from an image"),
            },
            Op::TypeSampler => Shape::Sampler,
            Op::TypeEvent => Shape::Event,
            op if self.index().is_type(id) => refuse!("Op{op:?} is not supported"),
            _ => refuse!("%{id} is not a type"),
        })
    }

    /// The address space and the pointee of a pointer type.
    pub(super) fn target(&mut self, pointer: &Type) -> Result<(Space, Rc<Type>)> {
        match pointer.shape {
            Shape::Pointer(space, pointee) => Ok((space, self.ty(pointee)?)),
            _ => refuse!("a pointer is needed"),
        }
    }

    pub(super) fn as_pointer(&mut self, value: &Val<'c>) -> Result<Pointer<'c>> {
        let (space, pointee) = self.target(&value.ty)?;
        Ok(Pointer { address: value.parts[0], space, pointee })
    }

    pub(super) fn pointer(
        &mut self,
        instruction: Instruction,
        index: usize,
    ) -> Result<Pointer<'c>> {
        let value = self.operand(instruction, index)?;
        self.as_pointer(&value)
    }
}

pub fn space(storage_class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(storage_class) {
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::Generic) => Space::Generic,
        other => refuse!("storage class {} is not supported", describe(other)),
    })
}

fn image(declaration: Instruction) -> Result<Image> {
    let is_array = declaration.get(4)? != 0;
    let kind = match (Dim::from_u32(declaration.get(2)?), is_array) {
        (Some(Dim::DimBuffer), false) => Kind::Buffer,
        (Some(Dim::Dim1D), false) => Kind::One,
        (Some(Dim::Dim1D), true) => Kind::OneArray,
        (Some(Dim::Dim2D), false) => Kind::Two,
        (Some(Dim::Dim2D), true) => Kind::TwoArray,
        (Some(Dim::Dim3D), false) => Kind::Three,
        (other, _) => refuse!("this kind of {} image is not supported", describe(other)),
    };
    if declaration.get(5)? != 0 {
        refuse!("multisampled images are not supported");
    }
    let access = declaration.get(8).ok().and_then(AccessQualifier::from_u32);
    let access = access.unwrap_or(AccessQualifier::ReadOnly);
    Ok(Image {
        kind,
        is_depth: declaration.get(3)? == 1,
        reads: access != AccessQualifier::WriteOnly,
        writes: access != AccessQualifier::ReadOnly,
    })
}

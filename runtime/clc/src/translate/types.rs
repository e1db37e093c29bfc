//! Chooses the SPIR-V type for each LLVM type. Where SPIR-V has none, there is a stand-in:
//!
//! | LLVM | SPIR-V |
//! |---|---|
//! | `i24` | a 32-bit integer whose top bits are zero |
//! | `i65` to `i128` | an array of two 64-bit integers, the low one first |
//! | `<5 x float>` | an array of 8 floats |
//! | `[0 x i32]` | an array of 1, or nothing if it is in a struct |
//! | `[70000 x i32]` | a struct: an array of full rows, then an array of the rest |
//! | a struct that holds any of the last three | a packed struct with its padding spelled out |

use super::layout::{MAX_ARRAY_LENGTH, MAX_STRUCT_MEMBERS, is_native_vector_length};
use super::{Result, Translator, fault};
use crate::llvm::{Type as Llvm, TypeId};
use crate::writer::{Ty, Type};
use spirv::StorageClass;

/// The stand-in for a struct that is not native.
pub struct PaddedStruct {
    pub slots: Vec<Slot>,
    /// If there are too many slots for one struct, the types of the structs that share them.
    pub groups: Vec<Ty>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: Ty,
    /// The index of the LLVM struct's member. Padding has none.
    pub member: Option<usize>,
}

/// The width of the SPIR-V integer that holds an LLVM one.
pub fn container_bits(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// For an address space of the `spir64` target.
pub fn storage_class(space: u32) -> Result<StorageClass> {
    Ok(match space {
        0 => StorageClass::Function,
        // 5 and 6 are the parts of global memory that the device and the host allocate.
        1 | 5 | 6 => StorageClass::CrossWorkgroup,
        2 => StorageClass::UniformConstant,
        3 => StorageClass::Workgroup,
        4 => StorageClass::Generic,
        _ => return super::refusal::beyond_opencl(&format!("address space {space}")),
    })
}

impl Translator<'_> {
    pub(super) fn ty(&mut self, ty: TypeId) -> Result<Ty> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let translated = self.nested(|this| this.translate_type(ty))?;
        self.types.insert(ty, translated);
        Ok(translated)
    }

    /// The type of a member or an element. Pointers there point to bytes, so no type is recursive.
    pub(super) fn member_ty(&mut self, ty: TypeId) -> Result<Ty> {
        match self.module.types[ty] {
            Llvm::Pointer { space, .. } => Ok(self.byte_pointer(storage_class(space)?)),
            // Only a pointer or an `extern` variable can be of these types.
            Llvm::Void | Llvm::Opaque(_) | Llvm::Function { .. } => Ok(self.out.int_type(8)),
            _ => self.ty(ty),
        }
    }

    pub(super) fn byte_pointer(&mut self, class: StorageClass) -> Ty {
        let byte = self.out.int_type(8);
        self.out.pointer(class, byte)
    }

    fn translate_type(&mut self, ty: TypeId) -> Result<Ty> {
        let shape = match self.module.types[ty] {
            Llvm::Void => Type::Void,
            Llvm::Int(1) => Type::Bool,
            Llvm::Int(bits @ ..=64) => Type::Int(container_bits(bits)),
            Llvm::Int(..=128) => return Ok(self.wide_type()),
            Llvm::Int(bits) => return fault(format!("an integer of {bits} bits is too wide")),
            Llvm::Float(bits) => Type::Float(bits),
            Llvm::Handle(handle) => Type::Handle(handle),
            Llvm::Pointer { space, pointee: Some(pointee) } => {
                Type::Pointer(storage_class(space)?, self.member_ty(pointee)?)
            }
            Llvm::Pointer { .. } | Llvm::Opaque(_) | Llvm::Function { .. } => {
                return self.member_ty(ty);
            }
            Llvm::Vector { element, length } => {
                let component = self.ty(element)?;
                match self.out.shape(component) {
                    Type::Array(..) => return fault("a vector's integers are wider than 64 bits"),
                    _ if is_native_vector_length(length) => Type::Vector(component, length),
                    _ => Type::Array(component, length.next_power_of_two().into()),
                }
            }
            Llvm::Array { element, length } => return self.array_type(element, length),
            Llvm::Struct { ref name, ref members, is_packed } => {
                return self.struct_type(
                    ty,
                    name.as_deref().unwrap_or_default(),
                    members,
                    is_packed,
                );
            }
            Llvm::Other(ref name) => return fault(format!("SPIR-V has no type `{name}`")),
        };
        Ok(self.out.ty(shape))
    }

    fn array_type(&mut self, element: TypeId, length: u64) -> Result<Ty> {
        let element = self.member_ty(element)?;
        if length <= MAX_ARRAY_LENGTH {
            return Ok(self.out.ty(Type::Array(element, length.max(1))));
        }
        let row = self.out.ty(Type::Array(element, MAX_ARRAY_LENGTH));
        let parts = [(row, length / MAX_ARRAY_LENGTH), (element, length % MAX_ARRAY_LENGTH)];
        let parts = parts.into_iter().filter(|&(_, count)| count > 0);
        let parts: Vec<Ty> = parts.map(|(ty, count)| self.out.ty(Type::Array(ty, count))).collect();
        Ok(self.out.structure("", &parts, false))
    }

    /// The name matters: it is how the engine tells a struct from a union.
    fn struct_type(
        &mut self,
        ty: TypeId,
        name: &str,
        members: &[TypeId],
        is_packed: bool,
    ) -> Result<Ty> {
        if self.layout(ty)?.is_native {
            let members = members.iter().map(|&member| self.member_ty(member));
            let members = members.collect::<Result<Vec<Ty>>>()?;
            return Ok(self.out.structure(name, &members, is_packed));
        }
        let slots = self.slots(ty, members)?;
        let mut types: Vec<Ty> = slots.iter().map(|slot| slot.ty).collect();
        let mut groups = Vec::new();
        if types.len() > MAX_STRUCT_MEMBERS {
            let chunks = types.chunks(MAX_STRUCT_MEMBERS);
            groups = chunks.map(|group| self.out.structure("", group, true)).collect();
            types = groups.clone();
        }
        self.padded_structs.insert(ty, PaddedStruct { slots, groups }.into());
        Ok(self.out.structure(name, &types, true))
    }

    /// The members that take up room, with padding wherever there is a gap.
    fn slots(&mut self, ty: TypeId, members: &[TypeId]) -> Result<Vec<Slot>> {
        let layout = self.layout(ty)?;
        let (mut slots, mut end) = (Vec::new(), 0);
        for (index, (&member, &offset)) in members.iter().zip(&*layout.offsets).enumerate() {
            let size = self.layout(member)?.size;
            if size > 0 {
                slots.extend(self.padding(offset - end));
                slots.push(Slot { ty: self.member_ty(member)?, member: Some(index) });
                end = offset + size;
            }
        }
        slots.extend(self.padding(layout.size - end));
        Ok(slots)
    }

    fn padding(&mut self, bytes: u64) -> Option<Slot> {
        (bytes > 0).then(|| {
            let byte = self.out.int_type(8);
            Slot { ty: self.out.ty(Type::Array(byte, bytes)), member: None }
        })
    }
}

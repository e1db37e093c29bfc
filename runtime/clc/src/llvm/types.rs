//! LLVM's types. Each is stored once, so equal types have equal ids.

use super::Handle;
use rustc_hash::FxHashMap;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Float(u32),
    /// Only clang 16 and older say what a pointer points to.
    Pointer {
        space: u32,
        pointee: Option<TypeId>,
    },
    Vector {
        element: TypeId,
        length: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    Struct {
        name: Option<String>,
        members: Vec<TypeId>,
        is_packed: bool,
    },
    /// A named struct whose members are not known.
    Opaque(String),
    Handle(Handle),
    Function {
        result: TypeId,
    },
    /// A type that OpenCL C has no values of, such as `fp128` or `metadata`.
    Other(String),
}

#[derive(Default)]
pub struct Types {
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
}

impl Types {
    pub(super) fn intern(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| {
            self.types.push(ty.clone());
            TypeId(self.types.len() as u32 - 1)
        })
    }

    /// The struct of this name. It is opaque until it is defined, which may come after its use.
    pub(super) fn named(&mut self, name: String) -> TypeId {
        self.intern(Type::Opaque(name))
    }

    pub(super) fn define(&mut self, name: String, members: Vec<TypeId>, is_packed: bool) {
        let id = self.named(name.clone());
        self.types[id.0 as usize] = Type::Struct { name: Some(name), members, is_packed };
    }

    /// The type of a vector's components, or else the type itself.
    pub fn component(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The number of components, which is 1 for anything but a vector.
    pub fn length(&self, ty: TypeId) -> u32 {
        match self[ty] {
            Type::Vector { length, .. } => length,
            _ => 1,
        }
    }

    /// The width of an integer, or of a vector's integer components.
    pub fn integer_bits(&self, ty: TypeId) -> Option<u32> {
        match self[self.component(ty)] {
            Type::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type of a member of a struct, or of any element of an array or a vector.
    pub fn member(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match &self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(*element),
            Type::Struct { members, .. } => members.get(index as usize).copied(),
            _ => None,
        }
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

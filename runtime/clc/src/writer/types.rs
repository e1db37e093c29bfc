//! Declares types, each once, and answers questions about them.

use super::{Id, Kind, Value, Writer};
use crate::llvm::{Handle, Image};
use spirv::{AccessQualifier, Capability, Decoration, Dim, ImageFormat, Op, StorageClass};

/// The id of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(pub(super) Id);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Ty, u32),
    Array(Ty, u64),
    Pointer(StorageClass, Ty),
    Handle(Handle),
    SampledImage(Ty),
    /// Made by [`Writer::structure`].
    Struct,
}

impl Writer {
    pub fn ty(&mut self, shape: Type) -> Ty {
        if let Some(&ty) = self.types.get(&shape) {
            return ty;
        }
        let (op, operands) = self.declaration(shape);
        self.capabilities.extend(capabilities(shape).into_iter().flatten());
        let id = self.new_id();
        self.globals.add(op, &[&[id], &operands]);
        self.kinds[id as usize] = Kind::Type(shape);
        self.types.insert(shape, Ty(id));
        Ty(id)
    }

    fn declaration(&mut self, shape: Type) -> (Op, Vec<u32>) {
        match shape {
            Type::Void => (Op::TypeVoid, vec![]),
            Type::Bool => (Op::TypeBool, vec![]),
            // In OpenCL, instructions have a sign and types have none.
            Type::Int(bits) => (Op::TypeInt, vec![bits, 0]),
            Type::Float(bits) => (Op::TypeFloat, vec![bits]),
            Type::Vector(component, length) => (Op::TypeVector, vec![component.0, length]),
            Type::Array(element, length) => (Op::TypeArray, vec![element.0, self.long(length).id]),
            Type::Pointer(class, pointee) => (Op::TypePointer, vec![class as u32, pointee.0]),
            Type::Struct => (Op::TypeStruct, vec![]),
            Type::SampledImage(image) => (Op::TypeSampledImage, vec![image.0]),
            Type::Handle(Handle::Image(image)) => (Op::TypeImage, self.image_operands(image)),
            Type::Handle(Handle::Sampler) => (Op::TypeSampler, vec![]),
            Type::Handle(Handle::Event) => (Op::TypeEvent, vec![]),
            Type::Handle(Handle::DeviceEvent) => (Op::TypeDeviceEvent, vec![]),
            Type::Handle(Handle::Queue) => (Op::TypeQueue, vec![]),
            Type::Handle(Handle::ReserveId) => (Op::TypeReserveId, vec![]),
            Type::Handle(Handle::Pipe(access)) => (Op::TypePipe, vec![access as u32]),
        }
    }

    fn image_operands(&mut self, image: Image) -> Vec<u32> {
        const SAMPLED_OR_NOT_AT_RUN_TIME: u32 = 0;
        vec![
            self.ty(Type::Void).0,
            image.dim as u32,
            image.is_depth.into(),
            image.is_arrayed.into(),
            image.is_multisampled.into(),
            SAMPLED_OR_NOT_AT_RUN_TIME,
            ImageFormat::Unknown as u32,
            image.access as u32,
        ]
    }

    /// A new struct type, distinct from any other with the same members.
    pub fn structure(&mut self, name: &str, members: &[Ty], is_packed: bool) -> Ty {
        let (id, members) = (self.new_id(), members.iter().map(|ty| ty.0).collect::<Vec<_>>());
        self.globals.add(Op::TypeStruct, &[&[id], &members]);
        self.kinds[id as usize] = Kind::Type(Type::Struct);
        self.name(id, name);
        if is_packed {
            self.decorate(id, Decoration::CPacked, &[]);
        }
        Ty(id)
    }

    pub fn int_type(&mut self, bits: u32) -> Ty {
        self.ty(Type::Int(bits))
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Ty) -> Ty {
        self.ty(Type::Pointer(class, pointee))
    }

    /// A vector, or for a length of 1 the component itself.
    pub fn vector(&mut self, component: Ty, length: u32) -> Ty {
        if length == 1 { component } else { self.ty(Type::Vector(component, length)) }
    }

    /// A scalar or a vector as long as `model`, with other components.
    pub fn with_components(&mut self, model: Ty, component: Type) -> Ty {
        let component = self.ty(component);
        self.vector(component, self.length(model))
    }

    pub fn shape(&self, ty: Ty) -> Type {
        match self.kinds[ty.0 as usize] {
            Kind::Type(shape) => shape,
            _ => Type::Void,
        }
    }

    /// The type of a vector's components, or else the type itself.
    pub fn component(&self, ty: Ty) -> Ty {
        match self.shape(ty) {
            Type::Vector(component, _) => component,
            _ => ty,
        }
    }

    pub fn component_shape(&self, ty: Ty) -> Type {
        self.shape(self.component(ty))
    }

    /// The number of components, which is 1 for anything but a vector.
    pub fn length(&self, ty: Ty) -> u32 {
        match self.shape(ty) {
            Type::Vector(_, length) => length,
            _ => 1,
        }
    }

    /// The width of a number or an address, or of a vector's components.
    pub fn bits(&self, ty: Ty) -> u32 {
        match self.component_shape(ty) {
            Type::Bool => 1,
            Type::Int(bits) | Type::Float(bits) => bits,
            Type::Array(element, length) => self.bits(element) * length as u32,
            _ => 64,
        }
    }

    /// The storage class and the pointee, if the value is a pointer.
    pub fn target(&self, pointer: Value) -> Option<(StorageClass, Ty)> {
        match self.shape(pointer.ty) {
            Type::Pointer(class, pointee) => Some((class, pointee)),
            _ => None,
        }
    }

    /// A pointer to `half` needs only `Float16Buffer`, which every device has. A value needs more.
    pub(super) fn note_value_of(&mut self, ty: Ty) {
        if self.component_shape(ty) == Type::Float(16) {
            self.require(Capability::Float16);
        }
    }
}

fn capabilities(shape: Type) -> [Option<Capability>; 3] {
    let only = match shape {
        Type::Int(8) => Capability::Int8,
        Type::Int(16) => Capability::Int16,
        Type::Int(64) => Capability::Int64,
        Type::Float(16) => Capability::Float16Buffer,
        Type::Float(64) => Capability::Float64,
        Type::Vector(_, 8 | 16) => Capability::Vector16,
        Type::Pointer(StorageClass::Generic, _) => Capability::GenericPointer,
        Type::Handle(Handle::DeviceEvent | Handle::Queue) => Capability::DeviceEnqueue,
        Type::Handle(Handle::ReserveId | Handle::Pipe(_)) => Capability::Pipes,
        Type::Handle(Handle::Image(image)) => {
            let for_dimension = match image.dim {
                Dim::Dim1D => Some(Capability::Sampled1D),
                Dim::DimBuffer => Some(Capability::SampledBuffer),
                _ => None,
            };
            let for_access =
                (image.access == AccessQualifier::ReadWrite).then_some(Capability::ImageReadWrite);
            return [Some(Capability::ImageBasic), for_dimension, for_access];
        }
        _ => return [None; 3],
    };
    [Some(only), None, None]
}

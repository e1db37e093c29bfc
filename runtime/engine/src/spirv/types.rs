//! Types, with their layout in memory and as lists of scalars.

use super::scalar::Scalar;
use super::{Id, Result, limits};
use crate::Space;
use cacl_builtins::image::Kind;
use std::{cell::OnceCell, rc::Rc};

pub const POINTER: Scalar = Scalar::Int(64);
/// The scalar that stands for an image, a sampler or an event.
pub const HANDLE: Scalar = Scalar::Int(32);
/// A handle's size in memory, where clang lays it out as a pointer.
const HANDLE_BYTES: u64 = 8;
/// The largest size of a type: more than any memory, yet small enough that sums of sizes can't
/// overflow.
const LARGEST: u64 = 1 << 47;

pub struct Type {
    pub shape: Shape,
    pub size: u64,
    pub align: u64,
    /// How many scalars a value has.
    pub scalars: u64,
    /// Whether it holds a union, or a struct that may be one. Some of its scalars may then rightly
    /// be uninitialised.
    pub has_variants: bool,
    nesting: u32,
    fields: OnceCell<Vec<Field>>,
}

pub enum Shape {
    /// Void, or an opaque struct.
    Nothing,
    Scalar(Scalar),
    Vector(Rc<Type>, u64),
    Array(Rc<Type>, u64),
    Struct(Vec<Member>),
    /// The pointee is an id, which lets a struct point to itself.
    Pointer(Space, Id),
    Image(Image),
    SampledImage(Image),
    Sampler,
    Event,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub kind: Kind,
    pub is_depth: bool,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone)]
pub struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
    /// The index of the member's first scalar among those of the whole type.
    pub first: u64,
}

/// One scalar of a type.
#[derive(Clone, Copy)]
pub struct Field {
    pub scalar: Scalar,
    pub offset: u64,
}

impl Type {
    /// Lays out anything but a struct.
    pub fn new(shape: Shape) -> Result<Type> {
        let (size, align, scalars, nesting) = match &shape {
            Shape::Nothing | Shape::Struct(_) => (0, 1, 0, 0),
            Shape::Scalar(scalar) => (scalar.bytes(), scalar.bytes(), 1, 0),
            Shape::Vector(element, length) => {
                let size = element.size * length.next_power_of_two();
                (size, size, *length, 1)
            }
            Shape::Array(element, length) => (
                element.size.saturating_mul(*length),
                element.align,
                element.scalars.saturating_mul(*length),
                element.nesting + 1,
            ),
            Shape::Pointer(..) => (POINTER.bytes(), POINTER.bytes(), 1, 0),
            Shape::Image(_) | Shape::Sampler | Shape::Event => (HANDLE_BYTES, HANDLE_BYTES, 1, 0),
            Shape::SampledImage(_) => (HANDLE_BYTES, HANDLE_BYTES, 2, 0),
        };
        let fields = OnceCell::new();
        Type {
            has_variants: matches!(&shape, Shape::Array(element, _) if element.has_variants),
            shape,
            size,
            align,
            scalars,
            nesting,
            fields,
        }
        .within_limits()
    }

    pub fn structure(types: Vec<Rc<Type>>, is_packed: bool, may_be_union: bool) -> Result<Type> {
        let mut whole = Type::new(Shape::Nothing)?;
        whole.has_variants = may_be_union || types.iter().any(|ty| ty.has_variants);
        let mut members = Vec::new();
        for ty in types {
            let align = if is_packed { 1 } else { ty.align };
            let (offset, first) = (whole.size.next_multiple_of(align), whole.scalars);
            whole.size = offset + ty.size;
            whole.align = whole.align.max(align);
            whole.scalars += ty.scalars;
            whole.nesting = whole.nesting.max(ty.nesting + 1);
            members.push(Member { ty, offset, first });
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        whole.shape = Shape::Struct(members);
        whole.within_limits()
    }

    fn within_limits(self) -> Result<Type> {
        if self.nesting > limits::TYPE_NESTING {
            refuse!("types nest deeper than the limit of {}", limits::TYPE_NESTING);
        }
        if self.size > LARGEST {
            refuse!("a type is larger than any memory");
        }
        Ok(self)
    }

    /// A component, an element or a member.
    pub fn member(&self, index: u64) -> Option<Member> {
        match &self.shape {
            Shape::Vector(ty, length) | Shape::Array(ty, length) => (index < *length).then(|| {
                Member { ty: ty.clone(), offset: index * ty.size, first: index * ty.scalars }
            }),
            Shape::Struct(members) => members.get(index as usize).cloned(),
            _ => None,
        }
    }

    pub fn fields(&self) -> Result<&[Field]> {
        if self.scalars > limits::VALUE_SCALARS {
            refuse!("a value is over the limit of {} scalars", limits::VALUE_SCALARS);
        }
        Ok(self.cached_fields())
    }

    fn cached_fields(&self) -> &[Field] {
        let field = |scalar, offset| Field { scalar, offset };
        self.fields.get_or_init(|| match self.shape {
            _ if self.scalars == 0 => Vec::new(),
            Shape::Scalar(scalar) => vec![field(scalar, 0)],
            Shape::Pointer(..) => vec![field(POINTER, 0)],
            Shape::Image(_) | Shape::Sampler | Shape::Event => vec![field(HANDLE, 0)],
            Shape::SampledImage(_) => vec![field(HANDLE, 0), field(HANDLE, HANDLE.bytes())],
            _ => {
                let mut fields = Vec::new();
                for member in (0..).map_while(|index| self.member(index)) {
                    let inner = member.ty.cached_fields().iter();
                    fields.extend(
                        inner.map(|inner| field(inner.scalar, member.offset + inner.offset)),
                    );
                }
                fields
            }
        })
    }

    /// The type of a scalar, or of a vector's components.
    pub fn component(&self) -> Result<Scalar> {
        match &self.shape {
            Shape::Scalar(scalar) => Ok(*scalar),
            Shape::Pointer(..) => Ok(POINTER),
            Shape::Vector(element, _) => element.component(),
            _ => refuse!("a scalar or a vector is needed"),
        }
    }
}

//! Declares constants, each once.

use super::{Id, Ty, Type, Value, Writer};
use spirv::Op;

/// What an id stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Constness {
    /// A plain constant, or an undefined value.
    Literal,
    /// A constant that is worked out when the module is loaded, such as an address.
    Specialised,
    Variable,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Type(Type),
    /// A scalar constant, with its bits.
    Scalar(u64),
    Constant(Constness),
    Other,
}

impl Writer {
    /// A number with these bits, or a vector that has it in every component.
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        if let Type::Vector(component, length) = self.shape(ty) {
            let component = self.constant(component, bits);
            return self.composite(ty, &vec![component; length as usize]);
        }
        let width = self.bits(ty).min(64);
        let bits = bits & u64::MAX >> (64 - width);
        if let Some(&id) = self.scalars.get(&(ty, bits)) {
            return Value { id, ty };
        }
        self.note_value_of(ty);
        let (id, words) = (self.new_id(), [bits as u32, (bits >> 32) as u32]);
        let (op, literal) = match (width, bits) {
            (1, 0) => (Op::ConstantFalse, &[][..]),
            (1, _) => (Op::ConstantTrue, &[][..]),
            _ => (Op::Constant, &words[..width.div_ceil(32) as usize]),
        };
        self.globals.add(op, &[&[ty.0, id], literal]);
        self.kinds[id as usize] = Kind::Scalar(bits);
        self.scalars.insert((ty, bits), id);
        Value { id, ty }
    }

    /// A 32-bit integer.
    pub fn int(&mut self, value: u32) -> Value {
        let ty = self.int_type(32);
        self.constant(ty, value.into())
    }

    /// A 64-bit integer.
    pub fn long(&mut self, value: u64) -> Value {
        let ty = self.int_type(64);
        self.constant(ty, value)
    }

    pub fn null(&mut self, ty: Ty) -> Value {
        match self.shape(ty) {
            Type::Bool | Type::Int(_) | Type::Float(_) => self.constant(ty, 0),
            _ => self.global_constant(Op::ConstantNull, ty, &[]),
        }
    }

    pub fn undefined(&mut self, ty: Ty) -> Value {
        self.global_constant(Op::Undef, ty, &[])
    }

    /// The bits of a scalar constant.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.kinds[value.id as usize] {
            Kind::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// A vector, an array or a struct. It is a constant if all its members are.
    pub fn composite(&mut self, ty: Ty, members: &[Value]) -> Value {
        let mut members = members.to_vec();
        if self.body.is_none() {
            // A variable's address can't be a member of a constant, but a cast of it can.
            for member in &mut members {
                if self.constness(member.id) == Constness::Variable {
                    *member = self.op(Op::Bitcast, member.ty, &[member.id]);
                }
            }
        }
        let ids: Vec<Id> = members.iter().map(|member| member.id).collect();
        match ids.iter().map(|&id| self.constness(id)).max() {
            None => self.null(ty),
            Some(Constness::Literal) => self.global_constant(Op::ConstantComposite, ty, &ids),
            Some(Constness::Specialised) => {
                self.global_constant(Op::SpecConstantComposite, ty, &ids)
            }
            Some(Constness::Variable) => self.op(Op::CompositeConstruct, ty, &ids),
        }
    }

    fn constness(&self, id: Id) -> Constness {
        match self.kinds[id as usize] {
            Kind::Scalar(_) => Constness::Literal,
            Kind::Constant(constness) => constness,
            Kind::Type(_) | Kind::Other => Constness::Variable,
        }
    }

    /// Any instruction that declares a constant.
    pub fn global_constant(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Value {
        let key = [&[op as u32, ty.0], operands].concat();
        if let Some(&id) = self.unique.get(&key) {
            return Value { id, ty };
        }
        self.note_value_of(ty);
        let id = self.new_id();
        self.globals.add(op, &[&[ty.0, id], operands]);
        self.kinds[id as usize] = Kind::Constant(match op {
            Op::SpecConstantOp | Op::SpecConstantComposite => Constness::Specialised,
            _ => Constness::Literal,
        });
        self.unique.insert(key, id);
        Value { id, ty }
    }
}

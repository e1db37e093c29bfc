//! The sizes and names of the source's types, and of those that an expression makes from them.
//!
//! A damaged module can have types that refer to nothing, or to themselves. So each walk is bounded,
//! and what is missing counts as opaque.

use cacl_protocol::debug::{DebugInfo, Member, Number, Type, TypeId};
use std::sync::{Arc, LazyLock};

/// How far to follow types into one another.
pub const MAX_DEPTH: usize = 32;

static UNKNOWN: LazyLock<Type> = LazyLock::new(|| Type::Opaque("?".into()));

#[derive(Clone, Default)]
pub struct Types {
    info: Option<Arc<DebugInfo>>,
    /// They are numbered after the module's.
    added: Vec<Type>,
}

impl Types {
    pub fn new(info: Option<Arc<DebugInfo>>) -> Self {
        Types { info, added: Vec::new() }
    }

    pub fn of_module(&self) -> &[Type] {
        self.info.as_ref().map_or(&[], |info| &info.types)
    }

    pub fn add(&mut self, ty: Type) -> TypeId {
        self.added.push(ty);
        (self.of_module().len() + self.added.len() - 1) as TypeId
    }

    /// A scalar if `length` is `None`, or else a vector.
    pub fn add_numbers(&mut self, number: Number, length: Option<u64>) -> TypeId {
        let scalar = self.add(Type::Number(number));
        length.map_or(scalar, |length| self.add(Type::Vector(scalar, length)))
    }

    fn get(&self, id: TypeId) -> &Type {
        let (id, own) = (id as usize, self.of_module());
        own.get(id).or_else(|| self.added.get(id - own.len())).unwrap_or(&UNKNOWN)
    }

    fn plain_id(&self, id: TypeId) -> TypeId {
        let inner = |&id: &TypeId| match *self.get(id) {
            Type::Typedef(_, inner) | Type::Qualified(_, inner) => Some(inner),
            _ => None,
        };
        std::iter::successors(Some(id), inner).take(MAX_DEPTH).last().unwrap_or(id)
    }

    /// The type without typedefs and qualifiers.
    pub fn plain(&self, id: TypeId) -> &Type {
        self.get(self.plain_id(id))
    }

    /// The kind of number that a scalar holds. A pointer holds its address.
    pub fn number(&self, id: TypeId) -> Option<Number> {
        match *self.plain(id) {
            Type::Number(number) | Type::Enum { number, .. } => number.name().map(|_| number),
            Type::Pointer { .. } | Type::Reference(_) => Some(Number::Unsigned(8)),
            _ => None,
        }
    }

    pub fn size(&self, mut id: TypeId) -> u64 {
        let mut count = 1u64;
        for _ in 0..MAX_DEPTH {
            let length;
            (id, length) = match *self.plain(id) {
                Type::Array(element, length) => (element, length),
                Type::Vector(element, length) => (element, if length == 3 { 4 } else { length }),
                Type::Struct { bytes, .. } => return count.saturating_mul(bytes),
                _ => return count.saturating_mul(self.number(id).map_or(0, Number::bytes).into()),
            };
            count = count.saturating_mul(length);
        }
        0
    }

    /// A struct's members, with those of its bases and of its anonymous members in their places.
    pub fn members(&self, id: TypeId) -> Vec<Member> {
        const MAX_VISITS: usize = 10_000;
        let (mut found, mut pending) =
            (Vec::new(), vec![Member { name: String::new(), ty: id, offset: 0 }]);
        for _ in 0..MAX_VISITS {
            let Some(outer) = pending.pop() else { break };
            if !outer.name.is_empty() {
                found.push(outer);
            } else if let Type::Struct { members, .. } = self.plain(outer.ty) {
                let placed = |it: &Member| Member {
                    offset: it.offset.wrapping_add(outer.offset),
                    ..it.clone()
                };
                pending.extend(members.iter().take(MAX_VISITS).rev().map(placed));
                pending.truncate(MAX_VISITS);
            }
        }
        found
    }

    /// The type that a cast names: one of OpenCL C's, or else one of the program's.
    pub fn named(&mut self, name: &str) -> Option<TypeId> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        match (Number::named(scalar), name[scalar.len()..].parse().ok()) {
            (Some(number), None) if scalar == name => return Some(self.add_numbers(number, None)),
            (Some(number), length @ Some(2 | 3 | 4 | 8 | 16)) => {
                return Some(self.add_numbers(number, length));
            }
            _ if name == "void" => return Some(self.add(Type::Opaque(name.into()))),
            _ => {}
        }
        let has_name = |ty: &Type| match ty {
            Type::Typedef(own, _)
            | Type::Struct { name: own, .. }
            | Type::Enum { name: own, .. } => own.rsplit(' ').next() == Some(name),
            _ => false,
        };
        self.of_module().iter().position(has_name).map(|id| id as TypeId)
    }

    /// As OpenCL C writes it, such as `global const float4 *`.
    pub fn name(&self, id: TypeId) -> String {
        self.declare(id, String::new(), 0)
    }

    /// The name without typedefs, and with a struct's members or an enum's values.
    pub fn definition(&self, id: TypeId) -> String {
        let id = self.plain_id(id);
        let (name, lines): (_, String) = match self.get(id) {
            Type::Struct { name, .. } => {
                let line = |it: Member| format!("    {};\n", self.declare(it.ty, it.name, 0));
                (name, self.members(id).into_iter().map(line).collect())
            }
            Type::Enum { name, values, .. } => (
                name,
                values.iter().map(|(name, value)| format!("    {name} = {value},\n")).collect(),
            ),
            _ => return self.name(id),
        };
        format!("{name} {{\n{lines}}}")
    }

    /// C's declaration of `inner` as having this type.
    fn declare(&self, id: TypeId, inner: String, depth: usize) -> String {
        let around = |id, inner| self.declare(id, inner, depth + 1);
        let name = match self.get(id) {
            _ if depth == MAX_DEPTH => "?".into(),
            Type::Struct { name, .. } | Type::Enum { name, .. }
                if ["struct", "union", "enum"].contains(&name.as_str()) =>
            {
                format!("{name} {{…}}")
            }
            Type::Opaque(name)
            | Type::Typedef(name, _)
            | Type::Struct { name, .. }
            | Type::Enum { name, .. } => name.clone(),
            Type::Number(number) => number.name().unwrap_or("?").into(),
            Type::Vector(element, length) => {
                format!("{}{length}", self.number(*element).and_then(Number::name).unwrap_or("?"))
            }
            Type::Array(element, length) if inner.starts_with(['*', '&']) => {
                return around(*element, format!("({inner})[{length}]"));
            }
            Type::Array(element, length) => return around(*element, format!("{inner}[{length}]")),
            Type::Pointer { target, space } => {
                return format!("{space} {}", around(*target, format!("*{inner}")))
                    .trim_start()
                    .into();
            }
            Type::Reference(target) => return around(*target, format!("&{inner}")),
            Type::Qualified(word, ty) => {
                return match self.get(*ty) {
                    Type::Pointer { .. } => {
                        around(*ty, format!("{word} {inner}").trim_end().into())
                    }
                    _ => format!("{word} {}", around(*ty, inner)).trim_start().into(),
                };
            }
        };
        if inner.is_empty() || inner.starts_with('[') {
            name + &inner
        } else {
            format!("{name} {inner}")
        }
    }
}

//! What names mean in one call of one work-item, and the memory that its values lie in.

use super::types::Types;
use cacl_engine::debug::{Group, Object, SourceTable};
use cacl_protocol::debug::{Class, DebugInfo, Item, Name, Point, Type, TypeId, Variable};

/// An error is a message for the user.
pub type Result<T> = std::result::Result<T, String>;

/// A byte is `None` if nothing has set it.
pub type Bytes = Vec<Option<u8>>;

#[derive(Clone)]
pub struct Value {
    pub ty: TypeId,
    pub data: Data,
    /// The pointer that its address came from, or for a computed pointer the one that it came from.
    /// So `x[-1]` is out of the bounds of `x`, whatever lies before that.
    pub origin: u64,
}

#[derive(Clone)]
pub enum Data {
    /// At this address.
    Memory(u64),
    Computed(Bytes),
}

pub struct Scope<'a> {
    pub group: &'a Group<'a>,
    pub item: Item,
    pub types: Types,
    /// Where the call is, unless the work-item has passed no point yet.
    place: Option<(&'a Point, &'a DebugInfo)>,
}

impl Value {
    /// The member or the element that starts this many bytes into it.
    pub fn part(&self, ty: TypeId, offset: u64) -> Value {
        let data = match &self.data {
            Data::Memory(address) => Data::Memory(address.wrapping_add(offset)),
            Data::Computed(bytes) => {
                Data::Computed(bytes.get(offset as usize..).unwrap_or_default().into())
            }
        };
        Value { ty, data, origin: self.origin }
    }
}

impl<'a> Scope<'a> {
    pub fn new(
        group: &'a Group<'a>,
        source: &'a SourceTable,
        item: Item,
        point: Option<&'a Point>,
    ) -> Self {
        let info = point.map(|point| &source.units[point.unit as usize]);
        Scope {
            group,
            item,
            types: Types::new(info.cloned()),
            place: point.zip(info.map(|it| &**it)),
        }
    }

    /// One with no names, which can only show values.
    pub fn of_types(group: &'a Group<'a>, types: Types) -> Self {
        Scope { group, item: 0, types, place: None }
    }

    /// Innermost first. The flag says that the work-item has come to the declaration.
    fn variables(&self) -> impl Iterator<Item = (&'a Variable, Class, bool)> + use<'a> {
        self.place.into_iter().flat_map(|(point, info)| {
            info.scopes_around(point.scope).flat_map(move |(number, scope)| {
                scope.variables.iter().rev().map(move |variable| match number {
                    0 => (variable, Class::Program, true),
                    _ if variable.is_argument => (variable, Class::Argument, true),
                    _ => (variable, Class::Local, variable.line <= point.line),
                })
            })
        })
    }

    /// The variables that are declared so far and not hidden, in the source's order.
    pub fn names(&self) -> Vec<Name> {
        let mut seen = std::collections::HashSet::new();
        let visible =
            self.variables().filter(|(it, _, is_declared)| *is_declared && seen.insert(&it.name));
        let mut names =
            Vec::from_iter(visible.map(|(it, class, _)| Name { name: it.name.clone(), class }));
        names.reverse();
        names
    }

    /// One that is declared further down counts too, if no other has its name.
    pub fn variable(&self, name: &str) -> Option<Result<Value>> {
        let named = || self.variables().filter(|it| it.0.name == name);
        let (variable, ..) = named().find(|it| it.2).or_else(|| named().next())?;
        let address = self.group.address_of(self.place?.0.unit, variable.id, self.item);
        let value =
            address.map(|origin| Value { ty: variable.ty, data: Data::Memory(origin), origin });
        Some(value.ok_or_else(|| format!("`{name}` has no place in memory")))
    }

    pub fn enumerator(&self, name: &str) -> Option<(TypeId, i64)> {
        (0..).zip(self.types.of_module()).find_map(|(id, ty)| match ty {
            Type::Enum { values, .. } => Some((id, values.iter().find(|it| it.0 == name)?.1)),
            _ => None,
        })
    }

    pub fn unknown_name(&self, name: &str) -> String {
        match self.place {
            Some((point, info)) if !info.functions.is_empty() => {
                format!("there is no variable `{name}` at this line of `{}`", point.function)
            }
            _ => format!(
                "`{name}` is not known, as the program came as a binary or as SPIR-V that was not built with -g"
            ),
        }
    }

    /// The object that has all these bytes.
    pub fn object_holding(&self, origin: u64, address: u64, bytes: u64) -> Result<Object<'a>> {
        let Some(object) = self.group.object(origin, address) else {
            return Err(match origin {
                0 => "null pointer".into(),
                _ => format!("address {address:#x} is in no object"),
            });
        };
        let span = object.addresses();
        if address >= span.start && address.saturating_add(bytes) <= span.end {
            return Ok(object);
        }
        let name = if object.name.is_empty() {
            "an allocation".into()
        } else {
            format!("`{}`", object.name)
        };
        let (offset, size) = (address.wrapping_sub(span.start) as i64, span.end - span.start);
        Err(format!(
            "out of bounds: {bytes} bytes at offset {offset} of {name}, which has {size} bytes"
        ))
    }

    /// The value's first bytes.
    pub fn bytes(&self, value: &Value, count: u64) -> Result<Bytes> {
        let bytes = match &value.data {
            Data::Memory(address) => {
                self.object_holding(value.origin, *address, count)?.read(*address, count)
            }
            Data::Computed(bytes) => bytes.get(..count as usize).map(Vec::from),
        };
        bytes.ok_or_else(|| "the value is shorter than its type".into())
    }

    /// Up to eight bytes, zero-extended. `None` if any is not set.
    pub fn bits(&self, value: &Value, count: u8) -> Result<Option<u64>> {
        let bytes = self.bytes(value, count.into())?;
        Ok(bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from((*byte)?))))
    }
}

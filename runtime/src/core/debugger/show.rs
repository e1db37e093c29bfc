//! Values as text, much as gdb writes them.

use super::operators::Scalar;
use super::scope::{Data, Result, Scope, Value};
use super::types::MAX_DEPTH;
use cacl_engine::Argument;
use cacl_protocol::debug::{self, Number, Parts, Type, TypeId};

/// How many members and elements one value's text may have in all. `…` stands for the rest.
const MAX_PARTS: u32 = 200;
const UNSET: &str = "<uninitialised>";

struct Printer<'a> {
    scope: &'a Scope<'a>,
    is_hexadecimal: bool,
    parts_left: u32,
    depth: usize,
}

impl Scope<'_> {
    pub fn show(&self, value: &Value, is_hexadecimal: bool) -> String {
        Printer { scope: self, is_hexadecimal, parts_left: MAX_PARTS, depth: 0 }.value(value)
    }

    pub fn describe(&self, value: &Value, is_hexadecimal: bool) -> debug::Value {
        let names = |all: &mut dyn Iterator<Item = String>| Parts::Members(all.collect());
        let parts = match *self.types.plain(value.ty) {
            Type::Struct { .. } => {
                names(&mut self.types.members(value.ty).into_iter().map(|it| it.name))
            }
            Type::Vector(_, length @ ..=4) => {
                names(&mut "xyzw".chars().take(length as usize).map(String::from))
            }
            Type::Vector(_, length) => {
                names(&mut (0..length.min(16)).map(|index| format!("s{index:x}")))
            }
            Type::Array(_, length) => Parts::Elements(length),
            Type::Pointer { target, .. } => {
                self.reach(value, target).map_or(Parts::None, Parts::Elements)
            }
            _ => Parts::None,
        };
        let (type_name, definition) = (self.types.name(value.ty), self.types.definition(value.ty));
        debug::Value { text: self.show(value, is_hexadecimal), type_name, definition, parts }
    }

    /// How many whole elements lie between a pointer and the end of its object, if any do.
    fn reach(&self, pointer: &Value, target: TypeId) -> Option<u64> {
        let (address, size) = (self.bits(pointer, 8).ok()??, self.types.size(target));
        let object = self.object_holding(origin_of(pointer, address), address, size).ok()?;
        (object.addresses().end - address).checked_div(size)
    }
}

fn origin_of(pointer: &Value, address: u64) -> u64 {
    if let Data::Memory(_) = pointer.data { address } else { pointer.origin }
}

impl Printer<'_> {
    fn value(&mut self, value: &Value) -> String {
        let types = &self.scope.types;
        match *types.plain(value.ty) {
            Type::Struct { .. } => {
                let members = types.members(value.ty).into_iter();
                self.list(
                    members.map(|it| (format!("{} = ", it.name), value.part(it.ty, it.offset))),
                    u64::MAX,
                )
            }
            Type::Array(element, length) | Type::Vector(element, length) => {
                let size = types.size(element);
                let part = |at: u64| (String::new(), value.part(element, at.wrapping_mul(size)));
                self.list((0..length).map(part), self.worth_showing(value, size))
            }
            ref ty => self.scalar(value, ty).unwrap_or_else(|why| format!("<{why}>")),
        }
    }

    /// How many elements of this size there are up to the first one past the end of the object.
    fn worth_showing(&self, array: &Value, size: u64) -> u64 {
        let Data::Memory(address) = array.data else { return u64::MAX };
        let object = self.scope.group.object(array.origin, address);
        let room = object.map_or(0, |it| it.addresses().end.saturating_sub(address));
        (room / size.max(1)).saturating_add(1)
    }

    fn list(&mut self, parts: impl Iterator<Item = (String, Value)>, most: u64) -> String {
        let mut texts = Vec::new();
        self.depth += 1;
        for (label, part) in parts {
            if self.parts_left == 0 || self.depth > MAX_DEPTH || texts.len() as u64 == most {
                texts.push("…".into());
                break;
            }
            self.parts_left -= 1;
            texts.push(label + &self.value(&part));
        }
        self.depth -= 1;
        format!("{{{}}}", texts.join(", "))
    }

    fn scalar(&self, value: &Value, ty: &Type) -> Result<String> {
        let Some(number) = self.scope.types.number(value.ty) else { return self.handle(value, ty) };
        let Some(bits) = self.scope.bits(value, number.bytes())? else { return Ok(UNSET.into()) };
        let scalar = Scalar { ty: number, bits };
        Ok(match (ty, number) {
            (Type::Pointer { target, .. } | Type::Reference(target), _) => {
                self.pointer(value, *target, bits)
            }
            _ if self.is_hexadecimal => format!("{bits:#x}"),
            (Type::Enum { values, .. }, _)
                if let Some((name, _)) =
                    values.iter().find(|it| it.1 == scalar.integer() as i64) =>
            {
                name.clone()
            }
            (_, Number::Bool) if bits <= 1 => (bits == 1).to_string(),
            // The shortest text that reads back as the same number.
            (_, Number::Float(8)) => format!("{:?}", scalar.real()).trim_end_matches(".0").into(),
            (_, Number::Float(_)) => {
                format!("{:?}", scalar.real() as f32).trim_end_matches(".0").into()
            }
            _ => scalar.integer().to_string(),
        })
    }

    /// The address, and the element of an object that it points to: `0x7f3a8c001040 <x+16>`.
    fn pointer(&self, value: &Value, target: TypeId, address: u64) -> String {
        let object = self.scope.group.object(origin_of(value, address), address);
        let Some(object) = object.filter(|it| !it.name.is_empty()) else {
            return format!("{address:#x}");
        };
        let offset = address.wrapping_sub(object.addresses().start) as i64;
        let size = self.scope.types.size(target).min(i64::MAX as u64) as i64;
        match (object.name, offset.checked_rem(size)) {
            (name, _) if offset == 0 => format!("{address:#x} <{name}>"),
            (name, Some(0)) => format!("{address:#x} <{name}{:+}>", offset / size),
            (name, _) => format!("{address:#x} <{name}{offset:+} bytes>"),
        }
    }

    /// The engine holds an image as its argument's index, and a sampler as its bit field.
    fn handle(&self, value: &Value, ty: &Type) -> Result<String> {
        let name = match ty {
            Type::Opaque(name) if name.starts_with("image") || name == "sampler_t" => name,
            _ => return Ok(format!("<{}>", self.scope.types.name(value.ty))),
        };
        let Some(bits) = self.scope.bits(value, 4)? else { return Ok(UNSET.into()) };
        Ok(match self.scope.group.launch().arguments.get(bits as usize) {
            Some(Argument::Image(image, _)) if name != "sampler_t" => {
                let more =
                    [image.height, image.depth, image.layers].into_iter().filter(|&it| it > 1);
                format!(
                    "<{name} of {}{}>",
                    image.width,
                    String::from_iter(more.map(|it| format!(" x {it}")))
                )
            }
            _ => format!("<{name} {bits:#x}>"),
        })
    }
}

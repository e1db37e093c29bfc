//! Turns LLVM's descriptions of source types into those of our debug information.

use crate::llvm::{Entity, Item, Metadata, NodeId};
use cacl_protocol::debug::{Member, Number, Type, TypeId};
use rustc_hash::FxHashMap;

/// A type gets its number when it is first mentioned, and is described later. So one may point to
/// itself, and a long chain of them needs no recursion.
pub struct DebugTypes<'m> {
    metadata: &'m Metadata,
    types: Vec<Type>,
    numbers: FxHashMap<Option<NodeId>, TypeId>,
    pending: Vec<(TypeId, &'m Entity)>,
}

impl<'m> DebugTypes<'m> {
    pub fn new(metadata: &'m Metadata) -> Self {
        DebugTypes {
            metadata,
            types: Vec::new(),
            numbers: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    /// `None` is `void`.
    pub fn number(&mut self, node: Option<NodeId>) -> TypeId {
        if let Some(&known) = self.numbers.get(&node) {
            return known;
        }
        let number = self.add(Type::Opaque("void".into()));
        self.numbers.insert(node, number);
        self.pending.extend(node.and_then(|node| Some((number, self.metadata.entity(node)?))));
        number
    }

    pub fn finish(mut self) -> Vec<Type> {
        while let Some((number, entity)) = self.pending.pop() {
            self.types[number as usize] = self.describe(entity);
        }
        self.types
    }

    fn add(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        self.types.len() as TypeId - 1
    }

    fn elements(&self, entity: &Entity) -> impl Iterator<Item = &'m Entity> + use<'m> {
        let metadata = self.metadata;
        let items = entity.node("elements").map_or(&[][..], |node| metadata.items(node));
        items.iter().filter_map(move |item| match item {
            Item::Node(node) => metadata.entity(*node),
            _ => None,
        })
    }

    fn describe(&mut self, entity: &Entity) -> Type {
        let (name, bytes) = (entity.text("name"), entity.number("size") / 8);
        let base = self.number(entity.node("baseType"));
        let tag = entity.text("tag").trim_start_matches("DW_TAG_").trim_end_matches("_type");
        match tag {
            _ if entity.kind == "DIBasicType" => {
                let number = match entity.text("encoding") {
                    "DW_ATE_boolean" => Number::Bool,
                    "DW_ATE_float" => Number::Float(bytes as u8),
                    "DW_ATE_signed" | "DW_ATE_signed_char" => Number::Signed(bytes as u8),
                    _ => Number::Unsigned(bytes as u8),
                };
                number.name().map_or(Type::Opaque(name.into()), |_| Type::Number(number))
            }
            "typedef" => Type::Typedef(name.into(), base),
            "const" | "volatile" | "restrict" | "atomic" => Type::Qualified(tag.into(), base),
            "pointer" => self.pointer(entity, base),
            "reference" | "rvalue_reference" => Type::Reference(base),
            "array" => self.array(entity, base),
            "enumeration" => self.enumeration(entity),
            "structure" | "union" | "class" => {
                let keyword = if tag == "structure" { "struct" } else { tag };
                let name = format!("{keyword} {name}").trim_end().into();
                if entity.has("flags", "DIFlagFwdDecl") {
                    return Type::Opaque(name);
                }
                let members = self.elements(entity).filter(|member| {
                    ["DW_TAG_member", "DW_TAG_inheritance"].contains(&member.text("tag"))
                        && !["DIFlagStaticMember", "DIFlagBitField", "DIFlagVirtual"]
                            .iter()
                            .any(|flag| member.has("flags", flag))
                });
                let members = members.map(|member| Member {
                    name: member.text("name").into(),
                    ty: self.number(member.node("baseType")),
                    offset: member.number("offset") / 8,
                });
                Type::Struct { name, bytes, members: members.collect() }
            }
            _ => Type::Opaque(name.into()),
        }
    }

    fn pointer(&self, entity: &Entity, target: TypeId) -> Type {
        let pointee = entity.node("baseType").and_then(|node| self.metadata.entity(node));
        let declared = pointee.filter(|it| it.has("flags", "DIFlagFwdDecl"));
        if let Some(handle) = declared.and_then(|it| Type::handle(it.text("name"))) {
            return handle;
        }
        let space = match entity.number("dwarfAddressSpace") {
            1 => "global",
            2 => "constant",
            3 => "local",
            _ => "",
        };
        Type::Pointer { target, space: space.into() }
    }

    /// LLVM gives all of an array's lengths in one node.
    fn array(&mut self, entity: &Entity, mut element: TypeId) -> Type {
        let lengths: Vec<u64> = self.elements(entity).map(|range| range.number("count")).collect();
        let (&outer, inner) = lengths.split_first().unwrap_or((&0, &[]));
        for &length in inner.iter().rev() {
            element = self.add(Type::Array(element, length));
        }
        match entity.has("flags", "DIFlagVector") {
            true => Type::Vector(element, outer),
            false => Type::Array(element, outer),
        }
    }

    fn enumeration(&self, entity: &Entity) -> Type {
        let value = |it: &Entity| {
            (it.text("name").into(), it.text("value").parse::<i128>().unwrap_or(0) as i64)
        };
        let is_unsigned = self.elements(entity).any(|it| it.has("isUnsigned", "true"));
        let bytes = (entity.number("size") / 8) as u8;
        Type::Enum {
            name: format!("enum {}", entity.text("name")).trim_end().into(),
            number: if is_unsigned { Number::Unsigned(bytes) } else { Number::Signed(bytes) },
            values: self.elements(entity).map(value).collect(),
        }
    }
}

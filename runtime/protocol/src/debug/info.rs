//! Debug information: the names, types and scopes of a module's variables.
//!
//! It travels as JSON in `OpString`s, which every driver ignores. So a module that was built with
//! `-g` has the same instructions as one that was not.

use serde::{Deserialize, Serialize};

/// Starts each string that holds a piece of the JSON. A new format needs a new number.
const PREFIX: &str = "cacl.debug.1:";
/// Well within the 65,535 words of an instruction.
const PIECE_BYTES: usize = 200_000;

/// An index into [`DebugInfo::types`].
pub type TypeId = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    pub types: Vec<Type>,
    /// The first is the program's scope. Each other one comes after its parent.
    pub scopes: Vec<Scope>,
    pub functions: Vec<Function>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub parent: u32,
    pub variables: Vec<Variable>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    /// The SPIR-V id of its address.
    pub id: u32,
    pub ty: TypeId,
    pub line: u32,
    pub is_argument: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Function {
    /// Its SPIR-V id.
    pub id: u32,
    pub name: String,
    pub line: u32,
    /// The ids of the variables of all its scopes.
    pub variables: Vec<u32>,
    /// The scope at each line and column that has code, sorted.
    pub places: Vec<((u32, u32), u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// `void`, an image, a sampler, an event, or a struct that is only declared.
    Opaque(String),
    Number(Number),
    Enum {
        name: String,
        number: Number,
        values: Vec<(String, i64)>,
    },
    /// A vector of three takes the room of four.
    Vector(TypeId, u64),
    Array(TypeId, u64),
    /// The address space is empty for private and generic memory.
    Pointer {
        target: TypeId,
        space: String,
    },
    Reference(TypeId),
    /// A struct, a union or a class.
    Struct {
        name: String,
        bytes: u64,
        members: Vec<Member>,
    },
    Typedef(String, TypeId),
    /// With `const` or the like.
    Qualified(String, TypeId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Empty for a base class, and for an anonymous struct or union.
    pub name: String,
    pub ty: TypeId,
    pub offset: u64,
}

/// One of OpenCL C's scalar types, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    Bool,
    Signed(u8),
    Unsigned(u8),
    Float(u8),
}

const NUMBERS: [(&str, Number); 12] = [
    ("bool", Number::Bool),
    ("char", Number::Signed(1)),
    ("short", Number::Signed(2)),
    ("int", Number::Signed(4)),
    ("long", Number::Signed(8)),
    ("uchar", Number::Unsigned(1)),
    ("ushort", Number::Unsigned(2)),
    ("uint", Number::Unsigned(4)),
    ("ulong", Number::Unsigned(8)),
    ("half", Number::Float(2)),
    ("float", Number::Float(4)),
    ("double", Number::Float(8)),
];

impl Type {
    /// To clang, an `image2d_t` is a pointer to a `struct opencl_image2d_ro_t`. Gives the former for
    /// the latter's name, and likewise for a sampler or an event.
    pub fn handle(name_of_struct: &str) -> Option<Type> {
        let name = name_of_struct.strip_prefix("opencl_").filter(|it| it.ends_with("_t"))?;
        let without = |name: String, access: &&str| name.replace(access, "_");
        Some(Type::Opaque(["_ro_", "_wo_", "_rw_"].iter().fold(name.into(), without)))
    }
}

impl Number {
    pub fn named(name: &str) -> Option<Number> {
        match name {
            "size_t" | "uintptr_t" => Some(Number::Unsigned(8)),
            "ptrdiff_t" | "intptr_t" => Some(Number::Signed(8)),
            _ => NUMBERS.iter().find(|row| row.0 == name).map(|row| row.1),
        }
    }

    /// `None` for a size that OpenCL C does not have.
    pub fn name(self) -> Option<&'static str> {
        NUMBERS.iter().find(|row| row.1 == self).map(|row| row.0)
    }

    pub fn bytes(self) -> u8 {
        match self {
            Number::Bool => 1,
            Number::Signed(bytes) | Number::Unsigned(bytes) | Number::Float(bytes) => bytes,
        }
    }
}

impl DebugInfo {
    /// The texts of its `OpString`s, in order.
    pub fn to_strings(&self) -> Vec<String> {
        let json = serde_json::to_string(self).expect("plain data has a JSON form");
        let (mut rest, mut strings) = (&json[..], Vec::new());
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            strings.push(format!("{PREFIX}{piece}"));
        }
        strings
    }

    /// Reads it from all of a module's strings, in order. `None` if it is absent or damaged.
    pub fn from_strings<'a>(strings: impl Iterator<Item = &'a str>) -> Option<DebugInfo> {
        let json: String = strings.filter_map(|text| text.strip_prefix(PREFIX)).collect();
        serde_json::from_str(&json).ok()
    }

    /// A scope and those around it, innermost first, with their numbers.
    pub fn scopes_around(&self, scope: u32) -> impl Iterator<Item = (u32, &Scope)> {
        let numbered = |number: u32| Some((number, self.scopes.get(number as usize)?));
        std::iter::successors(numbered(scope), move |&(number, inner)| {
            numbered(inner.parent).filter(|_| inner.parent < number)
        })
    }
}

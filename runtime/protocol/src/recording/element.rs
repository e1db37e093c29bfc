//! The type that a pointer argument points to, as the numbers that it holds.

use serde::{Deserialize, Serialize};

/// Bytes that lie in no field are padding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub size: usize,
    pub fields: Vec<Field>,
}

/// Consecutive numbers of one type: a scalar, or the components of a vector or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub offset: usize,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// Each scalar's name in OpenCL C and its size, in the enum's order.
const SCALARS: [(Scalar, &str, usize); 11] = [
    (Scalar::Char, "char", 1),
    (Scalar::Uchar, "uchar", 1),
    (Scalar::Short, "short", 2),
    (Scalar::Ushort, "ushort", 2),
    (Scalar::Int, "int", 4),
    (Scalar::Uint, "uint", 4),
    (Scalar::Long, "long", 8),
    (Scalar::Ulong, "ulong", 8),
    (Scalar::Half, "half", 2),
    (Scalar::Float, "float", 4),
    (Scalar::Double, "double", 8),
];

impl Scalar {
    pub fn named(name: &str) -> Option<Scalar> {
        SCALARS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn size(self) -> usize {
        SCALARS[self as usize].2
    }
}

impl Element {
    /// A scalar if `count` is 1. A vector of three has the size of four.
    pub fn vector(scalar: Scalar, count: usize) -> Element {
        let size = scalar.size() * count.next_power_of_two();
        Element { size, fields: vec![Field { offset: 0, scalar, count }] }
    }
}

//! Matches a function's name with a row's.

use super::demangle::{Number, Parameter, Scalar};
use super::table::Row;
use crate::llvm::{Function, Type, Types};
use spirv::{FPRoundingMode, GroupOperation};

/// What follows the row's name in one such as `convert_int4_sat_rte`.
#[derive(Clone, Copy, Default)]
pub struct Suffixes {
    pub length: Option<u32>,
    pub saturates: bool,
    pub rounding: Option<FPRoundingMode>,
    pub operation: Option<GroupOperation>,
}

const LENGTHS: [(&str, u32); 5] = [("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];
const ROUNDINGS: [(&str, FPRoundingMode); 4] = [
    ("_rte", FPRoundingMode::RTE),
    ("_rtz", FPRoundingMode::RTZ),
    ("_rtp", FPRoundingMode::RTP),
    ("_rtn", FPRoundingMode::RTN),
];

const OPERATIONS: [(&str, GroupOperation); 3] = [
    ("reduce", GroupOperation::Reduce),
    ("scan_inclusive", GroupOperation::InclusiveScan),
    ("scan_exclusive", GroupOperation::ExclusiveScan),
];

impl Row {
    /// The name's suffixes, if it is one of the row's names. See [`Row::names`].
    pub fn read_name(&self, name: &str) -> Option<Suffixes> {
        self.names.split(' ').find_map(|pattern| read(pattern, name))
    }
}

fn read(pattern: &str, name: &str) -> Option<Suffixes> {
    let mut parts = pattern.split(['{', '}']).filter(|part| !part.is_empty());
    let mut rest = name.strip_prefix(parts.next()?)?;
    let mut suffixes = Suffixes::default();
    for part in parts {
        match part {
            "n" => suffixes.length = Some(take(&mut rest, &LENGTHS)?),
            "n?" => suffixes.length = take(&mut rest, &LENGTHS).or(Some(1)),
            "sat" => suffixes.saturates = take(&mut rest, &[("_sat", ())]).is_some(),
            "rounding" => suffixes.rounding = take(&mut rest, &ROUNDINGS),
            "explicit" => rest = rest.strip_prefix("_explicit").unwrap_or(rest),
            "scan" => suffixes.operation = Some(take(&mut rest, &OPERATIONS)?),
            text => rest = rest.strip_prefix(text)?,
        }
    }
    rest.is_empty().then_some(suffixes)
}

fn take<V: Copy>(rest: &mut &str, choices: &[(&str, V)]) -> Option<V> {
    let &(text, value) = choices.iter().find(|(text, _)| rest.starts_with(text))?;
    *rest = &rest[text.len()..];
    Some(value)
}

/// The functions of C's `math.h` that OpenCL C also has, and that write no memory.
const C_LIBRARY: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 \
    exp2 expm1 fdim fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow \
    remainder scalbn sin sinh tan tanh tgamma";

/// Where LLVM has no intrinsic for it, `__builtin_tanf` is a call of C's `tanf`. This gives the
/// name and the parameters of OpenCL C's function. clang marks such a declaration `const`, which
/// tells it from a program's own `float tanf(float)`.
pub fn from_c_library(
    function: &Function,
    types: &Types,
) -> Option<(&'static str, Vec<Parameter>)> {
    let is_named = |name: &&str| matches!(function.name.strip_prefix(name), Some("" | "f"));
    let name = C_LIBRARY.split(' ').find(is_named).filter(|_| function.attributes.is_const)?;
    let name = if name == "scalbn" { "ldexp" } else { name };
    let parameters = function.parameters.iter().map(|parameter| {
        let component = match types[parameter.ty] {
            Type::Float(32) => Scalar::Float,
            Type::Float(64) => Scalar::Double,
            Type::Int(32) => Scalar::Int,
            _ => return None,
        };
        Some(Parameter::Number(Number { component, length: 1 }))
    });
    Some((name, parameters.collect::<Option<_>>()?))
}

//! The built-in functions that clang's own SPIR-V back end leaves as imports, by mangled name.

use crate::ir::{ImageQuery, Semantics, Space};
use spirv::Op;

#[derive(Clone, Copy)]
pub enum Import {
    Atomic {
        op: Op,
        is_c11: bool,
    },
    Fence(Semantics),
    SubGroupBarrier,
    GetFence,
    ToSpace(Space),
    ImageQuery(ImageQuery),
    /// Converts a half, or a signed integer that a double holds exactly, to a double.
    ToDouble,
}

impl Import {
    pub fn named(symbol: &str) -> Option<Import> {
        let (name, params) = split_mangled(symbol).unwrap_or((symbol, ""));
        let fence = |acquires, releases| {
            Import::Fence(Semantics { acquires, releases, ..Semantics::default() })
        };
        Some(match name {
            "mem_fence" => fence(true, true),
            "read_mem_fence" => fence(true, false),
            "write_mem_fence" => fence(false, true),
            "sub_group_barrier" => Import::SubGroupBarrier,
            "get_fence" => Import::GetFence,
            "__to_global" => Import::ToSpace(Space::Global),
            "__to_local" => Import::ToSpace(Space::Local),
            "__to_private" => Import::ToSpace(Space::Private),
            "get_image_channel_order" => Import::ImageQuery(ImageQuery::ChannelOrder),
            "get_image_channel_data_type" => Import::ImageQuery(ImageQuery::ChannelType),
            _ if name.starts_with("convert_double") => {
                let is_exact = params.ends_with(['c', 's']) || params.ends_with("Dh");
                return is_exact.then_some(Import::ToDouble);
            }
            _ => return atomic(name, params),
        })
    }
}

/// Splits a mangled symbol into name and parameter codes: `_Z3absi` gives `abs` and `i`.
fn split_mangled(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

fn atomic(name: &str, params: &str) -> Option<Import> {
    let name = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
    // The value's type is the last parameter before any memory order. `j` and `m` are the codes of
    // `uint` and `ulong`.
    let is_signed = !params.split("12memory_order").next()?.ends_with(['j', 'm']);
    let op = match (name.trim_start_matches("fetch_").trim_end_matches("_explicit"), is_signed) {
        ("inc", _) => Op::AtomicIIncrement,
        ("dec", _) => Op::AtomicIDecrement,
        ("xchg", _) => Op::AtomicExchange,
        ("min", true) => Op::AtomicSMin,
        ("min", false) => Op::AtomicUMin,
        ("max", true) => Op::AtomicSMax,
        ("max", false) => Op::AtomicUMax,
        _ => return None,
    };
    Some(Import::Atomic { op, is_c11: name.starts_with("fetch_") })
}

//! The names of LLVM's operators, comparisons, casts and memory orders.

use crate::llvm::{Cast, MemoryOrder, Update};
use spirv::Op;

/// Whether the word starts a constant expression.
pub fn is_constant_operator(word: &str) -> bool {
    binary_named(word).is_some()
        || cast_named(word).is_some()
        || matches!(word, "getelementptr" | "icmp" | "fcmp" | "select" | "fneg")
        || matches!(word, "extractelement" | "insertelement" | "shufflevector")
}

pub fn binary_named(word: &str) -> Option<Op> {
    Some(match word {
        "add" => Op::IAdd,
        "sub" => Op::ISub,
        "mul" => Op::IMul,
        "udiv" => Op::UDiv,
        "sdiv" => Op::SDiv,
        "urem" => Op::UMod,
        "srem" => Op::SRem,
        "shl" => Op::ShiftLeftLogical,
        "lshr" => Op::ShiftRightLogical,
        "ashr" => Op::ShiftRightArithmetic,
        "and" => Op::BitwiseAnd,
        "or" => Op::BitwiseOr,
        "xor" => Op::BitwiseXor,
        "fadd" => Op::FAdd,
        "fsub" => Op::FSub,
        "fmul" => Op::FMul,
        "fdiv" => Op::FDiv,
        "frem" => Op::FRem,
        _ => return None,
    })
}

pub fn integer_comparison(word: &str) -> Option<Op> {
    Some(match word {
        "eq" => Op::IEqual,
        "ne" => Op::INotEqual,
        "ugt" => Op::UGreaterThan,
        "uge" => Op::UGreaterThanEqual,
        "ult" => Op::ULessThan,
        "ule" => Op::ULessThanEqual,
        "sgt" => Op::SGreaterThan,
        "sge" => Op::SGreaterThanEqual,
        "slt" => Op::SLessThan,
        "sle" => Op::SLessThanEqual,
        _ => return None,
    })
}

pub fn float_comparison(word: &str) -> Option<Op> {
    Some(match word {
        "oeq" => Op::FOrdEqual,
        "one" => Op::FOrdNotEqual,
        "ogt" => Op::FOrdGreaterThan,
        "oge" => Op::FOrdGreaterThanEqual,
        "olt" => Op::FOrdLessThan,
        "ole" => Op::FOrdLessThanEqual,
        "ord" => Op::Ordered,
        "ueq" => Op::FUnordEqual,
        "une" => Op::FUnordNotEqual,
        "ugt" => Op::FUnordGreaterThan,
        "uge" => Op::FUnordGreaterThanEqual,
        "ult" => Op::FUnordLessThan,
        "ule" => Op::FUnordLessThanEqual,
        "uno" => Op::Unordered,
        _ => return None,
    })
}

pub fn cast_named(word: &str) -> Option<Cast> {
    Some(match word {
        "trunc" | "zext" => Cast::Resize { is_signed: false },
        "sext" => Cast::Resize { is_signed: true },
        "fptrunc" | "fpext" => Cast::ResizeFloat,
        "fptoui" => Cast::FloatToInt { is_signed: false },
        "fptosi" => Cast::FloatToInt { is_signed: true },
        "uitofp" => Cast::IntToFloat { is_signed: false },
        "sitofp" => Cast::IntToFloat { is_signed: true },
        "ptrtoint" | "ptrtoaddr" => Cast::PointerToInt,
        "inttoptr" => Cast::IntToPointer,
        "bitcast" => Cast::Bits,
        "addrspacecast" => Cast::Space,
        _ => return None,
    })
}

pub fn update_named(word: &str) -> Option<Update> {
    Some(match word {
        "xchg" => Update::Native(Op::AtomicExchange),
        "add" => Update::Native(Op::AtomicIAdd),
        "sub" => Update::Native(Op::AtomicISub),
        "and" => Update::Native(Op::AtomicAnd),
        "or" => Update::Native(Op::AtomicOr),
        "xor" => Update::Native(Op::AtomicXor),
        "min" => Update::Native(Op::AtomicSMin),
        "max" => Update::Native(Op::AtomicSMax),
        "umin" => Update::Native(Op::AtomicUMin),
        "umax" => Update::Native(Op::AtomicUMax),
        "nand" => Update::Nand,
        "fadd" => Update::FloatAdd,
        "fsub" => Update::FloatSubtract,
        "fmin" => Update::FloatMin,
        "fmax" => Update::FloatMax,
        _ => return None,
    })
}

pub fn order_named(word: &str) -> Option<MemoryOrder> {
    Some(match word {
        "unordered" | "monotonic" => MemoryOrder::Relaxed,
        "acquire" => MemoryOrder::Acquire,
        "release" => MemoryOrder::Release,
        "acq_rel" => MemoryOrder::AcquireRelease,
        "seq_cst" => MemoryOrder::SequentiallyConsistent,
        _ => return None,
    })
}

//! LLVM's intrinsic functions, which clang's `__builtin_` functions mostly become.

mod bits;
mod floats;
mod overflow;

use super::{Result, Translator, fault};
use crate::llvm::{Argument, Operand, TypeId};
use crate::writer::{Ty, Type, Value};
use spirv::{Op, OpenclStd100Op as Std};

type Emit = fn(&mut Translator, Ty, &[Value]) -> Value;

impl Translator<'_> {
    /// `name` lacks its `llvm.`, and may end in the types that it is overloaded for.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        result: TypeId,
        arguments: &[Argument],
    ) -> Result<Value> {
        let name = without_types(name);
        let operands: Vec<&Operand> = arguments.iter().map(|argument| &argument.value).collect();
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return self.reduce(operation, &operands);
        }
        match (name, &operands[..]) {
            ("memcpy" | "memcpy.inline", _) => self.memcpy(arguments),
            ("memmove", _) => self.memmove(arguments),
            ("memset" | "memset.inline", _) => self.memset(arguments),
            ("assume", [condition]) if self.keeps_assumptions => {
                let condition = self.operand(condition)?;
                self.out.require_for(Op::AssumeTrueKHR);
                Ok(self.out.effect(Op::AssumeTrueKHR, &[condition.id]))
            }
            _ if is_hint(name) => Ok(Value::NONE),
            (_, [first, ..]) if returns_first_argument(name) => self.operand(first),
            (_, [left, right]) if name.ends_with(".with.overflow") => {
                self.with_overflow(name, result, left, right)
            }
            ("frexp" | "modf" | "sincos", [x]) => self.with_two_results(name, result, x),
            ("is.constant", _) => self.ty(result).map(|ty| self.out.null(ty)),
            // The size is unknown: zero if the caller asks for a lower bound, or else all ones.
            ("objectsize", [_, wants_minimum, ..]) => {
                let size = if wants_minimum.as_integer() == Some(1) { 0 } else { u64::MAX };
                self.ty(result).map(|ty| self.out.constant(ty, size))
            }
            ("ptrmask", [pointer, mask]) => {
                self.lanewise(result, &[pointer, mask], |this, _, x| {
                    let address = this.address_as_integer(x[0])?;
                    let masked = this.out.binary(Op::BitwiseAnd, address, x[1]);
                    this.integer_as_address(masked, x[0].ty)
                })
            }
            ("trap" | "ubsantrap", _) => Ok(self.trap()),
            _ => self.lanewise_intrinsic(name, result, &operands),
        }
    }

    fn lanewise_intrinsic(
        &mut self,
        name: &str,
        result: TypeId,
        operands: &[&Operand],
    ) -> Result<Value> {
        let bits = operands.first().and_then(|first| self.module.types.integer_bits(first.ty));
        if let Some(bits) = bits.filter(|bits| !matches!(bits, 8 | 16 | 32 | 64)) {
            return fault(format!("`llvm.{name}` is not supported on integers of {bits} bits"));
        }
        if let Some((function, arity)) = library_function(name) {
            let operands = &operands[..arity.min(operands.len())];
            return self.lanewise(result, operands, |this, ty, x| {
                Ok(this.library_with_splats(function, ty, x))
            });
        }
        let emit: Emit = match name {
            "bswap" => |this, _, x| this.reverse(x[0], 8),
            "bitreverse" => |this, _, x| this.reverse(x[0], 1),
            "fshl" => |this, _, x| this.funnel_shift(true, [x[0], x[1]], x[2]),
            "fshr" => |this, _, x| this.funnel_shift(false, [x[0], x[1]], x[2]),
            "minimum" => |this, _, x| this.extreme_or_nan(Std::fmin, x[0], x[1]),
            "maximum" => |this, _, x| this.extreme_or_nan(Std::fmax, x[0], x[1]),
            "is.fpclass" => |this, ty, x| this.is_in_classes(ty, x[0], x[1]),
            "lround" | "llround" => |this, ty, x| this.round_to_integer(Std::round, ty, x[0]),
            "lrint" | "llrint" => |this, ty, x| this.round_to_integer(Std::rint, ty, x[0]),
            _ => return fault(format!("`llvm.{name}` is not supported")),
        };
        self.lanewise(result, operands, |this, ty, x| Ok(emit(this, ty, x)))
    }

    /// Combines a vector's components from first to last, after a start value if there is one.
    fn reduce(&mut self, operation: &str, operands: &[&Operand]) -> Result<Value> {
        let mut values = Vec::new();
        for operand in operands {
            let value = self.operand(operand)?;
            values.extend(self.components(value, operand.ty));
        }
        let bits = operands.first().and_then(|first| self.module.types.integer_bits(first.ty));
        let Some((&first, rest)) = values.split_first() else {
            return fault("a reduction has no operand");
        };
        rest.iter().try_fold(first, |sofar, &next| {
            Ok(match (operation, crate::llvm::binary_named(operation), bits) {
                (_, Some(op), Some(bits)) => self.integer_binary(op, bits, sofar, next)?,
                (_, Some(op), None) => self.out.binary(op, sofar, next),
                ("fminimum", ..) => self.extreme_or_nan(Std::fmin, sofar, next),
                ("fmaximum", ..) => self.extreme_or_nan(Std::fmax, sofar, next),
                _ => match library_function(operation) {
                    Some((function, _)) => self.out.library(function, sofar.ty, &[sofar, next]),
                    None => return fault(format!("the reduction `{operation}` is not supported")),
                },
            })
        })
    }

    /// SPIR-V has no trap. In our engine, `OpUnreachable` ends the work-item. The branch to it
    /// keeps the following code reachable, as the order of the blocks assumes.
    fn trap(&mut self) -> Value {
        let [end, after] = [(); 2].map(|()| self.out.new_id());
        let truth = self.out.ty(Type::Bool);
        let always = self.out.constant(truth, 1);
        self.out.hidden_branch(always, end, after);
        self.out.begin_block(end);
        self.out.effect(Op::Unreachable, &[]);
        self.out.begin_block(after);
        Value::NONE
    }
}

/// `memcpy.p0.p0.i64` is `memcpy`.
fn without_types(name: &str) -> &str {
    let is_type =
        |part: &str| matches!(part.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..]);
    let types = name.match_indices('.').find(|(dot, _)| is_type(&name[dot + 1..]));
    types.map_or(name, |(dot, _)| &name[..dot])
}

/// Whether it only informs an optimiser or a debugger.
fn is_hint(name: &str) -> bool {
    let family = name.split('.').next().unwrap_or(name);
    matches!(family, "assume" | "dbg" | "debugtrap" | "donothing" | "lifetime" | "invariant")
        || matches!(name, "prefetch" | "sideeffect" | "var.annotation" | "fake.use")
        || name == "experimental.noalias.scope.decl"
}

fn returns_first_argument(name: &str) -> bool {
    matches!(name, "expect" | "expect.with.probability" | "annotation" | "ptr.annotation")
        || matches!(name, "arithmetic.fence" | "canonicalize")
        || matches!(name, "launder.invariant.group" | "strip.invariant.group")
}

/// The instruction of `OpenCL.std` that does the same, and how many of the arguments it takes.
fn library_function(name: &str) -> Option<(Std, usize)> {
    Some(match name {
        // This is what `a * b + c` becomes where contraction is allowed.
        "fmuladd" => (Std::mad, 3),
        "fma" => (Std::fma, 3),
        "sqrt" => (Std::sqrt, 1),
        "fabs" => (Std::fabs, 1),
        "copysign" => (Std::copysign, 2),
        "minnum" | "minimumnum" | "fmin" => (Std::fmin, 2),
        "maxnum" | "maximumnum" | "fmax" => (Std::fmax, 2),
        "floor" => (Std::floor, 1),
        "ceil" => (Std::ceil, 1),
        "trunc" => (Std::trunc, 1),
        "round" => (Std::round, 1),
        "rint" | "nearbyint" | "roundeven" => (Std::rint, 1),
        "sin" => (Std::sin, 1),
        "cos" => (Std::cos, 1),
        "tan" => (Std::tan, 1),
        "asin" => (Std::asin, 1),
        "acos" => (Std::acos, 1),
        "atan" => (Std::atan, 1),
        "atan2" => (Std::atan2, 2),
        "sinh" => (Std::sinh, 1),
        "cosh" => (Std::cosh, 1),
        "tanh" => (Std::tanh, 1),
        "exp" => (Std::exp, 1),
        "exp2" => (Std::exp2, 1),
        "exp10" => (Std::exp10, 1),
        "log" => (Std::log, 1),
        "log2" => (Std::log2, 1),
        "log10" => (Std::log10, 1),
        "pow" => (Std::pow, 2),
        "powi" => (Std::pown, 2),
        "ldexp" => (Std::ldexp, 2),
        "abs" => (Std::s_abs, 1),
        "smin" => (Std::s_min, 2),
        "smax" => (Std::s_max, 2),
        "umin" => (Std::u_min, 2),
        "umax" => (Std::u_max, 2),
        "sadd.sat" => (Std::s_add_sat, 2),
        "uadd.sat" => (Std::u_add_sat, 2),
        "ssub.sat" => (Std::s_sub_sat, 2),
        "usub.sat" => (Std::u_sub_sat, 2),
        "ctpop" => (Std::popcount, 1),
        "ctlz" => (Std::clz, 1),
        "cttz" => (Std::ctz, 1),
        _ => return None,
    })
}

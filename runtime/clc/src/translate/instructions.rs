//! Sends each operation to the file that knows it, and does plain arithmetic itself.

use super::refusal::beyond_opencl;
use super::{Consumer, Result, Translator, fault};
use crate::llvm::{FastMath, Operand, Operation, Type, TypeId};
use crate::writer::Value;
use spirv::{Decoration, Op};

impl Translator<'_> {
    /// Any instruction but a phi or a terminator, or a constant expression.
    pub(super) fn operation(&mut self, operation: &Operation) -> Result<Value> {
        use Operation::*;
        match operation {
            Alloca { name, ty, count, align } => self.alloca(name, *ty, count.as_ref(), *align),
            Load { ty, pointer, access } => self.load(*ty, pointer, *access),
            Store { value, pointer, access } => self.store(value, pointer, *access),
            ElementPointer { ty, base, indices, is_in_bounds } => {
                self.element_pointer(*ty, base, indices, *is_in_bounds)
            }
            AtomicUpdate { update, pointer, value, ordering } => {
                self.atomic_update(*update, pointer, value, *ordering)
            }
            CompareExchange { result, pointer, expected, desired, ordering, failure } => {
                self.cmpxchg(*result, [pointer, expected, desired], *ordering, *failure)
            }
            Fence(ordering) => Ok(self.fence(*ordering)),

            Binary { op, left, right, fast_math, must_not_wrap } => {
                self.binary(*op, [left, right], *fast_math, *must_not_wrap)
            }
            Negate(value) => self.lanewise(value.ty, &[value], |this, ty, x| {
                Ok(this.out.op(Op::FNegate, ty, &[x[0].id]))
            }),
            Compare { op, result, left, right } => self.compare(*op, *result, left, right),
            Cast { cast, value, to } => self.cast(*cast, value, *to),
            Select { condition, if_true, if_false } => self.select(condition, if_true, if_false),
            Freeze(value) => self.operand(value),

            ExtractElement { vector, index } => self.extract_element(vector, index),
            InsertElement { vector, element, index } => self.insert_element(vector, element, index),
            Shuffle { result, first, second, mask } => self.shuffle(*result, first, second, mask),
            ExtractValue { aggregate, path } => self.extract_value(aggregate, path),
            InsertValue { aggregate, member, path } => self.insert_value(aggregate, member, path),

            Call { result, callee, arguments } => self.call(*result, callee, arguments),
            InlineAssembly => beyond_opencl("inline assembly"),
            Unreadable(why) => fault(why),
            Phi { .. } | Jump(_) | Branch { .. } | Switch { .. } | Return(_) | Unreachable => {
                fault("a phi or a terminator is in the wrong place")
            }
        }
    }

    fn binary(
        &mut self,
        op: Op,
        [left, right]: [&Operand; 2],
        fast_math: FastMath,
        must_not_wrap: bool,
    ) -> Result<Value> {
        let bits = self.module.types.integer_bits(left.ty);
        let marks_overflow = must_not_wrap && self.consumer == Consumer::Cacl;
        self.lanewise(left.ty, &[left, right], |this, _, x| match bits {
            // The runtime needs the decoration to find a signed overflow.
            Some(8 | 16 | 32 | 64) if marks_overflow => {
                let result = this.out.binary(op, x[0], x[1]);
                this.out.require_extension("SPV_KHR_no_integer_wrap_decoration");
                this.out.decorate(result.id, Decoration::NoSignedWrap, &[]);
                Ok(result)
            }
            Some(bits) => this.integer_binary(op, bits, x[0], x[1]),
            None => Ok(this.float_binary(op, x[0], x[1], fast_math)),
        })
    }

    fn float_binary(&mut self, op: Op, left: Value, right: Value, fast_math: FastMath) -> Value {
        let result = self.out.binary(op, left, right);
        if !fast_math.mode.is_empty() {
            self.out.decorate(result.id, Decoration::FPFastMathMode, &[fast_math.mode.bits()]);
        }
        // Where it may, clang fuses `a * b + c` itself. If it didn't, no driver may either.
        let products = &mut self.frame.strict_products;
        match op {
            _ if fast_math.may_contract => {}
            Op::FMul => drop(products.insert(result.id)),
            Op::FAdd | Op::FSub => {
                self.forbids_contraction |=
                    products.contains(&left.id) || products.contains(&right.id);
            }
            _ => {}
        }
        result
    }

    fn compare(
        &mut self,
        op: Op,
        result: TypeId,
        left: &Operand,
        right: &Operand,
    ) -> Result<Value> {
        let types = &self.module.types;
        self.lanewise(result, &[left, right], |this, _, x| match types[types.component(left.ty)] {
            Type::Int(bits) => this.integer_compare(op, bits, x[0], x[1]),
            Type::Float(_) => Ok(this.out.test(op, x)),
            _ => {
                let addresses = [this.address_as_integer(x[0])?, this.address_as_integer(x[1])?];
                Ok(this.out.test(op, &addresses))
            }
        })
    }

    fn select(
        &mut self,
        condition: &Operand,
        if_true: &Operand,
        if_false: &Operand,
    ) -> Result<Value> {
        self.lanewise(if_true.ty, &[condition, if_true, if_false], |this, ty, x| {
            let (if_true, if_false) = (this.coerce(x[1], ty)?, this.coerce(x[2], ty)?);
            Ok(this.out.select(x[0], if_true, if_false))
        })
    }
}

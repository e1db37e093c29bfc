//! Integer arithmetic at any width.
//!
//! clang makes integers of odd widths for `_BitInt`, for bit fields, and for overflow checks on
//! operands of mixed types. Each lives in a *container*, the next width that SPIR-V has, and its
//! spare top bits are kept at zero. The container for more than 64 bits is in `wide.rs`.

use super::types::container_bits;
use super::{Result, Translator};
use crate::writer::{Ty, Type, Value};
use spirv::Op;

impl Translator<'_> {
    /// A constant of any container type. It also serves for floats and vectors.
    pub(super) fn integer_constant(&mut self, ty: Ty, value: u128) -> Value {
        if self.out.bits(ty) <= 64 {
            return self.out.constant(ty, value as u64);
        }
        let halves = [value as u64, (value >> 64) as u64].map(|half| self.out.long(half));
        self.out.composite(ty, &halves)
    }

    pub(super) fn integer_binary(
        &mut self,
        op: Op,
        bits: u32,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        if bits == 1 {
            return self.bool_binary(op, left, right);
        }
        let (left, right) = match op {
            Op::SDiv | Op::SRem => (self.extend_sign(left, bits)?, self.extend_sign(right, bits)?),
            Op::ShiftRightArithmetic => (self.extend_sign(left, bits)?, right),
            _ => (left, right),
        };
        let result = self.container_binary(op, left, right)?;
        self.clear_spare_bits(result, bits)
    }

    fn bool_binary(&mut self, op: Op, left: Value, right: Value) -> Result<Value> {
        let logical = match op {
            Op::BitwiseAnd => Op::LogicalAnd,
            Op::BitwiseOr => Op::LogicalOr,
            Op::BitwiseXor => Op::LogicalNotEqual,
            _ => {
                let (left, right) =
                    (self.resize(left, 1, 8, false)?, self.resize(right, 1, 8, false)?);
                let result = self.out.binary(op, left, right);
                return self.resize(result, 8, 1, false);
            }
        };
        Ok(self.out.binary(logical, left, right))
    }

    pub(super) fn integer_compare(
        &mut self,
        op: Op,
        bits: u32,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        use Op::*;
        let is_signed = matches!(op, SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual);
        let left = self.resize(left, bits, container_bits(bits), is_signed)?;
        let right = self.resize(right, bits, container_bits(bits), is_signed)?;
        Ok(self.container_compare(op, left, right))
    }

    /// Truncates or extends an integer from one width to another.
    pub(super) fn resize(
        &mut self,
        value: Value,
        from: u32,
        to: u32,
        is_signed: bool,
    ) -> Result<Value> {
        if from == to {
            return Ok(value);
        }
        let (from_narrow, to_narrow) = (container_bits(from).min(64), container_bits(to).min(64));
        let value =
            if is_signed && 1 < from && from < to { self.extend_sign(value, from)? } else { value };
        let resized = if from > 64 && to > 64 {
            value
        } else {
            let low = if from > 64 { self.out.extract(value, 0) } else { value };
            if to == 1 {
                let lowest_bit = self.out.binary_with(Op::BitwiseAnd, low, 1);
                return Ok(self.out.test_with(Op::INotEqual, lowest_bit, 0));
            }
            let ty = self.out.with_components(low.ty, Type::Int(to_narrow));
            let low = match (from, is_signed && from_narrow < to_narrow) {
                (1, _) => self.out.bool_to_number(low, ty, if is_signed { u64::MAX } else { 1 }),
                (_, true) => self.out.convert(Op::SConvert, ty, low),
                (_, false) => self.out.convert(Op::UConvert, ty, low),
            };
            if to > 64 { self.widen(low, is_signed) } else { low }
        };
        if is_signed || to < from { self.clear_spare_bits(resized, to) } else { Ok(resized) }
    }

    /// Fills the container's spare bits with the sign.
    pub(super) fn extend_sign(&mut self, value: Value, bits: u32) -> Result<Value> {
        let spare = container_bits(bits) - bits;
        if spare == 0 {
            return Ok(value);
        }
        let spare = self.integer_constant(value.ty, spare.into());
        let at_top = self.container_binary(Op::ShiftLeftLogical, value, spare)?;
        self.container_binary(Op::ShiftRightArithmetic, at_top, spare)
    }

    pub(super) fn clear_spare_bits(&mut self, value: Value, bits: u32) -> Result<Value> {
        if bits == container_bits(bits) {
            return Ok(value);
        }
        let mask = self.integer_constant(value.ty, (1 << bits) - 1);
        self.container_binary(Op::BitwiseAnd, value, mask)
    }

    /// An operation on all the bits of two containers.
    pub(super) fn container_binary(&mut self, op: Op, left: Value, right: Value) -> Result<Value> {
        match self.out.bits(left.ty) {
            ..=64 => Ok(self.out.binary(op, left, right)),
            _ => self.wide_binary(op, left, right),
        }
    }

    pub(super) fn container_compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        match self.out.bits(left.ty) {
            ..=64 => self.out.test(op, &[left, right]),
            _ => self.wide_compare(op, left, right),
        }
    }

    pub(super) fn is_negative(&mut self, container: Value) -> Value {
        let zero = self.integer_constant(container.ty, 0);
        self.container_compare(Op::SLessThan, container, zero)
    }

    pub(super) fn negate_if(&mut self, condition: Value, container: Value) -> Result<Value> {
        let zero = self.integer_constant(container.ty, 0);
        let negated = self.container_binary(Op::ISub, zero, container)?;
        Ok(self.out.select(condition, negated, container))
    }
}

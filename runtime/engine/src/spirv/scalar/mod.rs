//! Typed scalars of any width, whose operators emit IR.
//!
//! Formulas read best without a `?` at each step, so a mismatch of types is noted in the `NumBuilder`,
//! and the translator asks for it after each instruction.

mod arithmetic;
mod bits;
mod convert;

pub use bits::regroup;
pub use convert::Rounding;

use super::Result;
use crate::ir::{Action, Builder, Function, Math, Op, Operands, Value, Width};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell, RefMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// 1 to 64 bits, held zero-extended.
    Int(u8),
    /// 16, 32 or 64 bits. A half is held as its bits.
    Float(u8),
}

pub const INT: Scalar = Scalar::Int(32);
pub const LONG: Scalar = Scalar::Int(64);
pub const HALF: Scalar = Scalar::Float(16);
pub const FLOAT: Scalar = Scalar::Float(32);
pub const DOUBLE: Scalar = Scalar::Float(64);

impl Scalar {
    pub fn bits(self) -> u8 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).next_power_of_two().into()
    }

    pub fn width(self) -> Width {
        if self.bits() > 32 { Width::W64 } else { Width::W32 }
    }

    /// The integer that fills this type's register.
    pub fn register(self) -> Scalar {
        if self.bits() > 32 { LONG } else { INT }
    }

    pub fn ones(self) -> u64 {
        match self {
            Scalar::Bool => Width::W32.ones(),
            _ => u64::MAX >> (64 - self.bits()),
        }
    }

    pub fn top_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_))
    }
}

/// Builds a function from typed scalars.
#[derive(Default)]
pub struct NumBuilder {
    builder: RefCell<Builder>,
    has_mismatch: Cell<bool>,
}

/// An IR value, with the type that SPIR-V gives it.
#[derive(Clone, Copy)]
pub struct Num<'c> {
    pub nums: &'c NumBuilder,
    pub value: Value,
    pub ty: Scalar,
    /// Whether operators read the value as signed; their results inherit this. SPIR-V's types do
    /// not say.
    pub is_signed: bool,
}

pub type Nums<'c> = SmallVec<[Num<'c>; 4]>;

impl NumBuilder {
    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn take(&self) -> Function {
        self.builder.take().function
    }

    pub fn require(&self, types_match: bool) {
        self.has_mismatch.set(self.has_mismatch.get() | !types_match);
    }

    pub fn check(&self) -> Result<()> {
        if self.has_mismatch.get() {
            refuse!("the types of its operands and result don't fit");
        }
        Ok(())
    }

    fn wrap(&self, value: Value, ty: Scalar) -> Num<'_> {
        self.require(self.builder().function[value].width == ty.width());
        Num { nums: self, value, ty, is_signed: false }
    }

    pub fn emit(&self, action: Action, args: &[Num], ty: Scalar) -> Num<'_> {
        let value = self.builder().emit(action, &values(args), ty.width());
        self.wrap(value, ty)
    }

    /// As `emit`, for an action whose operands have names.
    pub fn emit_with(&self, action: Action, operands: impl Operands, ty: Scalar) -> Num<'_> {
        let value = self.builder().emit(action, &operands.args(), ty.width());
        self.wrap(value, ty)
    }

    pub fn effect_with(&self, action: Action, operands: impl Operands) {
        self.builder().effect(action, &operands.args());
    }

    /// Emits an instruction that has no result.
    pub fn effect(&self, action: Action, args: &[Num]) {
        self.builder().effect(action, &values(args));
    }

    pub fn constant(&self, bits: u64, ty: Scalar) -> Num<'_> {
        self.emit(Action::Const(bits & ty.ones()), &[], ty)
    }

    pub fn undefined(&self, ty: Scalar) -> Num<'_> {
        self.emit(Action::Undef, &[], ty)
    }

    fn require_widths(&self, args: &[Num], widths: &[Width]) {
        self.require(args.iter().map(|arg| arg.ty.width()).eq(widths.iter().copied()));
    }

    pub fn op(&self, op: Op, args: &[Num], ty: Scalar) -> Num<'_> {
        self.require_widths(args, op.inputs());
        let value = self.builder().op(op, &values(args));
        self.wrap(value, ty)
    }

    /// Calls a math function. Constant arguments are folded at once, because an array's length can
    /// depend on the result.
    pub fn math(&self, math: Math, args: &[Num], ty: Scalar) -> Num<'_> {
        self.require_widths(args, math.inputs());
        let args = values(args);
        let mut builder = self.builder();
        let value = match builder.function.constants(&args) {
            Some(inputs) => builder.constant(math.evaluate(inputs), math.output()),
            None => builder.math(math, &args),
        };
        drop(builder);
        self.wrap(value, ty)
    }
}

fn values(nums: &[Num]) -> SmallVec<[Value; 4]> {
    nums.iter().map(|num| num.value).collect()
}

impl<'c> Num<'c> {
    pub fn action(self) -> Action {
        self.nums.builder().function[self.value].action
    }

    pub fn as_constant(self) -> Option<u64> {
        self.nums.builder().function.as_constant(self.value)
    }

    pub fn expect(self, ty: Scalar) -> Self {
        self.nums.require(self.ty == ty);
        self
    }

    pub fn with_sign(self, is_signed: bool) -> Self {
        Num { is_signed, ..self }
    }

    pub fn signed(self) -> Self {
        self.with_sign(true)
    }

    pub fn unsigned(self) -> Self {
        self.with_sign(false)
    }

    /// The same register, read as another type.
    pub fn retype(self, ty: Scalar) -> Self {
        self.nums.wrap(self.value, ty).with_sign(self.is_signed)
    }

    /// A constant of the same type, with these bits.
    pub fn like(self, bits: u64) -> Self {
        self.nums.constant(bits, self.ty).with_sign(self.is_signed)
    }

    /// A constant of the same floating-point type.
    pub fn real(self, value: f64) -> Self {
        let double = self.nums.constant(value.to_bits(), DOUBLE);
        double.convert_float(self.ty, Rounding::RTE)
    }

    /// Adds a number of bytes to this address.
    pub fn offset(self, bytes: Num) -> Self {
        if self.as_constant().is_some() {
            return self.nums.op(Op::Add64, &[self, bytes], LONG);
        }
        let (pointer, bytes) = (self.expect(LONG).value, bytes.expect(LONG).value);
        let value = self.nums.builder().offset(pointer, bytes);
        self.nums.wrap(value, LONG)
    }
}

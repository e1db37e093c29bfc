//! `memcpy`, `memmove` and `memset`, which clang uses to copy and initialise structs and arrays.

use super::{Result, Translator, fault};
use crate::llvm::Argument;
use crate::writer::{Access, Type, Value};
use spirv::{Decoration, Op, StorageClass};

/// A longer `memset` is a loop. Constant memory is scarce on many devices.
const LONGEST_COPIED_FILL: u64 = 1024;

/// A block of constant memory in which every byte is the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fill {
    byte: u8,
    length: u64,
    align: u32,
}

/// The arguments that all three intrinsics have.
struct Region<'a> {
    target: Value,
    /// A pointer, or for `memset` a byte.
    source: &'a Argument,
    length: Value,
    access: Access,
}

impl Translator<'_> {
    fn region<'a>(&mut self, arguments: &'a [Argument]) -> Result<Region<'a>> {
        let [target, source, length, is_volatile] = arguments else {
            return fault("a memory intrinsic has the wrong number of arguments");
        };
        let has_source = self.module.types.integer_bits(source.value.ty).is_none();
        let align = if has_source { target.align.min(source.align) } else { target.align };
        Ok(Region {
            target: self.operand(&target.value)?,
            source,
            length: self.operand(&length.value)?,
            access: Access { align, is_volatile: is_volatile.value.as_integer() == Some(1) },
        })
    }

    pub(super) fn memcpy(&mut self, arguments: &[Argument]) -> Result<Value> {
        let region = self.region(arguments)?;
        if let Some(initialiser) = self.inlined_initialiser(&region.source.value) {
            let value = self.operand(initialiser)?;
            let target = self.pointer_to(value.ty, region.target)?;
            return Ok(self.out.store(target, value, region.access));
        }
        let source = self.operand(&region.source.value)?;
        self.copy(&region, source)
    }

    /// Both pointers are cast to bytes. The engine looks at their types before that cast, and so
    /// copies a struct member by member.
    fn copy(&mut self, region: &Region, source: Value) -> Result<Value> {
        if self.out.as_constant(region.length) == Some(0) {
            return Ok(Value::NONE);
        }
        let (target, source) =
            (self.pointer_to_bytes(region.target)?, self.pointer_to_bytes(source)?);
        let operands = [vec![target.id, source.id, region.length.id], region.access.operands()];
        Ok(self.out.effect(Op::CopyMemorySized, &operands.concat()))
    }

    /// Copies backwards if the target is above the source, in case they overlap.
    pub(super) fn memmove(&mut self, arguments: &[Argument]) -> Result<Value> {
        let Region { target, source, length, access } = self.region(arguments)?;
        let source = self.operand(&source.value)?;
        let (target, source) = (self.pointer_to_bytes(target)?, self.pointer_to_bytes(source)?);
        let addresses = [self.address_as_integer(target)?, self.address_as_integer(source)?];
        let is_backwards = self.out.test(Op::UGreaterThan, &addresses);
        let last = self.out.binary_with(Op::ISub, length, 1);
        let access = Access { align: None, ..access };
        self.count_up(length, |this, index| {
            let from_end = this.out.binary(Op::ISub, last, index);
            let offset = this.out.select(is_backwards, from_end, index);
            let [to, from] = [target, source].map(|pointer| this.step(pointer, offset));
            let byte = this.out.load(from, access);
            this.out.store(to, byte, access);
        });
        Ok(Value::NONE)
    }

    pub(super) fn memset(&mut self, arguments: &[Argument]) -> Result<Value> {
        let region = self.region(arguments)?;
        let byte = self.operand(&region.source.value)?;
        let align = region.access.align.unwrap_or(1);
        let (mut piece, mut count) = (byte, region.length);
        if let (Some(byte), Some(length)) =
            (self.out.as_constant(byte), self.out.as_constant(count))
        {
            let fill = Fill { byte: byte as u8, length, align };
            if (1..=LONGEST_COPIED_FILL).contains(&length) {
                let source = self.fill_pattern(fill);
                return self.copy(&region, source);
            }
            let (word, word_count) = self.pieces(fill);
            (piece, count) = (word, self.out.long(word_count));
        }
        let target = self.pointer_to(piece.ty, region.target)?;
        self.count_up(count, |this, index| {
            let address = this.step(target, index);
            this.out.store(address, piece, Access { align: None, ..region.access });
        });
        Ok(Value::NONE)
    }

    /// The widest integer, up to 32 bits, that a fill can be made of, and how many it takes.
    fn pieces(&mut self, Fill { byte, length, align }: Fill) -> (Value, u64) {
        let bytes = 1 << (length | u64::from(align) | 4).trailing_zeros();
        let ty = self.out.int_type(8 * bytes);
        (self.out.constant(ty, u64::from_le_bytes([byte; 8])), length / u64::from(bytes))
    }

    fn fill_pattern(&mut self, fill: Fill) -> Value {
        if let Some(&address) = self.fill_patterns.get(&fill) {
            return address;
        }
        let (piece, count) = self.pieces(fill);
        let ty = self.out.ty(Type::Array(piece.ty, count));
        let contents = match fill.byte {
            0 => self.out.null(ty),
            _ => self.out.composite(ty, &vec![piece; count as usize]),
        };
        let address = self.out.variable(StorageClass::UniformConstant, ty, Some(contents));
        self.out.decorate(address.id, Decoration::Constant, &[]);
        self.align(address, Some(fill.align));
        self.fill_patterns.insert(fill, address);
        address
    }
}

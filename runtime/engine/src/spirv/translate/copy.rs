//! Copies of raw memory: plain, by-value and asynchronous.
//!
//! A small copy moves the scalars of its type, where that is known, so that a struct or an array
//! which is only ever copied and indexed by constants can live in registers.

use super::memory::{Location, promised_alignment, scaled};
use super::{Translator, Val};
use crate::ir::{Query, Scope, Space};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{LONG, Num, Nums, Scalar};
use crate::spirv::types::{Field, Type};
use crate::spirv::{Id, Result};
use spirv::Op;

/// A copy of up to this size is unrolled. A larger one is a loop.
const UNROLLED_BYTES: u64 = 512;

fn piece(offset: u64, bytes: u64) -> Field {
    Field { scalar: Scalar::Int(8 * bytes as u8), offset }
}

/// The largest size, up to a word, that divides `multiple` (an alignment or a size).
fn unit(multiple: u64) -> u64 {
    1 << multiple.trailing_zeros().min(2)
}

/// Covers `size` bytes with integers: one for each of these fields, and others for the gaps,
/// which in a union may hold data.
pub fn cover(fields: &[Field], size: u64) -> Vec<Field> {
    let mut pieces = Vec::new();
    let mut at = 0;
    let fields = fields.iter().map(|field| (field.offset, field.scalar.bytes()));
    for (offset, bytes) in fields.take_while(|field| field.0 + field.1 <= size).chain([(size, 0)]) {
        while at < offset {
            let bytes = unit(at).min(1 << (offset - at).ilog2());
            pieces.push(piece(at, bytes));
            at += bytes;
        }
        pieces.extend((bytes > 0).then(|| piece(offset, bytes)));
        at += bytes;
    }
    pieces
}

impl<'c> Translator<'c> {
    pub(super) fn copy_memory(&mut self, instruction: Instruction) -> Result<()> {
        let (target, source) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
        let (to, from) = (self.as_pointer(&target)?, self.as_pointer(&source)?);
        let (size, operands) = match instruction.op {
            Op::CopyMemory => (self.nums.constant(to.pointee.size, LONG), instruction.from(2)),
            _ => (self.scalar(instruction, 2)?.resize(LONG), instruction.from(3)),
        };
        // The source may have memory operands of its own, after the target's.
        let to_align = promised_alignment(operands);
        let second =
            operands.get(1 + usize::from(to_align.is_some())..).filter(|rest| !rest.is_empty());
        let from_align = second.map_or(to_align, promised_alignment);
        let align = to_align.min(from_align).unwrap_or(1);

        let mut shape = to.pointee.clone();
        for id in [source.uncast, target.uncast].into_iter().flatten() {
            let ty = self.ty(id)?;
            if Some(ty.size) == size.as_constant() {
                shape = ty;
            }
        }
        self.copy([to.location(), from.location()], size, align, &shape);
        Ok(())
    }

    /// Gives a callee its own copy of what a parameter points to.
    pub(super) fn copy_by_value(&mut self, param: Id, value: &Val<'c>) -> Result<Num<'c>> {
        let from = self.as_pointer(value)?;
        let address = self.allocate(param, &from.pointee)?;
        let to = Location { address, space: Space::Private, is_raw: true };
        self.copy([to, from.location()], address.like(from.pointee.size), 1, &from.pointee);
        Ok(address)
    }

    /// Copies `size` bytes. `shape` is a guess at the type in memory, and only decides how the
    /// bytes are cut into scalars.
    fn copy(&mut self, locations: [Location<'c>; 2], size: Num<'c>, align: u64, shape: &Type) {
        let [to, from] = locations.map(Location::raw);
        if let Some(size @ ..=UNROLLED_BYTES) = size.as_constant() {
            self.describe_access(size, align);
            let fields = if shape.size == size { shape.fields().unwrap_or_default() } else { &[] };
            let pieces = cover(fields, size);
            let values: Nums = pieces.iter().map(|&piece| from.load(piece)).collect();
            for (piece, value) in pieces.into_iter().zip(values) {
                // clang declares some of a struct's padding as bytes.
                let is_member =
                    fields.binary_search_by_key(&piece.offset, |field| field.offset).is_ok()
                        && !shape.has_variants
                        && (piece.scalar.bytes() > 1 || shape.component().is_ok());
                Location { is_raw: !is_member, ..to }.store(piece, value);
            }
            return;
        }
        let bytes = size.as_constant().map_or(1, unit);
        self.describe_access(bytes, align.min(bytes));
        self.repeat([size.like(0), size, size.like(bytes)], |_, at| {
            to.offset(at).store(piece(0, bytes), from.offset(at).load(piece(0, bytes)));
        });
    }

    /// An asynchronous copy is done at once, with the elements shared among the work-items. Waiting
    /// for it is then a barrier.
    pub(super) fn async_copy(&mut self, operands: Instruction, scope: Scope) -> Result<Nums<'c>> {
        let (to, from) = (self.pointer(operands, 1)?, self.pointer(operands, 2)?);
        let count = self.scalar(operands, 3)?.resize(LONG);
        let stride = self.scalar(operands, 4)?.resize(LONG);
        let event = self.start_copy(operands, scope, [&to, &from], count, stride)?;
        let (own, step) = self.place_in(scope);
        // Any work-item may copy any element. When accesses are observed, each copies its
        // neighbour's, so that a missing barrier around the copy shows as a race.
        let neighbour = (own + own.like(1)) % step;
        let first = own + (neighbour - own) * self.query(Query::IsObserved);
        self.repeat([first, count, step], |this, index| {
            let (spread, element) = (index * stride, &to.pointee);
            let indices = if to.space == Space::Local { [index, spread] } else { [spread, index] };
            let [to_bytes, from_bytes] = indices.map(|index| scaled(index, element.size));
            let locations = [to.location().offset(to_bytes), from.location().offset(from_bytes)];
            this.copy(locations, index.like(element.size), element.align, element);
        });
        super::one(event)
    }
}

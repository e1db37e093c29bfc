//! Intel's block reads and writes. The work-items of a sub-group move neighbouring elements of one
//! block, and a vector's components are a sub-group apart in a buffer, or a row apart in an image.

use super::memory::{Location, scaled};
use super::{Operation, Translator};
use crate::ir::{Action, Fault, Fenced, Sampling, Scope, operands};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, LONG, Num, Nums, Scalar, regroup};
use crate::spirv::types::{Field, HANDLE};
use cacl_builtins::image::Kind as ImageKind;
use cacl_protocol::Kind;

/// What the start of a block must be a multiple of, in bytes.
const WORD_ALIGNMENT: u64 = 4;
const WRITE_ALIGNMENT: u64 = 16;

impl<'c> Translator<'c> {
    /// All of a full sub-group must be here, with the same `place`. Its first number counts bytes.
    fn check_block(&self, place: &[Num<'c>], alignment: u64) {
        self.nums.effect(Action::Barrier(Scope::SubGroup, Fenced::default()), &[]);
        if self.detects(Kind::Misaligned) {
            let excess = place[0] & place[0].like(alignment - 1);
            let numbers = [Some(excess.like(alignment)), None];
            self.fault((Fault::BlockAlignment, excess.ne(excess.like(0)), numbers));
        }
        if self.detects(Kind::Arithmetic) {
            let (size, full) =
                (self.place_in(Scope::SubGroup).1.resize(INT), self.max_sub_group_size());
            self.fault((Fault::ShortSubGroup, size.lt(full), [Some(size), Some(full)]));
            for &number in place {
                self.fault((
                    Fault::BlockArguments,
                    self.differs(Scope::SubGroup, number),
                    [None; 2],
                ));
            }
        }
    }

    /// Where this work-item's components are, in the block that the first operand points to.
    fn elements(
        &mut self,
        operands: Instruction,
        scalar: Scalar,
        alignment: u64,
    ) -> Result<impl Iterator<Item = Location<'c>> + use<'c>> {
        let block = self.pointer(operands, 0)?.location();
        self.check_block(&[block.address], alignment);
        self.describe_access(scalar.bytes(), scalar.bytes());
        let [lane, size] = [self.lane(), self.max_sub_group_size()].map(|it| it.resize(LONG));
        let index = move |component| lane + size * size.like(component);
        Ok((0..).map(move |component| block.offset(scaled(index(component), scalar.bytes()))))
    }

    pub(super) fn read_block(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let scalar = operation.ty.component()?;
        let elements = self.elements(operation.rest, scalar, WORD_ALIGNMENT)?;
        let elements = elements.take(operation.ty.scalars as usize);
        Ok(elements.map(|element| element.load(Field { scalar, offset: 0 })).collect())
    }

    pub(super) fn write_block(&mut self, instruction: Instruction) -> Result<()> {
        let parts = self.components(instruction, 1)?;
        let scalar = parts[0].ty;
        let elements = self.elements(instruction, scalar, WRITE_ALIGNMENT)?;
        for (part, element) in parts.into_iter().zip(elements) {
            element.store(Field { scalar, offset: 0 }, part);
        }
        Ok(())
    }

    /// The image, the type of the words that it is accessed in, and the coordinates of each word.
    fn image_words(
        &mut self,
        operands: Instruction,
        scalar: Scalar,
        writes: bool,
    ) -> Result<(Num<'c>, Scalar, impl Iterator<Item = [Num<'c>; 2]> + use<'c>)> {
        let (image, handles) = self.image_operand(operands)?;
        if image.kind != ImageKind::Two || !(if writes { image.writes } else { image.reads }) {
            refuse!("it needs a 2D image that can be {}", if writes { "written" } else { "read" });
        }
        let (&[x, y], Scalar::Int(bits @ (8 | 16 | 32 | 64))) =
            (&self.components(operands, 1)?[..], scalar)
        else {
            refuse!("it needs two coordinates, and data of integers");
        };
        let ([x, y], word) = ([x, y].map(|it| it.resize(INT)), Scalar::Int(bits.min(32)));
        self.check_block(&[x, y], if writes { WORD_ALIGNMENT } else { 1 });
        let own = x + self.lane() * x.like(scalar.bytes());
        let row = move |row| {
            let starts = (0..scalar.bytes()).step_by(word.bytes() as usize);
            starts.map(move |start| [own + own.like(start), y + y.like(row)])
        };
        Ok((handles[0].expect(HANDLE), word, (0..).flat_map(row)))
    }

    pub(super) fn read_image_block(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (scalar, nums) = (operation.ty.component()?, self.nums);
        let (image, word, places) = self.image_words(operation.rest, scalar, false)?;
        let (image, zero) = (image.value, nums.constant(0, INT).value);
        let read = |[x, y]: [Num<'c>; 2]| {
            let given =
                operands::ImageRead { image, sampler: zero, x: x.value, y: y.value, z: zero };
            let action = Action::ImageRead(Sampling::Raw(word.bytes() as u8));
            nums.emit(Action::Part(0), &[nums.emit_with(action, given, INT)], word)
        };
        let count = operation.ty.scalars * scalar.bytes() / word.bytes();
        Ok(regroup(&places.take(count as usize).map(read).collect::<Nums>(), scalar))
    }

    pub(super) fn write_image_block(&mut self, instruction: Instruction) -> Result<()> {
        let parts = self.components(instruction, 2)?;
        let (image, word, places) = self.image_words(instruction, parts[0].ty, true)?;
        let (image, zero) = (image.value, self.nums.constant(0, INT).value);
        for (bits, place) in regroup(&parts, word).into_iter().zip(places) {
            let ([x, y], [z, green, blue, alpha]) = (place.map(|it| it.value), [zero; 4]);
            let given =
                operands::ImageWrite { image, x, y, z, red: bits.value, green, blue, alpha };
            self.nums.effect_with(Action::ImageWrite(Sampling::Raw(word.bytes() as u8)), given);
        }
        Ok(())
    }
}

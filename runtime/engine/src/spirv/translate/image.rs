//! Reads, writes and queries of images.

use super::{Operation, Translator, one, unsupported};
use crate::ir::{Action, ImageQuery, Sampling, operands};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{FLOAT, INT, Num, Nums, Rounding, Scalar};
use crate::spirv::types::{HANDLE, Image, Shape};
use cacl_builtins::image::Kind::{self, *};
use spirv::{ImageOperands, Op};

/// SPIR-V counts channel orders and types from zero, and the host API from these.
const FIRST_ORDER: u64 = opencl_sys::CL_R as u64;
const FIRST_TYPE: u64 = opencl_sys::CL_SNORM_INT8 as u64;

/// The queries for the sizes that this kind of image has, one for each of its coordinates.
fn axes(kind: Kind) -> &'static [ImageQuery] {
    use ImageQuery::*;
    match kind {
        Buffer | One => &[Width],
        OneArray => &[Width, ArraySize],
        Two => &[Width, Height],
        TwoArray => &[Width, Height, ArraySize],
        Three => &[Width, Height, Depth],
    }
}

impl<'c> Translator<'c> {
    /// The image's type, and its scalars: the handle, then the sampler if it has one.
    pub(super) fn image_operand(&mut self, operands: Instruction) -> Result<(Image, Nums<'c>)> {
        let value = self.operand(operands, 0)?;
        match value.ty.shape {
            Shape::Image(image) | Shape::SampledImage(image) => Ok((image, value.parts)),
            _ => refuse!("an image is needed"),
        }
    }

    fn coordinates(&mut self, operands: Instruction, image: Image) -> Result<[Num<'c>; 3]> {
        let (given, needed) = (self.components(operands, 1)?, axes(image.kind).len());
        if given.len() < needed {
            refuse!("the image needs {needed} coordinates");
        }
        let zero = self.nums.constant(0, INT);
        Ok([0, 1, 2].map(|axis| if axis < needed { to_word(given[axis].signed()) } else { zero }))
    }

    pub(super) fn image(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, nums) = (operation.rest, self.nums);
        let (image, handles) = self.image_operand(rest)?;
        let query = |query| nums.emit(Action::ImageQuery(query), &handles[..1], INT);
        match rest.op {
            Op::SampledImage => Ok(Nums::from_slice(&[handles[0], self.scalar(rest, 1)?])),
            Op::Image => one(handles[0]),
            Op::ImageQueryOrder => {
                one(query(ImageQuery::ChannelOrder) - nums.constant(FIRST_ORDER, INT))
            }
            Op::ImageQueryFormat => {
                one(query(ImageQuery::ChannelType) - nums.constant(FIRST_TYPE, INT))
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let ty = operation.ty.component()?;
                Ok(axes(image.kind).iter().map(|&axis| query(axis).resize(ty)).collect())
            }
            Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod => {
                check_image_operands(rest.from(2))?;
                if !image.reads {
                    refuse!("the image is write-only");
                }
                let [x, y, z] = self.coordinates(rest, image)?;
                let (sampling, sampler) = match (handles.get(1), x.ty) {
                    (Some(&sampler), FLOAT) => (Sampling::Float, sampler),
                    (Some(&sampler), _) => (Sampling::Integer, sampler),
                    (None, INT) => (Sampling::None, nums.constant(0, HANDLE)),
                    (None, _) => refuse!("a read without a sampler needs integer coordinates"),
                };
                let ty = operation.ty.component()?;
                let [image, sampler] = [handles[0], sampler].map(|it| it.expect(HANDLE).value);
                let [x, y, z] = [x, y, z].map(|it| it.value);
                let read = operands::ImageRead { image, sampler, x, y, z };
                let texel = nums.emit_with(Action::ImageRead(sampling), read, INT);
                let channels =
                    [0, 1, 2, 3].map(|channel| nums.emit(Action::Part(channel), &[texel], INT));
                let channels = channels.into_iter().take(operation.ty.scalars as usize);
                Ok(channels.map(|channel| from_word(channel, ty)).collect())
            }
            _ => unsupported(),
        }
    }

    pub(super) fn write_image(&mut self, instruction: Instruction) -> Result<()> {
        let (image, handles) = self.image_operand(instruction)?;
        if !image.writes {
            refuse!("the image is read-only");
        }
        let extra = check_image_operands(instruction.from(3))?;
        let is_signed = extra.contains(ImageOperands::SIGN_EXTEND);
        let [x, y, z] = self.coordinates(instruction, image)?.map(|axis| axis.expect(INT).value);
        let texel = self.components(instruction, 2)?;
        let channel = |at| texel.get(at).map(|part: &Num<'c>| to_word(part.with_sign(is_signed)));
        let [red, green, blue, alpha] =
            [0, 1, 2, 3].map(|at| channel(at).unwrap_or(self.nums.constant(0, INT)).value);
        let image = handles[0].value;
        let write = operands::ImageWrite { image, x, y, z, red, green, blue, alpha };
        self.nums.effect_with(Action::ImageWrite(Sampling::None), write);
        Ok(())
    }
}

/// Refuses image operands that the device lacks. A level of detail is accepted and ignored, as
/// images have one level.
fn check_image_operands(operands: &[u32]) -> Result<ImageOperands> {
    let given = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
    let extend = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND;
    let others = given - (ImageOperands::LOD | ImageOperands::NONTEMPORAL | extend);
    if !others.is_empty() {
        refuse!("{others:?} is not supported");
    }
    Ok(given)
}

fn to_word(value: Num<'_>) -> Num<'_> {
    match value.ty {
        Scalar::Float(_) => value.convert_float(FLOAT, Rounding::RTE),
        _ => value.resize(INT),
    }
}

fn from_word(word: Num<'_>, ty: Scalar) -> Num<'_> {
    match ty {
        Scalar::Float(_) => word.retype(FLOAT).convert_float(ty, Rounding::RTE),
        _ => word.resize(ty),
    }
}

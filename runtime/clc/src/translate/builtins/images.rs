//! Reads, writes and queries of images, and constant samplers.

use super::Call;
use crate::llvm::{Handle, Image};
use crate::translate::{Result, Translator, fault};
use crate::writer::{Type, Value, ids};
use spirv::{Capability, Dim, ImageOperands, Op};

/// SPIR-V counts channel orders and types from zero, and OpenCL C from these.
const CLK_R: u64 = opencl_sys::CL_R as u64;
const CLK_SNORM_INT8: u64 = opencl_sys::CL_SNORM_INT8 as u64;

const CLK_NORMALIZED_COORDS_TRUE: u32 = 1;
const CLK_FILTER_LINEAR: u32 = 0x20;

impl Translator<'_> {
    pub(super) fn constant_sampler(&mut self, call: &Call) -> Result<Value> {
        let Some(bits) = self.out.as_constant(call.arguments[0]).map(|bits| bits as u32) else {
            return fault("a sampler is made from a number that is not a constant");
        };
        // The addressing modes are in the same order in both languages.
        let addressing = bits >> 1 & 7;
        let is_linear = bits & CLK_FILTER_LINEAR != 0;
        let modes = [addressing, bits & CLK_NORMALIZED_COORDS_TRUE, is_linear.into()];
        self.out.require(Capability::LiteralSampler);
        Ok(self.out.global_constant(Op::ConstantSampler, call.result, &modes))
    }

    pub(super) fn read_image(&mut self, call: &Call) -> Result<Value> {
        let &[image, sampler, coordinates] = &call.arguments[..] else {
            return Ok(self.out.op(Op::ImageRead, call.result, &ids(&call.arguments)));
        };
        let ty = self.out.ty(Type::SampledImage(image.ty));
        let sampled = self.out.op(Op::SampledImage, ty, &[image.id, sampler.id]);
        let float = self.out.ty(Type::Float(32));
        let level = self.out.null(float);
        // The instruction always gives four components. A depth image's value is the first.
        let ty = self.out.vector(self.out.component(call.result), 4);
        let operands = [sampled.id, coordinates.id, ImageOperands::LOD.bits(), level.id];
        let texel = self.out.op(Op::ImageSampleExplicitLod, ty, &operands);
        Ok(if ty == call.result { texel } else { self.out.extract(texel, 0) })
    }

    pub(super) fn write_image(&mut self, call: &Call) -> Value {
        self.out.effect(Op::ImageWrite, &ids(&call.arguments))
    }

    /// The image's kind, and all its sizes as `int`s.
    fn sizes(&mut self, image: Value) -> Result<(Image, Value)> {
        let Type::Handle(Handle::Image(kind)) = self.out.shape(image.ty) else {
            return fault("an image is needed");
        };
        let level = self.out.int(0);
        let ty = self.out.vector(level.ty, kind.axes());
        Ok(match kind.dim {
            Dim::DimBuffer => (kind, self.out.op(Op::ImageQuerySize, ty, &[image.id])),
            _ => (kind, self.out.op(Op::ImageQuerySizeLod, ty, &[image.id, level.id])),
        })
    }

    /// The size along one axis, or for `None` the number of layers.
    pub(super) fn image_size(&mut self, call: &Call, axis: Option<u32>) -> Result<Value> {
        let (kind, sizes) = self.sizes(call.arguments[0])?;
        let size = self.out.extract(sizes, axis.unwrap_or(kind.axes() - 1));
        Ok(self.out.convert(Op::UConvert, call.result, size))
    }

    /// Width and height, and for a 3D image its depth and a zero.
    pub(super) fn image_dimensions(&mut self, call: &Call) -> Result<Value> {
        let (_, sizes) = self.sizes(call.arguments[0])?;
        let zeros = self.out.null(sizes.ty);
        let operands = [sizes.id, zeros.id].into_iter().chain(0..self.out.length(call.result));
        Ok(self.out.op(Op::VectorShuffle, call.result, &operands.collect::<Vec<_>>()))
    }

    pub(super) fn channel_order(&mut self, call: &Call) -> Value {
        let order = self.out.op(Op::ImageQueryOrder, call.result, &[call.arguments[0].id]);
        self.out.binary_with(Op::IAdd, order, CLK_R)
    }

    pub(super) fn channel_type(&mut self, call: &Call) -> Value {
        let format = self.out.op(Op::ImageQueryFormat, call.result, &[call.arguments[0].id]);
        self.out.binary_with(Op::IAdd, format, CLK_SNORM_INT8)
    }
}

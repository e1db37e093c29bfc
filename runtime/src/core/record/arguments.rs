//! Describes a kernel's arguments for a recording.

use super::Capture;
use crate::core::sampler::SamplerState;
use cacl_builtins::image::{self, Kind};
use cacl_engine::{Argument as Passed, Param, ParamKind};
use cacl_protocol::recording::{Access, Argument, Image, ImageKind, Pointer, Sampler, Value};

pub fn describe(param: &Param, passed: &Passed, capture: &Capture) -> Argument {
    let value = match (passed, param.kind) {
        (Passed::Value(bytes), ParamKind::Sampler) => {
            let bits = bytes.first_chunk().map_or(0, |bits| u32::from_ne_bytes(*bits));
            let SamplerState { normalized, addressing, filter } = SamplerState::from_bits(bits);
            Value::Sampler(Sampler { normalized, addressing, filter })
        }
        (Passed::Value(bytes), _) => Value::Bytes(bytes.clone()),
        (Passed::Local(size), _) => Value::Local(*size),
        (Passed::Pointer(memory, shift), _) if memory.size > 0 => {
            let (block, offset) = capture.locate(memory.start.addr());
            Value::Pointer(Pointer {
                block,
                offset: offset + shift,
                size: memory.size - shift,
                access: access(memory.readable, memory.writable),
                is_const: param.is_const,
                element: param.element.clone(),
            })
        }
        (Passed::Image(image, _), ParamKind::Image { reads, writes, .. }) => {
            Value::Image(describe_image(image, access(reads, writes), capture))
        }
        _ => Value::Null,
    };
    Argument { name: param.name.clone(), type_name: param.type_name.clone(), value }
}

fn access(reads: bool, writes: bool) -> Access {
    match (reads, writes) {
        (true, false) => Access::ReadOnly,
        (false, true) => Access::WriteOnly,
        _ => Access::ReadWrite,
    }
}

fn describe_image(image: &image::Image, access: Access, capture: &Capture) -> Image {
    let image::Image { width, height, depth, layers, row_pitch, slice_pitch, format, .. } = *image;
    let (kind, size, pitches) = match image.kind {
        Kind::Buffer => (ImageKind::Buffer, [width, 1, 1], [0, 0]),
        Kind::One => (ImageKind::One, [width, 1, 1], [0, 0]),
        Kind::OneArray => (ImageKind::OneArray, [width, layers, 1], [slice_pitch, 0]),
        Kind::Two => (ImageKind::Two, [width, height, 1], [row_pitch, 0]),
        Kind::TwoArray => (ImageKind::TwoArray, [width, height, layers], [row_pitch, slice_pitch]),
        Kind::Three => (ImageKind::Three, [width, height, depth], [row_pitch, slice_pitch]),
    };
    let (block, offset) = capture.locate(image.data.addr());
    Image {
        block,
        offset,
        access,
        kind,
        channel_order: format.channel_order(),
        channel_type: format.channel_type(),
        texel_size: format.element_size(),
        size: size.map(|texels| texels as usize),
        pitches,
    }
}

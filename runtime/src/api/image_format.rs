//! Which image formats exist, and which of them the device supports.

use super::prelude::*;
use crate::core::image::{ImageLayout, KINDS};
use cacl_builtins::image::{Format, Kind};

pub fn kind_of(object_type: cl_mem_object_type) -> Result<Kind> {
    match KINDS.iter().find(|(code, _)| *code == object_type) {
        Some((_, kind)) => Ok(*kind),
        None => fail!(CL_INVALID_VALUE, "{object_type:#x} is not a type of image"),
    }
}

pub fn read(codes: In<cl_image_format>) -> Result<Format> {
    let Some(cl_image_format { image_channel_order: order, image_channel_data_type: data }) =
        codes.get()
    else {
        fail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
    };
    if let Some(format) = Format::from_cl(order, data) {
        return Ok(format);
    }
    // The pairs that the specification defines, among those that the device lacks.
    let defined = match (order, data) {
        (CL_RGBx, CL_UNORM_SHORT_565..=CL_UNORM_INT_101010) | (CL_RGBA, CL_UNORM_INT_101010_2) => {
            true
        }
        (_, CL_UNORM_SHORT_565..=CL_UNORM_INT_101010) => false,
        (CL_Rx | CL_RGx, CL_SNORM_INT8..=CL_FLOAT) | (CL_sRGB | CL_sRGBx, CL_UNORM_INT8) => true,
        _ => false,
    };
    ensure!(
        defined,
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "channel order {order:#x} with type {data:#x} is not a format"
    );
    fail!(
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "the device lacks channel order {order:#x} with type {data:#x}"
    )
}

/// Whether an image in one format may be viewed in the other.
pub fn share_bits(one: Format, other: Format) -> bool {
    let bits = |format: Format| match format.channel_order() {
        CL_sRGBA => (CL_RGBA, format.channel_type()),
        CL_sBGRA => (CL_BGRA, format.channel_type()),
        CL_DEPTH => (CL_R, format.channel_type()),
        order => (order, format.channel_type()),
    };
    bits(one) == bits(other)
}

fn supported(context: &Context, kind: Kind, kernels_write: bool) -> impl Iterator<Item = Format> {
    let has_depth = context.limits().features.has("cl_khr_depth_images");
    let writable = kind != Kind::Three || context.limits().features.has("cl_khr_3d_image_writes");
    Format::supported(kind, kernels_write)
        .filter(move |format| has_depth || format.channel_order() != CL_DEPTH)
        .filter(move |_| writable || !kernels_write)
}

/// Checks the format for reading. Whether kernels will write the image is known only when it
/// becomes an argument.
pub fn check_supported(context: &Context, layout: &ImageLayout) -> Result<()> {
    let known = supported(context, layout.kind, false).any(|format| format == layout.format);
    ensure!(
        known,
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "this type of image does not come in this format"
    );
    Ok(())
}

#[apply(call)]
fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    room: cl_uint,
    formats: Out<[cl_uint; 2]>,
    count: Out<cl_uint>,
) -> Result<()> {
    let context = context.get()?;
    super::memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let kernels_write =
        flags & (CL_MEM_READ_ONLY | CL_MEM_KERNEL_READ_AND_WRITE) != CL_MEM_READ_ONLY;
    let supported = supported(&context, kind_of(object_type)?, kernels_write);
    let codes = supported.map(|format| [format.channel_order(), format.channel_type()]);
    formats.set_list(room, count, &codes.collect::<Vec<_>>())
}

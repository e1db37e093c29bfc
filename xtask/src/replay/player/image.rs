//! Makes the driver's images, and copies their texels to and from a block's bytes.

use super::api::{Api, Called, Owned, Problem, flags};
use crate::device::probe::Handle;
use cacl_protocol::recording::{Access, Image, ImageKind};
use opencl_sys::*;
use std::ops::Range;
use std::ptr::{null, null_mut};

/// With a `buffer`, it is a view of that.
pub fn create_image(
    api: &Api,
    image: &Image,
    access: Access,
    buffer: Option<Handle>,
) -> Called<Owned> {
    if !api.has_images() || !api.has_version(1, 2) {
        return Err(Problem::Unsupported("the device has no images of OpenCL 1.2".into()));
    }
    let [width, second, third] = image.size;
    let (image_type, image_height, image_depth, image_array_size) = match image.kind {
        ImageKind::Buffer => (CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0, 0),
        ImageKind::One => (CL_MEM_OBJECT_IMAGE1D, 0, 0, 0),
        ImageKind::OneArray => (CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, second),
        ImageKind::Two => (CL_MEM_OBJECT_IMAGE2D, second, 0, 0),
        ImageKind::TwoArray => (CL_MEM_OBJECT_IMAGE2D_ARRAY, second, 0, third),
        ImageKind::Three => (CL_MEM_OBJECT_IMAGE3D, second, third, 0),
    };
    let format = cl_image_format {
        image_channel_order: image.channel_order,
        image_channel_data_type: image.channel_type,
    };
    let descriptor = cl_image_desc {
        image_type,
        image_width: width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch: buffer.map_or(0, |_| image.pitches[0]),
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: buffer.unwrap_or_default(),
    };
    let mut texel_size = 0usize;
    // SAFETY: the version was checked above, there is no host pointer, and the query gives a `size_t`.
    let object = unsafe {
        let object = create!(
            api,
            clCreateImage(api.context, flags(access), &format, &descriptor, null_mut()),
            clReleaseMemObject
        )?;
        let (room, answer) = (size_of::<usize>(), (&raw mut texel_size).cast());
        call!(api, clGetImageInfo(object.handle, CL_IMAGE_ELEMENT_SIZE, room, answer, null_mut()))?;
        object
    };
    match texel_size == image.texel_size {
        true => Ok(object),
        false => Err(Problem::Failed(format!(
            "has texels of {texel_size} bytes, not {}",
            image.texel_size
        ))),
    }
}

/// Copies the texels that lie in some parts of the block. The parts are sorted.
pub fn write_image(
    api: &Api,
    object: Handle,
    image: &Image,
    bytes: &[u8],
    parts: &[Range<usize>],
) -> Called {
    let write = |origin: [usize; 3], region: [usize; 3], texels: &[u8]| {
        let (origin, region, from) = (origin.as_ptr(), region.as_ptr(), texels.as_ptr().cast());
        // SAFETY: each caller passes the region's texels, packed, and the call blocks.
        unsafe {
            call!(
                api,
                clEnqueueWriteImage(
                    api.queue,
                    object,
                    CL_TRUE,
                    origin,
                    region,
                    0,
                    0,
                    from,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    };
    if matches!(parts, [whole] if whole.len() == bytes.len()) {
        return write(
            [0; 3],
            image.size,
            &Vec::from_iter(image.rows().map(|row| &bytes[row])).concat(),
        );
    }
    for (index, row) in image.rows().enumerate() {
        let later = &parts[parts.partition_point(|part| part.end <= row.start)..];
        for part in later.iter().take_while(|part| part.start < row.end) {
            let first = part.start.saturating_sub(row.start) / image.texel_size;
            let end = (part.end.min(row.end) - row.start).div_ceil(image.texel_size);
            let origin = [first, index % image.size[1], index / image.size[1]];
            write(origin, [end - first, 1, 1], &bytes[row.clone()][first * image.texel_size..])?;
        }
    }
    Ok(())
}

pub fn read_image(api: &Api, object: Handle, image: &Image, bytes: &mut [u8]) -> Called {
    let row_size = image.size[0] * image.texel_size;
    let mut packed = vec![0u8; row_size * image.size[1] * image.size[2]];
    let (origin, region, to) = ([0; 3], image.size.as_ptr(), packed.as_mut_ptr().cast());
    // SAFETY: `create_image` saw that the texels have this size, and the call blocks.
    unsafe {
        call!(
            api,
            clEnqueueReadImage(
                api.queue,
                object,
                CL_TRUE,
                origin.as_ptr(),
                region,
                0,
                0,
                to,
                0,
                null(),
                null_mut()
            )
        )?
    };
    let rows = image.rows().zip(packed.chunks(row_size));
    rows.for_each(|(row, texels)| bytes[row].copy_from_slice(texels));
    Ok(())
}

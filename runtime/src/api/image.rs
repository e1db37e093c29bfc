//! Creating images, and queries about them.

use super::image_format;
use super::memory::*;
use super::prelude::*;
use super::transfer::{host_window, pitches};
use crate::core::image::ImageLayout;
use crate::core::limits::{IMAGE_2D_MAX, IMAGE_3D_MAX, IMAGE_ARRAY_MAX, IMAGE_BUFFER_MAX};
use crate::core::memory::{Backing, Memory};
use crate::core::window::Window;
use crate::error::Error;
use cacl_builtins::image::{Format, Kind, MAX_TEXELS};

/// `cl_image_desc`, with its handle typed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Descriptor {
    kind: cl_mem_object_type,
    width: usize,
    height: usize,
    depth: usize,
    layers: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Memory>,
}

/// An image that a command on this queue may use.
pub fn image_on(queue: &Queue, handle: Handle<Memory>) -> Result<(Arc<Memory>, ImageLayout)> {
    let object = object_on(queue, handle)?;
    layout_of(&object).map(|layout| (object, layout))
}

fn layout_of(object: &Memory) -> Result<ImageLayout> {
    object
        .image
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the memory object is a buffer, not an image"))
}

/// Completes the row and slice pitches of host memory, as the strides of an `ImageLayout`.
pub fn strides(kind: Kind, extent: [usize; 3], given: [usize; 2]) -> Result<[usize; 2]> {
    match kind {
        Kind::OneArray => {
            let [_, layer_pitch] = pitches([extent[0], 1, 1], given)?;
            pitches(extent, [layer_pitch, 0])
        }
        Kind::TwoArray | Kind::Three => pitches(extent, given),
        _ => pitches(extent, [given[0], 0]),
    }
}

impl Descriptor {
    fn size(&self, kind: Kind) -> Result<[usize; 3]> {
        let Descriptor { width, height, depth, layers, .. } = *self;
        let (size, largest) = match kind {
            Kind::One => ([width, 1, 1], [IMAGE_2D_MAX, 1, 1]),
            Kind::Buffer => ([width, 1, 1], [IMAGE_BUFFER_MAX, 1, 1]),
            Kind::OneArray => ([width, layers, 1], [IMAGE_2D_MAX, IMAGE_ARRAY_MAX, 1]),
            Kind::Two => ([width, height, 1], [IMAGE_2D_MAX, IMAGE_2D_MAX, 1]),
            Kind::TwoArray => {
                ([width, height, layers], [IMAGE_2D_MAX, IMAGE_2D_MAX, IMAGE_ARRAY_MAX])
            }
            Kind::Three => ([width, height, depth], [IMAGE_3D_MAX; 3]),
        };
        let plain = self.mip_levels == 0 && self.samples == 0;
        ensure!(plain, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels and num_samples must be 0");
        let fits = (0..3).all(|axis| (1..=largest[axis]).contains(&size[axis]));
        ensure!(
            fits,
            CL_INVALID_IMAGE_SIZE,
            "the size is {size:?}, and must be from 1 to {largest:?}"
        );
        Ok(size)
    }

    /// The layout of the memory that the descriptor's pitches describe.
    fn layout(&self, kind: Kind, format: Format) -> Result<ImageLayout> {
        let (size, element) = (self.size(kind)?, format.element_size());
        let row = size[0] * element;
        let strides = strides(kind, [row, size[1], size[2]], [self.row_pitch, self.slice_pitch]);
        let strides = strides.map_err(bad_descriptor)?;
        let row_pitch = self.row_pitch.max(row);
        let whole = [row_pitch, strides[0], strides[1]].iter().all(|it| it.is_multiple_of(element));
        ensure!(
            whole,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches are not multiples of a pixel's {element} bytes"
        );
        let layout = ImageLayout { kind, format, size, row_pitch, strides };
        let indexable = layout.bytes() / element <= MAX_TEXELS;
        ensure!(
            indexable,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "an image may span {MAX_TEXELS} pixels"
        );
        Ok(layout)
    }

    /// Checks that the image can be a view of another object, whose layout it may then take over.
    fn view(&self, context: &Context, parent: &Memory, layout: ImageLayout) -> Result<ImageLayout> {
        context.check_owns(parent, "mem_object").map_err(bad_descriptor)?;
        match (layout.kind, parent.image) {
            (Kind::Buffer, None) => {}
            (Kind::Two, None) => {
                let enabled = context.limits().features.has("cl_khr_image2d_from_buffer");
                ensure!(
                    enabled,
                    CL_INVALID_OPERATION,
                    "the device makes no 2D image from a buffer"
                );
            }
            (Kind::Two, Some(other)) if other.kind == Kind::Two => {
                let compatible = image_format::share_bits(layout.format, other.format);
                ensure!(
                    compatible,
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the format is not compatible with mem_object's"
                );
                let same =
                    layout.size == other.size && [0, other.row_pitch].contains(&self.row_pitch);
                ensure!(same, CL_INVALID_IMAGE_DESCRIPTOR, "the size differs from mem_object's");
                return Ok(ImageLayout { format: layout.format, ..other });
            }
            _ => fail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "this type of image cannot be made from that mem_object"
            ),
        }
        let needed = layout.bytes();
        ensure!(
            needed <= parent.size,
            CL_INVALID_IMAGE_SIZE,
            "the image needs {needed} bytes, and the buffer has {}",
            parent.size
        );
        Ok(layout)
    }
}

fn bad_descriptor(error: Error) -> Error {
    error!(CL_INVALID_IMAGE_DESCRIPTOR, "{}", error.reason)
}

fn create(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    codes: In<cl_image_format>,
    descriptor: Option<Descriptor>,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let context = context.get()?;
    let properties = read_properties(properties, &[])?;
    check_flags(flags)?;
    let descriptor =
        descriptor.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"));
    let format = image_format::read(codes)?;
    let descriptor = descriptor?;
    let kind = image_format::kind_of(descriptor.kind).map_err(bad_descriptor)?;
    let given = descriptor.layout(kind, format)?;

    if !descriptor.parent.is_null() || kind == Kind::Buffer {
        let parent = descriptor.parent.get().map_err(bad_descriptor)?;
        let inherited = inherit_flags(flags, &parent)?;
        check_host_pointer(flags, host)?;
        image_format::check_supported(&context, &given)?;
        let layout = descriptor.view(&context, &parent, given)?;
        let backing = Backing::Parent(parent, 0);
        return Memory::new(context, inherited, properties, backing, layout.bytes(), Some(layout));
    }

    check_host_pointer(flags, host)?;
    image_format::check_supported(&context, &given)?;
    let has_pitches = descriptor.row_pitch != 0 || descriptor.slice_pitch != 0;
    ensure!(
        !has_pitches || !host.is_null(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "pitches need a host pointer"
    );
    let layout = match flags & CL_MEM_USE_HOST_PTR {
        0 => Descriptor { row_pitch: 0, slice_pitch: 0, ..descriptor }.layout(kind, format)?,
        _ => given,
    };
    let (size, largest) = (layout.bytes(), context.limits().allocation);
    ensure!(
        size as u64 <= largest,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the image needs {size} bytes, and an object may have {largest}"
    );
    let backing = backing(&context, flags, host, size, "clCreateImage")?;
    let image = Memory::new(context, flags, properties, backing, size, Some(layout))?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let from = host_window(host, given.rect([0; 3], given.size)?)?;
        Window::of(&image, layout.rect([0; 3], layout.size)?)?.copy_from(&from);
    }
    Ok(image)
}

#[apply(create)]
fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<Descriptor>,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    create(context, properties, flags, format, descriptor.get(), host)
}

#[apply(create)]
fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<Descriptor>,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    create(context, In::null(), flags, format, descriptor.get(), host)
}

/// OpenCL 1.0's calls take no descriptor, so they report a bad one as `CL_INVALID_IMAGE_SIZE`.
fn create_without_descriptor(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    kind: cl_mem_object_type,
    [width, height, depth, row_pitch, slice_pitch]: [usize; 5],
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let descriptor = Descriptor {
        kind,
        width,
        height,
        depth,
        layers: 0,
        row_pitch,
        slice_pitch,
        mip_levels: 0,
        samples: 0,
        parent: Handle::from_address(0),
    };
    let image = create(context, In::null(), flags, format, Some(descriptor), host);
    image.map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => error!(CL_INVALID_IMAGE_SIZE, "{}", error.reason),
        _ => error,
    })
}

#[apply(create)]
fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let sizes = [width, height, 1, row_pitch, 0];
    create_without_descriptor(context, flags, format, CL_MEM_OBJECT_IMAGE2D, sizes, host)
}

#[apply(create)]
fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    context.get()?;
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "this call needs a depth of 2 or more");
    let sizes = [width, height, depth, row_pitch, slice_pitch];
    create_without_descriptor(context, flags, format, CL_MEM_OBJECT_IMAGE3D, sizes, host)
}

#[apply(query)]
fn clGetImageInfo(image: Handle<Memory>, name: cl_image_info) -> Result<Info> {
    let image = image.get()?;
    let layout = layout_of(&image)?;
    Ok(match name {
        CL_IMAGE_FORMAT => {
            Info::list([layout.format.channel_order(), layout.format.channel_type()])
        }
        CL_IMAGE_ELEMENT_SIZE => Info::of(layout.element_size()),
        CL_IMAGE_ROW_PITCH => Info::of(layout.row_pitch),
        CL_IMAGE_SLICE_PITCH => Info::of(layout.slice_pitch()),
        CL_IMAGE_WIDTH => Info::of(layout.size[0]),
        CL_IMAGE_HEIGHT => Info::of(layout.height().unwrap_or(0)),
        CL_IMAGE_DEPTH => Info::of(layout.depth().unwrap_or(0)),
        CL_IMAGE_ARRAY_SIZE => Info::of(layout.layers().unwrap_or(0)),
        CL_IMAGE_BUFFER => {
            Info::handle_or_null(image.parent.as_ref().filter(|it| it.image.is_none()))
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
        _ => return Err(Info::unknown(name)),
    })
}

//! Functions that read or write memory and images.

use super::*;
use spirv::AccessQualifier::{ReadOnly, WriteOnly};
use spirv::Dim::{Dim2D, Dim3D, DimBuffer};

const LOAD_HALF: Signatures = &[&[SIZE_T, Pointer(IN, &Just(Half))]];
const STORE_HALF: Signatures = &[&[T, SIZE_T, Pointer(OUT, &Just(Half))]];
const WIDER: Family = all_lengths(&[Float, Double]);

pub const VECTOR_DATA: &[Row] = &[
    row(
        "vload{n}",
        scalars(ALL_TYPES),
        &[&[SIZE_T, Pointer(IN, &T)]],
        With(|t, c| Ok(t.vload(c, Std::vloadn))),
    ),
    row("vload_half{n?}", NO_T, LOAD_HALF, With(|t, c| Ok(t.vload(c, Std::vload_halfn)))),
    row("vloada_half{n?}", NO_T, LOAD_HALF, With(|t, c| Ok(t.vload(c, Std::vloada_halfn)))),
    row(
        "vstore{n}",
        NUMBERS,
        &[&[T, SIZE_T, Pointer(OUT, &Component)]],
        With(|t, c| Ok(t.vstore(c))),
    ),
    row("vstore_half{n?}{rounding}", WIDER, STORE_HALF, With(|t, c| Ok(t.vstore_half(c, false)))),
    row("vstorea_half{n?}{rounding}", WIDER, STORE_HALF, With(|t, c| Ok(t.vstore_half(c, true)))),
];

const EVENT: Pattern = Named("ocl_event");
const EVENTS: Pattern = Pointer(mutable(&[PRIVATE, GENERIC]), &EVENT);
const TO_LOCAL: Pattern = Pointer(mutable(&[LOCAL]), &T);
const TO_GLOBAL: Pattern = Pointer(mutable(&[GLOBAL]), &T);
const FROM_LOCAL: Pattern = Pointer(constant(&[LOCAL]), &T);
const FROM_GLOBAL: Pattern = Pointer(constant(&[GLOBAL]), &T);
const COPY: Signatures =
    &[&[TO_LOCAL, FROM_GLOBAL, SIZE_T, EVENT], &[TO_GLOBAL, FROM_LOCAL, SIZE_T, EVENT]];
const STRIDED_COPY: Signatures = &[
    &[TO_LOCAL, FROM_GLOBAL, SIZE_T, SIZE_T, EVENT],
    &[TO_GLOBAL, FROM_LOCAL, SIZE_T, SIZE_T, EVENT],
];
const ANY_GENERIC: Signatures =
    &[&[Pointer(mutable(&[GENERIC]), &Void)], &[Pointer(constant(&[GENERIC]), &Void)]];

pub const COPIES: &[Row] = &[
    row("async_work_group_copy", NUMBERS, COPY, With(|t, c| Ok(t.async_copy(c)))),
    row("async_work_group_strided_copy", NUMBERS, STRIDED_COPY, With(|t, c| Ok(t.async_copy(c)))),
    row("wait_group_events", NO_T, &[&[Just(Int), EVENTS]], With(|t, c| Ok(t.wait(c)))),
    row("prefetch", NUMBERS, &[&[FROM_GLOBAL, SIZE_T]], Library(Std::prefetch)),
    row("get_fence", NO_T, ANY_GENERIC, With(|t, c| Ok(t.get_fence(c)))),
];

const IMAGE: Signatures = &[&[ImageIf(|_| true)]];
const TALL: Signatures = &[&[ImageIf(|it| matches!(it.dim, Dim2D | Dim3D))]];
const DEEP: Signatures = &[&[ImageIf(|it| it.dim == Dim3D)]];
const LAYERED: Signatures = &[&[ImageIf(|it| it.is_arrayed)]];
const SAMPLER: Pattern = Named("ocl_sampler");
const AT: Pattern = Coordinates(Int);

// Only `read_imagef` and `write_imagef` take a depth image.
const READABLE: Pattern = ImageIf(|it| it.access != WriteOnly);
const READABLE_COLOUR: Pattern = ImageIf(|it| it.access != WriteOnly && !it.is_depth);
const SAMPLED: Pattern = ImageIf(|it| it.access == ReadOnly && it.dim != DimBuffer);
const SAMPLED_COLOUR: Pattern =
    ImageIf(|it| it.access == ReadOnly && it.dim != DimBuffer && !it.is_depth);
const WRITABLE: Pattern = ImageIf(|it| it.access != ReadOnly);
const WRITABLE_COLOUR: Pattern = ImageIf(|it| it.access != ReadOnly && !it.is_depth);

const READ: Signatures =
    &[&[READABLE, AT], &[SAMPLED, SAMPLER, AT], &[SAMPLED, SAMPLER, Coordinates(Float)]];
const READ_COLOUR: Signatures = &[
    &[READABLE_COLOUR, AT],
    &[SAMPLED_COLOUR, SAMPLER, AT],
    &[SAMPLED_COLOUR, SAMPLER, Coordinates(Float)],
];
const READS: Lowering = With(|t, c| t.read_image(c));
const WRITES: Lowering = With(|t, c| Ok(t.write_image(c)));

pub const IMAGES: &[Row] = &[
    row("read_imagef", NO_T, READ, READS),
    row("read_imagei read_imageui read_imageh", NO_T, READ_COLOUR, READS),
    row("write_imagef", NO_T, &[&[WRITABLE, AT, Texel(Float)]], WRITES),
    row("write_imagei", NO_T, &[&[WRITABLE_COLOUR, AT, Texel(Int)]], WRITES),
    row("write_imageui", NO_T, &[&[WRITABLE_COLOUR, AT, Texel(UInt)]], WRITES),
    row("write_imageh", NO_T, &[&[WRITABLE_COLOUR, AT, Texel(Half)]], WRITES),
    row("get_image_width", NO_T, IMAGE, With(|t, c| t.image_size(c, Some(0)))),
    row("get_image_height", NO_T, TALL, With(|t, c| t.image_size(c, Some(1)))),
    row("get_image_depth", NO_T, DEEP, With(|t, c| t.image_size(c, Some(2)))),
    row("get_image_array_size", NO_T, LAYERED, With(|t, c| t.image_size(c, None))),
    row("get_image_dim", NO_T, TALL, With(|t, c| t.image_dimensions(c))),
    row("get_image_channel_order", NO_T, IMAGE, With(|t, c| Ok(t.channel_order(c)))),
    row("get_image_channel_data_type", NO_T, IMAGE, With(|t, c| Ok(t.channel_type(c)))),
];

//! Functions that read or write memory and images.

use super::*;
use spirv::AccessQualifier::{ReadOnly, WriteOnly};

const LOAD_HALF: Signatures = &[&[SIZE_T, Pointer(&Just(Half))]];
const STORE_HALF: Signatures = &[&[T, SIZE_T, Pointer(&Just(Half))]];
const WIDER: Family = all_lengths(&[Float, Double]);

pub const VECTOR_DATA: &[Row] = &[
    row(
        "vload{n}",
        scalars(ALL_TYPES),
        &[&[SIZE_T, Pointer(&T)]],
        With(|t, c| Ok(t.vload(c, Std::vloadn))),
    ),
    row("vload_half{n?}", NO_T, LOAD_HALF, With(|t, c| Ok(t.vload(c, Std::vload_halfn)))),
    row("vloada_half{n?}", NO_T, LOAD_HALF, With(|t, c| Ok(t.vload(c, Std::vloada_halfn)))),
    row("vstore{n}", NUMBERS, &[&[T, SIZE_T, Pointer(&Component)]], With(|t, c| Ok(t.vstore(c)))),
    row("vstore_half{n?}{rounding}", WIDER, STORE_HALF, With(|t, c| Ok(t.vstore_half(c, false)))),
    row("vstorea_half{n?}{rounding}", WIDER, STORE_HALF, With(|t, c| Ok(t.vstore_half(c, true)))),
];

const EVENT: Pattern = Named("ocl_event");
const COPY: Signatures = &[&[Pointer(&T), Pointer(&T), SIZE_T, EVENT]];
const STRIDED_COPY: Signatures = &[&[Pointer(&T), Pointer(&T), SIZE_T, SIZE_T, EVENT]];

pub const COPIES: &[Row] = &[
    row("async_work_group_copy", NUMBERS, COPY, With(|t, c| Ok(t.async_copy(c)))),
    row("async_work_group_strided_copy", NUMBERS, STRIDED_COPY, With(|t, c| Ok(t.async_copy(c)))),
    row("wait_group_events", NO_T, &[&[Just(Int), Pointer(&EVENT)]], With(|t, c| Ok(t.wait(c)))),
    row("prefetch", NUMBERS, &[&[Pointer(&T), SIZE_T]], Library(Std::prefetch)),
    row("get_fence", NO_T, &[&[Pointer(&Void)]], With(|t, c| Ok(t.get_fence(c)))),
];

const IMAGE: Signatures = &[&[ImageUnless(None)]];
const READABLE: Pattern = ImageUnless(Some(WriteOnly));
const WRITABLE: Pattern = ImageUnless(Some(ReadOnly));
const SAMPLER: Pattern = Named("ocl_sampler");
const AT: Pattern = Coordinates(Int);
const READ: Signatures =
    &[&[READABLE, AT], &[READABLE, SAMPLER, AT], &[READABLE, SAMPLER, Coordinates(Float)]];
const READS: Lowering = With(|t, c| t.read_image(c));
const WRITES: Lowering = With(|t, c| Ok(t.write_image(c)));

pub const IMAGES: &[Row] = &[
    row("read_imagef read_imagei read_imageui read_imageh", NO_T, READ, READS),
    row("write_imagef", NO_T, &[&[WRITABLE, AT, Texel(Float)]], WRITES),
    row("write_imagei", NO_T, &[&[WRITABLE, AT, Texel(Int)]], WRITES),
    row("write_imageui", NO_T, &[&[WRITABLE, AT, Texel(UInt)]], WRITES),
    row("write_imageh", NO_T, &[&[WRITABLE, AT, Texel(Half)]], WRITES),
    row("get_image_width", NO_T, IMAGE, With(|t, c| t.image_size(c, Some(0)))),
    row("get_image_height", NO_T, IMAGE, With(|t, c| t.image_size(c, Some(1)))),
    row("get_image_depth", NO_T, IMAGE, With(|t, c| t.image_size(c, Some(2)))),
    row("get_image_array_size", NO_T, IMAGE, With(|t, c| t.image_size(c, None))),
    row("get_image_dim", NO_T, IMAGE, With(|t, c| t.image_dimensions(c))),
    row("get_image_channel_order", NO_T, IMAGE, With(|t, c| Ok(t.channel_order(c)))),
    row("get_image_channel_data_type", NO_T, IMAGE, With(|t, c| Ok(t.channel_type(c)))),
];

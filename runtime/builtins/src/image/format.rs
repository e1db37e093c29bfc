//! The texel formats: where each channel's bits are, and what they mean.

use opencl_sys::{self as cl, cl_channel_order, cl_channel_type};

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;
pub(super) const ALPHA: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Snorm,
    Unorm,
    Srgb,
    Signed,
    Unsigned,
    Half,
    Float,
}

/// A channel's place within a texel, which is read as little-endian 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub number: Number,
    pub word: u8,
    pub shift: u8,
    pub bits: u8,
}

/// A `cl_channel_type`, its meaning, and the bits of one channel.
type Type = (cl_channel_type, Number, u8);

const UNORM8: Type = (cl::CL_UNORM_INT8, Number::Unorm, 8);
const UNORM16: Type = (cl::CL_UNORM_INT16, Number::Unorm, 16);
const SNORM8: Type = (cl::CL_SNORM_INT8, Number::Snorm, 8);
const SNORM16: Type = (cl::CL_SNORM_INT16, Number::Snorm, 16);
const SIGNED8: Type = (cl::CL_SIGNED_INT8, Number::Signed, 8);
const SIGNED16: Type = (cl::CL_SIGNED_INT16, Number::Signed, 16);
const SIGNED32: Type = (cl::CL_SIGNED_INT32, Number::Signed, 32);
const UNSIGNED8: Type = (cl::CL_UNSIGNED_INT8, Number::Unsigned, 8);
const UNSIGNED16: Type = (cl::CL_UNSIGNED_INT16, Number::Unsigned, 16);
const UNSIGNED32: Type = (cl::CL_UNSIGNED_INT32, Number::Unsigned, 32);
const HALF: Type = (cl::CL_HALF_FLOAT, Number::Half, 16);
const FLOAT: Type = (cl::CL_FLOAT, Number::Float, 32);
const PACKED_565: Type = (cl::CL_UNORM_SHORT_565, Number::Unorm, 5);
const PACKED_555: Type = (cl::CL_UNORM_SHORT_555, Number::Unorm, 5);
const PACKED_101010: Type = (cl::CL_UNORM_INT_101010, Number::Unorm, 10);

const BYTES: &[Type] = &[UNORM8, SNORM8, SIGNED8, UNSIGNED8];
const FRACTIONAL: &[Type] = &[UNORM8, UNORM16, SNORM8, SNORM16, HALF, FLOAT];
const ANY: &[Type] = &[
    UNORM8, UNORM16, SNORM8, SNORM16, SIGNED8, SIGNED16, SIGNED32, UNSIGNED8, UNSIGNED16,
    UNSIGNED32, HALF, FLOAT,
];

/// For each channel, from the texel's lowest bits up: the colour components that it supplies.
type Channels = &'static [&'static [usize]];

const ORDERS: &[(cl_channel_order, Channels, &[Type])] = &[
    (cl::CL_RGBA, &[&[RED], &[GREEN], &[BLUE], &[ALPHA]], ANY),
    (cl::CL_R, &[&[RED]], ANY),
    (cl::CL_A, &[&[ALPHA]], ANY),
    (cl::CL_RG, &[&[RED], &[GREEN]], ANY),
    (cl::CL_RA, &[&[RED], &[ALPHA]], ANY),
    (cl::CL_BGRA, &[&[BLUE], &[GREEN], &[RED], &[ALPHA]], BYTES),
    (cl::CL_ARGB, &[&[ALPHA], &[RED], &[GREEN], &[BLUE]], BYTES),
    (cl::CL_ABGR, &[&[ALPHA], &[BLUE], &[GREEN], &[RED]], BYTES),
    (cl::CL_INTENSITY, &[&[RED, GREEN, BLUE, ALPHA]], FRACTIONAL),
    (cl::CL_LUMINANCE, &[&[RED, GREEN, BLUE]], FRACTIONAL),
    (cl::CL_DEPTH, &[&[RED]], &[UNORM16, FLOAT]),
    (cl::CL_sRGBA, &[&[RED], &[GREEN], &[BLUE], &[ALPHA]], &[UNORM8]),
    (cl::CL_sBGRA, &[&[BLUE], &[GREEN], &[RED], &[ALPHA]], &[UNORM8]),
    (cl::CL_RGB, &[&[BLUE], &[GREEN], &[RED]], &[PACKED_565, PACKED_555, PACKED_101010]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    order: cl_channel_order,
    channel_type: cl_channel_type,
    is_integer: bool,
    element_size: u8,
    /// Where red, green, blue and alpha come from. Several may share a channel.
    pub(super) components: [Option<Channel>; 4],
    /// A fast path for the commonest texel, four `CL_UNORM_INT8` channels: each component's shift.
    pub(super) unorm8_shifts: Option<[u8; 4]>,
}

impl Format {
    fn new(order: cl_channel_order, channels: Channels, channel_type: Type) -> Self {
        let (code, number, bits) = channel_type;
        let is_srgb = matches!(order, cl::CL_sRGBA | cl::CL_sBGRA);
        let mut components = [None; 4];
        let mut offset = 0;
        for &fed in channels {
            let bits = bits + u8::from(channel_type == PACKED_565 && fed == [GREEN]);
            let number = if is_srgb && fed != [ALPHA] { Number::Srgb } else { number };
            for &component in fed {
                components[component] =
                    Some(Channel { number, word: offset / 32, shift: offset % 32, bits });
            }
            offset += bits;
        }
        Format {
            order,
            channel_type: code,
            is_integer: matches!(number, Number::Signed | Number::Unsigned),
            element_size: offset.div_ceil(8),
            components,
            unorm8_shifts: (channel_type == UNORM8 && channels.len() == 4 && !is_srgb)
                .then(|| components.map(|channel| channel.map_or(0, |channel| channel.shift))),
        }
    }

    /// Every format, whatever the kind of image and of access.
    pub fn all() -> impl Iterator<Item = Format> {
        ORDERS.iter().flat_map(|&(order, channels, types)| {
            types.iter().map(move |&channel_type| Format::new(order, channels, channel_type))
        })
    }

    /// The formats that a device offers for a kind of image, which kernels may write or not.
    pub fn supported(kind: super::Kind, kernels_write: bool) -> impl Iterator<Item = Format> {
        use super::Kind::{Buffer, Two, TwoArray};
        Format::all().filter(move |format| match format.order {
            cl::CL_DEPTH => matches!(kind, Two | TwoArray),
            cl::CL_sRGBA | cl::CL_sBGRA => !kernels_write && kind != Buffer,
            _ => true,
        })
    }

    pub fn from_cl(
        channel_order: cl_channel_order,
        channel_type: cl_channel_type,
    ) -> Option<Format> {
        Format::all().find(|format| {
            (format.channel_order(), format.channel_type) == (channel_order, channel_type)
        })
    }

    pub fn channel_order(&self) -> cl_channel_order {
        self.order
    }

    pub fn channel_type(&self) -> cl_channel_type {
        self.channel_type
    }

    /// The bytes of one texel: 1, 2, 4, 8 or 16.
    #[inline]
    pub fn element_size(&self) -> usize {
        self.element_size.into()
    }

    /// Whether colours are integers rather than floats.
    #[inline]
    pub fn is_integer(&self) -> bool {
        self.is_integer
    }

    /// The texel for a colour, given as the bits of four floats or integers.
    pub fn encode(&self, colour: [u32; 4]) -> Vec<u8> {
        let colours = colour.map(|component| [component; crate::lanes::CHUNK]);
        let mut words = [[0; _]; 4];
        super::colour::encode(self, colours.each_ref(), &mut words);
        words.iter().flat_map(|word| word[0].to_le_bytes()).take(self.element_size()).collect()
    }
}

//! The texel formats: where each channel's bits are, and what they mean.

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

/// The values are the API's `cl_channel_order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Order {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Ra = 0x10B3,
    Rgb = 0x10B4,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
    Depth = 0x10BD,
    Srgba = 0x10C1,
    Sbgra = 0x10C2,
    Abgr = 0x10C3,
}

/// A `cl_channel_type`, its meaning, and the bits of one channel.
type Type = (u32, Number, u8);

const UNORM8: Type = (0x10D2, Number::Unorm, 8);
const UNORM16: Type = (0x10D3, Number::Unorm, 16);
const SNORM8: Type = (0x10D0, Number::Snorm, 8);
const SNORM16: Type = (0x10D1, Number::Snorm, 16);
const SIGNED8: Type = (0x10D7, Number::Signed, 8);
const SIGNED16: Type = (0x10D8, Number::Signed, 16);
const SIGNED32: Type = (0x10D9, Number::Signed, 32);
const UNSIGNED8: Type = (0x10DA, Number::Unsigned, 8);
const UNSIGNED16: Type = (0x10DB, Number::Unsigned, 16);
const UNSIGNED32: Type = (0x10DC, Number::Unsigned, 32);
const HALF: Type = (0x10DD, Number::Half, 16);
const FLOAT: Type = (0x10DE, Number::Float, 32);
const PACKED_565: Type = (0x10D4, Number::Unorm, 5);
const PACKED_555: Type = (0x10D5, Number::Unorm, 5);
const PACKED_101010: Type = (0x10D6, Number::Unorm, 10);

const BYTES: &[Type] = &[UNORM8, SNORM8, SIGNED8, UNSIGNED8];
const FRACTIONAL: &[Type] = &[UNORM8, UNORM16, SNORM8, SNORM16, HALF, FLOAT];
const ANY: &[Type] = &[
    UNORM8, UNORM16, SNORM8, SNORM16, SIGNED8, SIGNED16, SIGNED32, UNSIGNED8, UNSIGNED16,
    UNSIGNED32, HALF, FLOAT,
];

/// For each channel, from the texel's lowest bits up: the colour components that it supplies.
type Channels = &'static [&'static [usize]];

const ORDERS: &[(Order, Channels, &[Type])] = &[
    (Order::Rgba, &[&[RED], &[GREEN], &[BLUE], &[ALPHA]], ANY),
    (Order::R, &[&[RED]], ANY),
    (Order::A, &[&[ALPHA]], ANY),
    (Order::Rg, &[&[RED], &[GREEN]], ANY),
    (Order::Ra, &[&[RED], &[ALPHA]], ANY),
    (Order::Bgra, &[&[BLUE], &[GREEN], &[RED], &[ALPHA]], BYTES),
    (Order::Argb, &[&[ALPHA], &[RED], &[GREEN], &[BLUE]], BYTES),
    (Order::Abgr, &[&[ALPHA], &[BLUE], &[GREEN], &[RED]], BYTES),
    (Order::Intensity, &[&[RED, GREEN, BLUE, ALPHA]], FRACTIONAL),
    (Order::Luminance, &[&[RED, GREEN, BLUE]], FRACTIONAL),
    (Order::Depth, &[&[RED]], &[UNORM16, FLOAT]),
    (Order::Srgba, &[&[RED], &[GREEN], &[BLUE], &[ALPHA]], &[UNORM8]),
    (Order::Sbgra, &[&[BLUE], &[GREEN], &[RED], &[ALPHA]], &[UNORM8]),
    (Order::Rgb, &[&[BLUE], &[GREEN], &[RED]], &[PACKED_565, PACKED_555, PACKED_101010]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    order: Order,
    channel_type: u32,
    is_integer: bool,
    element_size: u8,
    /// Where red, green, blue and alpha come from. Several may share a channel.
    pub(super) components: [Option<Channel>; 4],
    /// A fast path for the commonest texel, four `CL_UNORM_INT8` channels: each component's shift.
    pub(super) unorm8_shifts: Option<[u8; 4]>,
}

impl Format {
    fn new(order: Order, channels: Channels, channel_type: Type) -> Self {
        let (code, number, bits) = channel_type;
        let is_srgb = matches!(order, Order::Srgba | Order::Sbgra);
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
            Order::Depth => matches!(kind, Two | TwoArray),
            Order::Srgba | Order::Sbgra => !kernels_write && kind != Buffer,
            _ => true,
        })
    }

    pub fn from_cl(channel_order: u32, channel_type: u32) -> Option<Format> {
        Format::all().find(|format| {
            (format.channel_order(), format.channel_type) == (channel_order, channel_type)
        })
    }

    /// The API's `cl_channel_order`.
    pub fn channel_order(&self) -> u32 {
        self.order as u32
    }

    /// The API's `cl_channel_type`.
    pub fn channel_type(&self) -> u32 {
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

//! A *view* is part of a block, read as the numbers that one argument's type gives it.

use super::number::Kind;
use cacl_protocol::recording::{Access, Element, Image, ImageKind, Launch, Pointer, Scalar, Value};
use opencl_sys::*;
use std::ops::Range;

pub struct View {
    pub argument: Option<usize>,
    pub block: usize,
    /// Each starts with an element. Only an image has several.
    pub rows: Vec<Range<usize>>,
    /// Such as "argument 1 (float4* out)".
    pub description: String,
    name: String,
    element_size: usize,
    /// The offset of each run of numbers in an element, their kind and their count.
    fields: Vec<(usize, Kind, usize)>,
    indexing: Indexing,
}

enum Indexing {
    /// Element 0 is at this offset in the block.
    From(usize),
    Image(Image),
}

#[derive(Clone, Copy)]
pub struct Number {
    pub kind: Kind,
    /// In the block.
    pub offset: usize,
    row: usize,
    /// In its element.
    pub within: usize,
}

impl Number {
    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.kind.size()
    }
}

impl View {
    /// Those of the arguments that may be written, those of the other arguments, and whole blocks.
    pub fn all(launch: &Launch) -> Vec<View> {
        let is_input = |index: &usize| match &launch.arguments[*index].value {
            Value::Pointer(pointer) => pointer.is_const,
            Value::Image(image) => image.access == Access::ReadOnly,
            _ => true,
        };
        let mut indices = Vec::from_iter(0..launch.arguments.len());
        indices.sort_by_key(is_input);
        let of_arguments = indices.into_iter().filter_map(|index| View::of_argument(launch, index));
        let of_blocks = (0..launch.memory.len()).map(|block| View::of_block(launch, block));
        of_arguments.chain(of_blocks).collect()
    }

    fn of_argument(launch: &Launch, index: usize) -> Option<View> {
        let argument = &launch.arguments[index];
        let (rows, element_size, fields, indexing) = match &argument.value {
            Value::Pointer(pointer) => {
                let element = pointer.element.clone().unwrap_or_else(|| words(pointer.size));
                let row = reach(launch, pointer, element.size);
                (vec![row], element.size, plain(&element), Indexing::From(pointer.offset))
            }
            Value::Image(image) => {
                let kind = channel(image.channel_type);
                let fields = vec![(0, kind, image.texel_size / kind.size())];
                (image.rows().collect(), image.texel_size, fields, Indexing::Image(*image))
            }
            _ => return None,
        };
        let name = argument.name.clone().unwrap_or(format!("arg{index}"));
        Some(View {
            argument: Some(index),
            block: argument.value.block()?,
            rows,
            description: format!("argument {index} ({} {name})", argument.type_name),
            name,
            element_size,
            fields,
            indexing,
        })
    }

    fn of_block(launch: &Launch, block: usize) -> View {
        let size = launch.memory[block].size;
        let (element, whole) = (words(size), 0..size);
        View {
            argument: None,
            block,
            rows: vec![whole],
            description: format!("the {size} bytes behind a stored pointer"),
            name: format!("block{block}"),
            element_size: element.size,
            fields: plain(&element),
            indexing: Indexing::From(0),
        }
    }

    /// In the order of their addresses, without padding.
    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        let in_element = move |row: usize, start: usize| {
            self.fields.iter().flat_map(move |&(first, kind, count)| {
                let offsets = (0..count).map(move |item| first + item * kind.size());
                offsets.map(move |within| Number { kind, offset: start + within, row, within })
            })
        };
        self.rows.iter().enumerate().flat_map(move |(row, bytes)| {
            let starts = bytes.clone().step_by(self.element_size);
            let numbers = starts.flat_map(move |start| in_element(row, start));
            numbers.take_while(|number| number.bytes().end <= bytes.end)
        })
    }

    pub fn name_of(&self, number: &Number) -> String {
        let (name, start) = (&self.name, number.offset - number.within);
        let component = number.within / number.kind.size();
        match (&self.indexing, &self.fields[..]) {
            (Indexing::Image(image), [(.., channels)]) => {
                let x = (start - self.rows[number.row].start) / self.element_size;
                let (y, z) = (number.row % image.size[1], number.row / image.size[1]);
                let at = match image.kind {
                    ImageKind::Buffer | ImageKind::One => format!("{x}"),
                    ImageKind::OneArray | ImageKind::Two => format!("{x}, {y}"),
                    ImageKind::TwoArray | ImageKind::Three => format!("{x}, {y}, {z}"),
                };
                match channels {
                    1 => format!("{name}({at})"),
                    _ => format!("{name}({at}).{}", colour(image.channel_order, component)),
                }
            }
            (indexing, fields) => {
                let zero = if let Indexing::From(zero) = indexing { *zero } else { 0 };
                let index = (start as i128 - zero as i128) / self.element_size as i128;
                match fields {
                    [(0, _, 1)] => format!("{name}[{index}]"),
                    [(0, _, 2..=4)] => format!("{name}[{index}].{}", &"xyzw"[component..][..1]),
                    [(0, _, 8 | 16)] => format!("{name}[{index}].s{component:x}"),
                    _ => format!("byte {} of {name}[{index}]", number.within),
                }
            }
        }
    }
}

/// For memory whose type is not known.
fn words(size: usize) -> Element {
    Element::vector(if size.is_multiple_of(4) { Scalar::Uint } else { Scalar::Uchar }, 1)
}

fn plain(element: &Element) -> Vec<(usize, Kind, usize)> {
    element.fields.iter().map(|it| (it.offset, Kind::Plain(it.scalar), it.count)).collect()
}

/// The bytes that go by a pointer's type. In SVM it can reach the whole allocation, so each part of
/// that goes to the nearest argument below it, and the start to the lowest.
fn reach(launch: &Launch, pointer: &Pointer, element_size: usize) -> Range<usize> {
    let Pointer { block, offset, size, .. } = *pointer;
    if launch.memory[block].address.is_none() {
        return offset..offset + size;
    }
    let others = launch.arguments.iter().filter_map(|argument| match &argument.value {
        Value::Pointer(other) if other.block == block => Some(other.offset),
        _ => None,
    });
    let is_lowest = others.clone().all(|other| other >= offset);
    let end = others.filter(|other| *other > offset).min().unwrap_or(launch.memory[block].size);
    (if is_lowest { offset % element_size } else { offset })..end
}

fn channel(channel_type: cl_channel_type) -> Kind {
    match channel_type {
        CL_SNORM_INT8 => Kind::Normalised(Scalar::Char),
        CL_SNORM_INT16 => Kind::Normalised(Scalar::Short),
        CL_UNORM_INT8 => Kind::Normalised(Scalar::Uchar),
        CL_UNORM_INT16 => Kind::Normalised(Scalar::Ushort),
        CL_UNORM_SHORT_565 => Kind::Packed(Scalar::Ushort, [5, 6, 5]),
        CL_UNORM_SHORT_555 => Kind::Packed(Scalar::Ushort, [5, 5, 5]),
        CL_UNORM_INT_101010 => Kind::Packed(Scalar::Uint, [10, 10, 10]),
        CL_SIGNED_INT8 => Kind::Plain(Scalar::Char),
        CL_SIGNED_INT16 => Kind::Plain(Scalar::Short),
        CL_SIGNED_INT32 => Kind::Plain(Scalar::Int),
        CL_UNSIGNED_INT16 => Kind::Plain(Scalar::Ushort),
        CL_UNSIGNED_INT32 => Kind::Plain(Scalar::Uint),
        CL_HALF_FLOAT => Kind::Plain(Scalar::Half),
        CL_FLOAT => Kind::Plain(Scalar::Float),
        _ => Kind::Plain(Scalar::Uchar),
    }
}

/// The letter of a texel's channel, counted from its lowest address.
fn colour(order: cl_channel_order, channel: usize) -> char {
    let letters = match order {
        CL_RA => "ra",
        CL_BGRA | opencl_sys::CL_sBGRA => "bgra",
        CL_ARGB => "argb",
        CL_ABGR => "abgr",
        _ => "rgba",
    };
    letters.chars().nth(channel).unwrap_or('?')
}

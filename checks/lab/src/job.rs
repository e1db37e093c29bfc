//! A kernel launch as plain data.

use anyhow::{Context, Result};
use bytemuck::Pod;
use cl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY};

pub struct Job {
    pub arguments: Vec<Argument>,
    pub global: Vec<usize>,
    /// Empty to let the driver choose.
    pub local: Vec<usize>,
}

pub enum Argument {
    Value(Vec<u8>),
    Local(usize),
    Memory(Memory),
    /// Takes the nearest texel, at coordinates that are clamped to the edge.
    Sampler,
}

pub struct Memory {
    pub flags: u64,
    pub size: usize,
    /// Without contents the memory is left uninitialised.
    pub contents: Option<Vec<u8>>,
    /// The side of a square image of 8-bit RGBA; a buffer has none.
    pub image_side: Option<usize>,
}

pub fn value<T: Pod>(value: T) -> Argument {
    Argument::Value(bytemuck::bytes_of(&value).to_vec())
}

pub fn int(n: usize) -> Argument {
    value(n as u32)
}

pub fn input<T: Pod>(items: &[T]) -> Argument {
    Argument::Memory(Memory::filled(CL_MEM_READ_ONLY, items))
}

pub fn in_out<T: Pod>(items: &[T]) -> Argument {
    Argument::Memory(Memory::filled(CL_MEM_READ_WRITE, items))
}

pub fn output<T>(count: usize) -> Argument {
    Argument::Memory(Memory::fresh(CL_MEM_WRITE_ONLY, count * size_of::<T>()))
}

pub fn input_image(side: usize, texels: &[u8]) -> Argument {
    Memory::filled(CL_MEM_READ_ONLY, texels).into_image(side)
}

pub fn output_image(side: usize) -> Argument {
    Memory::fresh(CL_MEM_WRITE_ONLY, side * side * 4).into_image(side)
}

impl Memory {
    pub fn fresh(flags: u64, size: usize) -> Self {
        Memory { flags, size, contents: None, image_side: None }
    }

    pub fn filled<T: Pod>(flags: u64, items: &[T]) -> Self {
        Memory {
            contents: Some(bytemuck::cast_slice(items).to_vec()),
            ..Memory::fresh(flags, size_of_val(items))
        }
    }

    fn into_image(mut self, side: usize) -> Argument {
        self.image_side = Some(side);
        Argument::Memory(self)
    }
}

/// Reads global and local sizes, such as `64x8/16x2`.
pub fn parse_range(text: &str) -> Result<(Vec<usize>, Vec<usize>)> {
    let (global, local) = text.split_once('/').context("a range is GLOBAL/LOCAL")?;
    let sizes = |text: &str| text.split('x').map(str::parse).collect::<Result<_, _>>();
    Ok((sizes(global)?, sizes(local)?))
}

//! The physical layout of a module: a header, then instructions made of words.

use crate::BuildError;
use crate::spirv::{Result, limits};
use spirv::Op;

const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u8 = 6;

/// Where an instruction starts, in words.
pub type Position = u32;

/// A module's words, known to divide into whole instructions.
#[derive(Default)]
pub struct Words {
    words: Vec<u32>,
    /// An opcode in the module that the `spirv` crate does not know. It reads as `OpNop`.
    pub unknown_opcode: Option<u16>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    pub operands: &'m [u32],
    pub position: Position,
}

impl Words {
    /// The tool that made the module, by its number in Khronos's registry.
    pub fn generator(&self) -> u32 {
        self.words[2] >> 16
    }

    pub fn new(bytes: &[u8]) -> Result<Words> {
        if bytes.len() > limits::MODULE_BYTES {
            let limit = limits::MODULE_BYTES >> 20;
            refuse!("the SPIR-V module is larger than the limit of {limit} MiB");
        }
        let (chunks, rest) = bytes.as_chunks();
        let decode = match chunks.first().map(|&chunk| u32::from_le_bytes(chunk)) {
            Some(spirv::MAGIC_NUMBER) => u32::from_le_bytes,
            Some(magic) if magic.swap_bytes() == spirv::MAGIC_NUMBER => u32::from_be_bytes,
            _ => refuse!("this is not SPIR-V: it doesn't start with the magic number"),
        };
        if !rest.is_empty() || chunks.len() < HEADER_WORDS {
            refuse!("the SPIR-V module is truncated at {} bytes", bytes.len());
        }
        let words: Vec<u32> = chunks.iter().map(|&chunk| decode(chunk)).collect();
        let [_, major, minor, _] = words[1].to_be_bytes();
        if major != 1 || minor > NEWEST_MINOR_VERSION {
            refuse!("SPIR-V {major}.{minor} is not one of 1.0 to 1.{NEWEST_MINOR_VERSION}");
        }

        let (mut at, mut unknown_opcode) = (HEADER_WORDS, None);
        while let Some(&word) = words.get(at) {
            let (length, opcode) = ((word >> 16) as usize, word as u16);
            if length == 0 {
                refuse!("{} at word {at} has a length of zero", opcode_name(opcode));
            }
            if at + length > words.len() {
                let name = opcode_name(opcode);
                refuse!("the SPIR-V module is truncated within {name} at word {at}");
            }
            if Op::from_u32(opcode.into()).is_none() {
                unknown_opcode.get_or_insert(opcode);
            }
            at += length;
        }
        Ok(Words { words, unknown_opcode })
    }

    pub fn at(&self, position: Position) -> Instruction<'_> {
        let words = &self.words[position as usize..];
        Instruction {
            op: Op::from_u32(words[0] & 0xffff).unwrap_or(Op::Nop),
            operands: &words[1..(words[0] >> 16) as usize],
            position,
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut position = HEADER_WORDS as Position;
        std::iter::from_fn(move || {
            self.words.get(position as usize)?;
            let instruction = self.at(position);
            position += 1 + instruction.operands.len() as Position;
            Some(instruction)
        })
    }
}

impl<'m> Instruction<'m> {
    pub fn get(&self, index: usize) -> Result<u32> {
        match self.operands.get(index) {
            Some(&word) => Ok(word),
            None => refuse!("an operand is missing"),
        }
    }

    pub fn from(&self, index: usize) -> &'m [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The string that starts at this operand, and the index of the operand after it.
    pub fn text(&self, index: usize) -> Result<(String, usize)> {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let next = index + bytes.len() / 4 + 1;
        if next > self.operands.len() {
            refuse!("a string has no end");
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), next))
    }

    pub fn blame(&self, BuildError(reason): BuildError) -> BuildError {
        let Instruction { op, position, .. } = self;
        BuildError(format!("Op{op:?} at word {position}: {reason}"))
    }
}

pub fn opcode_name(opcode: u16) -> String {
    match Op::from_u32(opcode.into()) {
        Some(op) => format!("Op{op:?}"),
        None => format!("opcode {opcode}"),
    }
}

//! The memory of a program's global and constant variables.

use crate::BuildError;
use crate::ir::Space;
use crate::zeroed::Zeroed;
use std::sync::Arc;

/// Unused bytes between variables, so that a pointer just past one is not taken for the next.
const GAP: usize = 16;

/// A program-scope variable in global or constant memory.
pub struct Variable {
    pub name: Arc<str>,
    pub size: u64,
    pub align: u64,
    pub is_constant: bool,
    /// The initial value. If it is shorter than `size`, zeros follow.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// An address within a variable, stored at `at`. The offset wraps, and need not be in bounds.
pub struct Pointer {
    pub at: u64,
    pub variable: u32,
    pub offset: u64,
}

#[derive(Default)]
pub struct Variables(Vec<(Variable, Zeroed)>);

impl Variables {
    pub fn new(variables: Vec<Variable>) -> Result<Self, BuildError> {
        let allocate = |mut variable: Variable| {
            let memory = Zeroed::new(
                variable.size as usize + GAP,
                variable.align.next_power_of_two() as usize,
            );
            let memory = memory.map_err(|error| {
                BuildError(format!("variable `{}`: {}", variable.name, error.0))
            })?;
            variable.bytes.truncate(variable.size as usize);
            // SAFETY: the new memory has room for the variable's bytes.
            unsafe {
                memory
                    .start()
                    .copy_from_nonoverlapping(variable.bytes.as_ptr(), variable.bytes.len())
            };
            Ok((variable, memory))
        };
        let all: Vec<_> = variables.into_iter().map(allocate).collect::<Result<_, _>>()?;
        for (variable, memory) in &all {
            for pointer in
                variable.pointers.iter().filter(|pointer| pointer.at + 8 <= variable.size)
            {
                let address =
                    (all[pointer.variable as usize].1.start() as u64).wrapping_add(pointer.offset);
                // SAFETY: the eight bytes are within the variable.
                unsafe {
                    memory.start().add(pointer.at as usize).cast::<u64>().write_unaligned(address)
                };
            }
        }
        Ok(Variables(all))
    }

    pub fn locate(&self, index: u32) -> (*mut u8, u64, Space) {
        let (variable, memory) = &self.0[index as usize];
        (
            memory.start(),
            variable.size,
            if variable.is_constant { Space::Constant } else { Space::Global },
        )
    }

    pub fn all(&self) -> impl Iterator<Item = (*mut u8, u64, Space)> {
        (0..self.0.len() as u32).map(|index| self.locate(index))
    }

    /// What a load will always give, if that is known.
    pub fn constant(&self, index: u32, start: u64, bytes: u8) -> Option<u64> {
        let (variable, _) = &self.0[index as usize];
        let end =
            start.checked_add(bytes.into()).filter(|&end| end <= variable.size && bytes <= 8)?;
        let byte = |at: u64| u64::from(variable.bytes.get(at as usize).copied().unwrap_or(0));
        (variable.is_constant && variable.pointers.is_empty())
            .then(|| (start..end).rev().fold(0, |bits, at| bits << 8 | byte(at)))
    }
}

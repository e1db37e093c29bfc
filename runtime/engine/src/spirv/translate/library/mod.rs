//! The OpenCL.std extended instructions: OpenCL C's built-in functions.

mod float;
mod geometric;
mod integer;
mod vector;

pub use geometric::dot;
pub use integer::saturating_add;

use super::rule::Class;
use super::{Operation, Translator, one};
use crate::ir::{Action, PrintfArg};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, Num, Nums};
use spirv::OpenclStd100Op as Std;

impl<'c> Translator<'c> {
    pub(super) fn library(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (set, number) = (operation.rest.get(0)?, operation.rest.get(1)?);
        match self.index().string(set).map(|name| &**name) {
            Some("OpenCL.std") => {}
            Some(name) => refuse!("instruction set {name} is not supported"),
            None => refuse!("%{set} is not an instruction set"),
        }
        let Some(function) = Std::from_u32(number) else {
            refuse!("OpenCL.std has no instruction {number}");
        };
        let operands = Instruction { operands: operation.rest.from(2), ..operation.rest };
        // The usual formula is shorter, but its shadow takes in the bits that were not selected.
        if function == Std::bitselect && self.linker.detect != Default::default() {
            return self.each(Class::Any, operands, 3, &|x| {
                let [zeros, ones, mask] = [0, 1, 2].map(|at| x[at].to_bits());
                (zeros & !mask | ones & mask).bits_as(x[0].ty)
            });
        }
        if let Some(rule) = integer::rule(function).or_else(|| float::rule(function)) {
            return self.apply(rule, operands);
        }
        match function {
            Std::prefetch => Ok(Nums::new()),
            Std::printf => self.printf(operands),
            Std::shuffle | Std::shuffle2 => self.shuffle(function, operands),
            Std::select => {
                let is_vector = operation.ty.scalars > 1;
                let is_set = |c: Num<'c>| {
                    if is_vector { c.has_top_bit() } else { c.ne(c.like(0)) }
                };
                self.each(Class::Any, operands, 3, &|x| is_set(x[2]).select(x[1], x[0]))
            }
            _ if (Std::cross..=Std::fast_normalize).contains(&function) => {
                self.geometric(function, operands, operation.ty.component()?)
            }
            _ if (Std::vloadn..=Std::vstorea_halfn_r).contains(&function) => {
                self.vector_access(function, operands, &operation.ty)
            }
            _ => self.float_function(function, operands, &operation.ty),
        }
    }

    fn printf(&mut self, operands: Instruction) -> Result<Nums<'c>> {
        let mut args = vec![self.pointer(operands, 0)?.address];
        let mut shapes = Vec::new();
        for index in 1..operands.operands.len() {
            let parts = self.components(operands, index)?;
            shapes.push(PrintfArg {
                components: parts.len() as u8,
                bytes: parts[0].ty.bytes() as u8,
                is_float: parts[0].ty.is_float(),
            });
            args.extend(parts.iter().map(|part| part.to_bits()));
        }
        let index = self.nums.builder().function.printfs.len() as u32;
        self.nums.builder().function.printfs.push(shapes);
        one(self.nums.emit(Action::Printf(index), &args, INT))
    }
}

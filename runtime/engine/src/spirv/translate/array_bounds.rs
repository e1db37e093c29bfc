//! Adds the checks for an index that leaves an array within a larger object: a member of a struct, or
//! a row of an array. The executor's own checks know only whole objects.

use super::Translator;
use crate::ir::Fault;
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{LONG, Num};
use crate::spirv::types::Shape;
use cacl_protocol::Kind;
use spirv::Op;

/// How a pointer was derived. It is lost when the pointer is stored or passed on, so only an access
/// that is written as `a.b[i]` or `a[i][j]` is checked, and `&a.b[n]` is no fault.
#[derive(Clone, Copy, Default)]
pub struct Path<'c> {
    /// What it points to lies within a larger object.
    is_inner: bool,
    stray: Option<Stray<'c>>,
}

#[derive(Clone, Copy)]
struct Stray<'c> {
    /// Whether some index is outside its array.
    test: Num<'c>,
    index: Num<'c>,
    length: Num<'c>,
}

impl<'c> Path<'c> {
    fn add_index(&mut self, index: Num<'c>, length: u64) {
        let length = index.like(length);
        let test = length.le(index);
        self.stray = Some(match self.stray {
            _ if test.as_constant() == Some(0) => return,
            None => Stray { test, index, length },
            Some(outer) => Stray {
                test: outer.test | test,
                index: outer.test.select(outer.index, index),
                length: outer.test.select(outer.length, length),
            },
        });
    }
}

impl<'c> Translator<'c> {
    /// The path of an instruction's result.
    pub(super) fn path(&mut self, operands: Instruction) -> Result<Path<'c>> {
        use Op::*;
        match operands.op {
            _ if !self.detects(Kind::ArrayIndex) => Ok(Path::default()),
            Bitcast | PtrCastToGeneric | GenericCastToPtr => Ok(self.operand(operands, 0)?.path),
            AccessChain | InBoundsAccessChain => self.path_of_chain(operands, 1),
            PtrAccessChain | InBoundsPtrAccessChain => self.path_of_chain(operands, 2),
            _ => Ok(Path::default()),
        }
    }

    /// The operands from `first` on select members. One before that moves the base.
    fn path_of_chain(&mut self, chain: Instruction, first: usize) -> Result<Path<'c>> {
        let base = self.operand(chain, 0)?;
        let (mut path, mut ty) = (base.path, self.as_pointer(&base)?.pointee);
        // With opaque pointers, clang writes a variable's first row as the variable itself.
        if let Some(whole) = base.uncast {
            path.is_inner |= self.ty(whole)?.size > ty.size;
        }
        if first == 2 && self.scalar(chain, 1)?.as_constant() != Some(0) {
            path = Path { is_inner: true, stray: None };
        }
        for operand in first..chain.operands.len() {
            let index = self.scalar(chain, operand)?.signed().resize(LONG).unsigned();
            let mut is_flexible = false;
            ty = match (&ty.shape, index.as_constant()) {
                (Shape::Array(element, length), _) => {
                    if path.is_inner && *length > 0 {
                        path.add_index(index, *length);
                    }
                    element.clone()
                }
                (Shape::Struct(members), Some(at)) if at < members.len() as u64 => {
                    // Before C99, a flexible member was written with a length of one.
                    let (member, is_last) =
                        (&members[at as usize].ty, at + 1 == members.len() as u64);
                    is_flexible = is_last && matches!(member.shape, Shape::Array(_, 1));
                    member.clone()
                }
                _ => break,
            };
            path.is_inner = !is_flexible;
        }
        Ok(path)
    }

    /// Comes after the instruction, so that an access outside its whole object is reported as that.
    pub(super) fn check_array_index(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        let pointers = match instruction.op {
            _ if !self.detects(Kind::ArrayIndex) => return Ok(()),
            Store | AtomicStore => 0..1,
            CopyMemory => 0..2,
            CopyMemorySized if self.scalar(instruction, 2)?.as_constant() > Some(0) => 0..2,
            op if op == Load || (AtomicLoad..=AtomicXor).contains(&op) => 2..3,
            _ => return Ok(()),
        };
        for operand in pointers {
            let pointer = self.locals.get(&instruction.get(operand)?);
            if let Some(Stray { test, index, length }) = pointer.and_then(|it| it.path.stray) {
                self.fault((Fault::ArrayIndex, test, [Some(index), Some(length)]));
            }
        }
        Ok(())
    }
}

//! Expands calls of the built-in functions that arrive as imports.

use super::memory::is_in;
use super::rule::Class;
use super::{Operation, Translator, atomic, one};
use crate::ir::{Action, Fenced, MemoryScope, Scope, Semantics, Space};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{DOUBLE, INT, Nums, Rounding};
use crate::spirv::{Result, import::Import, types::HANDLE};

const CLK_LOCAL_MEM_FENCE: u64 = 1;
const CLK_GLOBAL_MEM_FENCE: u64 = 2;

impl<'c> Translator<'c> {
    pub(super) fn import(&mut self, import: Import, call: &Operation<'c>) -> Result<Nums<'c>> {
        let arguments = Instruction { operands: call.rest.from(1), ..call.rest };
        let nums = self.nums;
        let action = match import {
            Import::Fence(semantics) => {
                let flags = self.scalar(arguments, 0)?.as_constant().unwrap_or(u64::MAX);
                let [local, global] =
                    [CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE].map(|it| flags & it != 0);
                Action::Fence(semantics, Fenced { local, global })
            }
            Import::SubGroupBarrier => {
                Action::Barrier(Scope::SubGroup, Fenced { local: true, global: true })
            }
            Import::Atomic { op, is_c11 } => {
                let ty = call.ty.component()?;
                let value = match arguments.get(1) {
                    Ok(_) => self.scalar(arguments, 1)?,
                    Err(_) => nums.constant(1, ty),
                };
                // An explicit memory order or scope is not read: the strongest is always correct.
                let scope = if is_c11 { MemoryScope::AllDevices } else { MemoryScope::Device };
                let semantics =
                    Semantics { acquires: is_c11, releases: is_c11, scope, is_stated: is_c11 };
                return one(self.emit_atomic(
                    arguments,
                    atomic::kind(op, ty)?,
                    semantics,
                    ty,
                    &[value],
                )?);
            }
            Import::GetFence => {
                let [local, global] = [CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE]
                    .map(|flag| nums.constant(flag, INT));
                return one(
                    is_in(self.pointer(arguments, 0)?.address, Space::Local).select(local, global)
                );
            }
            Import::ToSpace(space) => {
                let address = self.pointer(arguments, 0)?.address;
                return one(is_in(address, space).select(address, address.like(0)));
            }
            Import::ImageQuery(query) => {
                let image = self.scalar(arguments, 0)?.expect(HANDLE);
                return one(nums.emit(Action::ImageQuery(query), &[image], INT));
            }
            Import::ToDouble => {
                return self.each(Class::Any, arguments, 1, &|x| match x[0].ty.is_float() {
                    true => x[0].convert_float(DOUBLE, Rounding::RTE),
                    false => x[0].signed().int_to_float(DOUBLE, Rounding::RTE),
                });
            }
        };
        nums.effect(action, &[]);
        Ok(Nums::new())
    }
}

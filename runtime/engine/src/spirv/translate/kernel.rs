//! Translates a whole kernel: turns its arguments into values, and inlines its function.

use super::memory::Location;
use super::{Translator, blame, copy};
use crate::analyse::Dominators;
use crate::ir::{self, Action, Exit, Space, Storage};
use crate::spirv::link::Linker;
use crate::spirv::read::{EntryPoint, Function};
use crate::spirv::scalar::{Num, NumBuilder, Nums, Scalar};
use crate::spirv::types::{Field, HANDLE, Shape};
use crate::spirv::{Id, Result};
use crate::{BuildError, Param, ParamKind, Signature};
use cacl_protocol::debug::Point;
use spirv::Op;

pub fn kernel(
    linker: &Linker,
    unit: usize,
    entry: &EntryPoint,
) -> Result<(Signature, ir::Function, Vec<Point>)> {
    let nums = NumBuilder::default();
    let mut translator = Translator::new(linker, &nums, unit);
    let signature = translator.kernel(entry);
    let in_kernel =
        |BuildError(reason)| BuildError(format!("{reason} (in kernel `{}`)", entry.name));
    let signature = signature.map_err(in_kernel)?;
    let function = nums.take();
    if let Some(site) = undominated_use(&function) {
        let error = BuildError("it uses a value that is not defined on every path to it".into());
        return Err(in_kernel(blame(&function[site], error)));
    }
    Ok((signature, function, translator.marks.points))
}

/// Finds an instruction that can run before one of its arguments has been computed. Within a
/// block the translator emits in order, so only the blocks are compared.
fn undominated_use(function: &ir::Function) -> Option<ir::Site> {
    let (dominators, homes) = (Dominators::new(function), function.homes());
    dominators.order.iter().find_map(|&user| {
        let is_missing = |value: &ir::Value| !dominators.dominates(homes[value.index()], user);
        let mut insts = function[user].insts.iter().map(|&value| &function[value]);
        match (insts.find(|inst| inst.args.iter().any(is_missing)), function[user].exit) {
            (Some(inst), _) => Some(inst.site),
            (None, Exit::Branch(test, _, site)) if is_missing(&test) => Some(site),
            _ => None,
        }
    })
}

impl<'c> Translator<'c> {
    fn kernel(&mut self, entry: &EntryPoint) -> Result<Signature> {
        let function = self.index().function(entry.function)?;
        let mut signature = self.signature(entry, function)?;
        self.requires_sub_group_size = signature.required_sub_group_size.is_some();
        let params = (0..).zip(&signature.params).zip(&function.params);
        let arguments =
            params.map(|((index, param), &(ty, id))| self.argument(index, param, ty, id));
        let arguments = arguments.collect::<Result<_>>()?;
        self.prepare_events();
        let body = self.symbol(self.wrapped(function).unwrap_or(function.id));
        self.inline(body, entry.name.as_str().into(), arguments, false)?;
        signature.local_memory = self.local_bytes;
        let intel = Op::SubgroupShuffleINTEL..=Op::SubgroupImageBlockWriteINTEL;
        let sites = &self.nums.builder().function.sites;
        signature.has_intel_sub_groups =
            sites.iter().any(|site| site.opcode.is_some_and(|op| intel.contains(&op)));
        Ok(signature)
    }

    /// `llvm-spirv` makes each entry point a wrapper that only calls the kernel. Going straight
    /// to that saves a second copy of by-value arguments.
    fn wrapped(&self, function: &Function) -> Option<Id> {
        let [block] = &function.blocks[..] else {
            return None;
        };
        let [call, exit] = block.steps[..] else {
            return None;
        };
        let [call, exit] = [call, exit].map(|step| self.index().words.at(step.position));
        let passes_all = call.from(3).iter().eq(function.params.iter().map(|param| &param.1));
        let has_lines = block.steps.iter().any(|step| step.line.is_some());
        let is_wrapper =
            call.op == Op::FunctionCall && exit.op == Op::Return && passes_all && !has_lines;
        call.get(2).ok().filter(|_| is_wrapper)
    }

    fn argument(&mut self, index: u32, param: &Param, ty: Id, id: Id) -> Result<Nums<'c>> {
        let ty = self.ty(ty)?;
        match (param.kind, &ty.shape) {
            (ParamKind::Pointer(space), _) => {
                let name = param.name.as_deref().unwrap_or_default().into();
                super::one(self.address(self.add_object(name, Storage::Argument(index, space))))
            }
            (ParamKind::Image { .. }, _) => super::one(self.nums.constant(index.into(), HANDLE)),
            (_, &Shape::Pointer(_, pointee)) => {
                let pointee = self.ty(pointee)?;
                let address = self.allocate(id, &pointee)?;
                let copy = Location { address, space: Space::Private, is_raw: true };
                for piece in copy::cover(pointee.fields().unwrap_or_default(), pointee.size) {
                    copy.store(piece, self.piece_of_argument(index, piece));
                }
                self.charge(0)?;
                super::one(address)
            }
            _ => {
                let fields = ty.fields()?;
                self.charge(fields.len())?;
                Ok(fields.iter().map(|&field| self.piece_of_argument(index, field)).collect())
            }
        }
    }

    fn piece_of_argument(&self, index: u32, field: Field) -> Num<'c> {
        let (offset, bytes) = (field.offset as u32, field.scalar.bytes() as u8);
        let bits = self.nums.emit(Action::Param(index, offset, bytes), &[], Scalar::Int(8 * bytes));
        field.decode(bits)
    }
}

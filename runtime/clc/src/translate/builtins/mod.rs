//! OpenCL C's built-in functions. To add one, add a row to a file in `table/`.
//!
//! clang calls them by mangled names, which give the parameter types: `_Z3maxDv4_jj` is
//! `max(uint4, uint)`. A declared function is a built-in only if a row has both its name and its
//! signature. Any other is the program's own, for another unit to define.

mod atomics;
mod barriers;
mod demangle;
mod groups;
mod images;
mod memory;
mod name;
mod numbers;
mod signature;
mod table;
mod work_items;

pub use demangle::split_mangled;

use super::{Result, Translator};
use crate::llvm::{Argument, Function, Handle, Module, TypeId, Types};
use crate::writer::{Ty, Type, Value, ids};
use demangle::{Parameter, Scalar};
use name::Suffixes;
use spirv::{Op, OpenclStd100Op as Std};
use table::{Lowering, Row};

/// One overload of a built-in function.
pub struct Overload {
    row: &'static Row,
    parameters: Vec<Parameter>,
    /// The component type of the row's `T`.
    component: Scalar,
    suffixes: Suffixes,
}

/// A call of a built-in function.
pub struct Call {
    pub result: Ty,
    /// Pointers to numbers and events have their declared types.
    pub arguments: Vec<Value>,
    /// The component type of the row's `T`.
    pub component: Scalar,
    pub suffixes: Suffixes,
}

impl Overload {
    /// The built-in that a declaration stands for, if any.
    pub fn find(function: &Function, types: &Types) -> Option<Overload> {
        let (name, parameters) = match split_mangled(&function.name) {
            Some((name, encoded)) => (name, demangle::parameters(encoded)?),
            None => match table::unmangled(function) {
                Some(row) => return Some(Overload::untyped(row)),
                None => name::from_c_library(function, types)?,
            },
        };
        table::rows().find_map(|row| {
            let suffixes = row.read_name(name)?;
            let component = row.read_parameters(&parameters, suffixes)?;
            Some(Overload { row, parameters: parameters.clone(), component, suffixes })
        })
    }

    fn untyped(row: &'static Row) -> Overload {
        Overload {
            row,
            parameters: Vec::new(),
            component: Scalar::Int,
            suffixes: Suffixes::default(),
        }
    }
}

/// Whether the program has a function of its own with the name of a built-in. A kernel doesn't
/// count, since a call that is meant for the built-in would not compile as a call of the kernel.
pub fn shares_a_name_with_one(module: &Module) -> bool {
    module.functions.iter().filter(|function| !function.is_kernel).any(|function| {
        let name = split_mangled(&function.name).map_or(function.name.as_str(), |(name, _)| name);
        table::rows().any(|row| row.read_name(name).is_some())
            && (function.is_defined() || Overload::find(function, &module.types).is_none())
    })
}

impl Call {
    /// Chooses by the sign of `T`.
    fn by_sign<V>(&self, signed: V, unsigned: V) -> V {
        if self.component.is_signed() { signed } else { unsigned }
    }
}

impl Translator<'_> {
    pub(super) fn built_in(
        &mut self,
        overload: &Overload,
        result: TypeId,
        arguments: &[Argument],
    ) -> Result<Value> {
        let Overload { row, ref parameters, component, suffixes } = *overload;
        let mut call =
            Call { result: self.ty(result)?, arguments: Vec::new(), component, suffixes };
        for (index, argument) in arguments.iter().enumerate() {
            let mut value = self.operand(&argument.value)?;
            if let Some(Parameter::Pointer(_, pointee)) = parameters.get(index)
                && let Some(pointee) = self.pointee_type(pointee)
            {
                value = self.pointer_to(pointee, value)?;
            }
            call.arguments.push(value);
        }
        let function = match row.lowering {
            Lowering::Library(function) => function,
            Lowering::BySign(signed, unsigned) => call.by_sign(signed, unsigned),
            Lowering::Test(op) => return Ok(self.relational(op, &call)),
            Lowering::Input(variable) => return Ok(self.input(variable, call.result)),
            Lowering::PerAxis(variable, beyond) => {
                return Ok(self.per_axis(&call, variable, beyond));
            }
            Lowering::OldAtomic(op) => return self.old_atomic(&call, op),
            Lowering::C11Atomic(op) => return self.c11_atomic(&call, op),
            Lowering::Core(op) => return Ok(self.core(op, call.result, &call.arguments)),
            Lowering::Group(scope, op) => return Ok(self.group_function(&call, scope, op)),
            Lowering::Collective(scope, ops) => return self.collective(&call, scope, ops),
            Lowering::With(emit) => return emit(self, &call),
        };
        Ok(self.library_with_splats(function, call.result, &call.arguments))
    }

    /// An instruction that takes the function's arguments as they are.
    fn core(&mut self, op: Op, result: Ty, arguments: &[Value]) -> Value {
        self.out.require_for(op);
        match self.out.shape(result) {
            Type::Void => self.out.effect(op, &ids(arguments)),
            _ => self.out.op(op, result, &ids(arguments)),
        }
    }

    fn pointee_type(&mut self, pointee: &Parameter) -> Option<Ty> {
        match pointee {
            Parameter::Number(number) => {
                let component = self.scalar_type(number.component);
                Some(self.out.vector(component, number.length))
            }
            Parameter::Atomic(scalar) => Some(self.scalar_type(*scalar)),
            Parameter::Named(name) if name == "ocl_event" => {
                Some(self.out.ty(Type::Handle(Handle::Event)))
            }
            _ => None,
        }
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Ty {
        let shape = if scalar.is_float() { Type::Float } else { Type::Int };
        self.out.ty(shape(scalar.bits()))
    }

    /// `OpenCL.std` takes only vectors where OpenCL C also takes a scalar, as in `fmax(v, 0.0f)`.
    pub(super) fn library_with_splats(
        &mut self,
        function: Std,
        result: Ty,
        arguments: &[Value],
    ) -> Value {
        let length = self.out.length(result);
        let widen = |&argument: &Value| match self.out.shape(argument.ty) {
            Type::Int(_) | Type::Float(_) => self.out.splat(argument, length),
            _ => argument,
        };
        let arguments: Vec<Value> = arguments.iter().map(widen).collect();
        self.out.library(function, result, &arguments)
    }
}

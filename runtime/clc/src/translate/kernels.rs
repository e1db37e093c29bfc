//! Makes an entry point for each kernel, with its attributes and its arguments' source types.
//!
//! In SPIR-V an entry point can be neither called nor exported, and in OpenCL C a kernel can. So
//! the kernel is an ordinary function, and the entry point is a wrapper that only calls it.

use super::{Result, Translator, builtins};
use crate::llvm::{Function, Item, Linkage, Module, Operand, Type, Value as Llvm};
use crate::writer::{Id, ids};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, ExecutionMode, FunctionControl, Op};

/// From clang 21, a kernel `k` is a stub that calls its body, `__clang_ocl_kern_imp_k`. Our wrapper
/// takes the stub's place, and the body gets the kernel's name, as it has with an older clang.
pub fn kernel_of_body(symbol: &str) -> Option<&str> {
    let name = builtins::split_mangled(symbol).map_or(symbol, |(name, _)| name);
    name.strip_prefix("__clang_ocl_kern_imp_")
}

/// The index of each such body, by its kernel's name.
pub fn separate_bodies(module: &Module) -> FxHashMap<&str, usize> {
    let functions = module.functions.iter().enumerate();
    functions.filter_map(|(index, it)| Some((kernel_of_body(&it.name)?, index))).collect()
}

impl Translator<'_> {
    pub(super) fn define_entry_points(&mut self) -> Result<()> {
        let module = self.module;
        let (bodies, hints) = (separate_bodies(module), spelled_type_hints(module));
        // C++ for OpenCL runs the constructors of program-scope objects from a kernel.
        let rows = module.table("llvm.global_ctors");
        let constructors: FxHashSet<usize> =
            rows.filter_map(|row| module.function_at(row.get(1)?)).collect();
        for (index, kernel) in module.functions.iter().enumerate() {
            let is_visible = kernel.is_kernel && kernel.linkage != Linkage::Internal;
            if kernel.is_defined() && (is_visible || constructors.contains(&index)) {
                let name = kernel.name.as_str();
                // clang names that kernel after the file, and every unit is its standard input.
                let entry_name = match constructors.contains(&index) {
                    true => format!("{name}.{}", self.unit_hash),
                    false => name.into(),
                };
                let body = bodies.get(name).copied().unwrap_or(index);
                let entry = self.wrapper(kernel, &entry_name, body)?;
                self.describe_arguments(kernel);
                self.execution_modes(entry, kernel);
                self.type_hint(entry, kernel, hints.get(name).copied());
                if constructors.contains(&index) {
                    self.out.require_minor_version(1);
                    self.out.execution_mode(entry, ExecutionMode::Initializer, &[]);
                }
            }
        }
        Ok(())
    }

    fn wrapper(&mut self, kernel: &Function, name: &str, body: usize) -> Result<Id> {
        let body = self.signature(body)?;
        let [entry, label] = [(); 2].map(|()| self.out.new_id());
        self.out.entry_point(entry, name);
        let values =
            self.out.begin_function(entry, body.result, &body.parameters, FunctionControl::NONE);
        let mut names = self.texts(kernel, "kernel_arg_name").into_iter();
        for (parameter, &value) in kernel.parameters.iter().zip(&values) {
            self.out.name(value.id, &names.next().unwrap_or_default());
            self.decorate_parameter(parameter, value);
        }
        self.out.begin_block(label);
        self.out.op(Op::FunctionCall, body.result, &[vec![body.id], ids(&values)].concat());
        self.out.effect(Op::Return, &[]);
        self.out.end_function();
        Ok(entry)
    }

    fn texts(&self, kernel: &Function, kind: &str) -> Vec<String> {
        let texts =
            kernel.attachment(kind).into_iter().flat_map(|it| self.module.metadata.texts(it));
        texts.map(String::from).collect()
    }

    fn integers(&self, kernel: &Function, kind: &str) -> Option<Vec<u32>> {
        kernel.attachment(kind).map(|node| self.module.metadata.integers(node).collect())
    }

    /// For `clGetKernelArgInfo`, in strings such as `kernel_arg_type.scale.float*,int,`. Drivers
    /// that read SPIR-V through `llvm-spirv` know this form too.
    fn describe_arguments(&mut self, kernel: &Function) {
        for kind in ["kernel_arg_type", "kernel_arg_base_type", "kernel_arg_type_qual"] {
            let list: String = self.texts(kernel, kind).into_iter().map(|it| it + ",").collect();
            if !list.is_empty() {
                self.out.string(&format!("{kind}.{}.{list}", kernel.name));
            }
        }
    }

    fn execution_modes(&mut self, entry: Id, kernel: &Function) {
        if let Some(size) = self.integers(kernel, "reqd_work_group_size") {
            self.out.execution_mode(entry, ExecutionMode::LocalSize, &size);
        }
        if let Some(size) = self.integers(kernel, "work_group_size_hint") {
            self.out.execution_mode(entry, ExecutionMode::LocalSizeHint, &size);
        }
        if let Some(size) = self.integers(kernel, "intel_reqd_sub_group_size") {
            self.out.require_minor_version(1);
            self.out.require(Capability::SubgroupDispatch);
            self.out.execution_mode(entry, ExecutionMode::SubgroupSize, &size);
        }
        if self.forbids_contraction {
            self.out.execution_mode(entry, ExecutionMode::ContractionOff, &[]);
        }
    }

    /// SPIR-V's own hint has neither signs nor typedefs, so the source's spelling goes in a string
    /// such as `vec_type_hint.blur.uint4,`.
    fn type_hint(&mut self, entry: Id, kernel: &Function, spelling: Option<&[u8]>) {
        let types = &self.module.types;
        let hint = kernel.attachment("vec_type_hint").map(|node| self.module.metadata.items(node));
        let Some([Item::Constant(Operand { ty, .. }), ..]) = hint else {
            return;
        };
        let components =
            [8, 16, 32, 64].map(Type::Int).into_iter().chain([16, 32, 64].map(Type::Float));
        if let Some((code, _)) =
            (0..).zip(components).find(|it| it.1 == types[types.component(*ty)])
        {
            let operand = types.length(*ty) << 16 | code;
            self.out.execution_mode(entry, ExecutionMode::VecTypeHint, &[operand]);
        }
        if let Some(spelling) = spelling.map(String::from_utf8_lossy) {
            self.out.string(&format!("vec_type_hint.{}.{spelling},", kernel.name));
        }
    }
}

/// The prelude in `clang.rs` copies each `vec_type_hint` into an annotation of its kernel.
fn spelled_type_hints(module: &Module) -> FxHashMap<&str, &[u8]> {
    let hints = module.table("llvm.global.annotations").filter_map(|row| {
        let name = module.functions[module.function_at(row.first()?)?].name.as_str();
        let text = module.variables[module.variable_at(row.get(1)?)?].initialiser.as_ref()?;
        let Llvm::Bytes(text) = &text.value else {
            return None;
        };
        let spelling = text.strip_prefix(b"vec_type_hint.")?.strip_suffix(b"\0")?;
        Some((kernel_of_body(name).unwrap_or(name), spelling))
    });
    hints.collect()
}

//! Kernel objects: one function of a built program, and the arguments set for it.

use super::device::Device;
use super::executable::Executable;
use super::handle::{Id, object};
use super::lock;
use super::memory::Memory;
use super::program::{Attachment, Program};
use super::storage::Storage;
use super::svm::Allocation;
use crate::error::Result;
use cacl_engine::{Param, Signature};
use opencl_sys::cl_svm_mem_flags;
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    id: Id,
    pub program: Attachment,
    /// One for each of the program's devices that it was built for. At least one is present.
    functions: Vec<Option<Function>>,
    arguments: Mutex<Arguments>,
}

/// One kernel function of the program, as it was built for one device.
#[derive(Clone)]
pub struct Function {
    pub executable: Arc<Executable>,
    index: usize,
}

/// All that the application sets on a kernel.
#[derive(Clone, Default)]
pub struct Arguments {
    /// One for each parameter.
    pub values: Vec<Option<Argument>>,
    /// The other buffers that the kernel may reach by their device addresses.
    pub buffers: Vec<Weak<Memory>>,
    /// The application has said that the kernel follows pointers into USM.
    pub reaches_usm: bool,
}

/// Setting an argument does not retain its object: the specification says so.
#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Null,
    Local(usize),
    /// With an offset into it, which only a device address can have.
    Object(Weak<Memory>, usize),
    Svm {
        storage: Weak<Storage>,
        flags: cl_svm_mem_flags,
        address: usize,
    },
    /// Host memory that did not come from `clSVMAlloc`, whose bounds are unknown.
    SystemPointer,
    /// A USM pointer or a device address that points into nothing. The kernel must not follow it.
    Stray(usize),
}

impl Argument {
    pub fn in_svm(svm: &Allocation, address: usize) -> Argument {
        Argument::Svm { storage: Arc::downgrade(&svm.storage), flags: svm.flags, address }
    }
}

impl Function {
    pub fn kernel(&self) -> &cacl_engine::Kernel {
        &self.executable.kernels()[self.index]
    }

    pub fn local_memory(&self, arguments: &Arguments) -> u64 {
        let add = |sum: u64, argument: &Argument| match argument {
            Argument::Local(size) => sum.saturating_add(*size as u64),
            _ => sum,
        };
        arguments.values.iter().flatten().fold(self.kernel().signature().local_memory, add)
    }

    /// Names an argument for a message.
    pub fn describe_param(&self, index: usize) -> String {
        match &self.kernel().signature().params[index].name {
            Some(name) => format!("argument `{name}`"),
            None => format!("argument {index}"),
        }
    }
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Kernel>> {
        let (attachment, executables) = program.attach();
        let built = executables.iter().flatten().count();
        ensure!(built > 0, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
        let find = |executable: Option<Arc<Executable>>| {
            let executable = executable?;
            let index = executable.kernels().iter().position(|it| it.signature().name == name)?;
            Some(Function { executable, index })
        };
        let functions: Vec<_> = executables.into_iter().map(find).collect();
        let kinds = |function: &Function| -> Vec<_> {
            function.kernel().signature().params.iter().map(|param| param.kind).collect()
        };
        let definitions: Vec<_> = functions.iter().flatten().map(kinds).collect();
        let Some(first) = definitions.first() else {
            let names = program.kernel_names()?.join(", ");
            fail!(
                CL_INVALID_KERNEL_NAME,
                "the program has no kernel `{name}`; its kernels are: {names}"
            );
        };
        let agree = definitions.len() == built && definitions.iter().all(|it| it == first);
        ensure!(agree, CL_INVALID_KERNEL_DEFINITION, "kernel `{name}` differs between the devices");
        let arguments =
            Mutex::new(Arguments { values: vec![None; first.len()], ..Arguments::default() });
        Ok(Arc::new(Kernel { id: Id::new()?, program: attachment, functions, arguments }))
    }

    pub fn duplicate(&self) -> Result<Arc<Kernel>> {
        Ok(Arc::new(Kernel {
            id: Id::new()?,
            program: self.program.attach().0,
            functions: self.functions.clone(),
            arguments: Mutex::new(lock(&self.arguments).clone()),
        }))
    }

    pub fn any_function(&self) -> &Function {
        self.functions.iter().flatten().next().expect("a kernel is built for some device")
    }

    pub fn function_on(&self, device: &Device) -> Result<&Function> {
        let index = device.position_in(&self.program.devices);
        let function = index.and_then(|index| self.functions[index].as_ref());
        function.ok_or_else(|| {
            error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device")
        })
    }

    pub fn signature(&self) -> &Signature {
        self.any_function().kernel().signature()
    }

    pub fn param(&self, index: usize) -> Result<&Param> {
        let Signature { name, params, .. } = self.signature();
        let count = params.len();
        params.get(index).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "kernel `{name}` has {count} arguments, so none is number {index}"
            )
        })
    }

    pub fn describe_param(&self, index: usize) -> String {
        let param = self.any_function().describe_param(index);
        format!("{param} of kernel `{}`", self.signature().name)
    }

    pub fn set(&self, index: usize, argument: Argument) {
        lock(&self.arguments).values[index] = Some(argument);
    }

    pub fn edit<T>(&self, edit: impl FnOnce(&mut Arguments) -> T) -> T {
        edit(&mut lock(&self.arguments))
    }

    pub fn arguments(&self) -> Arguments {
        lock(&self.arguments).clone()
    }

    pub fn check_all_set(&self, arguments: &Arguments) -> Result<()> {
        match arguments.values.iter().position(Option::is_none) {
            Some(index) => {
                fail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.describe_param(index))
            }
            None => Ok(()),
        }
    }

    /// Bytes for each work-group, with the arguments as they are now.
    pub fn local_memory(&self) -> u64 {
        self.any_function().local_memory(&lock(&self.arguments))
    }

    pub fn private_memory(&self) -> u64 {
        self.any_function().kernel().private_memory()
    }

    pub fn sub_group_size(&self, device: &Device) -> u32 {
        let (signature, limits) = (self.signature(), &device.limits);
        signature.required_sub_group_size.unwrap_or(match signature.has_intel_sub_groups {
            true => limits.intel_sub_group_size,
            false => limits.sub_group_size,
        })
    }
}

object!(Kernel, CL_INVALID_KERNEL, "kernel", |it| Some(&it.program.context), |it| Some(format!(
    "kernel `{}`",
    it.signature().name
)));

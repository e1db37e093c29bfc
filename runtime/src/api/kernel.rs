//! Creating kernels, and setting their arguments.

use super::buffer::only_buffer;
use super::prelude::*;
use crate::core::kernel::{Argument, Kernel};
use crate::core::{memory::Memory, program::Program, sampler::Sampler};
use cacl_builtins::image::{Format, Kind};
use cacl_engine::{ParamKind, Space};

#[apply(create)]
fn clCreateKernel(program: Handle<Program>, name: In<c_char>) -> Result<Arc<Kernel>> {
    let program = program.get()?;
    let name = name.text().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is null"))?;
    Kernel::new(&program, &name)
}

#[apply(call)]
fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let program = program.get()?;
    let names = program.kernel_names()?;
    if !kernels.is_null() {
        ensure!(
            room as usize >= names.len(),
            CL_INVALID_VALUE,
            "there are {} kernels, with room for {room}",
            names.len()
        );
        let all = names.iter().map(|name| Kernel::new(&program, name));
        let all = all.collect::<Result<Vec<_>>>()?;
        kernels.set_all(&all.iter().map(Handle::publish).collect::<Vec<_>>());
    }
    count.set(names.len() as cl_uint);
    Ok(())
}

#[apply(create)]
fn clCloneKernel(kernel: Handle<Kernel>) -> Result<Arc<Kernel>> {
    kernel.get()?.duplicate()
}

counted!(Kernel, clRetainKernel, clReleaseKernel);

fn image_argument(
    image: &Arc<Memory>,
    kind: Kind,
    is_depth: bool,
    reads: bool,
    writes: bool,
) -> Result<Argument> {
    let Some(layout) = image.image.filter(|layout| layout.kind == kind) else {
        fail!(
            CL_INVALID_MEM_OBJECT,
            "the memory object is not the type of image that the kernel takes"
        );
    };
    ensure!(
        !is_depth || layout.format.channel_order() == CL_DEPTH,
        CL_INVALID_MEM_OBJECT,
        "the kernel takes a depth image, and this one's channel order is not CL_DEPTH"
    );
    ensure!(
        !writes || Format::supported(kind, true).any(|format| format == layout.format),
        CL_INVALID_ARG_VALUE,
        "the kernel writes the image, and kernels can only read its format"
    );
    ensure!(
        !writes || !image.storage.is_write_protected(),
        CL_INVALID_ARG_VALUE,
        "the kernel writes an image whose host memory is read-only"
    );
    ensure!(
        !reads || image.flags & CL_MEM_WRITE_ONLY == 0,
        CL_INVALID_ARG_VALUE,
        "the kernel reads an image that is CL_MEM_WRITE_ONLY"
    );
    ensure!(
        !writes || image.flags & CL_MEM_READ_ONLY == 0,
        CL_INVALID_ARG_VALUE,
        "the kernel writes an image that is CL_MEM_READ_ONLY"
    );
    Ok(Argument::Object(Arc::downgrade(image), 0))
}

pub fn read_argument(
    context: &Context,
    kind: ParamKind,
    size: usize,
    value: In<u8>,
) -> Result<Argument> {
    let expected = match kind {
        ParamKind::Pointer(Space::Local) => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "a local argument takes a size and no value"
            );
            ensure!(size != 0, CL_INVALID_ARG_SIZE, "a local argument cannot have 0 bytes");
            return Ok(Argument::Local(size));
        }
        ParamKind::Value(size) => size,
        _ => size_of::<cl_mem>(),
    };
    ensure!(size == expected, CL_INVALID_ARG_SIZE, "it has {expected} bytes, not {size}");
    let handle = || value.cast::<usize>().get().unwrap_or(0);
    let object = || {
        let object = Handle::<Memory>::from_address(handle()).get()?;
        context.check_owns(&*object, "memory object").map(|()| object)
    };
    match kind {
        ParamKind::Value(_) => match value.bytes(size) {
            Some(bytes) => Ok(Argument::Value(bytes.to_vec())),
            None => fail!(CL_INVALID_ARG_VALUE, "arg_value is null"),
        },
        ParamKind::Pointer(_) if handle() == 0 => Ok(Argument::Null),
        ParamKind::Pointer(_) => Ok(Argument::Object(Arc::downgrade(&only_buffer(object()?)?), 0)),
        ParamKind::Image { kind, is_depth, reads, writes } => {
            image_argument(&object()?, kind, is_depth, reads, writes)
        }
        ParamKind::Sampler => {
            let sampler = Handle::<Sampler>::from_address(handle()).get()?;
            context.check_owns(&*sampler, "sampler")?;
            Ok(Argument::Value(sampler.state.bits().to_ne_bytes().into()))
        }
    }
}

/// Reads an argument with `read`, and names the parameter in any error.
pub fn argument_for(
    kernel: &Kernel,
    index: cl_uint,
    read: impl FnOnce(&Context, ParamKind) -> Result<Argument>,
) -> Result<Argument> {
    read(&kernel.program.context, kernel.param(index as usize)?.kind).map_err(|mut error| {
        error.reason = format!("{}: {}", kernel.describe_param(index as usize), error.reason);
        error
    })
}

pub fn set_argument(
    kernel: Handle<Kernel>,
    index: cl_uint,
    read: impl FnOnce(&Context, ParamKind) -> Result<Argument>,
) -> Result<()> {
    let kernel = kernel.get()?;
    kernel.set(index as usize, argument_for(&kernel, index, read)?);
    Ok(())
}

#[apply(call)]
fn clSetKernelArg(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<u8>,
) -> Result<()> {
    set_argument(kernel, index, |context, kind| read_argument(context, kind, size, value))
}

pub fn svm_argument(context: &Context, kind: ParamKind, address: usize) -> Result<Argument> {
    let takes_it = matches!(kind, ParamKind::Pointer(space) if space != Space::Local);
    ensure!(takes_it, CL_INVALID_ARG_VALUE, "it is not a pointer to global or constant memory");
    Ok(match context.svm.find(address) {
        Some(svm) => Argument::in_svm(&svm, address),
        None if address == 0 => Argument::Null,
        None => Argument::SystemPointer,
    })
}

#[apply(call)]
fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, pointer: In<u8>) -> Result<()> {
    set_argument(kernel, index, |context, kind| svm_argument(context, kind, pointer.address()))
}

//! Queries about kernels, their arguments, work-groups and sub-groups.

use super::prelude::*;
use crate::core::{kernel::Kernel, program::Origin};
use cacl_engine::{ParamKind, Space};

const REQUIRED_SIZE: &str = "cl_intel_required_subgroup_size";

/// The device may be left out when the kernel has only one.
fn device_of(kernel: &Kernel, device: Handle<Device>) -> Result<Arc<Device>> {
    match &kernel.program.devices[..] {
        [only] if device.is_null() => Ok(only.clone()),
        _ => {
            let device = device.get()?;
            kernel.program.index_of(&device).map(|_| device)
        }
    }
}

#[apply(query)]
fn clGetKernelInfo(kernel: Handle<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let kernel = kernel.get()?;
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Info::of(signature.params.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Info::references(&kernel),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => match kernel.program.origin {
            Origin::Source(_) | Origin::Link => Info::text(&signature.attributes),
            Origin::Il { .. } | Origin::Binaries(_) => Info::text(""),
        },
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(query)]
fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let param = kernel.param(index as usize)?;
    // The runtime always has the names, for its findings. It refuses anyway, as other drivers do
    // without `-cl-kernel-arg-info`.
    let asked_for = !kernel.any_function().executable.no_argument_info;
    ensure!(
        asked_for,
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program was built without -cl-kernel-arg-info"
    );
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match param.kind {
            ParamKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Pointer(_) | ParamKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParamKind::Value(_) | ParamKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match param.kind {
            ParamKind::Image { writes: false, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ParamKind::Image { reads: false, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ParamKind::Image { .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&param.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let is_const = param.is_const || param.kind == ParamKind::Pointer(Space::Constant);
            // A bit field of 64 bits, though opencl-sys gives its constants 32.
            Info::of(u64::from(
                u32::from(is_const) * CL_KERNEL_ARG_TYPE_CONST
                    + u32::from(param.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT
                    + u32::from(param.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE,
            ))
        }
        CL_KERNEL_ARG_NAME => match &param.name {
            Some(name) => Info::text(name),
            None => {
                fail!(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the SPIR-V does not name argument {index}")
            }
        },
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(query)]
fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let limits = &device_of(&kernel, device)?.limits;
    let required = kernel.signature().required_work_group_size;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::of(limits.work_group_size),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(required.unwrap_or_default()),
        CL_KERNEL_LOCAL_MEM_SIZE => Info::of(kernel.local_memory()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(limits.preferred_multiple()),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of(kernel.private_memory()),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL if limits.features.has(REQUIRED_SIZE) => {
            Info::of::<cl_ulong>(0)
        }
        _ => return Err(Info::unknown(name)),
    })
}

fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    (input_size, input): (usize, In<usize>),
    room: usize,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let device = device_of(&kernel, device)?;
    let (width, largest) = (kernel.sub_group_size(&device) as usize, device.limits.work_group_size);
    let required = kernel.signature().required_sub_groups.map(|count| count as usize);
    let dimensions = |bytes: usize| {
        let valid =
            matches!(bytes / size_of::<usize>(), 1..=3) && bytes.is_multiple_of(size_of::<usize>());
        ensure!(valid, CL_INVALID_VALUE, "{bytes} bytes are not from one to three sizes");
        Ok(bytes / size_of::<usize>())
    };
    let items = || -> Result<usize> {
        let local = input.list(dimensions(input_size)? as u32, "input_value")?;
        Ok(local.into_iter().fold(1, usize::saturating_mul))
    };
    let required_size = kernel.signature().required_sub_group_size.map(|size| size as usize);
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            Info::of(required_size.unwrap_or(items()?.min(width)))
        }
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL if device.has(REQUIRED_SIZE) => {
            Info::of(required_size.unwrap_or(0))
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::of(items()?.div_ceil(width)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            ensure!(
                input_size == size_of::<usize>(),
                CL_INVALID_VALUE,
                "input_value is not one size_t"
            );
            let count = input.require("input_value")?;
            let local = match kernel.signature().required_work_group_size {
                Some(required) => required,
                None => [count.saturating_mul(width).min(largest), 1, 1],
            };
            let possible = count != 0
                && required.is_none_or(|it| it == count)
                && local.iter().product::<usize>().div_ceil(width) == count;
            let local = if possible { local } else { [0; 3] };
            Info::list(local.into_iter().take(if room == 0 { 3 } else { dimensions(room)? }))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => {
            Info::of(required.unwrap_or(usize::MAX).min(largest.div_ceil(width)))
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::of(required.unwrap_or(0)),
        _ => return Err(Info::unknown(name)),
    })
}

/// Unlike other queries, this one takes the number of dimensions from the size of the caller's
/// buffer.
#[apply(call)]
fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<usize>,
    room: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    sub_group_info(kernel, device, name, (input_size, input), room)?.deliver(room, value, size_ret)
}

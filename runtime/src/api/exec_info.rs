//! `clSetKernelExecInfo`: the memory that a kernel reaches through pointers that it loads.
//!
//! A kernel can reach every SVM and USM allocation of its context, whatever is set here. Of the
//! buffers with device addresses, it can reach only its arguments and those that are listed.

use super::extensions::{device_address::DEVICE_ADDRESS, usm::USM};
use super::prelude::*;
use crate::core::kernel::{Arguments, Kernel};

fn pointers(size: usize, value: In<u8>) -> Result<impl Iterator<Item = usize>> {
    let valid = size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null());
    ensure!(valid, CL_INVALID_VALUE, "param_value is not an array of pointers");
    Ok(value.cast::<usize>().iter(size / size_of::<usize>()))
}

fn flag(size: usize, value: In<u8>) -> Result<bool> {
    ensure!(size == size_of::<cl_bool>(), CL_INVALID_VALUE, "param_value is not a cl_bool");
    Ok(value.cast::<cl_bool>().require("param_value")? != CL_FALSE)
}

pub fn set_exec_info(
    context: &Context,
    arguments: &mut Arguments,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> Result<()> {
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => drop(pointers(size, value)?),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(!flag(size, value)?, CL_INVALID_OPERATION, "the device has no system SVM");
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            context.check_has(USM)?;
            arguments.reaches_usm |= pointers(size, value)?.next().is_some();
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            context.check_has(USM)?;
            arguments.reaches_usm |= flag(size, value)?;
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            context.check_has(DEVICE_ADDRESS)?;
            let found = pointers(size, value)?.filter_map(|it| context.device_addresses.find(it));
            arguments.buffers = found.map(|(buffer, _)| buffer).collect();
        }
        _ => fail!(CL_INVALID_VALUE, "{name:#x} is not something that this call sets"),
    }
    Ok(())
}

#[apply(call)]
fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> Result<()> {
    let kernel = kernel.get()?;
    kernel.edit(|arguments| set_exec_info(&kernel.program.context, arguments, name, size, value))
}

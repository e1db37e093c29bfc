//! `cl_ext_buffer_device_address`: buffers that kernels can reach by plain pointers.

use crate::api::kernel::set_argument;
use crate::api::prelude::*;
use crate::core::kernel::{Argument, Kernel};
use crate::core::memory::Memory;
use cacl_engine::{ParamKind, Space};

pub const DEVICE_ADDRESS: &str = "cl_ext_buffer_device_address";

pub fn check_property(context: &Context, properties: &[cl_mem_properties]) -> Result<()> {
    let Some(value) = property(properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT) else {
        return Ok(());
    };
    ensure!(
        value <= 1,
        CL_INVALID_PROPERTY,
        "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is neither CL_TRUE nor CL_FALSE"
    );
    context.check_has(DEVICE_ADDRESS)
}

/// One for each of the context's devices.
pub fn addresses(buffer: &Arc<Memory>) -> Result<Info> {
    ensure!(
        buffer.addressed().is_some(),
        CL_INVALID_OPERATION,
        "the buffer was made without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    Ok(Info::list(
        buffer.context.devices.iter().map(|_| buffer.address as cl_mem_device_address_ext),
    ))
}

#[apply(call)]
fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<Kernel>,
    index: cl_uint,
    address: cl_mem_device_address_ext,
) -> Result<()> {
    set_argument(kernel, index, |context, kind| {
        let takes_it = kind == ParamKind::Pointer(Space::Global);
        ensure!(takes_it, CL_INVALID_ARG_INDEX, "it is not a pointer to global memory");
        Ok(match context.device_addresses.find(address as usize) {
            Some((buffer, offset)) => Argument::Object(buffer, offset),
            None if address == 0 => Argument::Null,
            None => Argument::Stray(address as usize),
        })
    })
}

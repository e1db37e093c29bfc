//! Computes prefix sums within work-groups, from the SPIR-V module that the argument names.

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
    platform::get_platforms,
    program::Program,
    types::CL_BLOCKING,
};
use std::{env, error::Error, fs, ptr::null_mut};

const GROUP: usize = 100;
const COUNT: usize = 50 * GROUP;

fn main() -> Result<(), Box<dyn Error>> {
    let module = fs::read(env::args_os().nth(1).ok_or("usage: scan KERNEL.spv")?)?;
    let platform = *get_platforms()?.first().ok_or("no platform")?;
    println!("platform: {}", platform.name()?);
    let devices = platform.get_devices(CL_DEVICE_TYPE_ALL)?;
    let context = Context::from_device(&Device::new(*devices.first().ok_or("no device")?))?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let program = Program::create_and_build_from_il(&context, &module, "")?;
    let kernel = Kernel::create(&program, "scan")?;

    let mut expected: Vec<u32> = (0..COUNT as u32).map(|i| i * i % 1009).collect();
    let mut actual = vec![0u32; COUNT];
    // SAFETY: the buffers and slices have `COUNT` items, the transfers block, and the arguments
    // are those of `kernels/scan.cl`.
    unsafe {
        let mut input = Buffer::create(&context, CL_MEM_READ_ONLY, COUNT, null_mut())?;
        let output = Buffer::create(&context, CL_MEM_WRITE_ONLY, COUNT, null_mut())?;
        queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &expected, &[])?;
        ExecuteKernel::new(&kernel)
            .set_arg(&input)
            .set_arg_local_buffer(GROUP * size_of::<u32>())
            .set_arg(&output)
            .set_global_work_size(COUNT)
            .set_local_work_size(GROUP)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut actual, &[])?;
    }

    for i in (0..COUNT).filter(|i| i % GROUP != 0) {
        expected[i] += expected[i - 1];
    }
    if let Some(i) = (0..COUNT).find(|&i| actual[i] != expected[i]) {
        return Err(format!("sum {i} is {}, not {}", actual[i], expected[i]).into());
    }
    println!("{COUNT} sums are right");
    Ok(())
}

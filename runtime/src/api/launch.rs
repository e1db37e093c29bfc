//! Commands that run kernels.

use super::buffer::buffer_on;
use super::enqueue::Request;
use super::prelude::*;
use crate::core::command::{Command, NativeKernel};
use crate::core::range::Sizes;
use crate::core::{kernel::Kernel, launch::Launch, memory::Memory, report::Caller};

pub fn sizes(
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Sizes> {
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "work_dim is {dimensions}, and must be from 1 to 3"
    );
    let read = |list: In<usize>, unused: usize| {
        let size = |axis| list.iter(dimensions as usize).nth(axis).unwrap_or(unused);
        (!list.is_null()).then(|| std::array::from_fn(size))
    };
    Ok(Sizes {
        dimensions,
        offset: read(offset, 0).unwrap_or_default(),
        global: read(global, 1).unwrap_or_default(),
        local: read(local, 1),
    })
}

pub fn kernel_on(queue: &Queue, handle: Handle<Kernel>) -> Result<Arc<Kernel>> {
    let kernel = handle.get()?;
    queue.context.check_owns(&*kernel, "kernel")?;
    Ok(kernel)
}

fn launch(kind: cl_command_type, queue: &Queue, kernel: &Kernel, sizes: Sizes) -> Result<Request> {
    Ok(
        match Launch::prepare(
            kernel,
            kernel.arguments(),
            &queue.device,
            &sizes,
            Caller::of_kernel(),
        )? {
            Some(launch) => Request::new(kind, Command::Launch(Box::new(launch))),
            None => Request::empty(kind),
        },
    )
}

#[apply(enqueue)]
fn clEnqueueNDRangeKernel(
    queue: &Arc<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Request> {
    let kernel = kernel_on(queue, kernel)?;
    launch(CL_COMMAND_NDRANGE_KERNEL, queue, &kernel, sizes(dimensions, offset, global, local)?)
}

#[apply(enqueue)]
fn clEnqueueTask(queue: &Arc<Queue>, kernel: Handle<Kernel>) -> Result<Request> {
    let one = Sizes { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    launch(CL_COMMAND_TASK, queue, &*kernel_on(queue, kernel)?, one)
}

#[apply(call)]
fn clGetKernelSuggestedLocalWorkSizeKHR(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggested: Out<usize>,
) -> Result<()> {
    let queue = queue.get()?;
    let kernel = kernel_on(&queue, kernel)?;
    let sizes = sizes(dimensions, offset, global, In::null())?;
    ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
    let arguments = kernel.arguments();
    kernel.check_all_set(&arguments)?;
    let Some(range) = Launch::range(&kernel, &arguments, &queue.device, &sizes)? else {
        fail!(CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    };
    suggested.set_all(&range.local.map(|size| size as usize)[..dimensions as usize]);
    Ok(())
}

#[apply(enqueue)]
fn clEnqueueNativeKernel(
    queue: &Arc<Queue>,
    function: Option<extern "C" fn(*mut c_void)>,
    arguments: In<u8>,
    size: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<Memory>>,
    places: In<usize>,
) -> Result<Request> {
    let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
    ensure!(
        (size == 0) == arguments.is_null(),
        CL_INVALID_VALUE,
        "args must be null exactly when cb_args is 0"
    );
    let mut block = arguments.bytes(size).unwrap_or_default().to_vec();
    let places = places.optional_list(buffer_count, "args_mem_loc")?;
    let mut used = Vec::new();
    for (handle, place) in buffers.optional_list(buffer_count, "mem_list")?.into_iter().zip(places)
    {
        let rest = block.get_mut(place.wrapping_sub(arguments.address())..);
        let Some(pointer) = rest.and_then(|rest| rest.first_chunk_mut()) else {
            fail!(CL_INVALID_VALUE, "an entry of args_mem_loc does not point into args");
        };
        let buffer = (!handle.is_null()).then(|| buffer_on(queue, handle)).transpose()?;
        *pointer = buffer.as_ref().map_or(0, |it| it.address).to_ne_bytes();
        used.extend(buffer);
    }
    let kernel = NativeKernel { function, arguments: block, buffers: used };
    Ok(Request::new(CL_COMMAND_NATIVE_KERNEL, Command::Native(kernel)))
}

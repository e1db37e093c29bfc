//! `cl_intel_unified_shared_memory`. Device memory is treated as coarse-grained SVM, and
//! host and shared memory as fine-grained SVM.

use crate::api::enqueue::Request;
use crate::api::kernel::{set_argument, svm_argument};
use crate::api::memory::{check_migration_flags, check_size, read_properties};
use crate::api::prelude::*;
use crate::api::svm::{self, window};
use crate::api::transfer::{copy_disjoint, pattern};
use crate::core::kernel::{Argument, Kernel};
use crate::core::limits::BASE_ALIGNMENT;
use crate::core::storage::{Contents, Storage};
use crate::core::svm::{Allocation, Usm};
use crate::core::{command::Command, scheduler};

pub const USM: &str = "cl_intel_unified_shared_memory";

type Properties = In<cl_mem_properties_intel>;

fn read_flags(
    kind: cl_unified_shared_memory_type_intel,
    properties: Properties,
) -> Result<cl_mem_alloc_flags_intel> {
    const PLACEMENTS: cl_mem_alloc_flags_intel =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    let properties = read_properties(properties, &[CL_MEM_ALLOC_FLAGS_INTEL])?;
    let flags = property(&properties, CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0);
    let unknown = flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | PLACEMENTS);
    ensure!(unknown == 0, CL_INVALID_PROPERTY, "{unknown:#x} is not an allocation flag");
    ensure!(
        (flags & PLACEMENTS).count_ones() <= u32::from(kind == CL_MEM_TYPE_SHARED_INTEL),
        CL_INVALID_PROPERTY,
        "only a shared allocation has an initial placement, and only one"
    );
    Ok(flags)
}

fn allocate(
    context: Handle<Context>,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<Handle<Device>>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = context.get()?;
    let device = device.map(Handle::get).transpose()?;
    device.iter().try_for_each(|device| context.check_device(device))?;
    let usm = Some(Usm { kind, device, flags: read_flags(kind, properties)? });
    ensure!(
        alignment.count_ones() <= 1 && alignment as usize <= BASE_ALIGNMENT,
        CL_INVALID_VALUE,
        "alignment {alignment} is not a power of two up to {BASE_ALIGNMENT}"
    );
    check_size(&context, size)?;
    let (flags, contents) = match kind {
        CL_MEM_TYPE_DEVICE_INTEL => (CL_MEM_READ_WRITE, Contents::Unset("clDeviceMemAllocINTEL")),
        _ => (CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, Contents::Untracked),
    };
    let storage = Storage::allocate(context.limits(), size, 0, contents);
    let storage = storage.map_err(|error| error!(CL_OUT_OF_RESOURCES, "{}", error.reason))?;
    let address = storage.address;
    context.svm.add(Allocation { storage, flags, usm });
    Ok(address as _)
}

#[apply(create)]
fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_HOST_INTEL, None, properties, size, alignment)
}

#[apply(create)]
fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_DEVICE_INTEL, Some(device), properties, size, alignment)
}

#[apply(create)]
fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let device = (!device.is_null()).then_some(device);
    allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment)
}

fn free(context: Handle<Context>, pointer: In<u8>, waits: bool) -> Result<()> {
    let context = context.get()?;
    let Some(usm) = context.svm.starting_at(pointer.address()).filter(|it| it.usm.is_some()) else {
        ensure!(
            pointer.is_null(),
            CL_INVALID_VALUE,
            "the pointer is not the start of a USM allocation, or was freed before"
        );
        return Ok(());
    };
    if waits {
        scheduler::wait_for_users(&context, &usm.storage);
    }
    svm::free(&context, &usm.storage);
    Ok(())
}

#[apply(call)]
fn clMemFreeINTEL(context: Handle<Context>, pointer: In<u8>) -> Result<()> {
    free(context, pointer, false)
}

#[apply(call)]
fn clMemBlockingFreeINTEL(context: Handle<Context>, pointer: In<u8>) -> Result<()> {
    free(context, pointer, true)
}

#[apply(query)]
fn clGetMemAllocInfoINTEL(
    context: Handle<Context>,
    pointer: In<u8>,
    name: cl_mem_info_intel,
) -> Result<Info> {
    const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as _;
    let found = context.get()?.svm.find(pointer.address());
    let found = found.and_then(|it| Some((it.storage.addresses(), it.usm?)));
    let unknown = (0..0, Usm { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 });
    let (addresses, usm) =
        found.filter(|(it, _)| it.contains(&pointer.address())).unwrap_or(unknown);
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => Info::of(usm.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of(addresses.start),
        CL_MEM_ALLOC_SIZE_INTEL => Info::of(addresses.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => Info::handle_or_null(usm.device.as_ref()),
        FLAGS => Info::of(usm.flags),
        _ => return Err(Info::unknown(name)),
    })
}

/// Unlike an SVM argument, any pointer is valid, as long as the kernel does not follow it.
#[apply(call)]
fn clSetKernelArgMemPointerINTEL(
    kernel: Handle<Kernel>,
    index: cl_uint,
    pointer: In<u8>,
) -> Result<()> {
    let address = pointer.address();
    set_argument(kernel, index, |context, kind| {
        Ok(match svm_argument(context, kind, address)? {
            Argument::SystemPointer => match context.svm.find_freed(address) {
                Some(freed) => Argument::in_svm(&freed, address),
                None => Argument::Stray(address),
            },
            argument => argument,
        })
    })
}

fn fill(queue: &Queue, target: In<u8>, pattern: Vec<u8>, size: usize) -> Result<Request> {
    let to = window(queue, target, size)?;
    ensure!(
        to.storage().is_some(),
        CL_INVALID_VALUE,
        "dst_ptr is not into a USM allocation of this context"
    );
    Ok(Request::new(CL_COMMAND_MEMFILL_INTEL, Command::Fill { to, pattern }))
}

#[apply(enqueue)]
fn clEnqueueMemFillINTEL(
    queue: &Arc<Queue>,
    target: In<u8>,
    value: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Request> {
    fill(queue, target, pattern(value, pattern_size, target.address(), size)?, size)
}

/// It is deprecated, and only in the headers.
#[apply(enqueue)]
fn clEnqueueMemsetINTEL(
    queue: &Arc<Queue>,
    target: In<u8>,
    value: cl_int,
    size: usize,
) -> Result<Request> {
    fill(queue, target, vec![value as u8], size)
}

#[apply(enqueue)]
fn clEnqueueMemcpyINTEL(
    queue: &Arc<Queue>,
    blocking: cl_bool,
    target: In<u8>,
    source: In<u8>,
    size: usize,
) -> Result<Request> {
    let (to, from) = (window(queue, target, size)?, window(queue, source, size)?);
    Ok(copy_disjoint(CL_COMMAND_MEMCPY_INTEL, to, from)?.blocking(blocking))
}

/// A hint, for any memory. Host and device share theirs, so nothing moves.
#[apply(enqueue)]
fn clEnqueueMigrateMemINTEL(
    _queue: &Arc<Queue>,
    _pointer: In<u8>,
    _size: usize,
    flags: cl_mem_migration_flags,
) -> Result<Request> {
    check_migration_flags(flags)?;
    Ok(Request::empty(CL_COMMAND_MIGRATEMEM_INTEL))
}

#[apply(enqueue)]
fn clEnqueueMemAdviseINTEL(
    _queue: &Arc<Queue>,
    _pointer: In<u8>,
    _size: usize,
    advice: cl_mem_advice_intel,
) -> Result<Request> {
    ensure!(advice == 0, CL_INVALID_VALUE, "the extension defines no advice, so it must be 0");
    Ok(Request::empty(CL_COMMAND_MEMADVISE_INTEL))
}

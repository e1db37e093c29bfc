//! Shared virtual memory.

use super::enqueue::Request;
use super::map::maps_for_writing;
use super::memory::{KERNEL_ACCESS, check_migration_flags, check_size};
use super::prelude::*;
use super::transfer::{copy_disjoint, host_window, pattern};
use crate::core::command::{Command, FreeCallback};
use crate::core::command_races;
use crate::core::rect::Rect;
use crate::core::storage::{Contents, Storage};
use crate::core::svm::Allocation;
use crate::core::window::Window;

/// SVM commands accept any host pointer. One that points into an SVM allocation is checked against
/// that allocation's bounds.
pub fn window(queue: &Queue, pointer: In<u8>, size: usize) -> Result<Window> {
    let (svm, address) = (&queue.context.svm, pointer.address());
    match svm.find(address).or_else(|| svm.find_freed(address)) {
        Some(svm) => Window::within(svm.storage, Rect::bytes(pointer.address(), size)?),
        None => host_window(pointer, Rect::bytes(0, size)?),
    }
}

fn allocation(queue: &Queue, pointer: In<u8>, size: usize) -> Result<Allocation> {
    let Some(svm) = queue.context.svm.find(pointer.address()) else {
        fail!(CL_INVALID_VALUE, "the pointer is not into an SVM allocation of this context");
    };
    window(queue, pointer, size).map(|_| svm)
}

#[apply(silent)]
fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = context.get()?;
    let fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    let valid = flags & !(KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (fine_grained || flags & CL_MEM_SVM_ATOMICS == 0);
    ensure!(valid, CL_INVALID_VALUE, "{flags:#x} are not valid SVM flags");
    ensure!(
        alignment.count_ones() <= 1,
        CL_INVALID_VALUE,
        "alignment {alignment} is not a power of two"
    );
    check_size(&context, size)?;
    // The runtime cannot see the host's writes to fine-grained memory, so all of it counts as
    // initialised.
    let contents = if fine_grained { Contents::Untracked } else { Contents::Unset("clSVMAlloc") };
    let storage = Storage::allocate(context.limits(), size, alignment as usize, contents)?;
    let address = storage.address;
    context.svm.add(Allocation { storage, flags, usm: None });
    Ok(address as _)
}

#[apply(silent)]
fn clSVMFree(context: Handle<Context>, pointer: In<u8>) -> Result<()> {
    let context = context.get()?;
    match context.svm.starting_at(pointer.address()).filter(|it| it.usm.is_none()) {
        Some(svm) => free(&context, &svm.storage),
        None => ensure!(
            pointer.is_null(),
            CL_INVALID_VALUE,
            "the pointer is not from clSVMAlloc, or was freed before"
        ),
    }
    Ok(())
}

pub fn free(context: &Context, storage: &Storage) {
    command_races::check_free(context, storage);
    context.svm.remove(storage.address);
}

#[apply(enqueue)]
fn clEnqueueSVMFree(
    queue: &Arc<Queue>,
    pointer_count: cl_uint,
    pointers: In<usize>,
    callback: Option<FreeCallback>,
    user_data: usize,
) -> Result<Request> {
    let pointers = pointers.optional_list(pointer_count, "svm_pointers")?;
    let callback = callback.map(|free| (free, user_data));
    Ok(Request::new(
        CL_COMMAND_SVM_FREE,
        Command::FreeSvm { queue: queue.clone(), pointers, callback },
    ))
}

#[apply(enqueue)]
pub fn clEnqueueSVMMemcpy(
    queue: &Arc<Queue>,
    blocking: cl_bool,
    target: In<u8>,
    source: In<u8>,
    size: usize,
) -> Result<Request> {
    let (to, from) = (window(queue, target, size)?, window(queue, source, size)?);
    Ok(copy_disjoint(CL_COMMAND_SVM_MEMCPY, to, from)?.blocking(blocking))
}

#[apply(enqueue)]
pub fn clEnqueueSVMMemFill(
    queue: &Arc<Queue>,
    target: In<u8>,
    value: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Request> {
    let window = window(queue, target, size)?;
    let pattern = pattern(value, pattern_size, target.address(), size)?;
    Ok(Request::new(CL_COMMAND_SVM_MEMFILL, Command::Fill { to: window, pattern }))
}

#[apply(enqueue)]
fn clEnqueueSVMMap(
    queue: &Arc<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: In<u8>,
    size: usize,
) -> Result<Request> {
    ensure!(size != 0, CL_INVALID_VALUE, "the size is 0");
    let svm = allocation(queue, pointer, size)?;
    let (region, for_writing) = (window(queue, pointer, size)?, maps_for_writing(flags)?);
    let request = match svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER {
        0 => Request::new(CL_COMMAND_SVM_MAP, Command::Map { region, for_writing, view: None }),
        _ => Request::empty(CL_COMMAND_SVM_MAP),
    };
    Ok(request.blocking(blocking))
}

#[apply(enqueue)]
fn clEnqueueSVMUnmap(queue: &Arc<Queue>, pointer: In<u8>) -> Result<Request> {
    allocation(queue, pointer, 0)?;
    let unmap = Command::Unmap { region: window(queue, pointer, 0)?, view: None };
    Ok(Request::new(CL_COMMAND_SVM_UNMAP, unmap))
}

#[apply(enqueue)]
fn clEnqueueSVMMigrateMem(
    queue: &Arc<Queue>,
    pointer_count: cl_uint,
    pointers: In<In<u8>>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
) -> Result<Request> {
    for (index, pointer) in pointers.list(pointer_count, "svm_pointers")?.into_iter().enumerate() {
        allocation(queue, pointer, sizes.at(index).unwrap_or(0))?;
    }
    check_migration_flags(flags)?;
    Ok(Request::empty(CL_COMMAND_SVM_MIGRATE_MEM))
}

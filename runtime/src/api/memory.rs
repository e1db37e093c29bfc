//! What buffers and images share: flags, host pointers, counts and queries.

use super::enqueue::Request;
use super::extensions::device_address;
use super::prelude::*;
use crate::core::command_races;
use crate::core::memory::{Backing, Memory};
use crate::core::storage::{Contents, Storage};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a memory flag");
    let consistent = (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR);
    ensure!(consistent, CL_INVALID_VALUE, "the flags {flags:#x} exclude each other");
    Ok(())
}

/// The flags of an object that is made from another, and may not allow more than it does.
pub fn inherit_flags(flags: cl_mem_flags, parent: &Memory) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    ensure!(flags & HOST_POINTER == 0, CL_INVALID_VALUE, "host pointer flags come from the parent");
    let narrow =
        |group: cl_mem_flags, widest: cl_mem_flags| match (flags & group, parent.flags & group) {
            (0, inherited) => Ok(inherited),
            (own, inherited) if [0, own, widest].contains(&inherited) => Ok(own),
            (CL_MEM_HOST_NO_ACCESS, _) => Ok(CL_MEM_HOST_NO_ACCESS),
            _ => fail!(CL_INVALID_VALUE, "the flags allow an access that the parent's do not"),
        };
    Ok(narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE)?
        | narrow(HOST_ACCESS, 0)?
        | parent.flags & HOST_POINTER)
}

pub fn check_size(context: &Context, size: usize) -> Result<()> {
    let largest = context.limits().allocation;
    ensure!(
        (1..=largest).contains(&(size as u64)),
        CL_INVALID_BUFFER_SIZE,
        "the size is {size}, and must be from 1 to {largest} bytes"
    );
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host: In<u8>) -> Result<()> {
    let needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        needed != host.is_null(),
        CL_INVALID_HOST_PTR,
        "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them"
    );
    Ok(())
}

pub fn read_properties(
    list: In<cl_mem_properties>,
    known: &[cl_mem_properties],
) -> Result<Vec<cl_mem_properties>> {
    let properties = list.properties_if(|name| known.contains(&name));
    properties.map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.reason))
}

/// Finds `size` bytes for a new object, which `call` makes.
pub fn backing(
    context: &Context,
    flags: cl_mem_flags,
    host: In<u8>,
    size: usize,
    call: &'static str,
) -> Result<Backing> {
    let contents = if host.is_null() { Contents::Unset(call) } else { Contents::FromHost(call) };
    if flags & CL_MEM_USE_HOST_PTR == 0 {
        let storage = Storage::allocate(context.limits(), size, 0, contents)?;
        let address = storage.address;
        return Ok(Backing::Storage(storage, address));
    }
    let storage = match context.svm.find(host.address()) {
        Some(svm) if size <= svm.storage.addresses().end - host.address() => svm.storage,
        Some(_) => fail!(CL_INVALID_VALUE, "the object is larger than its SVM allocation"),
        // SAFETY: with CL_MEM_USE_HOST_PTR the application lends these bytes for the object's life.
        None => unsafe { Storage::borrow(context.limits(), host.address(), size, contents) }?,
    };
    Ok(Backing::Storage(storage, host.address()))
}

pub fn check_host_access(object: &Memory, reads: bool, writes: bool) -> Result<()> {
    let allows = |only: cl_mem_flags| object.flags & HOST_ACCESS & !only == 0;
    ensure!(
        !reads || allows(CL_MEM_HOST_READ_ONLY),
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to read it"
    );
    ensure!(
        !writes || allows(CL_MEM_HOST_WRITE_ONLY),
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to write it"
    );
    Ok(())
}

/// A memory object that a command on this queue may use.
pub fn object_on(queue: &Queue, handle: Handle<Memory>) -> Result<Arc<Memory>> {
    let object = handle.get()?;
    queue.context.check_owns(&*object, "memory object")?;
    Ok(object)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a migration flag");
    Ok(())
}

counted!(Memory, clRetainMemObject, clReleaseMemObject);

#[apply(query)]
fn clGetMemObjectInfo(object: Handle<Memory>, name: cl_mem_info) -> Result<Info> {
    let object = object.get()?;
    let lent = object.flags & CL_MEM_USE_HOST_PTR != 0;
    Ok(match name {
        CL_MEM_TYPE => {
            Info::of(object.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |it| it.object_type()))
        }
        CL_MEM_FLAGS => Info::of(object.flags),
        CL_MEM_SIZE => Info::of(object.size),
        CL_MEM_HOST_PTR => Info::of(if lent { object.address } else { 0 }),
        CL_MEM_MAP_COUNT => Info::of(object.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::references(&object),
        CL_MEM_CONTEXT => Info::handle(&object.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle_or_null(object.parent.as_ref()),
        CL_MEM_OFFSET => {
            Info::of(object.parent.as_ref().map_or(0, |it| object.address - it.address))
        }
        CL_MEM_USES_SVM_POINTER => Info::of(
            lent && object.context.svm.find(object.address).is_some_and(|it| it.usm.is_none()),
        ),
        CL_MEM_DEVICE_ADDRESS_EXT => device_address::addresses(&object)?,
        CL_MEM_PROPERTIES => Info::list(object.properties.iter().copied()),
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(call)]
fn clSetMemObjectDestructorCallback(
    handle: Handle<Memory>,
    callback: Option<extern "C" fn(Handle<Memory>, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let object = handle.get()?;
    let callback = require_callback(callback)?;
    let observe = command_races::destructor_observer(&object);
    object.destructors.push(move || {
        observe();
        callback(handle, user_data)
    });
    Ok(())
}

/// Host and device share their memory, so nothing moves.
#[apply(enqueue)]
fn clEnqueueMigrateMemObjects(
    queue: &Arc<Queue>,
    count: cl_uint,
    objects: In<Handle<Memory>>,
    flags: cl_mem_migration_flags,
) -> Result<Request> {
    for handle in objects.list(count, "mem_objects")? {
        object_on(queue, handle)?;
    }
    check_migration_flags(flags)?;
    Ok(Request::empty(CL_COMMAND_MIGRATE_MEM_OBJECTS))
}

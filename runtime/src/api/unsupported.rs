//! Pipes, queues on the device and graphics sharing, which answer as OpenCL 3.0 prescribes for a
//! device without them.

use super::prelude::*;
use crate::core::memory::Memory;

/// A pointer that is never followed.
type Unused = In<u8>;

fn no_sharing<T>() -> Result<T> {
    fail!(CL_INVALID_CONTEXT, "the context was not created from a graphics context")
}

fn no_extension<T>() -> Result<T> {
    fail!(CL_INVALID_OPERATION, "the call belongs to an extension that the platform lacks")
}

#[apply(create)]
fn clCreatePipe(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _max_packets: cl_uint,
    _properties: Unused,
) -> Result<Arc<Memory>> {
    context.get()?;
    fail!(CL_INVALID_OPERATION, "the device has no pipes")
}

#[apply(query)]
fn clGetPipeInfo(_pipe: Handle<Memory>, _name: cl_pipe_info) -> Result<Info> {
    fail!(CL_INVALID_MEM_OBJECT, "the device has no pipes")
}

#[apply(call)]
fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    _queue: Handle<Queue>,
) -> Result<()> {
    context.get()?.check_device(&*device.get()?)?;
    fail!(CL_INVALID_OPERATION, "there are no queues on the device")
}

macro_rules! gl_objects {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        create! {
            fn $name(_context: Handle<Context>, _flags: cl_mem_flags $(, $arg: $type)*) -> Result<Arc<Memory>> {
                no_sharing()
            }
        }
    )*};
}

gl_objects! {
    clCreateFromGLBuffer(_buffer: cl_uint);
    clCreateFromGLRenderbuffer(_buffer: cl_uint);
    clCreateFromGLTexture(_target: cl_uint, _level: cl_int, _texture: cl_uint);
    clCreateFromGLTexture2D(_target: cl_uint, _level: cl_int, _texture: cl_uint);
    clCreateFromGLTexture3D(_target: cl_uint, _level: cl_int, _texture: cl_uint);
}

#[apply(call)]
fn clGetGLObjectInfo(object: Handle<Memory>, _kind: Unused, _name: Unused) -> Result<()> {
    object.get()?;
    fail!(CL_INVALID_GL_OBJECT, "the memory object has no GL object")
}

#[apply(query)]
fn clGetGLTextureInfo(object: Handle<Memory>, _name: cl_uint) -> Result<Info> {
    object.get()?;
    fail!(CL_INVALID_GL_OBJECT, "the memory object has no GL texture")
}

#[apply(enqueue)]
fn clEnqueueAcquireGLObjects(
    _queue: &Arc<Queue>,
    _count: cl_uint,
    _objects: Unused,
) -> Result<super::enqueue::Request> {
    no_sharing()
}

#[apply(enqueue)]
fn clEnqueueReleaseGLObjects(
    _queue: &Arc<Queue>,
    _count: cl_uint,
    _objects: Unused,
) -> Result<super::enqueue::Request> {
    no_sharing()
}

// Loaders don't export the remaining slots, but a null one would crash. Each of these functions
// serves all the slots that have its shape; C lets it ignore their other arguments.

pub extern "C" fn status() -> cl_int {
    super::entry::status(super::entry::guard("an extension's call", 0, no_extension))
}

macro_rules! objects {
    ($($name:ident($($skipped:ty),*);)*) => {$(
        pub extern "C" fn $name($(_: $skipped,)* errcode_ret: Out<cl_int>) -> *mut c_void {
            errcode_ret.set(status());
            std::ptr::null_mut()
        }
    )*};
}

objects! {
    object_after_2(usize, usize);
    object_after_3(usize, usize, usize);
    object_after_4(usize, usize, usize, usize);
    object_after_5(usize, usize, usize, usize, usize);
}

//! Wraps Rust functions that return `Result` for C, in the few shapes that OpenCL's calls have.
//!
//! Each macro keeps the function, and adds a module of the same name with two C functions: the
//! exported one, and `slot` for the dispatch table. The table must not hold exported symbols, as
//! the dynamic linker would bind them back to the loader's functions of the same names.

use super::info::Info;
use super::pointer::{Handle, In, Out};
use crate::core::{handle, report};
use crate::error::{Result, catch_panic};
use opencl_sys::*;

/// The first argument of a call. It identifies the context whose callback is told of a failure.
pub trait Subject {
    fn handle(&self) -> usize {
        0
    }
}

impl<T> Subject for Handle<T> {
    fn handle(&self) -> usize {
        self.address()
    }
}

impl<T> Subject for In<T> {}
impl Subject for cl_uint {}

/// Runs an entry point's body. No panic gets past here, and each failure is reported.
pub fn guard<T>(
    name: &str,
    subject: usize,
    body: impl FnOnce() -> Result<T>,
) -> std::result::Result<T, cl_int> {
    catch_panic(body).flatten().map_err(|error| failed(name, subject, &error))
}

#[cold]
fn failed(name: &str, subject: usize, error: &crate::error::Error) -> cl_int {
    let report = || {
        let subject = handle::find(subject).ok();
        report::failed_call(name, error, subject.as_ref().and_then(|it| it.context()));
    };
    if !is_answer(name, error.code) {
        // The code still reaches the caller if the report panics.
        let _ = catch_panic(report);
    }
    error.code
}

/// Whether an error only answers a question about the device, which hosts ask on purpose.
fn is_answer(call: &str, code: cl_int) -> bool {
    matches!(
        (call, code),
        ("clGetDeviceIDs" | "clCreateContextFromType", CL_DEVICE_NOT_FOUND)
            | ("clGetKernelArgInfo", CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    )
}

/// Runs a `clGet*Info`. An unknown query is not reported as a finding, because applications try
/// those of other vendors and versions on purpose. A buffer too small for the answer is.
pub fn query(
    name: &str,
    subject: usize,
    ask: impl FnOnce() -> Result<Info>,
    deliver: impl FnOnce(Info) -> Result<()>,
) -> cl_int {
    let probes_device =
        || ["clGetPlatformInfo", "clGetDeviceInfo", "clGetKernelWorkGroupInfo"].contains(&name);
    let answer = || match ask() {
        Err(error) if error.code == CL_INVALID_VALUE && probes_device() => Ok(error.code),
        info => deliver(info?).map(|()| CL_SUCCESS),
    };
    guard(name, subject, answer).unwrap_or_else(|code| code)
}

pub fn status(result: std::result::Result<(), cl_int>) -> cl_int {
    result.err().unwrap_or(CL_SUCCESS)
}

/// What a call returns to C when its status goes through `errcode_ret`.
pub trait Returned {
    /// The handle or pointer, and the status.
    fn into_c(self, name: &str) -> (usize, cl_int);
}

impl<T: handle::Object> Returned for std::sync::Arc<T> {
    fn into_c(self, _: &str) -> (usize, cl_int) {
        (handle::publish(&self), CL_SUCCESS)
    }
}

impl Returned for *mut std::ffi::c_void {
    fn into_c(self, _: &str) -> (usize, cl_int) {
        (self as usize, CL_SUCCESS)
    }
}

/// A failed link still returns its program, for the log.
impl<T> Returned for (Handle<T>, Result<()>) {
    fn into_c(self, name: &str) -> (usize, cl_int) {
        let (handle, outcome) = self;
        (handle.address(), status(guard(name, handle.address(), || outcome)))
    }
}

pub fn created(
    name: &str,
    result: std::result::Result<impl Returned, cl_int>,
    errcode_ret: Out<cl_int>,
) -> *mut std::ffi::c_void {
    let (address, code) = result.map_or_else(|code| (0, code), |it| it.into_c(name));
    errcode_ret.set(code);
    address as _
}

/// Defines `slot` and the exported function.
macro_rules! export {
    ($name:ident($($arg:ident: $type:ty),*) -> $returns:ty $body:block) => {
        pub(super) mod $name {
            #[allow(unused_imports)]
            use super::*;

            // Not inlined, so that the two functions are never merged into the exported one.
            #[inline(never)]
            pub extern "C" fn slot($($arg: $type),*) -> $returns $body

            // SAFETY: the name is OpenCL's, and this library exists to define it.
            #[unsafe(export_name = stringify!($name))]
            extern "C" fn exported($($arg: $type),*) -> $returns {
                slot($($arg),*)
            }
        }
    };
}

/// The handle in a call's first argument.
macro_rules! subject {
    ($first:ident $(, $rest:ident)*) => {
        $crate::api::entry::Subject::handle(&$first)
    };
    () => {
        0
    };
}

/// Calls [`guard`] with a call's name and first argument.
macro_rules! guarded {
    ($name:ident($($arg:ident),*), $body:expr) => {
        $crate::api::entry::guard(stringify!($name), subject!($($arg),*), $body)
    };
}

/// For a call that returns its status.
macro_rules! call {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        $(#[$doc])* $vis fn $name($($arg: $type),*) -> $result $body

        export!($name($($arg: $type),*) -> cl_int {
            $crate::api::entry::status(guarded!($name($($arg),*), || $name($($arg),*)))
        });
    };
}

/// For a call that returns an object or a pointer. Adds the parameter `errcode_ret`.
macro_rules! create {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        $(#[$doc])* $vis fn $name($($arg: $type),*) -> $result $body

        export!($name($($arg: $type,)* errcode_ret: Out<cl_int>) -> *mut c_void {
            let result = guarded!($name($($arg),*), || $name($($arg),*));
            $crate::api::entry::created(stringify!($name), result, errcode_ret)
        });
    };
}

/// For a call that has no status, and returns a pointer, null on failure, or nothing.
macro_rules! silent {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> Result<$value:ty> $body:block) => {
        $(#[$doc])* $vis fn $name($($arg: $type),*) -> Result<$value> $body

        export!($name($($arg: $type),*) -> $value {
            guarded!($name($($arg),*), || $name($($arg),*)).unwrap_or_default()
        });
    };
}

/// For a `clGet*Info`, which returns an `Info`. Adds the three parameters that receive it.
macro_rules! query {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        $(#[$doc])* $vis fn $name($($arg: $type),*) -> $result $body

        export!($name($($arg: $type,)* size: usize, value: Out<u8>, size_ret: Out<usize>) -> cl_int {
            let deliver = |info: Info| info.deliver(size, value, size_ret);
            $crate::api::entry::query(stringify!($name), subject!($($arg),*), || $name($($arg),*), deliver)
        });
    };
}

/// For a `clEnqueue*`, which gets the queue itself and returns a `Request`. Adds the parameters
/// for the wait list and the event.
macro_rules! enqueue {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($queue:ident: &Arc<Queue> $(, $arg:ident: $type:ty)* $(,)?) -> $result:ty $body:block) => {
        $(#[$doc])* $vis fn $name($queue: &Arc<Queue> $(, $arg: $type)*) -> $result $body

        export!($name(
            queue: Handle<Queue>,
            $($arg: $type,)*
            count: cl_uint,
            wait_list: In<Handle<$crate::core::event::Event>>,
            event: Out<Handle<$crate::core::event::Event>>
        ) -> cl_int {
            $crate::api::entry::status(guarded!($name(queue), || {
                let queue = queue.get()?;
                let request = $name(&queue $(, $arg)*)?;
                let wait_list = $crate::api::enqueue::wait_list(&queue, count, wait_list)?;
                request.submit(&queue, &wait_list, event)
            }))
        });
    };
}

/// Defines `clRetain*` and `clRelease*` for a type of object.
macro_rules! counted {
    ($type:ty, $retain:ident, $release:ident) => {
        call! {
            fn $retain(object: Handle<$type>) -> Result<()> {
                $crate::core::handle::retain(&object.get()?);
                Ok(())
            }
        }
        call! {
            fn $release(object: Handle<$type>) -> Result<()> {
                $crate::core::handle::release(&object.get()?)
            }
        }
    };
}

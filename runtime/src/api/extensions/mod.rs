//! The calls and queries that extensions add.
//!
//! The application gets these functions from `clGetExtensionFunctionAddressForPlatform`, and only
//! while their extension is on. So they need not check that it is.

/// Takes the place of `entry`'s macro in these modules, whose functions are not exported.
macro_rules! export {
    ($name:ident($($arg:ident: $type:ty),*) -> $returns:ty $body:block) => {
        pub(super) mod $name {
            use super::*;

            pub extern "C" fn slot($($arg: $type),*) -> $returns $body
        }
    };
}

mod command_buffer;
pub mod device_address;
mod device_info;
mod language_info;
mod mutable_dispatch;
mod recording;
pub mod usm;

pub use device_info::device_info;

macro_rules! addresses {
    ($($module:ident [$($name:ident),*])*) => {
        /// Null for a name that is not known.
        pub fn address(name: &str) -> *mut std::ffi::c_void {
            match name {
                $($(stringify!($name) => $module::$name::slot as _,)*)*
                _ => std::ptr::null_mut(),
            }
        }
    };
}

addresses! {
    command_buffer [clCreateCommandBufferKHR, clRetainCommandBufferKHR, clReleaseCommandBufferKHR,
        clFinalizeCommandBufferKHR, clEnqueueCommandBufferKHR, clGetCommandBufferInfoKHR]
    recording [clCommandBarrierWithWaitListKHR, clCommandCopyBufferKHR, clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR, clCommandCopyImageKHR, clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR, clCommandFillImageKHR, clCommandNDRangeKernelKHR,
        clCommandSVMMemcpyKHR, clCommandSVMMemFillKHR]
    mutable_dispatch [clUpdateMutableCommandsKHR, clGetMutableCommandInfoKHR]
    usm [clHostMemAllocINTEL, clDeviceMemAllocINTEL, clSharedMemAllocINTEL, clMemFreeINTEL,
        clMemBlockingFreeINTEL, clGetMemAllocInfoINTEL, clSetKernelArgMemPointerINTEL,
        clEnqueueMemFillINTEL, clEnqueueMemsetINTEL, clEnqueueMemcpyINTEL, clEnqueueMigrateMemINTEL,
        clEnqueueMemAdviseINTEL]
    device_address [clSetKernelArgDevicePointerEXT]
}

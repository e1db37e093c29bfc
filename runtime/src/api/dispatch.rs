//! The table through which an ICD loader calls the runtime. Every handle starts with its address.

use super::*;
use opencl_sys::cl_icd::cl_icd_dispatch;

struct Table(cl_icd_dispatch);

// SAFETY: it holds only functions.
unsafe impl Sync for Table {}

/// Fills the table. Before the `;` come the slots that have a function of the same name, by module;
/// after it, functions with the slots that they fill. The compiler checks that no slot is left out.
macro_rules! table {
    ($($module:ident [$($name:ident),*])* ; $($function:path => [$($slot:ident),*])*) => {
        #[allow(clippy::missing_transmute_annotations)]
        // SAFETY: each function has its slot's C signature, with typed wrappers for the pointers.
        static TABLE: Table = Table(unsafe {
            cl_icd_dispatch {
                $($($name: std::mem::transmute($module::$name::slot as *const ()),)*)*
                $($($slot: std::mem::transmute($function as *const ()),)*)*
            }
        });
    };
}

table! {
    platform [clGetPlatformIDs, clGetPlatformInfo, clUnloadCompiler,
        clGetExtensionFunctionAddress, clUnloadPlatformCompiler,
        clGetExtensionFunctionAddressForPlatform]
    device [clGetDeviceIDs, clCreateSubDevices, clRetainDevice, clReleaseDevice,
        clGetDeviceAndHostTimer, clGetHostTimer]
    device_info [clGetDeviceInfo]
    context [clCreateContext, clCreateContextFromType, clRetainContext, clReleaseContext,
        clGetContextInfo, clSetContextDestructorCallback]
    queue [clCreateCommandQueue, clRetainCommandQueue, clReleaseCommandQueue,
        clGetCommandQueueInfo, clSetCommandQueueProperty, clFlush, clFinish, clEnqueueMarker,
        clEnqueueWaitForEvents, clEnqueueBarrier, clEnqueueMarkerWithWaitList,
        clEnqueueBarrierWithWaitList, clCreateCommandQueueWithProperties]
    buffer [clCreateBuffer, clCreateSubBuffer, clCreateBufferWithProperties]
    image [clCreateImage2D, clCreateImage3D, clGetImageInfo, clCreateImage,
        clCreateImageWithProperties]
    memory [clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo,
        clSetMemObjectDestructorCallback, clEnqueueMigrateMemObjects]
    image_format [clGetSupportedImageFormats]
    sampler [clCreateSampler, clRetainSampler, clReleaseSampler, clGetSamplerInfo,
        clCreateSamplerWithProperties]
    program [clCreateProgramWithSource, clCreateProgramWithBinary, clRetainProgram,
        clReleaseProgram, clGetProgramInfo, clGetProgramBuildInfo,
        clCreateProgramWithBuiltInKernels, clCreateProgramWithIL, clSetProgramReleaseCallback,
        clSetProgramSpecializationConstant]
    build [clBuildProgram, clCompileProgram, clLinkProgram]
    kernel [clCreateKernel, clCreateKernelsInProgram, clRetainKernel, clReleaseKernel,
        clSetKernelArg, clSetKernelArgSVMPointer, clCloneKernel]
    exec_info [clSetKernelExecInfo]
    kernel_info [clGetKernelInfo, clGetKernelWorkGroupInfo, clGetKernelArgInfo,
        clGetKernelSubGroupInfo]
    event [clWaitForEvents, clGetEventInfo, clRetainEvent, clReleaseEvent,
        clGetEventProfilingInfo, clSetEventCallback, clCreateUserEvent, clSetUserEventStatus]
    buffer_transfer [clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueCopyBuffer,
        clEnqueueReadBufferRect, clEnqueueWriteBufferRect, clEnqueueCopyBufferRect,
        clEnqueueFillBuffer]
    image_transfer [clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage,
        clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueFillImage]
    map [clEnqueueMapBuffer, clEnqueueMapImage, clEnqueueUnmapMemObject]
    launch [clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel]
    unsupported [clCreateFromGLBuffer, clCreateFromGLTexture2D, clCreateFromGLTexture3D,
        clCreateFromGLRenderbuffer, clGetGLObjectInfo, clGetGLTextureInfo,
        clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects, clCreateFromGLTexture,
        clCreatePipe, clGetPipeInfo, clSetDefaultDeviceCommandQueue]
    svm [clSVMAlloc, clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill,
        clEnqueueSVMMap, clEnqueueSVMUnmap, clEnqueueSVMMigrateMem]
    ;
    unsupported::status => [clGetGLContextInfoKHR, clGetDeviceIDsFromD3D10KHR,
        clEnqueueAcquireD3D10ObjectsKHR, clEnqueueReleaseD3D10ObjectsKHR, clCreateSubDevicesEXT,
        clRetainDeviceEXT, clReleaseDeviceEXT, clGetDeviceIDsFromD3D11KHR,
        clEnqueueAcquireD3D11ObjectsKHR, clEnqueueReleaseD3D11ObjectsKHR,
        clGetDeviceIDsFromDX9MediaAdapterKHR, clEnqueueAcquireDX9MediaSurfacesKHR,
        clEnqueueReleaseDX9MediaSurfacesKHR, clEnqueueAcquireEGLObjectsKHR,
        clEnqueueReleaseEGLObjectsKHR]
    unsupported::object_after_3 => [clCreateFromD3D10BufferKHR, clCreateFromD3D11BufferKHR,
        clCreateEventFromEGLSyncKHR]
    unsupported::object_after_4 => [clCreateFromD3D10Texture2DKHR,
        clCreateFromD3D10Texture3DKHR, clCreateFromD3D11Texture2DKHR,
        clCreateFromD3D11Texture3DKHR]
    unsupported::object_after_2 => [clCreateEventFromGLsyncKHR]
    unsupported::object_after_5 => [clCreateFromDX9MediaSurfaceKHR, clCreateFromEGLImageKHR]
    kernel_info::clGetKernelSubGroupInfo::slot => [clGetKernelSubGroupInfoKHR]
    launch::clGetKernelSuggestedLocalWorkSizeKHR::slot => [clGetKernelSuggestedLocalWorkSize]
}

pub fn address() -> usize {
    &raw const TABLE.0 as usize
}

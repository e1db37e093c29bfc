//! What findings call each command, other than a kernel, that touches memory.

use opencl_sys::*;

pub fn call_name(kind: cl_command_type) -> &'static str {
    match kind {
        CL_COMMAND_READ_BUFFER => "clEnqueueReadBuffer",
        CL_COMMAND_WRITE_BUFFER => "clEnqueueWriteBuffer",
        CL_COMMAND_COPY_BUFFER => "clEnqueueCopyBuffer",
        CL_COMMAND_FILL_BUFFER => "clEnqueueFillBuffer",
        CL_COMMAND_READ_BUFFER_RECT => "clEnqueueReadBufferRect",
        CL_COMMAND_WRITE_BUFFER_RECT => "clEnqueueWriteBufferRect",
        CL_COMMAND_COPY_BUFFER_RECT => "clEnqueueCopyBufferRect",
        CL_COMMAND_READ_IMAGE => "clEnqueueReadImage",
        CL_COMMAND_WRITE_IMAGE => "clEnqueueWriteImage",
        CL_COMMAND_COPY_IMAGE => "clEnqueueCopyImage",
        CL_COMMAND_FILL_IMAGE => "clEnqueueFillImage",
        CL_COMMAND_COPY_IMAGE_TO_BUFFER => "clEnqueueCopyImageToBuffer",
        CL_COMMAND_COPY_BUFFER_TO_IMAGE => "clEnqueueCopyBufferToImage",
        CL_COMMAND_MAP_BUFFER => "clEnqueueMapBuffer",
        CL_COMMAND_MAP_IMAGE => "clEnqueueMapImage",
        CL_COMMAND_UNMAP_MEM_OBJECT => "clEnqueueUnmapMemObject",
        CL_COMMAND_SVM_FREE => "clEnqueueSVMFree",
        CL_COMMAND_SVM_MEMCPY => "clEnqueueSVMMemcpy",
        CL_COMMAND_SVM_MEMFILL => "clEnqueueSVMMemFill",
        CL_COMMAND_SVM_MAP => "clEnqueueSVMMap",
        CL_COMMAND_SVM_UNMAP => "clEnqueueSVMUnmap",
        _ => "a command",
    }
}

// What the C and C++ checks share. Every function ends the program on an error.
#ifndef HOST_H
#define HOST_H

#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Host;

#define HOST_CHECK(status) host_check(status, #status, __FILE__, __LINE__)
#define HOST_SET_ARG(kernel, index, value) \
    HOST_CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

void host_check(cl_int status, const char *what, const char *file, int line);
#if defined(__MINGW32__) && !defined(__clang__)
// To MinGW's gcc, plain `printf` is Microsoft's old one, which lacks `%zu`.
__attribute__((noreturn, format(gnu_printf, 1, 2)))
#elif defined(__GNUC__)
__attribute__((noreturn, format(printf, 1, 2)))
#endif
void host_fail(const char *format, ...);

// The first device of the first platform.
Host host_open(void);
void host_close(const Host *host);

// From OpenCL C or, if the file starts like it, from SPIR-V.
cl_kernel host_kernel_from_file(const Host *host, const char *path, const char *name);
cl_kernel host_kernel_from_spirv(const Host *host, const void *module, size_t size, const char *name);

// A copy of `contents`, or uninitialised if that is null.
cl_mem host_buffer(const Host *host, cl_mem_flags flags, size_t size, const void *contents);

// Runs the kernel, then reads `size` bytes of `output`.
void host_run(const Host *host, cl_kernel kernel, cl_uint dimensions, const size_t *global,
              const size_t *local, cl_mem output, size_t size, void *result);

#ifdef __cplusplus
}
#endif

#endif

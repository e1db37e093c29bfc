#include "host.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void host_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void host_check(cl_int status, const char *what, const char *file, int line)
{
    if (status != CL_SUCCESS)
        host_fail("%s:%d: OpenCL error %d from %s", file, line, status, what);
}

Host host_open(void)
{
    Host host;
    cl_platform_id platform;
    cl_int status;
    HOST_CHECK(clGetPlatformIDs(1, &platform, NULL));
    HOST_CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &host.device, NULL));
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, &status);
    HOST_CHECK(status);
    host.queue = clCreateCommandQueueWithProperties(host.context, host.device, NULL, &status);
    HOST_CHECK(status);

    char name[256];
    HOST_CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    printf("platform: %s\n", name);
    return host;
}

void host_close(const Host *host)
{
    HOST_CHECK(clReleaseCommandQueue(host->queue));
    HOST_CHECK(clReleaseContext(host->context));
}

static void *allocate(size_t size)
{
    void *memory = calloc(size + 1, 1);
    if (!memory)
        host_fail("out of memory");
    return memory;
}

static cl_kernel build(const Host *host, cl_program program, const char *name)
{
    cl_int status = clBuildProgram(program, 1, &host->device, "", NULL, NULL);
    if (status != CL_SUCCESS) {
        size_t size;
        HOST_CHECK(clGetProgramBuildInfo(program, host->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
        char *log = allocate(size);
        HOST_CHECK(clGetProgramBuildInfo(program, host->device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
        host_fail("%s does not build (error %d):\n%s", name, status, log);
    }
    cl_kernel kernel = clCreateKernel(program, name, &status);
    HOST_CHECK(status);
    HOST_CHECK(clReleaseProgram(program));
    return kernel;
}

cl_kernel host_kernel_from_spirv(const Host *host, const void *module, size_t size, const char *name)
{
    cl_int status;
    cl_program program = clCreateProgramWithIL(host->context, module, size, &status);
    HOST_CHECK(status);
    return build(host, program, name);
}

cl_kernel host_kernel_from_file(const Host *host, const char *path, const char *name)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        host_fail("%s: %s", path, strerror(errno));
    size_t size = ftell(file);
    char *contents = allocate(size);
    rewind(file);
    if (fread(contents, 1, size, file) != size)
        host_fail("%s: can't read it", path);
    fclose(file);

    const cl_uint magic = 0x07230203;
    cl_kernel kernel;
    if (size >= sizeof magic && memcmp(contents, &magic, sizeof magic) == 0) {
        kernel = host_kernel_from_spirv(host, contents, size, name);
    } else {
        cl_int status;
        const char *source = contents;
        cl_program program = clCreateProgramWithSource(host->context, 1, &source, &size, &status);
        HOST_CHECK(status);
        kernel = build(host, program, name);
    }
    free(contents);
    return kernel;
}

cl_mem host_buffer(const Host *host, cl_mem_flags flags, size_t size, const void *contents)
{
    cl_int status;
    if (contents)
        flags |= CL_MEM_COPY_HOST_PTR;
    cl_mem buffer = clCreateBuffer(host->context, flags, size, (void *)contents, &status);
    HOST_CHECK(status);
    return buffer;
}

void host_run(const Host *host, cl_kernel kernel, cl_uint dimensions, const size_t *global,
              const size_t *local, cl_mem output, size_t size, void *result)
{
    HOST_CHECK(clEnqueueNDRangeKernel(host->queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL));
    HOST_CHECK(clEnqueueReadBuffer(host->queue, output, CL_TRUE, 0, size, result, 0, NULL, NULL));
}

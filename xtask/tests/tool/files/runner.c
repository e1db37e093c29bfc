/* What the sample test suites call, from C, C++, Python and Rust. Each kernel runs with 16
   work-items over a buffer of 16 ints. With VIA_BINARY=FILE, a program is cached in that file. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
} Prepared;

static cl_program build(cl_context context, cl_device_id device, const char *source) {
  unsigned char *binary = malloc(1 << 20);
  const char *cache = getenv("VIA_BINARY");
  FILE *file = cache ? fopen(cache, "rb") : NULL;
  size_t size = file ? fread(binary, 1, 1 << 20, file) : 0;
  cl_program program =
      file ? clCreateProgramWithBinary(context, 1, &device, &size, (void *)&binary, NULL, NULL)
           : clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, getenv("OPTIONS"), NULL, NULL);
  if (cache && !file) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    fwrite(binary, 1, size, file = fopen(cache, "wb"));
  }
  if (file) fclose(file);
  free(binary);
  return program;
}

void *prepare_kernel(const char *source, const char *name) {
  Prepared *it = malloc(sizeof *it);
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  it->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  it->queue = clCreateCommandQueueWithProperties(it->context, device, NULL, NULL);
  cl_program program = build(it->context, device, source);
  it->kernel = clCreateKernel(program, name, NULL);
  clReleaseProgram(program);
  return it;
}

/* Returns the first error. */
int launch_kernel(void *prepared) {
  Prepared *it = prepared;
  int values[16] = {0};
  size_t count = 16;
  cl_mem buffer = clCreateBuffer(it->context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  clSetKernelArg(it->kernel, 0, sizeof buffer, &buffer);
  int status = clEnqueueNDRangeKernel(it->queue, it->kernel, 1, NULL, &count, &count, 0, NULL, NULL);
  if (!status) status = clFinish(it->queue);
  clReleaseMemObject(buffer);
  return status;
}

int run_kernel(const char *source, const char *name) {
  Prepared *it = prepare_kernel(source, name);
  int status = launch_kernel(it);
  clReleaseKernel(it->kernel);
  clReleaseCommandQueue(it->queue);
  clReleaseContext(it->context);
  free(it);
  return status;
}

/* Scales a vector on the first device, and verifies the result. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "scale.spv.h" /* cacl makes this from kernels/scale.cl */

enum { COUNT = 1024 };

static void check(cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(EXIT_FAILURE);
  }
}

static cl_program build_program(cl_context context) {
  cl_int status;
  cl_program program = clCreateProgramWithIL(context, scale_spv, scale_spv_size, &status);
  if (status != CL_SUCCESS) { /* Not every driver takes SPIR-V. */
    const char *source = scale_source;
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  }
  check(status, "creating the program");
  check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the program");
  return program;
}

int main(void) {
  const size_t count = COUNT;
  const float factor = 3.0f;
  float values[COUNT];
  for (size_t i = 0; i < count; i++) values[i] = (float)i;

  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "creating the context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating the queue");
  cl_program program = build_program(context);
  cl_kernel kernel = clCreateKernel(program, "scale", &status);
  check(status, "creating the kernel");
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  check(status, "creating the buffer");

  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting the buffer");
  check(clSetKernelArg(kernel, 1, sizeof factor, &factor), "setting the factor");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "the launch");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
        "reading the result");

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);

  for (size_t i = 0; i < count; i++) {
    if (values[i] != factor * (float)i) {
      fprintf(stderr, "value %zu is %g, not %g\n", i, values[i], factor * (float)i);
      return EXIT_FAILURE;
    }
  }
  printf("%zu values are right\n", count);
  return EXIT_SUCCESS;
}

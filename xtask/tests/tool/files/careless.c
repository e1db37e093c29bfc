/* Leaks a buffer, makes a call that fails, and runs a kernel on a buffer that was never written. */
#include "CL/wrapper.h"

int main(void) {
  const char *source = "kernel void k(global int *x) { if (x[0]) x[1] = 1; }";
  size_t one = 1;
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  cl_mem buffer = make_buffer(context);
  clSetKernelArg(kernel, 1, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
  clFinish(queue);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  return clReleaseContext(context);
}

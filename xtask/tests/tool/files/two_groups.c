/* two_groups FILE KERNEL [OPTIONS...]: runs kernel(in, out, n) of a .cl or .spv file over 16
   work-items in two groups, once for each set of build options. in[i] is 10 * i. Prints out. */
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  static char text[1 << 20];
  const char *source = text;
  size_t size = fread(text, 1, sizeof text, fopen(argv[1], "rb")), global = 16, local = 8;
  int n = 16, in[16], out[16] = {0};
  for (int i = 0; i < n; i++) in[i] = 10 * i;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof in, in, NULL),
                      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, NULL)};
  for (int next = 3; next == 3 || next < argc; next++) {
    cl_program program = strstr(argv[1], ".spv")
                             ? clCreateProgramWithIL(context, text, size, NULL)
                             : clCreateProgramWithSource(context, 1, &source, &size, NULL);
    if (clBuildProgram(program, 0, NULL, argv[next], NULL, NULL) != CL_SUCCESS) return 2;
    cl_kernel kernel = clCreateKernel(program, argv[2], NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1]);
    clSetKernelArg(kernel, 2, sizeof n, &n);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL)) return 3;
    clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
  }
  for (int i = 0; i < n; i++) printf("%s%d", i ? " " : "out: ", out[i]);
  puts("");
  return 0;
}

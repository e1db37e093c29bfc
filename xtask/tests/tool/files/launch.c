/* launch FILE KERNEL [OPTIONS...]: runs a kernel of a .cl or .spv file over a buffer of 16 ints,
   once for each set of build options, and prints the first int. LEAK=1 keeps the buffer. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  static char text[1 << 20];
  const char *source = text;
  size_t size = fread(text, 1, sizeof text, fopen(argv[1], "rb")), count = 16;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  for (int next = 3; next == 3 || next < argc; next++) {
    cl_program program = strstr(argv[1], ".spv")
                             ? clCreateProgramWithIL(context, text, size, NULL)
                             : clCreateProgramWithSource(context, 1, &source, &size, NULL);
    if (clBuildProgram(program, 0, NULL, argv[next], NULL, NULL) != CL_SUCCESS) return 2;
    int values[16] = {0};
    cl_kernel kernel = clCreateKernel(program, argv[2], NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &count, 0, NULL, NULL)) return 3;
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    printf("first = %d\n", values[0]);
    if (!getenv("LEAK")) clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
  }
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}

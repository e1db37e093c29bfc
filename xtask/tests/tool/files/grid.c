/* grid FILE WIDTH HEIGHT LOCAL_WIDTH LOCAL_HEIGHT KERNEL...: runs each kernel over that range, with
   two buffers of 65,536 floats, of which the first counts up from 0. IMAGE=1 makes the first an image
   of 256 by 256 floats. ABRUPT=1 ends with _exit. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static char text[1 << 16];
  static float values[1 << 16];
  const char *source = text;
  size_t size = fread(text, 1, sizeof text, fopen(argv[1], "rb"));
  size_t global[] = {atoi(argv[2]), atoi(argv[3])}, local[] = {atoi(argv[4]), atoi(argv[5])};
  for (int i = 0; i < 1 << 16; i++) values[i] = i;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, &size, NULL);
  if (clBuildProgram(program, 0, NULL, getenv("OPTIONS"), NULL, NULL)) return 2;
  cl_mem buffers[2];
  cl_image_format format = {CL_R, CL_FLOAT};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 256, 256};
  for (int i = 0; i < 2; i++)
    buffers[i] = i == 0 && getenv("IMAGE")
                     ? clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, values, NULL)
                     : clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  for (int next = 6; next < argc; next++) {
    cl_kernel kernel = clCreateKernel(program, argv[next], NULL);
    for (int i = 0; i < 2; i++) clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL)) return 3;
    clFinish(queue);
    clReleaseKernel(kernel);
  }
  if (getenv("ABRUPT")) _exit(0);
  for (int i = 0; i < 2; i++) clReleaseMemObject(buffers[i]);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}

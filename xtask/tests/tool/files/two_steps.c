/* Expects one build to fail, compiles and links a second program separately, and builds a third. */
#include <CL/cl.h>

int main(void) {
  const char *sources[] = {"nonsense", "kernel void linked() {}", "kernel void built() {}"};
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program broken = clCreateProgramWithSource(context, 1, &sources[0], NULL, NULL);
  if (clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) != CL_BUILD_PROGRAM_FAILURE) return 1;
  cl_program unit = clCreateProgramWithSource(context, 1, &sources[1], NULL, NULL);
  if (clCompileProgram(unit, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL)) return 2;
  cl_program linked = clLinkProgram(context, 0, NULL, NULL, 1, &unit, NULL, NULL, NULL);
  if (!clCreateKernel(linked, "linked", NULL)) return 3;
  cl_program built = clCreateProgramWithSource(context, 1, &sources[2], NULL, NULL);
  return clBuildProgram(built, 0, NULL, NULL, NULL, NULL) ? 4 : 0;
}

/* Prints each platform's name on a line. */
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  clGetPlatformIDs(8, platforms, &count);
  for (cl_uint i = 0; i < count; i++) {
    char name[256] = "";
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    puts(name);
  }
  return count != 1;
}

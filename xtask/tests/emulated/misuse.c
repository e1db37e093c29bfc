/* Makes the fault that its argument names:
     read-map  writes to a region that is mapped for reading
     write     changes the source of a write that it has not waited for
     read      never waits for a read
     map       looks at a map that it has not waited for
     nothing   writes and reads without a fault */
#include <CL/cl.h>
#include <string.h>

enum { COUNT = 5000, LAST = COUNT - 1, SIZE = COUNT * sizeof(int) };

int main(int argc, char **argv) {
  static int values[COUNT] = {[LAST] = 42}, results[COUNT];
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL);

  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, values, 0, NULL, NULL);
  if (!strcmp(argv[1], "write")) values[LAST - 1] = 1;
  clFinish(queue);

  if (strstr(argv[1], "map")) {
    cl_bool waits = !strcmp(argv[1], "read-map");
    volatile int *mapped = clEnqueueMapBuffer(queue, buffer, waits, CL_MAP_READ, 0, SIZE, 0, NULL, NULL, NULL);
    if (waits) mapped[LAST - 1] = 1;
    else results[0] = mapped[0];
    clFinish(queue);
    clEnqueueUnmapMemObject(queue, buffer, (void *)mapped, 0, NULL, NULL);
  }

  clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, SIZE, results, 0, NULL, NULL);
  if (!strcmp(argv[1], "read")) return results[LAST] == 42;
  clFinish(queue);
  return results[LAST] != 42;
}

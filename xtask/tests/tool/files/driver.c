/* A driver that only describes devices: an old big-endian CPU, a slow GPU and a fast one.
   With DRIVER_CRASHES set, it crashes. With DRIVER_IS_ICD2 set, it has only the loader-managed
   dispatch of cl_khr_icd 2.0. */
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch table;
struct _cl_platform_id { cl_icd_dispatch *table; void *loader_data; };
struct _cl_device_id {
  cl_icd_dispatch *table;
  void *loader_data;
  const char *name, *version, *extensions;
  cl_ulong type, queue;
  cl_uint units, little_endian;
};
static struct _cl_platform_id platform = {&table};
static struct _cl_device_id devices[] = {
    {&table, NULL, "old", "OpenCL 1.1 x", "cl_khr_fp64", CL_DEVICE_TYPE_CPU, 2, 64, 0},
    {&table, NULL, "slow", "OpenCL 3.0 x", "cl_khr_gl_sharing", CL_DEVICE_TYPE_GPU, 2, 2, 1},
    {&table, NULL, "fast", "OpenCL 2.0 x", "cl_khr_fp64", CL_DEVICE_TYPE_GPU, 3, 8, 1},
};

#define ANSWER(from, length) \
  (out && memcpy(out, from, length), size && (*size = length), CL_SUCCESS)
#define TEXT(text) ANSWER(text, strlen(text) + 1)
#define NUMBER(number) ANSWER(&number, sizeof number)

static cl_int platform_info(cl_platform_id id, cl_uint query, size_t room, void *out, size_t *size) {
  return query == CL_PLATFORM_EXTENSIONS ? TEXT("cl_khr_icd") : TEXT("Pretend");
}

static cl_int device_info(cl_device_id device, cl_uint query, size_t room, void *out, size_t *size) {
  static const cl_uint megahertz = 1000;
  switch (query) {
    case CL_DEVICE_NAME: return TEXT(device->name);
    case CL_DEVICE_VERSION: return TEXT(device->version);
    case CL_DEVICE_EXTENSIONS: return TEXT(device->extensions);
    case CL_DEVICE_TYPE: return NUMBER(device->type);
    case CL_DEVICE_QUEUE_PROPERTIES: return NUMBER(device->queue);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return NUMBER(device->units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return NUMBER(megahertz);
    case CL_DEVICE_ENDIAN_LITTLE: return NUMBER(device->little_endian);
    default: return CL_INVALID_VALUE;
  }
}

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *out,
                         cl_uint *count) {
  for (cl_uint i = 0; i < room; i++) out[i] = &devices[i];
  if (count) *count = 3;
  return CL_SUCCESS;
}

static cl_int platform_ids(cl_uint room, cl_platform_id *out, cl_uint *count) {
  if (getenv("DRIVER_CRASHES")) abort();
  if (getenv("DRIVER_IS_ICD2")) {
    table.clGetPlatformIDs = (void *)0x4F50454E434C3331;
    table.clUnloadCompiler = (void *)0x4F50454E434C3331;
  } else {
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = device_ids;
    table.clGetDeviceInfo = device_info;
  }
  if (out) *out = &platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

static void *function_address(cl_platform_id id, const char *name) {
  if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
  if (!strcmp(name, "clGetDeviceInfo")) return device_info;
  return strcmp(name, "clGetDeviceIDs") ? NULL : device_ids;
}

static cl_int set_loader_data(cl_platform_id id, void *data) {
  id->loader_data = devices[0].loader_data = devices[1].loader_data = devices[2].loader_data = data;
  return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
  if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return function_address;
  if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR")) return set_loader_data;
  return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : platform_ids;
}

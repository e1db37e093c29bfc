/* Loads the driver that its argument names, as a loader would, and prints what that says of its
   devices. It is built for the target of a cross-build, and run under the emulator.

   Its lines are `cacl-platform NAME`, `cacl-device`, `cacl-answer QUERY NUMBER BYTES` and `cacl-end`.
   Names and bytes are in hexadecimal. It uses no OpenCL header, as a target may have none. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>
#define API __stdcall
#define load(path) LoadLibraryA(path)
#define find(library, name) GetProcAddress(library, name)
#define load_error() "Windows cannot load it"
#else
#include <dlfcn.h>
#define API
#define load(path) dlopen(path, RTLD_NOW)
#define find(library, name) dlsym(library, name)
#define load_error() dlerror()
#endif

enum { PLATFORM_NAME = 0x0902, FIRST_QUERY = 0x1000, LAST_QUERY = 0x1072, MAX_HANDLES = 64 };
#define ALL_DEVICES 0xFFFFFFFFu
#define ICD2_TAG ((uintptr_t)0x4F50454E434C3331u)

typedef void *(API *Lookup)(const char *);
typedef void *(API *LookupFor)(void *, const char *);
typedef int32_t(API *SetDispatch)(void *, void *);
typedef int32_t(API *GetPlatforms)(uint32_t, void **, uint32_t *);
typedef int32_t(API *GetDevices)(void *, uint64_t, uint32_t, void **, uint32_t *);
typedef int32_t(API *GetInfo)(void *, uint32_t, size_t, void *, size_t *);

/* The first slots of `cl_icd_dispatch`. */
typedef struct {
  uintptr_t tag;
  GetInfo platform_info;
  GetDevices devices;
  GetInfo device_info;
} Dispatch;

static void fail(const char *cause) {
  fprintf(stderr, "error: %s\n", cause);
  exit(1);
}

/* Gives no bytes if the driver does not know the query. */
static void *ask(GetInfo get, void *handle, uint32_t query, size_t *size) {
  void *bytes;
  if (get(handle, query, 0, NULL, size) != 0) *size = 0;
  bytes = calloc(*size + 1, 1);
  if (*size > 0) get(handle, query, *size, bytes, NULL);
  return bytes;
}

static void print_and_free(void *bytes, size_t size) {
  size_t i;
  for (i = 0; i < size; i++) printf("%02x", ((unsigned char *)bytes)[i]);
  printf("\n");
  free(bytes);
}

static void print_device(GetInfo get, void *device) {
  uint32_t query;
  printf("\ncacl-device\n");
  for (query = FIRST_QUERY; query <= LAST_QUERY; query++) {
    size_t size;
    void *bytes = ask(get, device, query, &size);
    /* The target's byte order may not be the host's, so numbers are read here. */
    unsigned long long number = size == 8 ? *(uint64_t *)bytes : size == 4 ? *(uint32_t *)bytes : 0;
    printf("\ncacl-answer %u %llu ", (unsigned)query, number);
    print_and_free(bytes, size);
  }
}

/* A driver with cl_khr_icd 2.0 hands out its functions by name, and may leave its table empty. */
static Dispatch *dispatch_of(Lookup lookup, void *platform) {
  Dispatch *table = *(Dispatch **)platform;
  if (table && table->tag == ICD2_TAG) {
    LookupFor by_name = (LookupFor)lookup("clIcdGetFunctionAddressForPlatformKHR");
    SetDispatch set_dispatch = (SetDispatch)lookup("clIcdSetPlatformDispatchDataKHR");
    if (!by_name || !set_dispatch) return NULL;
    table = calloc(1, sizeof *table);
    table->platform_info = (GetInfo)by_name(platform, "clGetPlatformInfo");
    table->devices = (GetDevices)by_name(platform, "clGetDeviceIDs");
    table->device_info = (GetInfo)by_name(platform, "clGetDeviceInfo");
    set_dispatch(platform, table);
  }
  return table;
}

static void print_platform(Lookup lookup, void *platform) {
  Dispatch *table = dispatch_of(lookup, platform);
  void *name, *devices[MAX_HANDLES];
  uint32_t i, count = 0;
  size_t size;
  if (!table || !table->platform_info || !table->devices || !table->device_info)
    fail("it does not give the functions that a loader needs");
  name = ask(table->platform_info, platform, PLATFORM_NAME, &size);
  printf("\ncacl-platform ");
  print_and_free(name, size);
  if (table->devices(platform, ALL_DEVICES, MAX_HANDLES, devices, &count) != 0) count = 0;
  for (i = 0; i < count && i < MAX_HANDLES; i++) print_device(table->device_info, devices[i]);
}

int main(int argc, char **argv) {
  void *library = load(argv[argc - 1]), *platforms[MAX_HANDLES];
  Lookup lookup;
  GetPlatforms get_platforms;
  uint32_t i, count = 0;
  if (!library) fail(load_error());
  lookup = (Lookup)find(library, "clGetExtensionFunctionAddress");
  get_platforms = lookup ? (GetPlatforms)lookup("clIcdGetPlatformIDsKHR") : NULL;
  if (!get_platforms)
    fail("it is not an ICD: clGetExtensionFunctionAddress does not give clIcdGetPlatformIDsKHR");
  if (get_platforms(MAX_HANDLES, platforms, &count) != 0 || count == 0)
    fail("it loads, but offers no platform; its hardware may be absent");
  for (i = 0; i < count && i < MAX_HANDLES; i++) print_platform(lookup, platforms[i]);
  printf("\ncacl-end\n");
  return 0;
}

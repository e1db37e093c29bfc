/* every_argument PART...: launches the kernels of every_argument.cl, which is in the current directory,
   with each kind of argument and from each kind of program. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) check(call, __LINE__)
#define SET(index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int code, int line) {
  if (code != CL_SUCCESS) exit(printf("error %d at line %d\n", code, line) > 0);
}

static cl_program from_text(const char *text) {
  return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
}

static cl_program from_file(const char *path) {
  static char text[1 << 16];
  size_t size = fread(text, 1, sizeof text - 1, fopen(path, "rb"));
  text[size] = 0;
  return strstr(path, ".spv") ? clCreateProgramWithIL(context, text, size, NULL) : from_text(text);
}

static cl_program built(cl_program program, const char *options) {
  OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  return program;
}

static cl_kernel kernel_named(const char *name, const char *options) {
  return clCreateKernel(built(from_file("every_argument.cl"), options), name, NULL);
}

static void launch(cl_kernel kernel, size_t width, size_t height) {
  size_t global[] = {width, height};
  OK(clEnqueueNDRangeKernel(queue, kernel, height > 1 ? 2 : 1, NULL, global, NULL, 0, NULL, NULL));
  OK(clFinish(queue));
}

static cl_mem counting(int count) {
  int values[256];
  for (int i = 0; i < count; i++) values[i] = i;
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), values, NULL);
}

static cl_mem part_of(cl_mem whole, size_t origin, size_t size) {
  cl_buffer_region region = {origin, size};
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static void launch_on_ints(cl_program program, const char *name) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_mem values = counting(8);
  SET(0, values);
  launch(kernel, 8, 1);
}

static void buffers(void) {
  cl_kernel kernel = kernel_named("aliases", "");
  cl_mem whole = counting(256), upper = part_of(whole, 512, 256), none = NULL;
  SET(0, upper), SET(1, whole), SET(2, whole), SET(3, none);
  launch(kernel, 1, 1);

  kernel = kernel_named("structs", "");
  struct { cl_float scale; cl_int shift; } settings = {0.5f, 3};
  cl_mem bodies = clCreateBuffer(context, 0, 10 * 32, NULL, NULL);
  size_t offset = 2, global = 8, local = 4;
  SET(0, bodies), SET(1, settings);
  OK(clSetKernelArg(kernel, 2, local * sizeof(int), NULL));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
  OK(clFinish(queue));
}

static void images(void) {
  static float padded[4][6][4], layers[2][4];
  for (int i = 0; i < 4 * 6 * 4; i++) padded[i / 24][i / 4 % 6][i % 4] = i / 128.0f;
  layers[1][3] = 0.25f;
  cl_image_format rgba = {CL_RGBA, CL_FLOAT}, red = {CL_R, CL_FLOAT};
  cl_image_format bgra = {CL_BGRA, CL_UNORM_INT8}, ints = {CL_RGBA, CL_SIGNED_INT32};
  cl_image_desc pitched = {CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, sizeof padded[0]};
  cl_image_desc plain = {CL_MEM_OBJECT_IMAGE2D, 4, 4}, array = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 2};
  cl_mem in = clCreateImage(context, CL_MEM_USE_HOST_PTR, &rgba, &pitched, padded, NULL);
  cl_mem rows = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &red, &array, layers, NULL);
  cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &bgra, &plain, NULL, NULL);
  cl_sampler sampler = clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
  cl_kernel kernel = kernel_named("sample", "");
  SET(0, in), SET(1, rows), SET(2, sampler), SET(3, out);
  launch(kernel, 4, 3);

  cl_mem buffer = counting(32);
  cl_image_desc view = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, .buffer = buffer};
  cl_image_desc box = {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2};
  int cube[32] = {[31] = 7};
  cl_mem line = clCreateImage(context, 0, &ints, &view, NULL, NULL);
  cl_mem volume = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &ints, &box, cube, NULL);
  kernel = kernel_named("view", "");
  SET(0, line), SET(1, volume), SET(2, buffer);
  launch(kernel, 4, 1);
}

struct node { struct node *next; cl_long value; };

/* Reverses a list whose nodes are allocations of their own. */
static void svm(void) {
  struct node **head = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * sizeof *head, 0);
  head[0] = head[1] = NULL;
  for (int i = 0; i < 3; i++) {
    struct node *node = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *node, 0);
    *node = (struct node){head[1], i};
    head[1] = node;
  }
  cl_kernel kernel = kernel_named("reverse", "");
  OK(clSetKernelArgSVMPointer(kernel, 0, head + 1));
  launch(kernel, 1, 1);
}

static void usm(void) {
  void *(*allocate)(cl_context, cl_device_id, void *, size_t, cl_uint, cl_int *) =
      clGetExtensionFunctionAddressForPlatform(platform, "clSharedMemAllocINTEL");
  cl_int (*set)(cl_kernel, cl_uint, const void *) =
      clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgMemPointerINTEL");
  int *values = memset(allocate(context, device, NULL, 64, 0, NULL), 0, 64);
  cl_kernel kernel = kernel_named("behind", "");
  OK(set(kernel, 0, values + 8));
  launch(kernel, 8, 1);
}

/* Two images in different formats on one buffer. */
static void formats(void) {
  cl_mem buffer = counting(64), out = counting(4);
  cl_image_format fractions = {CL_RGBA, CL_UNORM_INT8}, bytes = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc view = {CL_MEM_OBJECT_IMAGE2D, 4, 2, .image_row_pitch = 128, .buffer = buffer};
  cl_mem one = clCreateImage(context, 0, &fractions, &view, NULL, NULL);
  cl_mem other = clCreateImage(context, 0, &bytes, &view, NULL, NULL);
  cl_kernel kernel = kernel_named("formats", "");
  SET(0, one), SET(1, other), SET(2, out);
  launch(kernel, 4, 1);
}

/* A buffer that the kernel reaches only by its address, which it gets as a number. */
static void addresses(void) {
  enum { HAS_ADDRESS = 0x5000, ADDRESS = 0x5001, POINTERS = 0x5002 }; /* cl_ext_buffer_device_address */
  cl_mem_properties properties[] = {HAS_ADDRESS, CL_TRUE, 0};
  cl_mem buffer = clCreateBufferWithProperties(context, properties, 0, 16, NULL, NULL);
  cl_ulong address;
  OK(clGetMemObjectInfo(buffer, ADDRESS, sizeof address, &address, NULL));
  cl_kernel kernel = kernel_named("addressed", "");
  OK(clSetKernelExecInfo(kernel, POINTERS, sizeof address, &address));
  SET(0, address);
  launch(kernel, 4, 1);
}

/* Two programs of one source, each with its own variable. */
static void variables(void) {
  const char *options = "-cl-std=CL3.0 -DVARIABLES";
  cl_program one = built(from_file("every_argument.cl"), options);
  cl_program other = built(from_file("every_argument.cl"), options);
  launch_on_ints(one, "add");
  launch_on_ints(other, "add");
  launch_on_ints(one, "add");
  launch_on_ints(one, "total");
}

static cl_program through_binary(cl_program program, const char *options) {
  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  return built(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL), options);
}

static void programs(void) {
  const char *options = "-I \"head ers/inner\" -DINCLUDES";
  cl_program program = built(from_file("every_argument.cl"), options);
  launch_on_ints(program, "included");
  launch_on_ints(through_binary(program, options), "included");

  const char *name = "factor.h";
  cl_program header = from_text("#define FACTOR 5\n");
  cl_program units[] = {from_file("every_argument.cl"),
                        from_text("#include \"factor.h\"\nint scaled(int x) { return FACTOR * x; }")};
  OK(clCompileProgram(units[0], 0, NULL, "-DLINKED", 0, NULL, NULL, NULL, NULL));
  OK(clCompileProgram(units[1], 0, NULL, "", 1, &header, &name, NULL, NULL));
  units[1] = clLinkProgram(context, 0, NULL, "-create-library", 1, units + 1, NULL, NULL, NULL);
  launch_on_ints(clLinkProgram(context, 0, NULL, "", 2, units, NULL, NULL, NULL), "linked");
}

/* The binary is built without its options, so its source cannot be made to fit. */
static void spirv(void) {
  cl_program program = from_file("build/share/kernels/constant.spv");
  cl_uint value = 42;
  OK(clSetProgramSpecializationConstant(program, 1, sizeof value, &value));
  launch_on_ints(built(program, ""), "fill");
  launch_on_ints(through_binary(built(from_file("every_argument.cl"), "-DFAULT=9"), ""), "ahead");
}

int main(int argc, char **argv) {
  struct { const char *name; void (*run)(void); } parts[] = {
      {"buffers", buffers},     {"images", images},     {"svm", svm},    {"usm", usm},
      {"variables", variables}, {"programs", programs}, {"spirv", spirv},
      {"formats", formats},     {"addresses", addresses}};
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  for (int next = 1; next < argc; next++)
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
      if (!strcmp(argv[next], parts[i].name)) parts[i].run();
  return 0;
}

/* Stands in for Intel's intercept layer, with its variables, file names and log lines. Like it, this
   numbers linked programs too, and dumps after every build, compile and link: an empty file if that
   failed. The calls that it does not take go to the runtime, which it links to.
   With LAYER_SPOILS set, it damages the binaries that it dumps. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen(getenv("CLI_OpenCLFileName"), RTLD_NOW), #name))
#define LOG_CALL(...) (getenv("CLI_CallLogging") ? log_line(__VA_ARGS__) : (void)0)

typedef void (*Notify)(cl_program, void *);

/* By program number. */
static struct { cl_program handle; unsigned hash, builds; } programs[16];
static unsigned count;
static unsigned char binary[1 << 20];

static const char *path_of(const char *format, ...) {
  static char path[1024];
  va_list values;
  va_start(values, format);
  int length = snprintf(path, sizeof path, "%s/", getenv("CLI_DumpDir"));
  vsnprintf(path + length, sizeof path - length, format, values);
  return path;
}

static void log_line(const char *format, ...) {
  char path[1024];
  snprintf(path, sizeof path, "%s/clintercept_log.txt", getenv("CLI_DumpDir"));
  FILE *log = fopen(path, "a");
  va_list values;
  va_start(values, format);
  vfprintf(log, format, values);
  fclose(log);
}

static unsigned hash_of(const char *text) {
  unsigned hash = 0;
  while (text && *text) hash = 31 * hash + *text++;
  return hash;
}

static cl_program injected(cl_context context, unsigned hash) {
  const char *path = path_of("Inject/CLI_%04u_%08X_0000_CPU.bin", count, hash);
  FILE *file = fopen(path, "rb");
  if (!file) return log_line("Injection binary is missing!\n"), NULL;
  size_t size = fread(binary, 1, sizeof binary, file);
  const unsigned char *binaries = binary;
  cl_device_id device;
  REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_program program = REAL(clCreateProgramWithBinary)(context, 1, &device, &size, &binaries, NULL, NULL);
  log_line(program ? "Injection successful: clCreateProgramWithBinary() returned %p\n"
                   : "Injecting binaries failed: clCreateProgramWithBinary() returned CL_INVALID_BINARY\n",
           program);
  return program;
}

static void dump_binary(cl_program program, const char *options) {
  unsigned number = count - 1;
  while (programs[number].handle != program) number--;
  if (!getenv("CLI_DumpProgramBinaries")) return;
  size_t size = 0;
  unsigned char *binaries = binary;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  REAL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binaries, &binaries, NULL);
  const char *path = path_of("CLI_%04u_%08X_%04u_%08X_CPU.bin", number, programs[number].hash,
                             programs[number].builds++, hash_of(options));
  log_line("Dumping program binary to file: %s\n", path);
  FILE *file = fopen(path, "wb");
  fwrite(binary, 1, getenv("LAYER_SPOILS") ? size / 2 : size, file);
  fclose(file);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint parts, const char **strings,
                                     const size_t *lengths, cl_int *status) {
  unsigned hash = hash_of(strings[0]);
  cl_program program = getenv("CLI_InjectProgramBinaries") ? injected(context, hash) : NULL;
  if (!program) program = REAL(clCreateProgramWithSource)(context, parts, strings, lengths, status);
  LOG_CALL("<<<< clCreateProgramWithSource: returned %p, program number = %04u -> CL_SUCCESS\n", program, count);
  if (getenv("CLI_DumpProgramSource")) {
    const char *path = path_of("CLI_%04u_%08X_source.cl", count, hash);
    log_line("Dumping program to file (inject): %s\n", path);
    fclose(fopen(path, "w"));
  }
  programs[count].hash = hash;
  return programs[count++].handle = program;
}

cl_int clBuildProgram(cl_program program, cl_uint devices, const cl_device_id *list,
                      const char *options, Notify notify, void *data) {
  LOG_CALL(">>>> clBuildProgram: program = %p, pfn_notify = %p\n", program, notify);
  cl_int status = REAL(clBuildProgram)(program, devices, list, options, notify, data);
  dump_binary(program, options);
  return status;
}

cl_int clCompileProgram(cl_program program, cl_uint devices, const cl_device_id *list,
                        const char *options, cl_uint headers, const cl_program *texts,
                        const char **names, Notify notify, void *data) {
  LOG_CALL(">>>> clCompileProgram: program = %p, pfn_notify = %p\n", program, notify);
  cl_int status = REAL(clCompileProgram)(program, devices, list, options, headers, texts, names, notify, data);
  dump_binary(program, options);
  return status;
}

cl_program clLinkProgram(cl_context context, cl_uint devices, const cl_device_id *list,
                         const char *options, cl_uint inputs, const cl_program *units,
                         Notify notify, void *data, cl_int *status) {
  cl_program program = REAL(clLinkProgram)(context, devices, list, options, inputs, units, notify, data, status);
  programs[count++].handle = program;
  dump_binary(program, options);
  return program;
}

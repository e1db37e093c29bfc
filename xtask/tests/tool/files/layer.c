/* Stands in for Intel's intercept layer: the same variables, file names and log lines. The calls
   that it does not take go to the runtime, which it links to.
   With LAYER_SPOILS set, it damages the binaries that it dumps. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen(getenv("CLI_OpenCLFileName"), RTLD_NOW), #name))

static unsigned programs;
static unsigned char binary[1 << 20];

static FILE *dump_file(const char *pattern, unsigned options, const char *mode) {
  char name[256], path[1024];
  snprintf(name, sizeof name, pattern, programs - 1, options);
  snprintf(path, sizeof path, "%s/%s", getenv("CLI_DumpDir"), name);
  return fopen(path, mode);
}

static void log_line(const char *line) {
  FILE *log = dump_file("clintercept_log.txt", 0, "a");
  fputs(line, log);
  fclose(log);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status) {
  programs++;
  log_line("program\n");
  if (getenv("CLI_DumpProgramSource")) fclose(dump_file("CLI_%04u_0000ABCD_source.cl", 0, "w"));
  FILE *file = dump_file("Inject/CLI_%04u_0000ABCD_0000_CPU.bin", 0, "rb");
  if (file && getenv("CLI_InjectProgramBinaries")) {
    size_t size = fread(binary, 1, sizeof binary, file);
    const unsigned char *binaries = binary;
    cl_device_id device;
    REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    cl_program program =
        REAL(clCreateProgramWithBinary)(context, 1, &device, &size, &binaries, NULL, status);
    log_line(program ? "Injection successful\n" : "Injecting binaries failed\n");
    if (program) return program;
  }
  return REAL(clCreateProgramWithSource)(context, count, strings, lengths, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data) {
  cl_int status = REAL(clBuildProgram)(program, count, devices, options, notify, data);
  if (status == CL_SUCCESS && getenv("CLI_DumpProgramBinaries")) {
    size_t size;
    unsigned char *binaries = binary;
    REAL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    REAL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binaries, &binaries, NULL);
    unsigned hash = 0;
    while (options && *options) hash = 31 * hash + *options++;
    FILE *file = dump_file("CLI_%04u_0000ABCD_0000_%08X_CPU.bin", hash, "wb");
    fwrite(binary, 1, getenv("LAYER_SPOILS") ? size / 2 : size, file);
    fclose(file);
  }
  return status;
}

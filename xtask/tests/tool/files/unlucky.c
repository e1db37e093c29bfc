/* unlucky MISHAP KERNEL: runs a kernel in a process that cannot write its report, or that ends
   without its exit handlers. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

void *prepare_kernel(const char *source, const char *name);
int launch_kernel(void *prepared);

static const char *source =
    "kernel void overrun(global int *out) {\n"
    "  out[get_global_id(0) + 1] = 1;\n"
    "}\n"
    "kernel void fine(global int *out) {\n"
    "  out[get_global_id(0)] = 1;\n"
    "}\n";

#define IS(name) !strcmp(argv[1], name)

int main(int argc, char **argv) {
  const struct rlimit none = {0, 0};
  void *kernel = prepare_kernel(source, argv[2]);
  if (IS("disk-full")) signal(SIGXFSZ, SIG_IGN);
  if (IS("disk-full")) setrlimit(RLIMIT_FSIZE, &none);
  if (IS("no-descriptors")) setrlimit(RLIMIT_NOFILE, &none);
  /* Where there is no root to drop, losing the right to write has the same effect. */
  if (IS("other-user") && setuid(65534)) chmod(getenv("CACL_REPORT_DIR"), 0500);
  if (IS("descriptors-reused")) {
    launch_kernel(kernel);
    for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
    for (int count = 0; count < 8; count++) open("own.txt", O_CREAT | O_WRONLY, 0600);
  }
  launch_kernel(kernel);
  if (IS("reports-deleted")) system("rm -r \"$CACL_REPORT_DIR\"");
  if (IS("killed")) raise(SIGKILL);
  _exit(0);
}

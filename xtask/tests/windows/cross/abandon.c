/* Makes a call that fails, then exits while another thread is stuck inside the runtime: it is
   printing a finding to a pipe that nobody reads. */
#include <CL/cl.h>
#include <windows.h>

static DWORD WINAPI fail_a_call(void *unused) { return clRetainKernel(NULL); }

int main(void) {
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE), reader, writer;
  cl_platform_id platform;
  DWORD printed = 0;
  clGetPlatformIDs(1, &platform, NULL);
  clRetainContext(NULL);
  if (!CreatePipe(&reader, &writer, NULL, 1)) return 2;
  SetStdHandle(STD_ERROR_HANDLE, writer);
  CreateThread(NULL, 0, fail_a_call, NULL, 0, NULL);
  while (PeekNamedPipe(reader, NULL, 0, NULL, &printed, NULL) && !printed) Sleep(10);
  SetStdHandle(STD_ERROR_HANDLE, errors);
  return 0;
}

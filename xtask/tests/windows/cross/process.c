/* Does what its first argument says:
     hang         starts a detached copy of itself, and both wait for ever
     orphaned     succeeds if that copy was started, and has ended
     crash        writes through a null pointer
     echo WORD... prints each word in brackets */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static int start_child(void) {
  char program[MAX_PATH], line[] = "process wait";
  STARTUPINFOA startup = {sizeof startup};
  PROCESS_INFORMATION child;
  GetModuleFileNameA(NULL, program, sizeof program);
  if (!CreateProcessA(program, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup, &child))
    return 0;
  FILE *record = fopen("child.pid", "w");
  fprintf(record, "%lu", child.dwProcessId);
  return fclose(record) == 0;
}

static int child_has_ended(void) {
  unsigned long id;
  FILE *record = fopen("child.pid", "r");
  if (!record || fscanf(record, "%lu", &id) != 1) return 0;
  HANDLE child = OpenProcess(SYNCHRONIZE, FALSE, id);
  return !child || WaitForSingleObject(child, 30000) == WAIT_OBJECT_0;
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "orphaned")) return !child_has_ended();
  if (!strcmp(argv[1], "crash")) return *(volatile int *)NULL = 1;
  if (!strcmp(argv[1], "echo")) {
    for (int i = 2; i < argc; i++) printf("[%s]", argv[i]);
    return 0;
  }
  if (!strcmp(argv[1], "hang") && !start_child()) return 1;
  Sleep(INFINITE);
}

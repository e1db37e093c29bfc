/* Usage: probe LOADER DRIVER. Prints what `windows_loader.rs` does, for a tool that runs beside Wine. */

#include <stdint.h>
#include <stdio.h>
#include <windows.h>

enum { PLATFORM_NAME = 0x0902, MAX_PLATFORMS = 64 };

typedef void *(__stdcall *Lookup)(const char *);
typedef int32_t(__stdcall *GetPlatforms)(uint32_t, void **, uint32_t *);
typedef int32_t(__stdcall *GetInfo)(void *, uint32_t, size_t, void *, size_t *);

static uint32_t list(GetPlatforms get, void **platforms) {
  uint32_t count = 0;
  if (!get || get(MAX_PLATFORMS, platforms, &count) != 0) return 0;
  return count < MAX_PLATFORMS ? count : MAX_PLATFORMS;
}

static int is_elevated(void) {
  struct { TOKEN_MANDATORY_LABEL label; BYTE identifier[SECURITY_MAX_SID_SIZE]; } level;
  HANDLE token;
  DWORD size;
  return OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
         GetTokenInformation(token, TokenIntegrityLevel, &level, sizeof level, &size) &&
         *GetSidSubAuthority(level.label.Label.Sid, 0) > SECURITY_MANDATORY_MEDIUM_RID;
}

int main(int argc, char **argv) {
  void *shown[MAX_PLATFORMS], *own[MAX_PLATFORMS];
  HMODULE loader = LoadLibraryA(argv[1]), driver = LoadLibraryA(argv[2]);
  Lookup lookup = driver ? (Lookup)GetProcAddress(driver, "clGetExtensionFunctionAddress") : NULL;
  uint32_t i, j, shown_count, own_count;
  if (!loader) {
    printf("\ncacl-no-loader\ncacl-end\n");
    return 0;
  }
  shown_count = list((GetPlatforms)GetProcAddress(loader, "clGetPlatformIDs"), shown);
  own_count = list(lookup ? (GetPlatforms)lookup("clIcdGetPlatformIDsKHR") : NULL, own);
  for (i = 0; i < shown_count; i++) {
    char name[256] = "";
    for (j = 0; j < own_count && own[j] != shown[i]; j++) {}
    ((GetInfo)GetProcAddress(loader, "clGetPlatformInfo"))(shown[i], PLATFORM_NAME, sizeof name, name, NULL);
    printf("\ncacl-%s %s\n", j < own_count ? "own" : "other", name);
  }
  printf("\n%scacl-end\n", is_elevated() ? "cacl-elevated\n" : "");
  return 0;
}

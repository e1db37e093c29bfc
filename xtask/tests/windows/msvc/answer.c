#include <half.h>

int twice(int x);

__declspec(dllexport) int answer(void) { return twice(half_answer(0)); }

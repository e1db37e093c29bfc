static_assert(__cplusplus > 202002L);

extern "C" int twice(int x) { return 2 * x; }

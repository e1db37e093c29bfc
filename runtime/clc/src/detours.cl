// Steers legal OpenCL C around what llvm-spirv aborts on. It is read only on a second attempt,
// because these macros would spoil clang's messages for everyone else.

// Barriers and fences whose flags, order or scope are known only at run time.
void __attribute__((overloadable, convergent)) __spirv_ControlBarrier(int, int, int);
void __attribute__((overloadable, convergent)) __spirv_MemoryBarrier(int, int);

// Each table has a hexadecimal digit for each of OpenCL C's values, with that of 0 on the right.
#define __CACL_DIGIT(table, value) (int)(table >> 4 * (int)(value) & 15)
#define __CACL_SCOPE(scope) __CACL_DIGIT(0x30124, scope)
#define __CACL_SEMANTICS(flags, order) \
    (__CACL_DIGIT(0xba983210, (flags) & 7) << 8 | __CACL_DIGIT(0x842100, order) << 1)

// Where the call gives no scope, the default that follows its arguments takes that place.
#define __CACL_BARRIER(execution, flags, scope, ...) \
    __spirv_ControlBarrier(execution, __CACL_SCOPE(scope), __CACL_SEMANTICS(flags, __ATOMIC_SEQ_CST))
#define barrier(flags) work_group_barrier(flags)
#define work_group_barrier(...) __CACL_BARRIER(2, __VA_ARGS__, __OPENCL_MEMORY_SCOPE_WORK_GROUP, )
#define sub_group_barrier(...) __CACL_BARRIER(3, __VA_ARGS__, __OPENCL_MEMORY_SCOPE_SUB_GROUP, )

#define atomic_work_item_fence(flags, order, scope) \
    __spirv_MemoryBarrier(__CACL_SCOPE(scope), __CACL_SEMANTICS(flags, order))
#define __CACL_FENCE(flags, order) atomic_work_item_fence(flags, order, __OPENCL_MEMORY_SCOPE_WORK_GROUP)
#define mem_fence(flags) __CACL_FENCE(flags, __ATOMIC_ACQ_REL)
#define read_mem_fence(flags) __CACL_FENCE(flags, __ATOMIC_ACQUIRE)
#define write_mem_fence(flags) __CACL_FENCE(flags, __ATOMIC_RELEASE)

// Compare-and-exchange of floating-point atomics, as that of their bits.
#ifdef __opencl_c_generic_address_space
#define __CACL_BITS(type, bits) \
    static bits __attribute__((overloadable, nodebug, unused)) __cacl_bits(type x) \
    { return as_##bits(x); } \
    static bits *__attribute__((overloadable, nodebug, unused)) __cacl_bits(type *p) \
    { return (bits *)p; } \
    static volatile atomic_##bits *__attribute__((overloadable, nodebug, unused)) \
    __cacl_bits(volatile atomic_##type *p) { return (volatile atomic_##bits *)p; }
__CACL_BITS(int, int)
__CACL_BITS(uint, uint)
__CACL_BITS(float, uint)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
__CACL_BITS(long, long)
__CACL_BITS(ulong, ulong)
#ifdef cl_khr_fp64
__CACL_BITS(double, ulong)
#endif
#endif

#define __CACL_EXCHANGE(object, expected, desired) \
    __cacl_bits(object), __cacl_bits(expected), __cacl_bits((__typeof__(+*(expected)))(desired))
#define atomic_compare_exchange_strong(...) atomic_compare_exchange_strong(__CACL_EXCHANGE(__VA_ARGS__))
#define atomic_compare_exchange_weak(...) atomic_compare_exchange_weak(__CACL_EXCHANGE(__VA_ARGS__))
#define atomic_compare_exchange_strong_explicit(object, expected, desired, ...) \
    atomic_compare_exchange_strong_explicit(__CACL_EXCHANGE(object, expected, desired), __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(object, expected, desired, ...) \
    atomic_compare_exchange_weak_explicit(__CACL_EXCHANGE(object, expected, desired), __VA_ARGS__)
#endif

// The built-in functions of our extensions that clang's opencl-c.h lacks, in some version from 14 on.
// Where it has one, declaring it again does no harm.

#define __CACL_DECLARE(result, name, parameters) \
    __attribute__((overloadable, convergent)) result name parameters;

// Each of these applies a macro to a list of types.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define __CACL_HALF(apply) apply(half)
#else
#define __CACL_HALF(apply)
#endif
#ifdef cl_khr_fp64
#define __CACL_DOUBLE(apply) apply(double)
#else
#define __CACL_DOUBLE(apply)
#endif
#define __CACL_FLOATS(apply) __CACL_HALF(apply) apply(float) __CACL_DOUBLE(apply)
#define __CACL_WORDS(apply) apply(int) apply(uint) apply(long) apply(ulong)
#define __CACL_VECTORS(apply, T) apply(T) apply(T##2) apply(T##3) apply(T##4) apply(T##8) apply(T##16)

#define __CACL_SCANS(group, operation, T)                    \
    __CACL_DECLARE(T, group##_reduce##operation, (T))         \
    __CACL_DECLARE(T, group##_scan_inclusive##operation, (T)) \
    __CACL_DECLARE(T, group##_scan_exclusive##operation, (T))

#ifdef cl_khr_work_group_uniform_arithmetic
#define __CACL_PRODUCTS(T) __CACL_SCANS(work_group, _mul, T)
#define __CACL_BITWISE(T) \
    __CACL_SCANS(work_group, _and, T) __CACL_SCANS(work_group, _or, T) __CACL_SCANS(work_group, _xor, T)
__CACL_WORDS(__CACL_PRODUCTS)
__CACL_FLOATS(__CACL_PRODUCTS)
__CACL_WORDS(__CACL_BITWISE)
__CACL_SCANS(work_group, _logical_and, int)
__CACL_SCANS(work_group, _logical_or, int)
__CACL_SCANS(work_group, _logical_xor, int)
#endif

#ifdef cl_khr_subgroup_rotate
#define __CACL_ROTATIONS(T)                       \
    __CACL_DECLARE(T, sub_group_rotate, (T, int)) \
    __CACL_DECLARE(T, sub_group_clustered_rotate, (T, int, uint))
__CACL_ROTATIONS(char) __CACL_ROTATIONS(uchar) __CACL_ROTATIONS(short) __CACL_ROTATIONS(ushort)
__CACL_WORDS(__CACL_ROTATIONS)
__CACL_FLOATS(__CACL_ROTATIONS)
#endif

#ifdef cl_khr_kernel_clock
#define __CACL_CLOCKS(scope)                        \
    __CACL_DECLARE(ulong, clock_read##scope, (void)) \
    __CACL_DECLARE(uint2, clock_read_hilo##scope, (void))
__CACL_CLOCKS(_device) __CACL_CLOCKS(_work_group) __CACL_CLOCKS(_sub_group)
#endif

// Intel's block functions for one vector type, and for lengths up to 8.
#define __CACL_IMAGE_BLOCK(suffix, T, reading, writing)                                 \
    __CACL_DECLARE(T, intel_sub_group_block_read##suffix, (reading image2d_t, int2)) \
    __CACL_DECLARE(void, intel_sub_group_block_write##suffix, (writing image2d_t, int2, T))
#ifdef __opencl_c_read_write_images
#define __CACL_READ_WRITE_BLOCK(suffix, T) __CACL_IMAGE_BLOCK(suffix, T, read_write, read_write)
#else
#define __CACL_READ_WRITE_BLOCK(suffix, T)
#endif
#define __CACL_BLOCK(suffix, element, T)                                                  \
    __CACL_DECLARE(T, intel_sub_group_block_read##suffix, (const global element *))       \
    __CACL_DECLARE(void, intel_sub_group_block_write##suffix, (global element *, T))      \
    __CACL_IMAGE_BLOCK(suffix, T, read_only, write_only) __CACL_READ_WRITE_BLOCK(suffix, T)
#define __CACL_BLOCKS(suffix, T)                                        \
    __CACL_BLOCK(suffix, T, T) __CACL_BLOCK(suffix##2, T, T##2) \
    __CACL_BLOCK(suffix##4, T, T##4) __CACL_BLOCK(suffix##8, T, T##8)

// clang leaves out the forms for images in OpenCL C 1.x.
#ifdef cl_intel_subgroups
__CACL_BLOCKS(, uint)
#endif

#if defined(cl_intel_subgroups_char) || defined(cl_intel_subgroups_short) || defined(cl_intel_subgroups_long)
__CACL_BLOCKS(_ui, uint)
#endif

#ifdef cl_intel_subgroups_char
#define __CACL_SHUFFLES(T)                                       \
    __CACL_DECLARE(T, intel_sub_group_shuffle, (T, uint))         \
    __CACL_DECLARE(T, intel_sub_group_shuffle_xor, (T, uint))     \
    __CACL_DECLARE(T, intel_sub_group_shuffle_up, (T, T, uint))   \
    __CACL_DECLARE(T, intel_sub_group_shuffle_down, (T, T, uint)) \
    __CACL_DECLARE(T, intel_sub_group_broadcast, (T, uint))
#define __CACL_BYTES(T)                                                               \
    __CACL_VECTORS(__CACL_SHUFFLES, T) __CACL_SCANS(intel_sub_group, _add, T) \
    __CACL_SCANS(intel_sub_group, _min, T) __CACL_SCANS(intel_sub_group, _max, T)
__CACL_BYTES(char) __CACL_BYTES(uchar)
__CACL_BLOCKS(_uc, uchar)
__CACL_BLOCK(_uc16, uchar, uchar16)
#endif

#ifdef cl_intel_subgroups_short
__CACL_BLOCKS(_us, ushort)
__CACL_BLOCK(_us16, ushort, ushort16)
#endif

#ifdef cl_intel_subgroups_long
__CACL_BLOCKS(_ul, ulong)
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

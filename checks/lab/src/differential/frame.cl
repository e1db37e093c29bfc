// What every generated kernel starts from. Generated text replaces the three comments in capitals.
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define VECTOR(...) ((uint4)(__VA_ARGS__))
#define POINT(x, y) ((int2)(x, y))
#define reversed(v) (v).wzyx
#define OVERLOADABLE __attribute__((overloadable))
#define OWN(name, number) name
#endif

typedef struct {
    uchar tag;
    ulong wide;
    short parts[3];
    uint4 lanes;
} Record;

#if UNIT != 2
constant uint table[8] = {3, 141, 59, 2653, 589793, 2384626433u, 0, 8};
#endif
// DECLARATIONS

#define TAME(x) fmin(fmax(x, -999), 999)
#define BYTES ((global const uchar *)in)
#define SHORTS ((global const ushort *)in)
#define LATEST(words, at) ((volatile global uint *)(words))[at]
#define RETRY(at, new) \
    { uint old; do old = LATEST(totals, at); while (atomic_cmpxchg(totals + (at), old, new) != old); }

// A kernel with no barriers lets the engine order its lanes by columns, if that is how it walks its buffers.
#ifdef BY_COLUMNS
#define ID ((get_global_id(2) * width + x) * get_global_size(1) + y)
#else
#define ID ((get_global_id(2) * get_global_size(1) + y) * width + x)
#endif

#define VARIABLES                                                                       \
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);         \
    int id = ID;                                                                        \
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);              \
    uint row = get_local_id(2) * get_local_size(1) + get_local_id(1);                   \
    uint lid = row * get_local_size(0) + get_local_id(0);                               \
    uint same0 = n, same1 = get_group_id(0), hash = 0;                                  \
    uint v_uint = in[id], w_uint = 5, own[8] = {1, 2, 3};                               \
    int v_int = x - 3, w_int = n, k0 = 0, k1 = 0, k2 = 0, k3 = 0;                       \
    int round0 = 0, round1 = 0, round2 = 0, round3 = 0;                                 \
    uchar v_uchar = id, w_uchar = 200;                                                  \
    char v_char = in[id + 1], w_char = -7;                                              \
    ushort v_ushort = lid, w_ushort = 65535;                                            \
    short v_short = in[id + 2], w_short = 0;                                            \
    ulong v_ulong = get_global_id(0), w_ulong = 0xfffffff0;                             \
    long v_long = (int)in[id + 3], w_long = -1;                                         \
    float v_float = x % 50, w_float = 0.5f;                                             \
    double v_double = y % 50, w_double = -1.25;                                         \
    uint4 v_uint4 = vload4(0, in + id), w_uint4 = VECTOR(1, 2, 3, 4);                   \
    Record record = {1, 2, {3, 4, 5}, VECTOR(6, 7, 8, 9)}, spare = record;

#define DIGEST                                                                          \
    (hash + v_uint + 3 * w_uint + 5u * v_int + 7u * w_int + 9u * v_uchar + 11u * v_char \
     + 13u * v_ushort + 15u * v_short + (uint)(v_ulong % 65521) + (uint)(v_long >> 20)  \
     + (int)(v_float * 64) + (int)(v_double * 4096) + v_uint4[0] + 3 * v_uint4[3]       \
     + own[id % 8] + record.parts[1] + (uint)record.wide + record.lanes[2])

#if UNIT != 2
uint helper(global const uint *in, int n, uint argument, Record *shared)
{
    VARIABLES
    w_uint = argument;
    record = *shared;
    // HELPER
    *shared = record;
    return DIGEST;
}

// `out` has eight sums, then two slots per work-item side by side, then two planes.
kernel void generated(global const uint *in, global const float *reals, int n,
                      read_only image2d_t image, sampler_t sampler,
                      global uint *totals, global uint *alias, global uint *out)
{
    local uint tile[1024], counters[4];
    local float real_tile[1024];
    local double double_tile[64];
    local ulong records[1024];
    VARIABLES
#ifndef BY_COLUMNS
    for (uint i = lid; i < 4; i += size)
        counters[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    // KERNEL
    out[8 + 2 * id] += DIGEST;
}
#endif

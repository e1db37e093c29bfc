// As much of OpenCL C as generated kernels use. Each work-item is a coroutine that yields at
// barriers. The arguments are three global sizes and three local sizes.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

typedef uint8_t uchar;
typedef uint16_t ushort;
typedef uint32_t uint;
typedef uint64_t ulong;
typedef _Float16 half;
typedef uint uint4 __attribute__((vector_size(16)));
typedef float float4 __attribute__((vector_size(16)));
typedef struct { int x, y; } int2;
typedef const uchar *image2d_t;
typedef enum { CLK_ADDRESS_CLAMP_TO_EDGE, CLK_ADDRESS_CLAMP } sampler_t;
enum { CLK_FILTER_NEAREST = 0, SIDE = 8, TOTALS = 16 };

static size_t range[3], full_group[3], group[3], group_size[3];
static ucontext_t scheduler;
static struct {
    ucontext_t context;
    size_t id[3];
    int finished;
    char stack[32 << 10];
} items[1024], *item;

#define kernel
#define global
#define private
#define read_only
#define constant const
#define local static
// The spelling for pointers to local memory.
#define __local
#define get_global_size(d) range[d]
#define get_group_id(d) group[d]
#define get_local_size(d) group_size[d]
#define get_local_id(d) item->id[d]
#define get_global_id(d) (group[d] * full_group[d] + item->id[d])
#define barrier(flags) swapcontext(&item->context, &scheduler)

#define min(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b) ({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })
#define clamp(x, low, high) min(max(x, low), high)
#define popcount __builtin_popcount
#define fma(a, b, c) _Generic(a, float: fmaf, default: fma)(a, b, c)
#define atomic_sub(p, x) atomic_add(p, -(x))
#define atomic_inc(p) atomic_add(p, 1)
#define atomic_xor(p, x) (*(p) ^= (x))
#define VECTOR(...) ((uint4){__VA_ARGS__})
#define POINT(x, y) ((int2){x, y})
#define OVERLOADABLE
#define OWN(name, number) own_##name##number
static uint as_uint(float x) { return (union { float from; uint to; }){x}.to; }
static float as_float(uint x) { return (union { uint from; float to; }){x}.to; }
static uint atomic_add(uint *p, uint x) { return (*p += x) - x; }
static uint atomic_cmpxchg(uint *p, uint expected, uint x) { return *p == expected ? *p = x, expected : *p; }
static uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
static uint rotate(uint x, uint n) { return x << (n & 31) | x >> (-n & 31); }
static uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
static uint add_sat(uint a, uint b) { return a + b < a ? UINT32_MAX : a + b; }
static void atomic_max(uint *p, uint x) { *p = max(*p, x); }
static uint4 reversed(uint4 v) { return VECTOR(v[3], v[2], v[1], v[0]); }
static uint4 vload4(size_t i, const uint *p) { return VECTOR(p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3]); }

static float4 read_imagef(image2d_t image, sampler_t sampler, int2 at)
{
    int x = clamp(at.x, 0, SIDE - 1), y = clamp(at.y, 0, SIDE - 1);
    if (sampler == CLK_ADDRESS_CLAMP && (x != at.x || y != at.y))
        return (float4){0};
    const uchar *texel = image + 4 * (y * SIDE + x);
    return (float4){texel[0], texel[1], texel[2], texel[3]} / 255;
}

#include "generated.cl"

static uint *input, *output, count;
static uint totals[2][TOTALS];
static float *reals;
static uchar texels[4 * SIDE * SIDE];

static void work_item(void)
{
    generated(input, reals, count, texels, CLK_ADDRESS_CLAMP_TO_EDGE, totals[0], totals[~count & 1], output);
    item->finished = 1;
}

static void run_group(void)
{
    for (int d = 0; d < 3; d++)
        group_size[d] = min(full_group[d], range[d] - group[d] * full_group[d]);
    size_t size = group_size[0] * group_size[1] * group_size[2];
    for (item = items; item < items + size; item++) {
        size_t rest = item - items;
        for (int d = 0; d < 3; rest /= group_size[d++])
            item->id[d] = rest % group_size[d];
        item->finished = 0;
        getcontext(&item->context);
        item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = sizeof item->stack};
        item->context.uc_link = &scheduler;
        makecontext(&item->context, work_item, 0);
    }
    for (size_t finished = 0; finished < size;) {
        for (item = items; item < items + size; item++) {
            swapcontext(&scheduler, &item->context);
            finished += item->finished;
        }
        if (finished != 0 && finished != size) {
            fputs("the generator made a divergent barrier\n", stderr);
            exit(1);
        }
    }
}

int main(int argc, char **argv)
{
    for (int d = 0; d < 3; d++) {
        range[d] = atoi(argv[1 + d]);
        full_group[d] = atoi(argv[4 + d]);
    }
    count = range[0] * range[1] * range[2];
    input = calloc(count + 64, sizeof *input);
    output = calloc(8 + 4 * count, sizeof *output);
    reals = calloc(64 * (count + 1), sizeof *reals);
    for (uint i = 0; i < 64 * (count + 1); i++)
        reals[i] = i * 7919 % 1009 / 256.0f - 2;
    for (uint i = 0; i < count + 64; i++)
        input[i] = i * 2654435761u >> i % 29;
    for (uint i = 0; i < sizeof texels; i++)
        texels[i] = i * 37;

    for (group[2] = 0; group[2] * full_group[2] < range[2]; group[2]++)
        for (group[1] = 0; group[1] * full_group[1] < range[1]; group[1]++)
            for (group[0] = 0; group[0] * full_group[0] < range[0]; group[0]++)
                run_group();

    for (uint i = 0; i < 8 + 4 * count; i++)
        printf(i ? ",%u" : "reply: [%u", output[i]);
    for (uint i = 0; i < 2 * TOTALS; i++)
        printf(",%u", totals[i / TOTALS][i % TOTALS]);
    puts("]");
}

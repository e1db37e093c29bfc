// With -DFAULT=1, each kernel but `add` gives another result in one place.
#ifndef FAULT
#define FAULT 0
#endif
#define FAULT_AT(id) (get_global_id(0) == id ? FAULT : 0)

kernel void aliases(global int *upper, global int *whole, global int *again, global int *none) {
  whole[130] = -1;
  again[0] = upper[2] + (none == 0);
  upper[3] = whole[0] + 7 + FAULT;
}

typedef struct { uchar tag; float3 at; } Body;
typedef struct { float scale; int shift; } Settings;

kernel void structs(global Body *bodies, Settings settings, local int *ids) {
  ids[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  float y = ids[3 - get_local_id(0)] * settings.scale + FAULT_AT(6);
  Body body = {settings.shift, (float3)(1, y, 2)};
  bodies[get_global_id(0)] = body;
}

kernel void sample(image2d_t in, image1d_array_t rows, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 colour = read_imagef(in, sampler, convert_float2(at) / 4);
  colour.y = read_imagef(rows, (int2)(at.x, 1)).x + (at.y == 1) * FAULT_AT(2);
  write_imagef(out, at, colour);
}

kernel void view(image1d_buffer_t line, image3d_t volume, global uint4 *texels) {
  int i = get_global_id(0);
  int4 sum = read_imagei(line, i) + read_imagei(volume, (int4)(1, 1, 1, 0));
  texels[4 + i] = as_uint4(sum - (int4)(0, 0, 0, 23 * FAULT_AT(3)));
}

struct node { global struct node *next; long value; };

kernel void reverse(global ulong *head) {
  global struct node *node = (global struct node *)*head, *last = 0;
  while (node) {
    global struct node *next = node->next;
    node->next = last;
    node->value += 10 + (next ? 0 : FAULT);
    last = node;
    node = next;
  }
  *head = (ulong)last;
}

kernel void behind(global int *x) { x[-1 - (int)get_global_id(0)] = 1 + FAULT_AT(1); }

kernel void ahead(global int *x) { x[get_global_id(0)] += FAULT_AT(1); }

kernel void formats(image2d_t one, image2d_t other, global int *x) {
  int2 at = (int2)(get_global_id(0), 1);
  x[at.x] = rint(read_imagef(one, at).x * 255) + read_imageui(other, at).x + FAULT_AT(2);
}

kernel void addressed(ulong address) { ((global int *)address)[get_global_id(0)] = 8 + FAULT_AT(3); }

#ifdef VARIABLES
global int sum = 100;
kernel void add(global int *x) { atomic_add(&sum, x[get_global_id(0)]); }
kernel void total(global int *x) { x[get_global_id(0)] = sum + FAULT_AT(0); }
#endif

#ifdef INCLUDES
#include "near.h"
kernel void included(global int *x) { store(x, FAR + FAULT_AT(4)); }
#endif

#ifdef LINKED
int scaled(int x);
kernel void linked(global int *x) { x[get_global_id(0)] = scaled(get_global_id(0)) + FAULT_AT(5); }
#endif

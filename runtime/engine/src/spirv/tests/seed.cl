// A little of everything, for the fuzz test to damage.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct { char tag; float3 at; long more[2]; } Item;

constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
global int table[4] = {1, 2};
global int *global cursor = &table[2];

static int pick(Item item, int *out) {
  switch (item.tag) {
    case 1: return *out;
    case 2: case 7: case 9: *out = item.more[*out & 1];
  }
  return to_global(out) ? 2 : get_global_id(item.tag);
}

kernel void flow(global int *data, Item item) {
  int copy[3] = {0, 1, 2};
  for (int i = 0; i < 3 && data[i]; i++) data[i] = pick(item, &copy[i]) + *cursor;
  printf("%v2hd %s\n", (short2)(data[0]), "text");
}

kernel void numbers(global float4 *f, global uchar2 *c, global half *h, double d) {
  float4 whole, v = fract(normalize(f[0]), &whole);
  f[1].xz = cross(v, whole).yw + vload_half2(1, h);
  c[0] = mad_sat(c[1], rotate(c[2], c[3]), convert_uchar2_sat_rte(v.lo));
  c[4] = shuffle(as_uchar8(d), c[5]);
  h[0] = fma(h[1], h[2], (half)convert_float_rtp(as_long(d))) / dot(v, v);
}

kernel void groups(global int *data, read_only image2d_t in, write_only image3d_t out) {
  local int shared[8];
  event_t copied = async_work_group_strided_copy(shared, data, 8, 2, 0);
  wait_group_events(1, &copied);
  int sum = work_group_scan_exclusive_min(atomic_cmpxchg(shared, 1, get_sub_group_id()));
  barrier(CLK_LOCAL_MEM_FENCE);
  write_imagef(out, (int4)(sum), read_imagef(in, nearest, get_image_dim(in)));
}

kernel void loops(volatile global uint *sums, global float *data, local int *tile, constant int *ends) {
  local int other[8], *front = tile, *back = other;
  int id = get_global_id(0), own[4] = {id};
  float sum = 0;
  for (int i = 0; i < ends[id & 3]; i++) sum = fma(data[id * 4 + i], data[i], sum);
  for (int i = 0; i < 3; i++) {
    front[get_local_id(0)] = own[i + (id & 1)]++ / (i + 3);
    local int *old = front;
    front = back, back = old;
  }
  uint old;
  do old = *sums; while (atomic_cmpxchg(sums, old, as_uint(as_float(old) + sum)) != old);
  atomic_add(sums + 1 + *back % 3, 1);
}
